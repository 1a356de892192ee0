//! How much scrutiny a merged pull request had.

use super::Subject;
use super::column::{Found, Value};
use crate::model::{EventKind, PullFacts};

pub(super) fn oversight(subject: &Subject<'_>, found: &mut Found<'_>) {
    if let Some(pull) = subject.facts.pull.as_ref().filter(|_| subject.merged_at().is_some()) {
        found.add(first_that_fits(subject, pull).map_or(Value::Unknown, Value::text));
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
    let mut reviews = timeline.before_end().iter().filter(|it| it.kind == EventKind::Reviewed);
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
