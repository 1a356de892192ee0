//! What analysis found, in the form that is packed.

use super::facts::{
    Addressee, Clocks, Comment, Merge, MergeTimes, Occasion, Opening, Request, Review, ReviewTimes,
};
use crate::model::{
    ActorId, Asked, CommentFact, Facts, Outcome, PullFacts, PullState, RequestFact, ReviewFact,
    Span, Time,
};
use crate::store::rows::seconds;

pub fn opening(facts: &Facts, pull: &PullFacts) -> Opening {
    Opening {
        at: pull.opened_at.timestamp(),
        author: facts.author,
        author_is_bot: facts.author_is_bot,
        state: pull.state,
        lifetime: pull.lifetime.map(clocks),
        assignee: assignee(facts),
    }
}

/// `None` unless it was merged.
pub fn merge<'a>(
    number: i32,
    facts: &Facts,
    pull: &'a PullFacts,
    labels: &'a str,
) -> Option<Merge<'a>> {
    let at = pull.ended_at.filter(|_| pull.state == PullState::Merged)?.timestamp();
    let (lifetime, draft, closed) = (pull.lifetime?, pull.draft?, pull.closed?);
    let times = Clocks::each(|clock| {
        let on_clock = |span: Span| seconds(span.on(clock));
        MergeTimes {
            open_to_merge: on_clock(lifetime),
            draft: on_clock(draft),
            closed: on_clock(closed),
            first_review: pull.first_review.map(on_clock),
            first_response: pull.first_response.map(on_clock),
            review: pull.review_time.as_ref().map(|time| ReviewTimes {
                awaiting_review: on_clock(time.awaiting_review),
                approved: on_clock(time.approved),
                on_reviewers: on_clock(time.on_reviewers),
                on_author: on_clock(time.on_author),
                re_reviews: time.re_reviews.iter().copied().map(on_clock).collect(),
            }),
        }
    });
    Some(Merge {
        at,
        number,
        author: facts.author,
        author_is_bot: facts.author_is_bot,
        reviewed: pull.reviewed,
        responded: pull.responded,
        bot_reviewed: pull.bot_reviewed,
        drafts_known: pull.drafts_known,
        verdicts_known: pull.verdicts_known,
        slack: seconds(pull.slack),
        lines: pull.lines,
        rounds: pull.review_time.as_ref().map(|time| time.rounds),
        base: pull.base.as_deref(),
        labels,
        times,
        assignee: assignee(facts),
    })
}

pub fn review(number: i32, facts: &Facts, pull: &PullFacts, review: &ReviewFact) -> Review {
    Review {
        when: occasion(review.at, review.previous_at),
        actor: review.actor,
        is_bot: review.is_bot,
        author: facts.author,
        author_is_bot: facts.author_is_bot,
        number,
        lines: pull.lines,
        assignee: assignee(facts),
        is_discounted: review.is_discounted,
    }
}

pub fn comment(facts: &Facts, comment: &CommentFact) -> Comment {
    Comment {
        when: occasion(comment.at, comment.previous_at),
        actor: comment.actor,
        is_bot: comment.is_bot,
        is_by_author: comment.actor == facts.author || Some(comment.actor) == facts.owner,
        is_instant: comment.is_instant,
    }
}

pub fn request(request: &RequestFact) -> Request<'_> {
    Request {
        when: occasion(request.at, request.previous_at),
        to: match &request.asked {
            Asked::Person(person) => Addressee::Person(*person),
            Asked::Team(team) => Addressee::Team(team),
        },
        is_unanswered: request.outcome == Outcome::Unanswered,
        response: request.response.map(clocks),
        slack: seconds(request.slack),
    }
}

fn assignee(facts: &Facts) -> Option<ActorId> {
    facts.owner.filter(|_| facts.author_is_bot)
}

fn occasion(at: Time, previous_at: Option<Time>) -> Occasion {
    let at = at.timestamp();
    Occasion { at, gap: previous_at.map(|previous| at - previous.timestamp()) }
}

fn clocks(span: Span) -> Clocks<i32> {
    Clocks::each(|clock| seconds(span.on(clock)))
}
