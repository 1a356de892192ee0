//! The queues of sync and webhook work, which servers share.

pub mod claim;
pub(crate) mod code;
pub mod deliveries;
pub mod jobs;
pub mod sources;
pub(crate) mod stored;

use sqlx::PgConnection;

/// Drops the work that waits for a repository that is being removed.
pub async fn forget(conn: &mut PgConnection, host: &str, name: &str) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM webhook_deliveries WHERE host = $1 AND repo = lower($2)")
        .bind(host)
        .bind(name)
        .execute(conn)
        .await?;
    Ok(())
}
