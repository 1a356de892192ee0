//! Everything that is stored about one item, from its timeline.

use super::origins::{self, Mark, Signs};
use super::values::{self, Subject};
use super::{Participants, Rules, Timeline, analyse, bot_deeds, ending, landing, stacks};
use crate::model::{
    Act, Association, Clocks, EventKind, Facts, Hold, HoldReason, ItemFacts, Maybe,
    MilestoneMembership, Outcome, PullFacts, PullState, Rare, Request, RequestFact, Row, Second,
    Span, Stay, Time, Times, When, short_seconds,
};

pub(crate) fn item_facts(
    number: i32,
    timeline: &Timeline,
    settled_at: Time,
    (rules, participants): (&Rules, &Participants),
) -> ItemFacts {
    let (facts, header) = (analyse(timeline, rules, participants), &timeline.header);
    let mut row = Row {
        number,
        opened_at: timeline.opened_at().into(),
        settled_at: settled_at.into(),
        author: facts.author,
        author_is_bot: facts.author_is_bot,
        owner_or_author: facts.owner.unwrap_or(facts.author),
        has_owner: facts.owner.is_some(),
        is_dropped: match timeline.end() {
            Some(_) => header.not_planned.as_ref().map(|reason| reason.value),
            None => Some(false),
        },
        ..Row::default()
    };
    let mut rare = Rare { late_labels: late_labels(timeline, settled_at), ..Rare::default() };
    let (mut re_reviews, mut marks, mut bot_deeds) = (Vec::new(), Vec::new(), Vec::new());
    let mut requests = Vec::from_iter(facts.requests.iter().map(request));
    if let Some(pull) = &facts.pull {
        let signs = Signs::of(timeline, rules);
        row = Row {
            is_revert: signs.kind() == "revert",
            ending: Some(ending::ending(timeline, participants)),
            merger: ending::merger(timeline, participants).unwrap_or_default(),
            can_be_parent: stacks::can_be_parent(timeline, rules),
            ..of_pull(row, timeline, pull)
        };
        rare.open = pull.open.clone().map(Box::new);
        (rare.bases, rare.stack) =
            (stacks::bases(timeline, rules), header.stack.as_ref().map(|stack| stack.value));
        let standing =
            pull.open.iter().map(|open| open.for_outsider.as_ref().unwrap_or(&open.standing));
        requests.extend(standing.flat_map(|standing| &standing.holders).filter_map(assignment));
        bot_deeds = bot_deeds::deeds(timeline, participants);
        rare.targets.extend(signs.targets().into_iter().map(Mark::hash));
        let waits = pull.review_time.iter().flat_map(|time| &time.re_reviews);
        re_reviews.extend(waits.map(|wait| Clocks::each(|clock| short_seconds(wait.on(clock)))));
        marks.extend(origins::marks(timeline).map(Mark::hash));
    } else if facts.stays.iter().any(|stay| stay.closed_at().is_none()) {
        rare.assignees.extend(header.assignees.iter().flat_map(|assignees| &assignees.value));
    }
    row.rare = (rare != Rare::default()).then(|| Box::new(rare));
    let mut item = ItemFacts {
        row,
        title: header.title.value.replace('\0', ""),
        reviews: reviews(&facts),
        comments: comments(&facts),
        requests,
        bot_deeds,
        re_reviews,
        stays: facts.stays.iter().map(stay).collect(),
        marks,
        values: values::of(&Subject { timeline, facts: &facts, participants, rules }),
    };
    item.row.changed_at = last_time(&item);
    item
}

