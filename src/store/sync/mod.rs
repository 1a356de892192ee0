//! The queues of sync and webhook work, which servers share.

pub(crate) mod budgets;
pub(crate) mod claim;
pub(crate) mod commits_due;
pub(crate) mod deliveries;
pub(crate) mod jobs;
pub(crate) mod pulls_due;
pub(crate) mod sources;
pub(crate) mod stored;
pub(crate) mod survey;

use sqlx::PgConnection;

/// Drops the work that waits for a repository that is being removed.
pub(crate) async fn forget(conn: &mut PgConnection, host: &str, name: &str) -> sqlx::Result<()> {
    sqlx::query("WITH jobs AS (DELETE FROM sync_jobs WHERE host = $1 AND source = lower($2) AND repo_id IS NULL)
         DELETE FROM webhook_deliveries WHERE host = $1 AND repo = lower($2)")
        .bind(host)
        .bind(name)
        .execute(conn)
        .await?;
    Ok(())
}
