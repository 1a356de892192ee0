//! A pull request's stays in GitHub's merge queue.

use std::ops::Range;

use chrono::TimeDelta;

use super::{Participants, Timeline};
use crate::model::{Event, EventKind, Hints, Time};

/// GitHub also writes a removal when the queue merges or someone closes, at about the same time.
const ECHO: TimeDelta = TimeDelta::minutes(2);

#[derive(Default)]
pub(super) struct Stays {
    /// Those whose start is known, in order.
    pub times: Vec<Range<Time>>,
    pub entries: u16,
    pub ejections: u16,
    /// It is in the queue now.
    pub is_queued: bool,
    /// When the queue ejected it, unless it has entered again since.
    pub ejected_at: Option<Time>,
}

pub(super) fn stays(timeline: &Timeline, participants: &Participants) -> Stays {
    let (mut stays, mut since, end) = (Stays::default(), None, timeline.ended_at());
    for event in &timeline.events {
        let at = event.at.midpoint();
        if event.kind == EventKind::AddedToMergeQueue && since.is_none() {
            since = Some(at);
            (stays.entries, stays.ejected_at) = (stays.entries.saturating_add(1), None);
        } else if event.kind == EventKind::RemovedFromMergeQueue {
            let is_echo = end.is_some_and(|end| end - at <= ECHO);
            // A removal may lack its addition.
            stays.entries = stays.entries.saturating_add(since.is_none().into());
            stays.ejected_at = is_ejection(event, is_echo, participants).then_some(at);
            stays.ejections = stays.ejections.saturating_add(stays.ejected_at.is_some().into());
            stays
                .times
                .extend(since.take().map(|since| since..end.filter(|_| is_echo).unwrap_or(at)));
        }
    }
    stays.is_queued = since.is_some() && end.is_none();
    stays.times.extend(since.zip(end).map(|(since, end)| since..end));
    stays
}

/// Without a reason, a removal by a person is taken to be on purpose.
fn is_ejection(removal: &Event, is_echo: bool, participants: &Participants) -> bool {
    let is_by_the_queue = removal.actor.is_none_or(|actor| participants.is_bot(actor));
    !is_echo
        && !removal.hints.contains(Hints::LEFT_QUEUE_ON_PURPOSE)
        && (removal.hints.contains(Hints::EJECTED) || is_by_the_queue)
}
