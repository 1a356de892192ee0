//! Secrets that were entered in the browser, as they are stored: encrypted.

use sqlx::{PgConnection, Result};

use super::db::Db;

pub(crate) async fn all(db: &Db) -> Result<Vec<(String, Vec<u8>)>> {
    sqlx::query_as("SELECT name, sealed FROM secrets ORDER BY name").fetch_all(db.primary()).await
}

/// `None` removes it.
pub(crate) async fn put(
    conn: &mut PgConnection,
    name: &str,
    sealed: Option<Vec<u8>>,
) -> Result<()> {
    let sql = match sealed {
        Some(_) => {
            "INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET sealed = $2"
        }
        None => "DELETE FROM secrets WHERE name = $1 AND $2 IS NULL",
    };
    sqlx::query(sql).bind(name).bind(sealed).execute(conn).await.map(drop)
}

pub(super) async fn names_starting(conn: &mut PgConnection, prefix: &str) -> Result<Vec<String>> {
    let query = sqlx::query_scalar("SELECT name FROM secrets WHERE starts_with(name, $1)");
    query.bind(prefix).fetch_all(conn).await
}
