//! One pull request's files, checks, related pull requests and suggested reviewers.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::View;
use super::suggestions::{Need, Suggestion, suggest};
use crate::analysis::Timeline;
use crate::model::{ChangedFile, Check, Push, Span, named_enum};
use crate::snapshot::Entry;

named_enum! {
    /// What this pull request is to the other one.
    Relation {
        Reverts = "reverts",
        RevertedBy = "reverted_by",
        BackportOf = "backport_of",
        BackportedBy = "backported_by",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct PullCode {
    /// `null` where no source has listed them. They have no history, so `as_of` shows today's.
    pub files: Option<Vec<ChangedFile>>,
    /// It has more files than are listed.
    pub files_cut_off: bool,
    /// Each commit that has checks, in the order in which those began.
    pub pushes: Vec<PushChecks>,
    /// For a merged one that was approved.
    pub after_approval: AfterApproval,
    /// How often it entered the merge queue, and how often the queue ejected it.
    pub queue_entries: i32,
    pub ejections: i32,
    pub related: Vec<Related>,
    /// While it is open, the best first.
    pub suggested_reviewers: Vec<Suggestion>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct PushChecks {
    pub commit: String,
    pub started_at: Option<DateTime<Utc>>,
    /// Calendar seconds from its first check to its last required one.
    pub time_to_green: Option<i32>,
    pub checks: Vec<Check>,
}

/// Seconds; `null` where the source cannot tell.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AfterApproval {
    pub on_checks: Option<i64>,
    pub in_merge_queue: Option<i64>,
    pub on_merger: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Related {
    pub relation: Relation,
    pub number: i32,
}

pub(super) fn report(
    view: &View,
    pull: Entry<'_>,
    timeline: &Timeline,
    pushes: Vec<Push>,
) -> PullCode {
    let (key, summary) =
        (pull.key(), pull.checks.as_ref().map(|checks| checks.summary.clone()).unwrap_or_default());
    let on_clock = |span: Option<Span>| span.map(|span| span.on(view.filter().clock));
    let after_approval = AfterApproval {
        on_checks: on_clock(summary.on_checks),
        in_merge_queue: on_clock(summary.in_queue),
        on_merger: on_clock(summary.on_merger),
    };
    let related = pull
        .repo
        .history()
        .links
        .iter()
        .filter(|link| [link.number, link.original].contains(&key.1))
        .map(|link| {
            let (relation, number) = match (link.number == key.1, link.is_revert) {
                (true, true) => (Relation::Reverts, link.original),
                (true, false) => (Relation::BackportOf, link.original),
                (false, true) => (Relation::RevertedBy, link.number),
                (false, false) => (Relation::BackportedBy, link.number),
            };
            Related { relation, number }
        });
    let mut suggested_reviewers = Vec::new();
    if timeline.end().is_none() {
        let taken = pull.reviews().iter().map(|review| review.actor).collect();
        let others = view.reader.all_pending().filter(|(other, _)| other.key() != key);
        let asked = Vec::from_iter(others.filter_map(|(_, request)| request.asked.person()));
        let pending = |person| asked.iter().filter(|other| **other == person).count();
        suggested_reviewers =
            suggest(view, &[Need { pull, taken, preferred: Vec::new() }], pending)
                .pop()
                .unwrap_or_default();
    }
    let pushes = pushes.into_iter().map(|push| PushChecks {
        commit: push.commit,
        started_at: push.started_at.and_then(|at| DateTime::from_timestamp(at, 0)),
        time_to_green: push.time_to_green,
        checks: push.checks,
    });
    PullCode {
        files: timeline.code.known_files().map(<[_]>::to_vec),
        files_cut_off: timeline.code.lacks_files(),
        pushes: pushes.collect(),
        after_approval,
        queue_entries: summary.queue_entries,
        ejections: summary.ejections,
        related: related.collect(),
        suggested_reviewers,
    }
}
