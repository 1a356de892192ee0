//! A commit's date says when it was made. Some forges, and webhooks, say when it was pushed.

use std::collections::{BTreeMap, HashMap};

use super::{Participants, Timeline};
use crate::model::{Event, EventKind, Hints};

/// Moves each commit that was seen pushed to the time of that push.
pub(super) fn apply_push_times(mut events: Vec<Event>) -> Vec<Event> {
    let pushes = Vec::from_iter(events.extract_if(.., |event| event.kind == EventKind::Pushed));
    if pushes.is_empty() {
        return events;
    }
    let commits = events.iter().enumerate().filter(|(_, e)| e.kind == EventKind::Committed);
    let mut unmoved = BTreeMap::from_iter(commits.map(|(place, e)| (place, e.subject.clone())));
    let place_of: HashMap<String, usize> =
        unmoved.iter().filter_map(|(place, hash)| Some((hash.clone()?, *place))).collect();
    for push in pushes {
        let range = push.subject.as_deref().unwrap_or_default();
        let (before, after) = range.split_once("..").unwrap_or(("", range));
        let Some(&last) = place_of.get(after) else {
            let subject = Some(after.to_owned());
            events.push(Event { kind: EventKind::Committed, subject, ..push });
            continue;
        };
        // Without the old head, only the new one is known to be part of this push.
        let first = place_of.get(before).map_or(last, |old_head| last.min(old_head + 1));
        for (place, _) in unmoved.extract_if(first..=last, |_, _| true) {
            (events[place].at, events[place].tie) = (push.at, push.tie);
        }
    }
    events.sort_by_key(|event| (event.at.midpoint(), event.tie));
    events
}

/// Whether a commit stands for a push by the pull request's owner. Sources seldom say whose a
/// commit is, and people push each other's, so only a bot's is known not to be.
pub(super) fn is_owners_commit(
    commit: &Event,
    timeline: &Timeline,
    participants: &Participants,
) -> bool {
    !commit.hints.contains(Hints::BRANCH_UPDATE)
        && commit.actor.is_none_or(|author| {
            !participants.is_bot(author) || timeline.is_own(author, participants)
        })
}
