//! What `/healthz` and `/metrics` ask the database.

use std::time::Duration;

use crate::store::db::Db;
use crate::store::silence::no_answer;
use crate::store::state;

const TIMEOUT: Duration = Duration::from_secs(4);

/// Succeeds if every server answers in time, has formats that this binary reads, and lets it read
/// the tables that reports need.
pub(crate) async fn ping(db: &Db) -> sqlx::Result<()> {
    let tables = sqlx::query(
        "SELECT FROM repos, actors, teams, items, events, milestones, item_facts, check_facts,
             part_stamps, team_members LIMIT 0",
    );
    let (primary, replica) = (state::read(db.primary()), state::read(db.replica()));
    let checks = async { tokio::try_join!(primary, replica, tables.execute(db.replica())) };
    tokio::time::timeout(TIMEOUT, checks).await.map_err(|_| no_answer())?.map(drop)
}

#[derive(sqlx::FromRow)]
pub(crate) struct Stock {
    pub repositories: i64,
    pub pulls: i64,
    pub bytes: i64,
    pub deliveries: i64,
    pub failing_jobs: i64,
}

pub(crate) async fn stock(db: &Db) -> sqlx::Result<Stock> {
    let query = sqlx::query_as(
        "SELECT (SELECT count(*) FROM repos) AS repositories,
                (SELECT count(*) FROM pull_facts) AS pulls,
                (SELECT count(*) FROM webhook_deliveries) AS deliveries,
                (SELECT count(*) FROM sync_jobs WHERE failures > 0) AS failing_jobs,
                pg_database_size(current_database()) AS bytes",
    );
    tokio::time::timeout(TIMEOUT, query.fetch_one(db.replica())).await.map_err(|_| no_answer())?
}
