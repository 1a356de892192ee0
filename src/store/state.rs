//! The one row that holds the settings in force and the version of the data.

use sqlx::types::Json;
use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, Result, Row};

use super::db::MIGRATOR;
use crate::analysis::FACTS_VERSION;
use crate::settings::Settings;

/// The two columns that [`check_formats`] takes.
pub(super) const FORMATS: &str = "facts_version, (SELECT max(version) FROM _sqlx_migrations)";

#[derive(Debug, thiserror::Error)]
#[error("a newer Turnaround has upgraded the database: upgrade this one too")]
pub(crate) struct DatabaseIsNewer;

impl DatabaseIsNewer {
    pub(crate) fn caused(error: &anyhow::Error) -> bool {
        error.chain().any(|cause| cause.is::<Self>())
    }
}

/// Another process may upgrade the database while this one runs, so each read and write checks.
pub(super) fn check_formats(facts_version: i32, migration: i64) -> Result<()> {
    if facts_version > FACTS_VERSION || MIGRATOR.iter().all(|known| known.version < migration) {
        return Err(sqlx::Error::Configuration(DatabaseIsNewer.into()));
    }
    Ok(())
}

/// Waits for other writers, and keeps them out until the transaction ends.
/// Gives the settings and the fingerprint of the rules that the facts were derived under.
pub(crate) async fn lock(conn: &mut PgConnection) -> Result<(Settings, Option<i64>)> {
    select(conn, "FOR UPDATE").await
}

/// The same without waiting.
pub(crate) async fn read(conn: impl PgExecutor<'_>) -> Result<(Settings, Option<i64>)> {
    select(conn, "").await
}

async fn select(conn: impl PgExecutor<'_>, locking: &str) -> Result<(Settings, Option<i64>)> {
    let sql = format!("SELECT {FORMATS}, settings, facts_fingerprint FROM state {locking}");
    let row = sqlx::query(AssertSqlSafe(sql)).fetch_one(conn).await?;
    // First, because a newer release's settings may not be readable.
    check_formats(row.try_get(0)?, row.try_get(1)?)?;
    Ok((row.try_get::<Json<_>, _>(2)?.0, row.try_get(3)?))
}

pub(crate) async fn settings(conn: impl PgExecutor<'_>) -> Result<Settings> {
    Ok(read(conn).await?.0)
}

pub(crate) async fn set_settings(
    conn: &mut PgConnection,
    settings: &Settings,
    fingerprint: i64,
) -> Result<()> {
    let query =
        sqlx::query("UPDATE state SET settings = $1, facts_fingerprint = $2, facts_version = $3");
    query.bind(Json(settings)).bind(fingerprint).bind(FACTS_VERSION).execute(conn).await.map(drop)
}

/// Differs whenever a report could, also after the database has gone back in time.
pub(crate) async fn version(conn: impl PgExecutor<'_>) -> Result<i64> {
    sqlx::query_scalar("SELECT stamp FROM state").fetch_one(conn).await
}

pub(crate) async fn restamp(conn: &mut PgConnection) -> Result<()> {
    sqlx::query("UPDATE state SET stamp = new_stamp()").execute(conn).await.map(drop)
}

/// Everything by which a server tells whether what it holds in memory is current.
#[derive(PartialEq)]
pub(crate) struct Version {
    stamp: i64,
    /// The repositories on servers' command lines, and those whose sync is failing. Neither changes the stamp.
    pub on_command_lines: Vec<String>,
    pub failing: Vec<String>,
}

pub(crate) async fn whole_version(conn: &mut PgConnection) -> Result<Version> {
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT {FORMATS}, stamp,
             ARRAY(SELECT source FROM sync_sources WHERE expires_at > now() ORDER BY 1),
             ARRAY(SELECT source FROM sync_jobs WHERE failures > 0 ORDER BY 1)
         FROM state"
    )));
    let (facts_version, migration, stamp, on_command_lines, failing) =
        query.fetch_one(conn).await?;
    check_formats(facts_version, migration)?;
    Ok(Version { stamp, on_command_lines, failing })
}
