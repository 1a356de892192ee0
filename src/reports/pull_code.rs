//! One pull request's files, checks, related pull requests and suggested reviewers.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::View;
use super::delivery::ShipmentName;
use super::suggestions::{Need, Suggestion, suggest};
use crate::analysis::Timeline;
use crate::model::metrics::{AfterApproval, Judge};
use crate::model::{ChangedFile, Check, PullState, Push, named_enum};
use crate::snapshot::{Entry, Fate};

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
    /// The files that it changes; `null` where no source has listed them. They have no history, so `as_of`
    /// shows today's.
    pub files: Option<Vec<ChangedFile>>,
    /// It has more files than are listed.
    pub files_cut_off: bool,
    /// Each commit that has checks, in the order in which those began.
    pub pushes: Vec<PushChecks>,
    /// What its time between approval and merge went to.
    pub after_approval: AfterApproval,
    /// How often it entered the merge queue.
    pub queue_entries: i32,
    /// How often the queue ejected it.
    pub ejections: i32,
    /// The number of the pull request below it in its stack: the one into whose branch it goes, or went.
    pub parent: Option<i32>,
    /// Its whole stack, each parent before its children. It is empty for one that stands alone.
    pub stack: Vec<Stacked>,
    /// The first release or deployment that has it. It is `null` until then, and where that is unknown.
    pub shipped: Option<ShipmentName>,
    /// The deployment that rolled `shipped` back, if one did.
    pub rolled_back: Option<ShipmentName>,
    /// The first deployment that has it after that rollback.
    pub shipped_again: Option<ShipmentName>,
    /// What is known of a merged one that has no shipment, where its repository has any.
    #[serde(skip)]
    pub unshipped: Option<Fate>,
    /// Its reverts and backports, or its original.
    pub related: Vec<Related>,
    /// Who could review it while it is open, the best first.
    pub suggested_reviewers: Vec<Suggestion>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct PushChecks {
    /// The commit's hash.
    pub commit: String,
    /// When its first check began.
    pub started_at: Option<DateTime<Utc>>,
    /// Calendar seconds from its first check to its last required one.
    pub time_to_green: Option<i32>,
    /// Each check on that commit.
    pub checks: Vec<Check>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Stacked {
    /// Its number in the repository.
    pub number: i32,
    /// Its title.
    pub title: String,
    /// Whether it is open, merged or closed.
    pub state: Option<PullState>,
    /// The number of the one below it; `null` for the lowest.
    pub parent: Option<i32>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Related {
    /// What this pull request is to the other.
    pub relation: Relation,
    /// The other's number.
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
    let stacks = pull.repo.stacks();
    let stacked = |other: Entry<'_>| Stacked {
        number: other.number,
        title: other.title().to_owned(),
        state: other.state,
        parent: stacks.parent_of(other.number),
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
    let first = pull.first_course();
    let rollback = first.and_then(|(course, place)| course.rollback(place));
    PullCode {
        files: timeline.code.known_files().map(<[_]>::to_vec),
        files_cut_off: timeline.code.lacks_files(),
        pushes: pushes.collect(),
        after_approval: view.reader.judge(pull).after_approval(),
        parent: stacks.parent_of(pull.number),
        stack: stacks
            .around(pull.number)
            .into_iter()
            .filter_map(|number| pull.repo.entry(number))
            .map(stacked)
            .collect(),
        queue_entries: summary.queue_entries.into(),
        ejections: summary.ejections.into(),
        shipped: first.map(|(course, place)| (&course.shipments()[place]).into()),
        rolled_back: rollback.map(|(undoing, _)| undoing.into()),
        shipped_again: rollback.and_then(|(_, again)| Some(again?.into())),
        unshipped: pull
            .repo
            .courses()
            .filter(|course| course.counts())
            .filter_map(|course| course.fate(pull.number))
            .min(),
        related: related.collect(),
        suggested_reviewers,
    }
}
