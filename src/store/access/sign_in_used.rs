//! Whether this data belongs to a team that signs in. Once that is recorded, it stays.

use sqlx::{PgExecutor, Result};

pub(crate) async fn read(conn: impl PgExecutor<'_>) -> Result<bool> {
    sqlx::query_scalar("SELECT EXISTS (SELECT FROM sign_in_used)").fetch_one(conn).await
}

pub(crate) async fn record(conn: impl PgExecutor<'_>) -> Result<()> {
    let query = sqlx::query("INSERT INTO sign_in_used DEFAULT VALUES ON CONFLICT DO NOTHING");
    query.execute(conn).await.map(drop)
}

/// Exports before format 3 do not record it, but only people who signed in leave these rows.
pub(crate) async fn record_if_restored_rows_show_it(conn: impl PgExecutor<'_>) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO sign_in_used
         SELECT true FROM share_links
         UNION SELECT true FROM boards WHERE owner_id <> 0
         UNION SELECT true FROM frozen_links WHERE maker_id IS NOT NULL
         UNION SELECT true FROM settings_changes WHERE author IS NOT NULL
         ON CONFLICT DO NOTHING",
    );
    query.execute(conn).await.map(drop)
}
