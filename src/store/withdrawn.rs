//! Removes frozen links, boards and pinned charts for good.

use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, Result};

const TABLES: [&str; 3] = ["frozen_links", "boards", "board_charts"];

/// A statement that deletes the rows that fit `condition`, and remembers their ids.
pub(super) fn statement(table: &'static str, condition: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "WITH gone AS (DELETE FROM {table} WHERE {condition} RETURNING id)
         INSERT INTO withdrawn SELECT id FROM gone ON CONFLICT DO NOTHING"
    ))
}

pub(super) async fn by_id(conn: impl PgExecutor<'_>, table: &'static str, id: &str) -> Result<()> {
    sqlx::query(statement(table, "id = $1")).bind(id).execute(conn).await.map(drop)
}

pub(crate) async fn has(conn: impl PgExecutor<'_>, id: &str) -> Result<bool> {
    let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM withdrawn WHERE id = $1)");
    query.bind(id).fetch_one(conn).await
}

/// Deletes again whatever a restore has brought back.
pub(crate) async fn enforce(conn: &mut PgConnection) -> Result<()> {
    for table in TABLES {
        let sql = format!("DELETE FROM {table} WHERE id IN (SELECT id FROM withdrawn)");
        sqlx::query(AssertSqlSafe(sql)).execute(&mut *conn).await?;
    }
    Ok(())
}
