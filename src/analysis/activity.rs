//! What a review or comment amounts to, and the load that they add up to.

use std::collections::HashMap;

use super::{Participants, Timeline};
use crate::model::{ActorId, CommentFact, Event, EventKind, Hints, ReviewFact, Tone, Verdict};

/// No person reads a change and answers within this many seconds of its opening.
const INSTANT: i64 = 90;

/// A review or comment by a person other than the owner. A command is none, and neither is a
/// passer-by's comment or approval.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Response {
    pub person: ActorId,
    pub is_review: bool,
    /// Approval or changes requested.
    pub verdict: Option<Verdict>,
}

impl Response {
    /// `event` is one of a [`Timeline`]'s, and `author` that timeline's owner.
    pub(crate) fn of(event: &Event, author: ActorId, participants: &Participants) -> Option<Self> {
        let response = Self::before_discount(event, author, participants)?;
        if !event.hints.contains(Hints::PASSER_BY) {
            return Some(response);
        }
        let counts = response.is_review && response.verdict != Some(Verdict::Approved);
        counts.then_some(Self { verdict: None, ..response })
    }

    /// What the event would be if nobody were a passer-by.
    fn before_discount(
        event: &Event,
        author: ActorId,
        participants: &Participants,
    ) -> Option<Self> {
        let is_review = match event.kind {
            EventKind::Reviewed => true,
            EventKind::Commented if event.tone != Tone::Command => event.tone.approves(),
            _ => return None,
        };
        let person = writer(event);
        if person == author || participants.is_bot(person) {
            return None;
        }
        let stated = event.verdict.filter(|verdict| *verdict > Verdict::Commented);
        let verdict = stated.or(event.tone.approves().then_some(Verdict::Approved));
        Some(Self { person, is_review, verdict })
    }
}

pub(super) fn writer(event: &Event) -> ActorId {
    event.actor.unwrap_or(ActorId::GHOST)
}

/// A comment that only tells a bot what to do. `/lgtm` is one, though it also approves.
pub(super) fn is_command(event: &Event) -> bool {
    event.kind == EventKind::Commented
        && (event.tone == Tone::Command || event.hints.contains(Hints::ONLY_COMMANDS))
}

/// Every review and conversation comment, also those after the end.
pub(super) fn activity(
    timeline: &Timeline,
    participants: &Participants,
) -> (Vec<ReviewFact>, Vec<CommentFact>) {
    let (mut reviews, mut comments) = (Vec::new(), Vec::new());
    let (mut last_review, mut last_comment) = (HashMap::new(), HashMap::new());
    for event in timeline.events.iter().filter(|event| event.kind.is_written()) {
        let (actor, at) = (writer(event), event.at.midpoint().max(timeline.opened_at()));
        let is_bot = participants.is_bot(actor);
        let is_own = timeline.is_own(actor, participants);
        let response = Response::before_discount(event, timeline.owner_or_author(), participants);
        let is_review = (event.kind == EventKind::Reviewed && !is_own)
            || response.is_some_and(|response| response.is_review);
        if is_review {
            reviews.push(ReviewFact {
                actor,
                is_bot,
                at,
                previous_at: last_review.insert(actor, at),
                is_passer_by: event.hints.contains(Hints::PASSER_BY),
                is_discounted: event.hints.contains(Hints::PASSER_BY)
                    && response.is_some_and(|response| response.verdict == Some(Verdict::Approved)),
            });
        } else if event.kind == EventKind::Commented {
            let (_, most) = timeline.header.opened.bounds_until(event.at);
            let is_instant = !is_own && most <= INSTANT;
            let previous_at = last_comment.insert(actor, at);
            comments.push(CommentFact {
                actor,
                is_bot,
                at,
                previous_at,
                is_instant,
                is_command: is_command(event),
            });
        }
    }
    (reviews, comments)
}
