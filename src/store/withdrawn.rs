//! Removes frozen links, boards and pinned charts.
//!
//! The ids stay in `withdrawn` for good, so that an older export cannot bring them back. A row whose
//! id is there counts as gone, though one that was removed on a page is kept a while for Undo.

use chrono::{TimeDelta, Utc};
use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, Result};

use super::access::shares::Subject;
use super::db::Db;
use super::state;
use crate::model::{MadeBy, Time};

const TABLES: [&str; 3] = ["frozen_links", "boards", "board_charts"];
const KEPT_FOR_UNDO: TimeDelta = TimeDelta::hours(1);

/// The condition that a row of one of the three tables has not been withdrawn.
pub(super) const IS_PRESENT: &str = "id NOT IN (SELECT id FROM withdrawn)";

/// A withdrawn row that can still be restored.
#[derive(sqlx::FromRow)]
pub(crate) struct Kept {
    /// The page that shows it.
    pub path: String,
    maker_host: Option<String>,
    maker_id: Option<i64>,
}

impl Kept {
    pub(crate) fn made_by(&self) -> MadeBy<'_> {
        self.maker_host.as_deref().zip(self.maker_id)
    }
}

/// A statement that deletes the rows that fit `condition`, and remembers their ids.
pub(super) fn statement(table: &'static str, condition: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "WITH gone AS (DELETE FROM {table} WHERE {condition} RETURNING id)
         INSERT INTO withdrawn SELECT id FROM gone ON CONFLICT DO NOTHING"
    ))
}

/// The condition that picks the rows of any table that belong in an export.
pub(super) fn left_of(table: &str) -> String {
    match table {
        "board_charts" => format!("{IS_PRESENT} AND board_{IS_PRESENT}"),
        _ if TABLES.contains(&table) => IS_PRESENT.to_owned(),
        _ => "true".to_owned(),
    }
}

/// Withdraws a row, and keeps it for [`restore`]. A board's share links end with it.
pub(crate) async fn add(db: &Db, id: &str) -> Result<()> {
    let change = "WITH added AS (INSERT INTO withdrawn VALUES ($1) ON CONFLICT DO NOTHING)
                  UPDATE share_links SET revoked_at = coalesce(revoked_at, now()) WHERE chart = $2";
    apply(db, change, id).await
}

pub(crate) async fn restore(db: &Db, id: &str) -> Result<()> {
    let change = "WITH restored AS (DELETE FROM withdrawn WHERE id = $1 RETURNING at)
                  UPDATE share_links SET revoked_at = NULL
                  WHERE chart = $2 AND revoked_at = (SELECT at FROM restored)";
    apply(db, change, id).await
}

async fn apply(db: &Db, change: &'static str, id: &str) -> Result<()> {
    let mut transaction = db.primary().begin().await?;
    sqlx::query(change)
        .bind(id)
        .bind(Subject::Board(id).stored())
        .execute(&mut *transaction)
        .await?;
    // Every server must drop its cached copies.
    state::restamp(&mut transaction).await?;
    transaction.commit().await
}

/// It also finds a row that has been restored already, so that a second click on Undo is harmless.
pub(crate) async fn kept(db: &Db, id: &str) -> Result<Option<Kept>> {
    let query = sqlx::query_as(
        "SELECT '/frozen/' || id AS path, maker_host, maker_id FROM frozen_links WHERE id = $1
         UNION ALL
         SELECT '/boards/' || id, owner_host, owner_id FROM boards
         WHERE id IN ($1, (SELECT board_id FROM board_charts WHERE id = $1))",
    );
    query.bind(id).fetch_optional(db.primary()).await
}

pub(crate) async fn has(conn: impl PgExecutor<'_>, id: &str) -> Result<bool> {
    let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM withdrawn WHERE id = $1)");
    query.bind(id).fetch_one(conn).await
}

/// Deletes the rows whose time for Undo has passed.
pub(crate) async fn purge(db: &Db) -> Result<()> {
    delete(&mut *db.primary().acquire().await?, Some(Utc::now() - KEPT_FOR_UNDO)).await
}

/// Deletes again whatever a restore has brought back.
pub(crate) async fn enforce(conn: &mut PgConnection) -> Result<()> {
    delete(conn, None).await
}

async fn delete(conn: &mut PgConnection, withdrawn_before: Option<Time>) -> Result<()> {
    for table in TABLES {
        let sql = format!(
            "DELETE FROM {table} WHERE id IN (SELECT id FROM withdrawn WHERE coalesce(at < $1, true))"
        );
        sqlx::query(AssertSqlSafe(sql)).bind(withdrawn_before).execute(&mut *conn).await?;
    }
    Ok(())
}
