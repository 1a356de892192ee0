//! Who must act on an open pull request, and when anyone last did.

use std::collections::{BTreeMap, BTreeSet};

use super::activity::{Response, writer};
use super::stage_history::is_owners_move;
use super::{Participants, StageHistory, Timeline};
use crate::model::{
    ActorId, Asked, EventKind, Hints, Hold, HoldReason, Outcome, Stage, Time, Turn,
};

pub(super) fn holders(
    timeline: &Timeline,
    history: &StageHistory,
    participants: &Participants,
    owner_is_outside: bool,
) -> Vec<Hold> {
    let (current, since) = (history.current(), history.turn_since());
    let hold =
        |reason| move |person| Hold { who: Asked::Person(person), reason, since, is_rough: false };
    let owner = |reason| vec![hold(reason)(timeline.owner_or_author())];
    let reviewers = || earlier_reviewers(timeline, participants).into_iter();
    let is_approver = |person: &ActorId| history.verdicts.is_approver(*person);
    match current.turn {
        None => Vec::new(),
        Some(Turn::Author) if current.stage == Stage::Draft => owner(HoldReason::Draft),
        Some(Turn::Author) if current.stage == Stage::Approved => owner(HoldReason::Conflict),
        Some(Turn::Author) if history.verdicts.has_objection() => {
            owner(HoldReason::ChangesRequested)
        }
        Some(Turn::Author) => owner(HoldReason::Commented),
        // Neither a bot nor someone outside the project can merge their own pull request.
        Some(Turn::Merge) if timeline.owner().is_none() || owner_is_outside => {
            reviewers().filter(is_approver).map(hold(HoldReason::Approved)).collect()
        }
        Some(Turn::Merge) => owner(HoldReason::Approved),
        Some(Turn::Reviewers) => {
            let pending = history.requests.iter().filter(|r| r.outcome == Outcome::Pending);
            let asked = Vec::from_iter(pending.map(|request| Hold {
                who: request.asked.clone(),
                reason: HoldReason::Requested,
                since: since.max(request.start.midpoint()),
                is_rough: request.is_inferred,
            }));
            if !asked.is_empty() {
                return asked;
            }
            let may_review = |person: &ActorId| {
                !participants.is_bot(*person)
                    && !timeline.is_own(*person, participants)
                    && !is_approver(person)
            };
            let assigned = assignees(timeline).into_iter().filter(|(person, _)| may_review(person));
            let assigned = Vec::from_iter(assigned.map(|(person, at)| Hold {
                since: since.max(at.unwrap_or(since)),
                is_rough: at.is_none(),
                ..hold(HoldReason::Assigned)(person)
            }));
            if !assigned.is_empty() {
                return assigned;
            }
            let undecided = reviewers().filter(|person| !is_approver(person));
            undecided.map(hold(HoldReason::ReviewedBefore)).collect()
        }
    }
}

/// Who is assigned now, and since when if the source says.
fn assignees(timeline: &Timeline) -> BTreeMap<ActorId, Option<Time>> {
    let mut assigned =
        BTreeMap::from_iter(timeline.header.assigned().map(|person| (*person, None)));
    let listed_at = timeline.header.assignees.as_ref().map(|list| list.at);
    for event in &timeline.events {
        let (Some(person), at) = (event.person, event.at.midpoint()) else { continue };
        // The list has the last word on what came before it.
        let is_news = listed_at
            .map_or(timeline.lists_unassignments, |listed_at| event.at.earliest > listed_at);
        match event.kind {
            EventKind::Assigned if is_news || assigned.contains_key(&person) => {
                assigned.extend([(person, Some(at))])
            }
            EventKind::Unassigned if is_news => assigned.retain(|other, _| *other != person),
            _ => {}
        }
    }
    assigned.remove(&ActorId::GHOST);
    assigned
}

/// Passers-by and deleted accounts cannot be waited for.
fn earlier_reviewers(timeline: &Timeline, participants: &Participants) -> BTreeSet<ActorId> {
    let events = timeline.events.iter().filter(|event| !event.hints.contains(Hints::PASSER_BY));
    let responses =
        events.filter_map(|e| Response::of(e, timeline.owner_or_author(), participants));
    let people = responses.filter(|response| response.is_review).map(|response| response.person);
    people.filter(|person| *person != ActorId::GHOST).collect()
}

/// When a person last did something to it. Where the source lacks events, any update may be that.
pub(super) fn last_active_at(timeline: &Timeline, participants: &Participants) -> Time {
    use EventKind::*;
    let coverage = timeline.coverage;
    if !timeline.covers_all(coverage.reviews.min(coverage.comments)) {
        return timeline.header.updated_at();
    }
    let last = timeline.events.iter().rfind(|event| match event.kind {
        _ if timeline.owner().is_some() && is_owners_move(event, timeline, participants) => true,
        Committed if event.hints.contains(Hints::BRANCH_UPDATE) => false,
        Committed | ForcePushed | Commented | Reviewed | ReviewRequested | ReadyForReview
        | Reopened => !participants.is_bot(writer(event)),
        _ => false,
    });
    last.map_or(timeline.opened_at(), |event| event.at.midpoint().max(timeline.opened_at()))
}
