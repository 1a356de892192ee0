//! Events with an actor, a day and nothing else. Without its verb, each may be a
//! self-assignment, a close, a reopening, a new title or a lock.

use std::collections::HashSet;

use super::Hints;
use crate::model::{Account, Event, EventKind};

const READ_AS_REOPENED: &str = "read as closed and then reopened; if it is closed, import it from \
                                a source that keeps verbs";

/// Gives a kind to each of `lone` that the rest of the page explains. Returns any doubt.
pub(super) fn settle(
    events: &mut [Event<Account>],
    lone: &[usize],
    commits: &[(usize, String)],
    hints: &Hints,
) -> Option<&'static str> {
    let mut assigned = HashSet::new();
    let mut unexplained = Vec::new();
    for (index, event) in events.iter_mut().enumerate() {
        let is_new_assignee =
            |who: &Account| hints.assignees.contains(who) && !assigned.contains(who);
        if lone.binary_search(&index).is_ok() {
            match event.actor.as_ref().is_some_and(is_new_assignee) {
                true => (event.kind, event.person) = (EventKind::Assigned, event.actor.clone()),
                false => unexplained.push(index),
            }
        }
        if event.kind == EventKind::Assigned {
            assigned.extend(event.person.clone());
        }
    }
    if events.iter().any(|event| event.kind == EventKind::Merged) {
        return None;
    }

    // A closed pull request gets no pushes and no requests, so it was still open at the last.
    let shows_life = |event: &Event<Account>| {
        matches!(event.kind, EventKind::ForcePushed | EventKind::ReviewRequested)
    };
    let last_commit = commits.last().map(|(listed_after, _)| *listed_after);
    let alive_until = events.iter().rposition(shows_life).max(last_commit).unwrap_or(0);
    let closed_by_commit = events.iter().rposition(|event| event.kind == EventKind::Closed);
    if let Some(close) = closed_by_commit.filter(|&close| close < alive_until) {
        let reopening = unexplained.iter().find(|&&index| index > close);
        reopening.into_iter().for_each(|&index| events[index].kind = EventKind::Reopened);
    } else if closed_by_commit.is_some() {
        return None;
    }
    unexplained.retain(|&index| index >= alive_until);
    if unexplained.len() % 2 == 0 && !unexplained.is_empty() {
        if hints.is_locked {
            unexplained.pop();
        } else if !hints.has_source_branch {
            // With its branch gone it cannot be open, so the first was something else.
            unexplained.remove(0);
        }
    }
    let toggles = [EventKind::Closed, EventKind::Reopened].into_iter().cycle();
    unexplained.iter().zip(toggles).for_each(|(&index, kind)| events[index].kind = kind);
    (unexplained.len() % 2 == 0 && !unexplained.is_empty()).then_some(READ_AS_REOPENED)
}
