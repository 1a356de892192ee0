//! What analysis found, in the form that is packed.

use serde::Serialize;

use super::Kind;
use super::facts::{
    Addressee, Clocks, Comment, EventTime, FirstResponse, Merge, MergeTimes, Opening, Request,
    Review, ReviewTimes,
};
use crate::model::{
    ActorId, Asked, CommentFact, Facts, Outcome, PullFacts, PullState, RequestFact, ReviewFact,
    Span, Time,
};
use crate::store::cells::seconds;

/// Adds an item's facts of one kind to a pack.
pub fn append(kind: Kind, number: i32, facts: &Facts, pack: &mut Vec<u8>) {
    fn push(pack: &mut Vec<u8>, facts: impl IntoIterator<Item = impl Serialize>) {
        // They hold nothing that postcard refuses.
        pack.extend(
            facts.into_iter().flat_map(|fact| postcard::to_stdvec(&fact).unwrap_or_default()),
        );
    }
    let Some(pull) = &facts.pull else { return };
    let is_bots = facts.author_is_bot || (pull.bot_reviewed && pull.reviewed == Some(false));
    match kind {
        Kind::Openings => push(pack, [opening(number, facts, pull)]),
        Kind::BotMerges if !is_bots => {}
        Kind::Merges | Kind::BotMerges => {
            push(pack, merge(number, facts, pull, &facts.labels.join("\n")));
        }
        Kind::Reviews => push(pack, facts.reviews.iter().map(|it| review(number, facts, pull, it))),
        Kind::Comments => push(pack, facts.comments.iter().map(|it| comment(number, facts, it))),
        Kind::Requests => push(pack, facts.requests.iter().map(|it| request(number, it))),
    }
}

pub fn opening(number: i32, facts: &Facts, pull: &PullFacts) -> Opening {
    let unanswered = pull.unanswered_wait.filter(|_| pull.responded == Some(false));
    let response = match (pull.first_response, unanswered) {
        (Some(wait), _) => FirstResponse::After(clocks(wait)),
        (None, Some((waited, since))) => {
            FirstResponse::None { waited: clocks(waited), since: since.map(|it| it.timestamp()) }
        }
        (None, None) => FirstResponse::Unknown,
    };
    Opening {
        at: pull.opened_at.timestamp(),
        author: facts.author,
        author_is_bot: facts.author_is_bot,
        state: pull.state,
        lifetime: pull.lifetime.map(clocks),
        assignee: assignee(facts),
        number,
        slack: seconds(pull.slack),
        response,
        lines: pull.lines,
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
        responses: pull.responses,
    })
}

pub fn review(number: i32, facts: &Facts, pull: &PullFacts, review: &ReviewFact) -> Review {
    Review {
        when: event_time(review.at, review.previous_at),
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

pub fn comment(number: i32, facts: &Facts, comment: &CommentFact) -> Comment {
    Comment {
        when: event_time(comment.at, comment.previous_at),
        actor: comment.actor,
        is_bot: comment.is_bot,
        is_by_author: comment.actor == facts.author || Some(comment.actor) == facts.owner,
        is_instant: comment.is_instant,
        number,
    }
}

pub fn request(number: i32, request: &RequestFact) -> Request<'_> {
    Request {
        when: event_time(request.at, request.previous_at),
        to: match &request.asked {
            Asked::Person(person) => Addressee::Person(*person),
            Asked::Team(team) => Addressee::Team(team),
        },
        is_unanswered: request.outcome == Outcome::Unanswered,
        response: request.response.map(clocks),
        slack: seconds(request.slack),
        number,
    }
}

fn assignee(facts: &Facts) -> Option<ActorId> {
    facts.owner.filter(|_| facts.author_is_bot)
}

fn event_time(at: Time, previous_at: Option<Time>) -> EventTime {
    let at = at.timestamp();
    EventTime { at, gap: previous_at.map(|previous| at - previous.timestamp()) }
}

fn clocks(span: Span) -> Clocks<i32> {
    Clocks::each(|clock| seconds(span.on(clock)))
}
