//! How much scrutiny a merged pull request had.

use super::{Found, Subject, one};
use crate::model::{EventKind, PullFacts, PullState};

pub(super) fn oversight(subject: &Subject<'_>, pull: &PullFacts) -> Found {
    match pull.state {
        PullState::Merged => one(first_that_fits(subject, pull)?),
        PullState::Open | PullState::Closed => Some(Default::default()),
    }
}

/// `None` where the source cannot tell.
fn first_that_fits(subject: &Subject<'_>, pull: &PullFacts) -> Option<&'static str> {
    let Subject { timeline, facts, participants, .. } = subject;
    if pull.was_approved {
        return Some("approved");
    }
    if pull.reviewed? {
        return pull.verdicts_known.then_some("reviewed");
    }
    let close = || timeline.events.iter().rfind(|event| event.kind == EventKind::Closed)?.actor;
    let merger = timeline.header.merged_by.or_else(close)?;
    let agents_owner = facts.owner.filter(|_| facts.author_is_bot);
    let mut reviews =
        timeline.before_end().iter().filter(|event| event.kind == EventKind::Reviewed);
    Some(if !participants.is_bot(merger) && !timeline.is_own(merger, participants) {
        "merger_only"
    } else if agents_owner.is_some() && reviews.any(|review| review.actor == agents_owner) {
        "owner_only"
    } else if pull.bot_reviewed {
        "bot_only"
    } else {
        "none"
    })
}
