//! Which milestones an item was in, and when.

use super::Timeline;
use crate::model::{Event, EventKind, MilestoneMembership, Time};

pub(super) fn memberships(timeline: &Timeline) -> Vec<MilestoneMembership> {
    let mut memberships: Vec<MilestoneMembership> = Vec::new();
    let mut last_change = timeline.opened_at();
    for event in &timeline.events {
        let at = event.at.midpoint().max(timeline.opened_at());
        let is_first = memberships.is_empty();
        let current = memberships.last_mut().filter(|membership| membership.left_at.is_none());
        match (event.kind, current) {
            (EventKind::Milestoned, current) => {
                current.into_iter().for_each(|membership| membership.left_at = Some(at));
                memberships.push(membership(event.milestone, event.subject.clone(), at));
            }
            // A move is two events in one second, listed in either order.
            (EventKind::Demilestoned, Some(current)) => {
                if current.joined_at < at || names(event, current) {
                    current.left_at = Some(at);
                    current.milestone = current.milestone.or(event.milestone);
                    // After a rename, the newer title is the likelier to be known.
                    if event.subject.is_some() && event.subject != current.title {
                        current.joined_title =
                            std::mem::replace(&mut current.title, event.subject.clone());
                    }
                }
            }
            (EventKind::Demilestoned, None) if is_first => {
                let earlier = membership(event.milestone, event.subject.clone(), last_change);
                memberships.push(MilestoneMembership { left_at: Some(at), ..earlier });
            }
            _ => continue,
        }
        last_change = at;
    }
    // The header has the number, which survives a rename, and the last word.
    if let Some(seen) =
        timeline.header.milestone.as_ref().filter(|seen| is_current(timeline, seen.at))
    {
        match (memberships.last_mut().filter(|membership| membership.left_at.is_none()), seen.value)
        {
            (Some(current), Some(number)) => current.milestone = Some(number),
            (Some(current), None) => current.left_at = Some(seen.at.max(current.joined_at)),
            (None, Some(number)) => memberships.push(membership(Some(number), None, last_change)),
            (None, None) => {}
        }
    }
    let transfer = timeline.events.iter().find(|event| event.kind == EventKind::Transferred);
    if let Some((membership, transfer)) = memberships.last_mut().zip(transfer) {
        membership.left_at.get_or_insert(transfer.at.midpoint().max(membership.joined_at));
    }
    if !memberships.is_empty() {
        let toggles = toggles(timeline);
        memberships
            .iter_mut()
            .for_each(|membership| membership.toggles = toggles_during(membership, &toggles));
    }
    memberships
}

/// Whether a header seen at this time already knew of every milestone event.
fn is_current(timeline: &Timeline, seen_at: Time) -> bool {
    let is_move = |e: &&Event| matches!(e.kind, EventKind::Milestoned | EventKind::Demilestoned);
    // GitHub may stamp the event a moment after the item.
    let late = |event: &Event| (event.at.earliest - seen_at).num_seconds() > 60;
    !timeline.events.iter().filter(is_move).any(late)
}

fn membership(
    milestone: Option<i32>,
    title: Option<String>,
    joined_at: Time,
) -> MilestoneMembership {
    MilestoneMembership {
        milestone,
        title,
        joined_title: None,
        joined_at,
        left_at: None,
        toggles: Vec::new(),
    }
}

fn names(event: &Event, membership: &MilestoneMembership) -> bool {
    event.subject == membership.title
        || (event.milestone.is_some() && event.milestone == membership.milestone)
}

/// Only what tells the item's state during the stay, and its last close.
fn toggles_during(membership: &MilestoneMembership, all: &[Time]) -> Vec<Time> {
    let count_by = |time: Time| all.partition_point(|toggle| *toggle <= time);
    // Closes have even places, so these bounds keep each close with its reopening.
    let first = count_by(membership.joined_at) / 2 * 2;
    let end =
        membership.left_at.map_or(all.len(), count_by).next_multiple_of(2).clamp(first, all.len());
    let last_close = all.last().filter(|_| all.len() % 2 == 1 && end < all.len());
    all[first..end].iter().chain(last_close).copied().collect()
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
