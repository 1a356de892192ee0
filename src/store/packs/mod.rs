//! Facts made quick to read: packs of records, and the counts of milestones.
//!
//! Postgres spends far longer on a row than a report does, so the records of one repository and
//! 30 days are kept as one value. Nothing in a pack is summed, so any window stays exact.

pub(super) mod encode;
pub mod records;

use std::collections::BTreeSet;

use sqlx::{AssertSqlSafe, PgConnection, Result};

use crate::model::{RepoId, Time};

const PERIOD_SECONDS: i64 = 30 * 86_400;

/// One kind of record, and the rows of facts that it comes from.
#[derive(Debug, Clone, Copy)]
pub(super) struct Kind {
    /// Its column in `packs`.
    pub pack: &'static str,
    pub table: &'static str,
    pub record: &'static str,
    pub time: &'static str,
}

pub(super) const OPENINGS: Kind =
    Kind { pack: "openings", table: "pull_facts", record: "packed_opening", time: "opened_at" };
pub(super) const MERGES: Kind =
    Kind { pack: "merges", table: "pull_facts", record: "packed_merge", time: "ended_at" };
pub(super) const REVIEWS: Kind =
    Kind { pack: "reviews", table: "review_facts", record: "packed", time: "at" };
pub(super) const COMMENTS: Kind =
    Kind { pack: "comments", table: "comment_facts", record: "packed", time: "at" };
pub(super) const REQUESTS: Kind =
    Kind { pack: "requests", table: "request_facts", record: "packed", time: "at" };
pub(super) const KINDS: [Kind; 5] = [OPENINGS, MERGES, REVIEWS, COMMENTS, REQUESTS];

impl Kind {
    /// What the pack should hold, as an expression over a row of `packs`.
    pub(super) fn afresh(self) -> String {
        let Self { table, record, time, .. } = self;
        format!(
            "(SELECT coalesce(string_agg({record}, ''), '') FROM {table}
              WHERE repo_id = packs.repo_id AND {time} >= starts_at
                  AND {time} < starts_at + interval '{PERIOD_SECONDS} seconds')"
        )
    }
}

/// The start of the packs that hold this time.
pub(super) fn period_of(time: Time) -> Time {
    let start = time.timestamp().div_euclid(PERIOD_SECONDS) * PERIOD_SECONDS;
    Time::from_timestamp(start, 0).unwrap_or(time)
}

/// The rows of `milestone_counts` for these rows of `milestone_facts`.
pub(super) fn count_stays(stays: &str) -> String {
    format!(
        "SELECT repo_id, milestone, title,
             count(*) FILTER (WHERE NOT is_closed) AS open, count(*) FILTER (WHERE is_closed) AS closed,
             count(*) FILTER (WHERE is_pull) AS pulls,
             count(*) FILTER (WHERE is_pull AND NOT is_closed) AS open_pulls
         FROM {stays} s WHERE left_at IS NULL GROUP BY 1, 2, 3"
    )
}

/// Where facts were added or removed.
#[derive(Debug, Default)]
pub struct Touched {
    periods: BTreeSet<(RepoId, Time)>,
    milestones_of: BTreeSet<RepoId>,
}

impl Touched {
    pub(super) fn record(&mut self, repo: RepoId, at: Time) {
        self.periods.insert((repo, period_of(at)));
    }

    pub(super) fn stay(&mut self, repo: RepoId) {
        self.milestones_of.insert(repo);
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.periods.extend(&other.periods);
        self.milestones_of.extend(&other.milestones_of);
    }
}

/// Empties the packs and redoes the counts that a transaction has outdated. It must end with this.
pub async fn settle(conn: &mut PgConnection, touched: Touched) -> Result<()> {
    if !touched.periods.is_empty() {
        let (repos, starts): (Vec<_>, Vec<_>) = touched.periods.into_iter().unzip();
        let emptied = KINDS.map(|kind| format!("{} = NULL", kind.pack)).join(", ");
        let sql = format!(
            "INSERT INTO packs SELECT * FROM unnest($1::int[], $2::timestamptz[])
             ON CONFLICT (repo_id, starts_at) DO UPDATE SET {emptied} WHERE packs.openings IS NOT NULL"
        );
        sqlx::query(AssertSqlSafe(sql)).bind(repos).bind(starts).execute(&mut *conn).await?;
    }
    if !touched.milestones_of.is_empty() {
        let sql = format!(
            "WITH outdated AS (DELETE FROM milestone_counts WHERE repo_id = ANY($1))
             INSERT INTO milestone_counts {}",
            count_stays("(SELECT * FROM milestone_facts WHERE repo_id = ANY($1))")
        );
        let repos = Vec::from_iter(touched.milestones_of);
        sqlx::query(AssertSqlSafe(sql)).bind(repos).execute(conn).await?;
    }
    Ok(())
}

/// Makes the packs that are missing. No report changes by it, only its speed.
pub async fn fill(conn: &mut PgConnection) -> Result<()> {
    let made = KINDS.map(|kind| format!("{} = {}", kind.pack, kind.afresh())).join(", ");
    let sql = format!("UPDATE packs SET {made} WHERE openings IS NULL");
    sqlx::query(AssertSqlSafe(sql)).execute(conn).await.map(drop)
}
