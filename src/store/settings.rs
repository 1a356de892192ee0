//! The layers of the settings, and the record of changes to the stored one.

use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, Result};

use super::db::Db;
use crate::model::Time;
use crate::settings::{Layers, SettingsFile};

#[derive(sqlx::FromRow)]
pub(crate) struct Change {
    pub id: i64,
    pub at: Time,
    pub author: Option<String>,
    pub section: String,
    /// `None` where the section had its default.
    pub before: Option<Value>,
    pub after: Option<Value>,
}

pub(crate) async fn layers(conn: impl PgExecutor<'_>) -> Result<Layers> {
    let query = sqlx::query_as(
        "SELECT (SELECT coalesce(jsonb_object_agg(section, value), '{}') FROM stored_settings), sections, source, refusal
         FROM file_settings",
    );
    let (Json(stored), Json(file), source, refusal) = query.fetch_one(conn).await?;
    Ok(Layers { stored, file, source, refusal })
}

/// Keeps other admins' changes out until the transaction ends.
pub(crate) async fn lock(conn: &mut PgConnection) -> Result<Layers> {
    sqlx::query("SELECT FROM file_settings FOR UPDATE").execute(&mut *conn).await?;
    layers(conn).await
}

pub(crate) async fn set_file(db: &Db, file: &SettingsFile) -> Result<()> {
    let query = sqlx::query(
        "UPDATE file_settings SET source = $1, sections = $2, refusal = NULL
         WHERE (source, sections) <> ($1, $2) OR refusal IS NOT NULL",
    );
    query.bind(&file.source).bind(Json(&file.sections)).execute(db.primary()).await.map(drop)
}

pub(crate) async fn set_refusal(db: &Db, refusal: &str) -> Result<()> {
    let query = sqlx::query("UPDATE file_settings SET refusal = $1");
    query.bind(refusal.replace('\0', " ")).execute(db.primary()).await.map(drop)
}

/// `None` gives the section its default.
pub(crate) async fn put(
    conn: &mut PgConnection,
    section: &str,
    value: Option<&Value>,
) -> Result<()> {
    let sql = match value {
        Some(_) => {
            "INSERT INTO stored_settings VALUES ($1, $2) ON CONFLICT (section) DO UPDATE SET value = $2"
        }
        None => "DELETE FROM stored_settings WHERE section = $1 AND $2 IS NULL",
    };
    sqlx::query(sql).bind(section).bind(value).execute(conn).await.map(drop)
}

/// Call it under the lock, and before the change is made. Gives the change's id.
pub(crate) async fn record(
    conn: &mut PgConnection,
    author: Option<&str>,
    section: &str,
    after: Option<&Value>,
) -> Result<i64> {
    let query = sqlx::query_scalar(
        "INSERT INTO settings_changes (id, author, section, before, after)
         SELECT coalesce(max(id), 0) + 1, $1, $2, (SELECT value FROM stored_settings WHERE section = $2), $3
         FROM settings_changes RETURNING id",
    );
    query.bind(author).bind(section).bind(after).fetch_one(conn).await
}

/// The newest first, from the one with the id `from`.
pub(crate) async fn changes(
    conn: impl PgExecutor<'_>,
    section: Option<&str>,
    from: i64,
    most: i64,
) -> Result<Vec<Change>> {
    let query = sqlx::query_as(
        "SELECT * FROM settings_changes WHERE section = coalesce($1, section) AND id <= $2 ORDER BY id DESC LIMIT $3",
    );
    query.bind(section).bind(from).bind(most).fetch_all(conn).await
}
