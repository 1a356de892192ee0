//! The one row that holds the settings in force and the version of the data.

use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, Result};

use crate::settings::Settings;

/// Waits for other writers, and keeps them out until the transaction ends.
/// Gives the settings and the fingerprint of the rules that the facts were derived under.
pub async fn lock(conn: &mut PgConnection) -> Result<(Settings, Option<i64>)> {
    let query = sqlx::query_as("SELECT settings, facts_fingerprint FROM state FOR UPDATE");
    let (Json(settings), fingerprint) = query.fetch_one(conn).await?;
    Ok((settings, fingerprint))
}

/// The same without waiting.
pub async fn read(conn: impl PgExecutor<'_>) -> Result<(Settings, Option<i64>)> {
    let query = sqlx::query_as("SELECT settings, facts_fingerprint FROM state");
    let (Json(settings), fingerprint) = query.fetch_one(conn).await?;
    Ok((settings, fingerprint))
}

pub async fn settings(conn: impl PgExecutor<'_>) -> Result<Settings> {
    Ok(read(conn).await?.0)
}

pub async fn set_settings(
    conn: &mut PgConnection,
    settings: &Settings,
    fingerprint: i64,
) -> Result<()> {
    let query = sqlx::query("UPDATE state SET settings = $1, facts_fingerprint = $2");
    query.bind(Json(settings)).bind(fingerprint).execute(conn).await.map(drop)
}

/// Differs whenever a report could.
pub async fn version(conn: impl PgExecutor<'_>) -> Result<i64> {
    sqlx::query_scalar("SELECT version FROM state").fetch_one(conn).await
}

pub async fn raise_version(conn: &mut PgConnection) -> Result<()> {
    sqlx::query("UPDATE state SET version = version + 1").execute(conn).await.map(drop)
}
