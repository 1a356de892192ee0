//! What an export reads and a restore writes, beyond what the ingester does.
//! The types here are written to exports as they are, so their fields are never renamed.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, PgConnection, Postgres, Result, Transaction};

use crate::model::{ActorId, RepoDetails, RepoId, Time};
use crate::store::db::Db;
use crate::store::repos::SELECT_REPOS;
use crate::store::withdrawn;

/// Tables that are copied row for row. The columns `repo_id` and `repo_ids` are renumbered on the
/// way in.
pub(crate) const ROW_TABLES: &[&str] = &[
    "sign_in_used",
    "frozen_links",
    "api_tokens",
    "share_links",
    "boards",
    "board_charts",
    "withdrawn",
    "forgotten_repos",
    "team_renames",
    "firing_alerts",
    "message_coverage",
    "nudge_preferences",
    "snoozes",
    "nudges",
    "stored_settings",
    "settings_changes",
];

pub(super) const SELECT_ACCOUNTS: &str = "SELECT actors.*,
    ARRAY(SELECT login FROM actor_logins WHERE actor_id = id ORDER BY login) AS logins FROM actors";

pub(crate) type Columns = BTreeMap<String, serde_json::Value>;

#[derive(Serialize, Deserialize, sqlx::FromRow)]
pub(crate) struct RepoEntry {
    /// How other entries name it.
    pub id: RepoId,
    pub host: String,
    pub github_id: Option<i64>,
    pub name: String,
    pub names: Vec<String>,
    pub seen_at: Time,
    pub backfilling: bool,
    #[serde(default)]
    #[sqlx(json)]
    pub details: RepoDetails,
}

#[derive(Serialize, Deserialize, sqlx::FromRow)]
pub(crate) struct AccountEntry {
    /// How other entries name it.
    pub id: ActorId,
    pub host: String,
    pub github_id: Option<i64>,
    pub login: String,
    pub logins: Vec<String>,
    pub is_app: bool,
    pub seen_at: Time,
}

/// On the primary, where a long read cannot be cancelled by replication.
pub(crate) async fn snapshot(db: &Db) -> Result<Transaction<'static, Postgres>> {
    db.primary().begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
}

pub(crate) async fn repos(conn: &mut PgConnection) -> Result<Vec<RepoEntry>> {
    sqlx::query_as(AssertSqlSafe(format!("{SELECT_REPOS} ORDER BY id"))).fetch_all(conn).await
}

/// The accounts that have a login that was first seen on another host.
pub(crate) async fn later_namesakes(conn: &mut PgConnection) -> Result<BTreeSet<ActorId>> {
    let query = sqlx::query_scalar("SELECT actor_id FROM actor_logins WHERE NOT is_first");
    Ok(query.fetch_all(conn).await?.into_iter().collect())
}

/// All but the ghost, whom every database has.
pub(crate) fn accounts(conn: &mut PgConnection) -> BoxStream<'_, Result<AccountEntry>> {
    sqlx::query_as(AssertSqlSafe(format!("{SELECT_ACCOUNTS} WHERE id <> 0 ORDER BY id")))
        .fetch(conn)
}

pub(crate) fn rows<'c>(
    conn: &'c mut PgConnection,
    table: &'static str,
) -> BoxStream<'c, Result<Columns>> {
    let sql = format!("SELECT to_jsonb(t) FROM {table} t WHERE {}", withdrawn::left_of(table));
    let rows = sqlx::query_scalar(AssertSqlSafe(sql));
    Box::pin(rows.fetch(conn).map_ok(|Json(columns)| columns))
}

/// Keeps a row that is already there, but revokes it if this copy is revoked. Columns that are not
/// given take their defaults.
pub(crate) async fn insert_row(
    conn: &mut PgConnection,
    table: &str,
    columns: &Columns,
) -> Result<()> {
    let quote = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let (table, names) =
        (quote(table), Vec::from_iter(columns.keys().map(|name| quote(name))).join(", "));
    let insert = format!(
        "INSERT INTO {table} ({names}) SELECT {names} FROM jsonb_populate_record(NULL::{table}, $1)
         ON CONFLICT DO NOTHING"
    );
    sqlx::query(AssertSqlSafe(insert)).bind(Json(columns)).execute(&mut *conn).await?;
    if columns.get("revoked_at").is_some_and(|time| !time.is_null()) {
        let revoke = format!(
            "UPDATE {table} SET revoked_at = ($1->>'revoked_at')::timestamptz
             WHERE digest = $1->>'digest' AND revoked_at IS NULL"
        );
        sqlx::query(AssertSqlSafe(revoke)).bind(Json(columns)).execute(conn).await?;
    }
    Ok(())
}

/// The sections of the settings that an admin has ever changed.
pub(crate) async fn changed_sections(conn: &mut PgConnection) -> Result<BTreeSet<String>> {
    let query = sqlx::query_scalar("SELECT DISTINCT section FROM settings_changes");
    Ok(query.fetch_all(conn).await?.into_iter().collect())
}

/// Adds a row of `settings_changes` after those that are there, unless it is among them.
pub(crate) async fn append_change(conn: &mut PgConnection, mut row: Columns) -> Result<()> {
    let next = sqlx::query_scalar::<_, i64>(
        "SELECT greatest((SELECT max(id) FROM settings_changes) + 1, theirs.id)
         FROM jsonb_populate_record(NULL::settings_changes, $1) theirs
         WHERE (at, section) NOT IN (SELECT at, section FROM settings_changes)",
    );
    let Some(id) = next.bind(Json(&row)).fetch_optional(&mut *conn).await? else { return Ok(()) };
    row.insert("id".to_owned(), id.into());
    insert_row(conn, "settings_changes", &row).await
}

/// Makes `id` the next repository's, unless it or a later one has been given out.
pub(crate) async fn skip_to_repo_id(conn: &mut PgConnection, id: RepoId) -> Result<()> {
    // The bound keeps a doctored file from using the sequence up.
    sqlx::query(
        "SELECT setval(ids, $1 - 1) FROM pg_get_serial_sequence('repos', 'id') AS ids
         WHERE $1::bigint - coalesce(pg_sequence_last_value(ids::regclass), 0) BETWEEN 2 AND 100000",
    )
    .bind(id)
    .execute(conn)
    .await
    .map(drop)
}
