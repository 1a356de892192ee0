//! Facts made quick to read: packs, and the counts of milestones.
//!
//! Postgres spends far longer on a row than a report does, so the facts of one repository and
//! 30 days are kept as one value. Nothing in a pack is summed, so any window stays exact.

pub(super) mod encode;
pub mod facts;
mod kind;
#[cfg(test)]
mod layout;

use std::collections::BTreeSet;

use sqlx::{AssertSqlSafe, PgConnection, Result};

pub use kind::Kind;

use crate::model::{RepoId, Time};

const PERIOD_SECONDS: i64 = 30 * 86_400;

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
    pub(super) fn fact(&mut self, repo: RepoId, at: Time) {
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
        let emptied = Kind::ALL.map(|kind| format!("{} = NULL", kind.column())).join(", ");
        let sql = format!(
            "INSERT INTO packs SELECT * FROM unnest($1::int[], $2::timestamptz[])
             ON CONFLICT (repo_id, starts_at) DO UPDATE SET {emptied} WHERE packs.openings IS NOT NULL"
        );
        sqlx::query(AssertSqlSafe(sql)).bind(repos).bind(starts).execute(&mut *conn).await?;
    }
    if !touched.milestones_of.is_empty() {
        let sql = format!(
            "WITH outdated AS (DELETE FROM milestone_counts WHERE repo_id = ANY($1)),
             old_aliases AS (DELETE FROM milestone_aliases WHERE repo_id = ANY($1)),
             aliases AS (
                 INSERT INTO milestone_aliases
                 SELECT DISTINCT repo_id, milestone, title, joined_title FROM milestone_facts
                 WHERE repo_id = ANY($1) AND title IS NOT NULL
                     AND (milestone IS NOT NULL OR joined_title IS NOT NULL))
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
    let made = Kind::ALL.map(|kind| format!("{} = {}", kind.column(), kind.afresh())).join(", ");
    let sql = format!("UPDATE packs SET {made} WHERE openings IS NULL");
    sqlx::query(AssertSqlSafe(sql)).execute(conn).await.map(drop)
}
