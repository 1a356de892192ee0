//! Which milestones an item was in, and when.

use super::Timeline;
use crate::model::{Event, EventKind, Stay, Time};

pub fn stays(timeline: &Timeline) -> Vec<Stay> {
    let mut stays: Vec<Stay> = Vec::new();
    let mut last_change = timeline.opened_at();
    for event in &timeline.events {
        let at = event.at.midpoint().max(timeline.opened_at());
        let is_first = stays.is_empty();
        let current = stays.iter_mut().rfind(|stay| stay.left_at.is_none());
        match (event.kind, current) {
            (EventKind::Milestoned, current) => {
                current.into_iter().for_each(|stay| stay.left_at = Some(at));
                stays.push(stay(event.milestone, event.subject.clone(), at));
            }
            // A move is two events in one second, listed in either order.
            (EventKind::Demilestoned, Some(current)) => {
                if current.joined_at < at || names(event, current) {
                    current.left_at = Some(at);
                    current.milestone = current.milestone.or(event.milestone);
                    // After a rename, the newer title is the likelier to be known.
                    current.title = event.subject.clone().or(current.title.take());
                }
            }
            (EventKind::Demilestoned, None) if is_first => {
                let earlier = stay(event.milestone, event.subject.clone(), last_change);
                stays.push(Stay { left_at: Some(at), ..earlier });
            }
            _ => continue,
        }
        last_change = at;
    }
    // The header has the number, which survives a rename, and the last word.
    if let Some(seen) =
        timeline.header.milestone.as_ref().filter(|seen| is_current(timeline, seen.at))
    {
        match (stays.iter_mut().rfind(|stay| stay.left_at.is_none()), seen.value) {
            (Some(current), Some(number)) => current.milestone = Some(number),
            (Some(current), None) => current.left_at = Some(seen.at.max(current.joined_at)),
            (None, Some(number)) => stays.push(stay(Some(number), None, last_change)),
            (None, None) => {}
        }
    }
    if !stays.is_empty() {
        let toggles = toggles(timeline);
        stays.iter_mut().for_each(|stay| stay.toggles.clone_from(&toggles));
    }
    stays
}

/// Whether a header seen at this time already knew of every milestone event.
fn is_current(timeline: &Timeline, seen_at: Time) -> bool {
    let is_move = |e: &&Event| matches!(e.kind, EventKind::Milestoned | EventKind::Demilestoned);
    // GitHub may stamp the event a moment after the item.
    let late = |event: &Event| (event.at.earliest - seen_at).num_seconds() > 60;
    !timeline.events.iter().filter(is_move).any(late)
}

fn stay(milestone: Option<i32>, title: Option<String>, joined_at: Time) -> Stay {
    Stay { milestone, title, joined_at, left_at: None, toggles: Vec::new() }
}

fn names(event: &Event, stay: &Stay) -> bool {
    event.subject == stay.title || (event.milestone.is_some() && event.milestone == stay.milestone)
}

fn toggles(timeline: &Timeline) -> Vec<Time> {
    let mut toggles = Vec::new();
    let mut closed_at = None;
    for event in timeline.before_end() {
        match event.kind {
            EventKind::Closed => closed_at = closed_at.or(Some(event.at.midpoint())),
            EventKind::Reopened => {
                toggles
                    .extend(closed_at.take().into_iter().flat_map(|at| [at, event.at.midpoint()]));
            }
            _ => {}
        }
    }
    toggles.extend(timeline.ended_at());
    toggles
}