fn of_pull(row: Row, timeline: &Timeline, pull: &PullFacts) -> Row {
    let (header, review) = (&timeline.header, pull.review_time.as_ref());
    let times = Clocks::each(|clock| {
        let of = |span: Option<Span>| Maybe::from(span.map(|span| short_seconds(span.on(clock))));
        let re_reviews = review.into_iter().flat_map(|time| time.re_reviews.iter().copied());
        Times {
            first_review: of(pull.first_review),
            first_response: of(pull.first_response),
            lifetime: of(pull.lifetime),
            draft: of(pull.draft),
            closed: of(pull.closed),
            awaiting_review: of(review.map(|time| time.awaiting_review)),
            approved: of(review.map(|time| time.approved)),
            on_reviewers: of(review.map(|time| time.on_reviewers)),
            on_author: of(review.map(|time| time.on_author)),
            longest_turns: pull
                .longest_turns
                .on(clock)
                .map(|seconds| seconds.map(short_seconds).into()),
            longest_re_review: of(re_reviews.max_by_key(|wait| wait.on(clock))),
        }
    });
    // What GitHub says of the author tells nothing about the owner of an agent's pull request.
    let association = header.association.filter(|_| row.owner_or_author == row.author);
    let agents_owner = row.owner().filter(|owner| *owner != row.author);
    let owner_reviews = timeline.before_end().iter().filter(|event| {
        event.kind == EventKind::Reviewed && agents_owner.is_some() && event.actor == agents_owner
    });
    Row {
        owner_reviews: owner_reviews.count().try_into().unwrap_or(u16::MAX),
        opened_at: pull.opened_at.into(),
        ended_at: pull.ended_at.unwrap_or_default().into(),
        state: Some(pull.state),
        begun_at: timeline
            .first_commit_at
            .map_or(pull.opened_at, |at| at.min(pull.opened_at))
            .into(),
        landed_by: landing::commits(timeline),
        ready_at: pull.ready_at.unwrap_or_default().into(),
        is_dropped: Some(pull.state == PullState::Closed),
        is_member: association.map(|association| association == Association::Member),
        slack: short_seconds(pull.slack),
        lines: pull.lines.into(),
        rounds: review.map(|time| time.rounds).into(),
        responses: pull.responses.into(),
        reviewed: pull.reviewed,
        responded: pull.responded,
        is_unanswered: pull.responded == Some(false),
        bot_reviewed: pull.bot_reviewed,
        drafts_known: pull.drafts_known,
        verdicts_known: pull.verdicts_known,
        requests_known: pull.requests_known,
        has_conflict: timeline.conflict_since().is_some(),
        uncounted_approval: pull.uncounted_approval,
        times,
        ..row
    }
}

fn late_labels(timeline: &Timeline, settled_at: Time) -> Vec<(Second, String, bool)> {
    let events = timeline.events.iter().filter(|_| timeline.header.labels.is_some());
    let changes =
        events.filter(|event| matches!(event.kind, EventKind::Labeled | EventKind::Unlabeled));
    let late = changes.filter(|event| event.at.midpoint() > settled_at).filter_map(|event| {
        let label = event.subject.as_ref()?.replace('\0', "");
        Some((event.at.midpoint().into(), label, event.kind == EventKind::Labeled))
    });
    late.collect()
}

fn when(at: Time, previous: Option<Time>) -> When {
    When { at: at.into(), previous: previous.unwrap_or_default().into() }
}

fn reviews(facts: &Facts) -> Vec<Act> {
    Vec::from_iter(facts.reviews.iter().map(|review| Act {
        actor: review.actor,
        when: when(review.at, review.previous_at),
        is_bot: review.is_bot,
        is_passer_by: review.is_passer_by,
        is_discounted: review.is_discounted,
        is_instant: false,
        is_command: false,
    }))
}

fn comments(facts: &Facts) -> Vec<Act> {
    Vec::from_iter(facts.comments.iter().map(|comment| Act {
        actor: comment.actor,
        when: when(comment.at, comment.previous_at),
        is_bot: comment.is_bot,
        is_passer_by: false,
        is_discounted: false,
        is_instant: comment.is_instant,
        is_command: comment.is_command,
    }))
}

fn request(request: &RequestFact) -> Request {
    Request {
        asked: request.asked.clone(),
        when: when(request.at, request.previous_at),
        outcome: request.outcome,
        response: request.response.into(),
        slack: short_seconds(request.slack),
        is_inferred: request.is_inferred,
        is_assignment: false,
    }
}

/// Many projects ask for a review by assigning, so it counts among that person's pending work.
fn assignment(hold: &Hold) -> Option<Request> {
    (hold.reason == HoldReason::Assigned).then(|| Request {
        asked: hold.who.clone(),
        when: when(hold.since, None),
        outcome: Outcome::Pending,
        response: Clocks::default(),
        slack: 0,
        is_inferred: hold.is_rough,
        is_assignment: true,
    })
}

fn stay(membership: &MilestoneMembership) -> Stay {
    let text = |title: &Option<String>| title.as_ref().map(|title| title.replace('\0', "").into());
    Stay {
        milestone: membership.milestone.into(),
        title: text(&membership.title),
        joined_title: text(&membership.joined_title),
        joined_at: membership.joined_at.into(),
        left_at: membership.left_at.map(Into::into),
        toggles: membership.toggles.iter().map(|toggle| (*toggle).into()).collect(),
    }
}

fn last_time(item: &ItemFacts) -> Second {
    let acts = item.reviews.iter().chain(&item.comments).map(|act| act.when.at);
    let requests = item.requests.iter().map(|request| request.when.at);
    let moves = item.stays.iter().map(|stay| stay.left_at.unwrap_or(stay.joined_at));
    let labels = item.row.rare.iter().flat_map(|rare| &rare.late_labels).map(|change| change.0);
    let own = item.row.opened_at.max(item.row.settled_at).max(item.row.ended_at);
    let deeds = item.bot_deeds.iter().map(|done| done.at);
    acts.chain(requests).chain(deeds).chain(moves).chain(labels).fold(own, Second::max)
}
