//! How the sync of each repository stands.

use anyhow::Result;
use chrono::{SubsecRound, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::progress::Progress;
use super::source::configured;
pub use super::unread::UnreadItem;
use crate::ingest;
use crate::model::{RepoId, Time, named_enum};
use crate::store::db::Db;
use crate::store::sync::jobs::{self, Standing};

named_enum! {
    /// The first of these that fits.
    SyncState {
        /// No server is configured to keep it current.
        Stopped = "stopped",
        RateLimited = "rate_limited",
        /// The last attempt failed.
        Failing = "failing",
        /// Nothing has been read yet.
        Waiting = "waiting",
        /// Older history is still being read.
        Backfilling = "backfilling",
        /// Its pass is more than five minutes late.
        Behind = "behind",
        Current = "current",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SyncStatus {
    pub repositories: Vec<RepoStatus>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RepoStatus {
    /// `owner/name`, or `owner/*` while an owner's repositories cannot all be listed.
    pub repo: String,
    pub state: SyncState,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_success: Option<Time>,
    /// The age in seconds of the oldest change on GitHub that may be missing here.
    pub lag: Option<i64>,
    /// It stays after a later success.
    pub last_error: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_error_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub rate_limited_until: Option<Time>,
    pub backfill: Option<BackfillStatus>,
    /// What the token cannot see.
    pub notices: Vec<String>,
    /// The items that GitHub fails to give, newest first. All others are read.
    pub unread: Vec<UnreadItem>,
}

impl RepoStatus {
    /// The state's words, and the class of its tag.
    pub(crate) fn label(&self) -> (&'static str, &'static str) {
        match self.state {
            SyncState::Stopped => ("Not kept current", ""),
            SyncState::RateLimited => ("Rate-limited", "pending"),
            SyncState::Failing => ("Failing", "alert"),
            SyncState::Waiting => ("Starting", "pending"),
            SyncState::Backfilling => ("Reading history", "pending"),
            SyncState::Behind => ("Behind", "pending"),
            SyncState::Current if self.unread.is_empty() && !self.repo.ends_with("/*") => {
                ("Up to date", "done")
            }
            SyncState::Current => ("Incomplete", "pending"),
        }
    }
}

/// Counts pull requests and issues together.
#[derive(Debug, Serialize, ToSchema)]
pub struct BackfillStatus {
    pub read: u64,
    pub total: u64,
}

/// `may_see` is asked about each repository, and with `None` about names that GitHub has not
/// yet confirmed.
pub async fn status(db: &Db, may_see: impl Fn(Option<RepoId>) -> bool) -> Result<SyncStatus> {
    let sources = configured(db, &ingest::settings(db).await?, None).await?;
    let mut rows = Vec::new();
    for job in jobs::standings(db.primary()).await? {
        let is_wanted =
            sources.iter().any(|s| *s == job.source || Some(s) == job.listed_by.as_ref());
        let is_listing_fine = job.source.ends_with("/*") && job.succeeded_at > job.failed_at;
        if may_see(job.repo_id) && (is_wanted || job.repo_id.is_some()) {
            let row = row(job, is_wanted);
            rows.extend(Some(row).filter(|row| !is_listing_fine || !row.notices.is_empty()));
        }
    }
    // A renamed repository can have a job under each name. The latest to succeed comes first.
    rows.dedup_by(|later, first| later.repo == first.repo);
    Ok(SyncStatus { repositories: rows })
}

fn row(job: Standing, is_wanted: bool) -> RepoStatus {
    let (progress, now) = (Progress::load(&job.progress), Utc::now());
    let whole_seconds = |at: Option<Time>| at.map(|at| at.trunc_subsecs(0));
    let rate_limited_until = job.paused_until.filter(|until| *until > now);
    let state = match () {
        () if !is_wanted => SyncState::Stopped,
        () if rate_limited_until.is_some() => SyncState::RateLimited,
        () if job.failed_at > job.succeeded_at => SyncState::Failing,
        () if job.source.ends_with("/*") && job.succeeded_at.is_some() => SyncState::Current,
        () if progress.since.is_none() => SyncState::Waiting,
        () if progress.backfill.is_some() => SyncState::Backfilling,
        () if job.is_overdue => SyncState::Behind,
        () => SyncState::Current,
    };
    let repo = job.name.unwrap_or(job.source);
    let notices = progress.notices(job.lacks_teams).into_iter().map(str::to_owned);
    RepoStatus {
        notices: notices.chain(progress.gaps.explain(&repo)).collect(),
        unread: progress.unread.items().cloned().collect(),
        repo,
        state,
        last_success: whole_seconds(job.succeeded_at.max(progress.current_at)),
        lag: progress.current_at.map(|at| (now - at).num_seconds().max(0)),
        last_error: job.error,
        last_error_at: whole_seconds(job.failed_at),
        rate_limited_until: whole_seconds(rate_limited_until),
        backfill: progress
            .backfill
            .map(|part| BackfillStatus { read: part.read, total: part.total }),
    }
}
