//! What became of the threads that bots began on the code.

use std::collections::HashMap;

use super::activity::writer;
use super::{Participants, Timeline};
use crate::model::{ActorId, BotDeed, Deed, Event, EventKind, Hints, ThreadOutcome, Time};

#[derive(Debug, Clone)]
pub(super) struct Thread {
    reviewer: ActorId,
    at: Time,
    hints: Hints,
    /// When a person first replied.
    answered_at: Option<Time>,
}

/// `events` are an item's own, in order.
pub(super) fn by_bots(events: &[Event], participants: &Participants) -> Vec<Thread> {
    let comments = || events.iter().filter(|event| event.kind == EventKind::LineCommented);
    let is_start = |comment: &&Event| {
        comment.hints.contains(Hints::STARTS_THREAD) && participants.is_bot(writer(comment))
    };
    if !comments().any(|comment| is_start(&comment)) {
        return Vec::new();
    }
    let replies = comments().rev().filter(|reply| !participants.is_bot(writer(reply)));
    let replies: HashMap<i64, Time> = replies
        .filter_map(|reply| Some((reply.subject.as_ref()?.parse().ok()?, reply.at.midpoint())))
        .collect();
    let thread = |start: &Event| Thread {
        reviewer: writer(start),
        at: start.at.midpoint(),
        hints: start.hints,
        answered_at: start.id.and_then(|id| replies.get(&id).copied()),
    };
    comments().filter(is_start).map(thread).collect()
}

/// GitHub gives no time at which a thread was resolved, so that stays as it is today.
pub(super) fn cut(threads: &mut Vec<Thread>, time: Time) {
    threads.retain(|thread| thread.at <= time);
    for thread in threads {
        thread.answered_at.take_if(|at| *at > time);
        thread.hints.remove(Hints::OUTDATED);
    }
}

pub(super) fn outcomes<'a>(
    timeline: &'a Timeline,
    participants: &'a Participants,
) -> impl Iterator<Item = BotDeed> {
    let is_push = |event: &&Event| {
        matches!(event.kind, EventKind::Committed | EventKind::ForcePushed)
            && !event.hints.contains(Hints::BRANCH_UPDATE)
    };
    let last_push = timeline.before_end().iter().rfind(is_push).map(|push| push.at.midpoint());
    let others = timeline
        .bot_threads
        .iter()
        .filter(|thread| !timeline.is_own(thread.reviewer, participants));
    others.map(move |thread| {
        let outcome = match () {
            () if last_push > Some(thread.at) || thread.hints.contains(Hints::OUTDATED) => {
                ThreadOutcome::Changed
            }
            () if thread.hints.contains(Hints::RESOLVED) => ThreadOutcome::Resolved,
            () if thread.answered_at.is_some() => ThreadOutcome::Answered,
            () if timeline.end().is_some() => ThreadOutcome::Ignored,
            () => ThreadOutcome::Open,
        };
        BotDeed { bot: thread.reviewer, at: thread.at.into(), deed: Deed::BeganThread(outcome) }
    })
}
