//! How the sync of each repository stands.

use anyhow::Result;
use chrono::SubsecRound;
use serde::Serialize;
use utoipa::ToSchema;

use super::progress::Progress;
use super::source::Plan;
use super::unread::UnreadItem;
use crate::ingest;
use crate::model::{Forge, RepoId, Time, listed_owner, named_enum, shown_number};
use crate::sources::clock;
use crate::sources::forge::Gap;
use crate::sources::forges::Forges;
use crate::store::db::Db;
use crate::store::ops;
use crate::store::sync::jobs::{self, SyncJob};
use crate::store::sync::{budgets, deliveries};

const MOST_FAILING_SHOWN: i64 = 100;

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
        /// Its survey is more than five minutes late.
        Behind = "behind",
        Current = "current",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SyncStatus {
    /// Each repository that is kept in sync.
    pub repositories: Vec<RepoStatus>,
    /// Each forge's rate limit: one for a token, or one for each owner that installed a GitHub App.
    /// A forge has none here if nothing was asked of it lately, or if it has no limit.
    pub budgets: Vec<BudgetStatus>,
    /// The deliveries of webhooks.
    pub webhooks: WebhookStatus,
    /// Why nothing can be stored just now: the database is read-only, or a writer is blocked.
    pub write_trouble: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BudgetStatus {
    #[schema(inline)]
    pub forge: Forge,
    /// `null` for a token, whose budget covers every owner.
    pub owner: Option<String>,
    /// How many points the forge allows from one reset to the next.
    pub points: i32,
    /// How many are left. Other programs that use the token spend them too.
    pub remaining: i32,
    /// When the points are given anew.
    #[schema(value_type = String, format = DateTime)]
    pub resets_at: Time,
    /// Old history is put off, to keep points for changes.
    pub history_waits: bool,
    /// How many times longer than usual sync waits between surveys. It is 1 at full speed.
    pub slowdown: u32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct WebhookStatus {
    /// When what a delivery said was last stored.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_handled_at: Option<Time>,
    /// How many deliveries were acknowledged and are not handled yet.
    pub waiting: i64,
    /// The oldest 100 of those that have failed. Each is tried again until it is stored.
    pub failing: Vec<FailingDelivery>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FailingDelivery {
    /// The id by which the forge's log names it.
    pub id: Option<String>,
    /// The repository, as `owner/name`.
    pub repo: String,
    /// The kind of event that it brought.
    pub event: String,
    /// When it arrived.
    #[schema(value_type = String, format = DateTime)]
    pub received_at: Time,
    /// How often it has been tried.
    pub attempts: i32,
    /// Why the last attempt failed.
    pub error: String,
    /// When it is tried next.
    #[schema(value_type = String, format = DateTime)]
    pub retry_at: Time,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RepoStatus {
    /// `owner/name`, or `owner/*` while an owner's repositories cannot all be listed. It starts with
    /// its host where another forge has that name too.
    pub repo: String,
    /// `null` for a source that is on no forge that is connected.
    #[schema(inline)]
    pub forge: Option<Forge>,
    /// What sync is doing with it.
    pub state: SyncState,
    /// When a pass last ended well.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_success: Option<Time>,
    /// The age in seconds of the oldest change on the forge that may be missing here.
    pub lag: Option<i64>,
    /// Why a pass last failed. It stays after a later success.
    pub last_error: Option<String>,
    /// When that was.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_error_at: Option<Time>,
    /// Until when the rate limit stops it.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub rate_limited_until: Option<Time>,
    /// How far the reading of its history has come.
    pub backfill: Option<BackfillStatus>,
    /// What the token cannot see.
    pub notices: Vec<String>,
    /// The items that the forge fails to give, newest first. All others are read.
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
            SyncState::Current if self.unread.is_empty() && listed_owner(&self.repo).is_none() => {
                ("Up to date", "done")
            }
            SyncState::Current => ("Incomplete", "pending"),
        }
    }
}

/// Counts pull requests and issues together.
#[derive(Debug, Serialize, ToSchema)]
pub struct BackfillStatus {
    /// Items read so far.
    pub read: u64,
    /// Items to read in all, if that is known.
    pub total: u64,
}

/// `may_see` is asked about each repository, and with `None` about names that no forge has
/// confirmed yet.
pub(crate) async fn status(
    db: &Db,
    forges: &Forges,
    may_see: impl Fn(Option<RepoId>) -> bool,
) -> Result<SyncStatus> {
    let plan = Plan::configured(db, forges, &ingest::settings(db).await?).await?;
    let forge_at = |host: &str| forges.at_host(host).unwrap_or_default();
    let mut found = Vec::new();
    for job in jobs::all(db.primary()).await? {
        let is_it =
            |source: &String| *source == job.source || Some(source) == job.listed_by.as_ref();
        let is_wanted = match forges.at_host(&job.host) {
            Some(_) => plan.on(&job.host).iter().any(is_it),
            // Another server may have been given another address.
            None => plan
                .on(&job.host)
                .iter()
                .chain(plan.on(&forges.get(Forge::default()).host().unwrap_or_default()))
                .any(is_it),
        };
        let is_listing_fine =
            listed_owner(&job.source).is_some() && job.succeeded_at > job.failed_at;
        if may_see(job.repo_id) && (is_wanted || job.repo_id.is_some()) {
            let (host, row) = (job.host.clone(), row(forge_at(&job.host), job, is_wanted));
            found.extend((!is_listing_fine || !row.notices.is_empty()).then_some((host, row)));
        }
    }
    // A renamed repository can have a job under each name. The latest to succeed comes first.
    found.dedup_by(|(_, later), (_, first)| {
        (&later.repo, later.forge) == (&first.repo, first.forge)
    });
    for namesakes in found.chunk_by_mut(|(_, a), (_, b)| a.repo.eq_ignore_ascii_case(&b.repo)) {
        if namesakes.len() > 1 {
            namesakes.iter_mut().for_each(|(host, row)| row.repo = format!("{host}/{}", row.repo));
        }
    }
    let unplaced = plan.unplaced.into_iter().filter(|_| may_see(None)).map(unplaced);
    let rows = Vec::from_iter(found.into_iter().map(|(_, row)| row).chain(unplaced));
    let is_shown = |owner: &str| {
        let prefix = format!("{owner}/");
        owner.is_empty()
            || may_see(None)
            || rows.iter().any(|row| row.repo.to_lowercase().starts_with(&prefix))
    };
    let budgets = budgets::current(db.primary()).await?.into_iter();
    let budgets = budgets
        .filter(|stored| is_shown(&stored.owner))
        .map(|stored| budget(forge_at(&stored.host), stored))
        .collect();
    let write_trouble = ops::writes(db).await?.trouble();
    Ok(SyncStatus {
        write_trouble,
        budgets,
        webhooks: webhooks(db, may_see).await?,
        repositories: rows,
    })
}

fn budget(
    forge: Forge,
    budgets::StoredBudget { owner, budget, .. }: budgets::StoredBudget,
) -> BudgetStatus {
    let now = clock::now();
    BudgetStatus {
        forge,
        owner: Some(owner).filter(|owner| !owner.is_empty()),
        points: budget.points,
        remaining: budget.remaining,
        resets_at: budget.resets_at.trunc_subsecs(0),
        history_waits: !budget.has_spare(now),
        slowdown: budget.slowdown(now),
    }
}

async fn webhooks(db: &Db, may_see: impl Fn(Option<RepoId>) -> bool) -> Result<WebhookStatus> {
    let pool = db.primary();
    let waiting = deliveries::waiting(pool).await?.into_iter().filter(|(repo, _)| may_see(*repo));
    let waiting = waiting.map(|(_, count)| count).sum();
    let last_handled_at = deliveries::last_handled_at(pool).await?.map(|at| at.trunc_subsecs(0));
    let failing = deliveries::failing(pool, MOST_FAILING_SHOWN).await?.into_iter();
    let failing = failing.filter(|stored| may_see(stored.repo_id)).map(|stored| FailingDelivery {
        id: stored.guid,
        repo: stored.repo,
        event: stored.event,
        received_at: stored.received_at.trunc_subsecs(0),
        attempts: stored.attempts,
        error: stored.error,
        retry_at: stored.retry_at.trunc_subsecs(0),
    });
    Ok(WebhookStatus { last_handled_at, waiting, failing: failing.collect() })
}

fn unplaced((source, line): (String, String)) -> RepoStatus {
    RepoStatus {
        repo: source,
        forge: None,
        state: SyncState::Failing,
        last_success: None,
        lag: None,
        last_error: Some(line),
        last_error_at: None,
        rate_limited_until: None,
        backfill: None,
        notices: Vec::new(),
        unread: Vec::new(),
    }
}

fn row(forge: Forge, job: SyncJob, is_wanted: bool) -> RepoStatus {
    let (progress, now) = (Progress::load(&job.progress), clock::now());
    let whole_seconds = |at: Option<Time>| at.map(|at| at.trunc_subsecs(0));
    let rate_limited_until = job.paused_until.filter(|until| *until > now);
    let state = match () {
        () if !is_wanted || progress.gaps.has(Gap::Forgotten) => SyncState::Stopped,
        () if rate_limited_until.is_some() => SyncState::RateLimited,
        () if job.failed_at > job.succeeded_at => SyncState::Failing,
        () if listed_owner(&job.source).is_some() && job.succeeded_at.is_some() => {
            SyncState::Current
        }
        () if progress.since.is_none() => SyncState::Waiting,
        () if progress.backfill.is_some() => SyncState::Backfilling,
        () if job.is_overdue => SyncState::Behind,
        () => SyncState::Current,
    };
    let repo = job.name.unwrap_or(job.source);
    let notices = progress.notices(forge, job.lacks_teams).into_iter();
    RepoStatus {
        notices: notices.chain(progress.gaps.explain(forge, &repo)).collect(),
        unread: progress
            .unread
            .items()
            .map(|item| UnreadItem { number: shown_number(item.number), ..item.clone() })
            .collect(),
        repo,
        forge: Some(forge),
        state,
        last_success: whole_seconds(job.succeeded_at.max(progress.current_at)),
        lag: progress.current_at.max(job.quiet_at).map(|at| (now - at).num_seconds().max(0)),
        last_error: job.error,
        last_error_at: whole_seconds(job.failed_at),
        rate_limited_until: whole_seconds(rate_limited_until),
        backfill: progress
            .backfill
            .map(|part| BackfillStatus { read: part.read, total: part.total }),
    }
}
