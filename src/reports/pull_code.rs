//! One pull request's files, checks, related pull requests and suggested reviewers.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::View;
use super::suggestions::{Need, Suggestion, suggest};
use crate::analysis::Timeline;
use crate::model::{ChangedFile, Check, Facts, ItemKey, Span, named_enum};
use crate::store::read::Result;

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
pub struct PullCode {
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
pub struct PushChecks {
    pub commit: String,
    pub started_at: Option<DateTime<Utc>>,
    /// Calendar seconds from its first check to its last required one.
    pub time_to_green: Option<i32>,
    pub checks: Vec<Check>,
}

/// Seconds; `null` where the source cannot tell.
#[derive(Debug, Serialize, ToSchema)]
pub struct AfterApproval {
    pub on_checks: Option<i64>,
    pub in_merge_queue: Option<i64>,
    pub on_merger: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Related {
    pub relation: Relation,
    pub number: i32,
}

pub(super) async fn report(
    view: &mut View,
    key: ItemKey,
    timeline: &Timeline,
    facts: &Facts,
) -> Result<PullCode> {
    let (summary, pushes) = view.reader.checks_of(key).await?;
    let on_clock = |span: Option<Span>| span.map(|span| span.on(view.filter().clock));
    let after_approval = AfterApproval {
        on_checks: on_clock(summary.on_checks),
        in_merge_queue: on_clock(summary.in_queue),
        on_merger: on_clock(summary.on_merger),
    };
    let related = view.reader.links(key.0, &[key.1]).await?.into_iter().map(|link| {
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
        let taken = facts.reviews.iter().map(|review| review.actor).collect();
        let need = Need {
            key,
            owner: timeline.owner_or_author(),
            labels: &facts.labels,
            taken,
            preferred: Vec::new(),
        };
        let requests = view.reader.pending_requests().await?;
        let others = Vec::from_iter(requests.iter().filter(|it| (it.repo_id, it.number) != key));
        let pending = |person| others.iter().filter(|it| it.actor_id == Some(person)).count();
        suggested_reviewers = suggest(view, &[need], pending).await?.pop().unwrap_or_default();
    }
    let pushes = pushes.into_iter().map(|push| PushChecks {
        commit: push.commit,
        started_at: push.started_at.and_then(|at| DateTime::from_timestamp(at, 0)),
        time_to_green: push.time_to_green,
        checks: push.checks,
    });
    Ok(PullCode {
        files: timeline.code.known_files().map(<[_]>::to_vec),
        files_cut_off: timeline.code.lacks_files(),
        pushes: pushes.collect(),
        after_approval,
        queue_entries: summary.queue_entries,
        ejections: summary.ejections,
        related: related.collect(),
        suggested_reviewers,
    })
}
