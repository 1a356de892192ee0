//! What `/healthz` and `/metrics` ask the database.

use crate::store::db::Db;
use crate::store::state;

/// Succeeds if every server answers, and has formats that this binary reads.
pub async fn ping(db: &Db) -> sqlx::Result<()> {
    tokio::try_join!(state::read(db.primary()), state::read(db.replica()))?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct Stock {
    pub repositories: i64,
    pub pulls: i64,
    pub bytes: i64,
    pub deliveries: i64,
    pub failing_jobs: i64,
}

pub async fn stock(db: &Db) -> sqlx::Result<Stock> {
    sqlx::query_as(
        "SELECT (SELECT count(*) FROM repos) AS repositories,
                (SELECT count(*) FROM pull_facts) AS pulls,
                (SELECT count(*) FROM webhook_deliveries) AS deliveries,
                (SELECT count(*) FROM sync_jobs WHERE failures > 0) AS failing_jobs,
                pg_database_size(current_database()) AS bytes",
    )
    .fetch_one(db.replica())
    .await
}
