//! Facts made quick to read.
//!
//! Postgres spends far longer on a row than a report does, so the facts of one repository, 30 days
//! and 256 item numbers are kept as one value, a pack. Nothing in it is summed, so any window stays
//! exact. The limit on numbers keeps a write small however busy the month is.

pub(super) mod columns;
pub(super) mod encode;
pub mod facts;
mod kind;
#[cfg(test)]
mod layout;
pub(super) mod milestone_counts;
pub(crate) mod sizes;
pub(crate) mod summary;

use std::collections::BTreeSet;

use sqlx::{AssertSqlSafe, PgConnection, Result};

pub use kind::Kind;

use crate::dimensions::{ItemSet, NUMBERS_IN_A_PART};
use crate::model::{ItemKey, RepoId, Time};

const PERIOD_SECONDS: i64 = 30 * 86_400;

/// The start of the packs that hold this time.
pub(super) fn period_of(time: Time) -> Time {
    let start = time.timestamp().div_euclid(PERIOD_SECONDS) * PERIOD_SECONDS;
    Time::from_timestamp(start, 0).unwrap_or(time)
}

/// Where facts were added or removed.
#[derive(Debug, Default)]
pub struct Touched {
    packs: BTreeSet<(RepoId, Time, i32)>,
    pub(super) milestones: milestone_counts::Changes,
    /// Items whose facts are gone, and whose values are still in the dimensions' columns.
    pub(super) removed: ItemSet,
}

impl Touched {
    pub(super) fn fact(&mut self, (repo, number): ItemKey, at: Time) {
        self.packs.insert((repo, period_of(at), number / NUMBERS_IN_A_PART));
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.packs.extend(&other.packs);
        self.milestones.absorb(&other.milestones);
    }
}

/// Empties the packs and updates the counts that a transaction has outdated. It must end with this.
pub async fn settle(conn: &mut PgConnection, touched: Touched) -> Result<()> {
    if !touched.packs.is_empty() {
        let (repos, starts, parts): (Vec<_>, Vec<_>, Vec<_>) = touched.packs.into_iter().collect();
        let emptied = Kind::ALL.map(|kind| format!("{} = NULL", kind.column())).join(", ");
        let query = sqlx::query(AssertSqlSafe(format!(
            "INSERT INTO packs (repo_id, starts_at, part)
             SELECT * FROM unnest($1::int[], $2::timestamptz[], $3::int[])
             ON CONFLICT (repo_id, starts_at, part)
             DO UPDATE SET {emptied} WHERE packs.openings IS NOT NULL"
        )));
        query.bind(repos).bind(starts).bind(parts).execute(&mut *conn).await?;
    }
    columns::write(conn, &touched.removed, &columns::Changes::new()).await?;
    touched.milestones.store(conn).await
}

/// Makes the packs that are missing. No report changes by it, only its speed.
pub async fn fill(conn: &mut PgConnection) -> Result<()> {
    let columns = Kind::ALL.map(|kind| format!("{0} = made.{0}", kind.column())).join(", ");
    // Without the fence, Postgres may make a part's packs anew for each one of them.
    let sql = format!(
        "WITH made AS MATERIALIZED ({}) UPDATE packs SET {columns} FROM made
         WHERE packs.openings IS NULL AND (packs.repo_id, packs.starts_at, packs.part)
             = (made.repo_id, made.starts_at, made.part)",
        missing_packs("true")
    );
    sqlx::query(AssertSqlSafe(sql)).execute(conn).await.map(drop)
}

/// A query for what the missing packs that meet `condition` should hold. It reads the rows of each
/// part once, however many periods they lie in.
pub(super) fn missing_packs(condition: &str) -> String {
    let rows = Kind::ALL.map(|kind| {
        format!(
            "SELECT date_bin('{PERIOD_SECONDS} seconds', {}, 'epoch'), {}, {} FROM {}
             WHERE repo_id = missing.repo_id AND number BETWEEN first AND first + {}",
            kind.time(),
            kind as i32,
            kind.packed(),
            kind.table(),
            NUMBERS_IN_A_PART - 1,
        )
    });
    let columns = Kind::ALL.map(|kind| {
        let (code, column) = (kind as i32, kind.column());
        format!("coalesce(string_agg(fact, '') FILTER (WHERE kind = {code}), '') AS {column}")
    });
    format!(
        "SELECT repo_id, part, made.* FROM (
             SELECT repo_id, part, part * {NUMBERS_IN_A_PART} AS first, array_agg(starts_at) AS starts
             FROM packs WHERE openings IS NULL AND {condition} GROUP BY 1, 2) missing,
         LATERAL (
             SELECT starts_at, {} FROM (
                 SELECT unnest(starts), NULL::int, NULL::bytea UNION ALL {} OFFSET 0
             ) facts (starts_at, kind, fact) WHERE starts_at = ANY(starts) GROUP BY 1) made",
        columns.join(", "),
        rows.join(" UNION ALL "),
    )
}
