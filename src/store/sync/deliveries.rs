//! Webhook deliveries, from their acknowledgement until they are handled.

use std::time::Duration;

use sqlx::postgres::PgListener;
use sqlx::{AssertSqlSafe, PgPool, Postgres, Transaction};

use super::stored::IN_REPO;
use crate::model::{Forge, RepoId, RepoRef, Time};

const CHANNEL: &str = "webhook_deliveries";
/// The stored repository that has a delivery's name. It is null if none or several have it.
const REPO_ID: &str = "(SELECT min(id) FROM repos
    WHERE repos.host = delivery.host AND lower(repos.name) = delivery.repo HAVING count(*) = 1)";

#[derive(sqlx::FromRow)]
pub(crate) struct Stored {
    pub id: i64,
    pub forge: Forge,
    pub host: String,
    pub guid: Option<String>,
    pub repo: String,
    pub event: String,
    pub payload: Vec<u8>,
    /// How often storing it has failed.
    pub attempts: i32,
}

pub(crate) async fn add(
    pool: &PgPool,
    forge: Forge,
    repo: &RepoRef,
    guid: Option<&str>,
    event: &str,
    payload: &[u8],
) -> sqlx::Result<()> {
    sqlx::query(
        "WITH added AS (
             INSERT INTO webhook_deliveries (host, repo, event, payload, guid, forge)
             VALUES ($1, lower($2), $3, $4, $5, $7))
         SELECT pg_notify($6, '')",
    )
    .bind(&repo.host)
    .bind(&repo.name)
    .bind(event)
    .bind(payload)
    .bind(guid)
    .bind(CHANNEL)
    .bind(forge)
    .execute(pool)
    .await?;
    Ok(())
}

/// Hears of every delivery that any server adds.
pub(crate) async fn listen(pool: &PgPool) -> sqlx::Result<PgListener> {
    let mut listener = PgListener::connect_with(pool).await?;
    listener.listen(CHANNEL).await?;
    Ok(listener)
}

/// Deliveries for one repository, hidden from other servers. They stay in the queue unless
/// [`Taken::finish`] is called.
pub(crate) struct Taken {
    transaction: Transaction<'static, Postgres>,
    pub deliveries: Vec<Stored>,
}

impl Taken {
    /// Takes only deliveries that have waited for `least_age`. One that has failed before comes
    /// alone, so that it cannot fail the others.
    pub(crate) async fn oldest(
        pool: &PgPool,
        limit: i64,
        least_age: Duration,
    ) -> sqlx::Result<Option<Self>> {
        let mut transaction = pool.begin().await?;
        // So that a machine that hangs does not keep them.
        sqlx::query("SET LOCAL idle_in_transaction_session_timeout = '2min'")
            .execute(&mut *transaction)
            .await?;
        let deliveries: Vec<Stored> = sqlx::query_as(
            "WITH first AS (
                 SELECT id, forge, host, repo, attempts FROM webhook_deliveries
                 WHERE (retry_at IS NULL OR retry_at <= now())
                     AND received_at <= clock_timestamp() - make_interval(secs => $2)
                 ORDER BY attempts > 0, id LIMIT 1 FOR UPDATE SKIP LOCKED)
             SELECT taken.id, forge, host, guid, taken.repo, event, payload, taken.attempts
             FROM webhook_deliveries taken JOIN first USING (forge, host, repo)
             WHERE taken.id = first.id OR (taken.attempts = 0 AND first.attempts = 0)
             ORDER BY taken.id LIMIT $1 FOR UPDATE OF taken SKIP LOCKED",
        )
        .bind(limit)
        .bind(least_age.as_secs_f64())
        .fetch_all(&mut *transaction)
        .await?;
        Ok((!deliveries.is_empty()).then_some(Self { transaction, deliveries }))
    }

    fn ids(&self) -> Vec<i64> {
        self.deliveries.iter().map(|delivery| delivery.id).collect()
    }

    /// Removes them, once what they say is stored.
    pub(crate) async fn finish(mut self) -> sqlx::Result<()> {
        sqlx::query(
            "WITH handled AS (DELETE FROM webhook_deliveries WHERE id = ANY($1) RETURNING host)
             INSERT INTO webhook_hosts SELECT host, clock_timestamp() FROM handled GROUP BY host
             ON CONFLICT (host) DO UPDATE SET handled_at = excluded.handled_at",
        )
        .bind(self.ids())
        .execute(&mut *self.transaction)
        .await?;
        self.transaction.commit().await
    }

    /// Keeps them, to be tried again after `wait`.
    pub(crate) async fn defer(mut self, wait: Duration, error: &str) -> sqlx::Result<()> {
        sqlx::query(
            "UPDATE webhook_deliveries SET attempts = attempts + 1, error = $3,
                 retry_at = clock_timestamp() + make_interval(secs => $2)
             WHERE id = ANY($1)",
        )
        .bind(self.ids())
        .bind(wait.as_secs_f64())
        .bind(error)
        .execute(&mut *self.transaction)
        .await?;
        self.transaction.commit().await
    }
}

/// Notes that a webhook has just reported a new check in this repository.
pub(crate) async fn heard_of_checks(pool: &PgPool, repo: &RepoRef, at: Time) -> sqlx::Result<()> {
    let sql = format!("UPDATE sync_jobs SET checks_heard_at = $3 WHERE {IN_REPO}");
    let query = sqlx::query(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
    query.bind(at).execute(pool).await.map(drop)
}

pub(crate) async fn last_handled_at(pool: &PgPool) -> sqlx::Result<Option<Time>> {
    sqlx::query_scalar("SELECT max(handled_at) FROM webhook_hosts").fetch_one(pool).await
}

/// How many deliveries wait for each repository. The id is `None` for one that is not stored.
pub(crate) async fn waiting(pool: &PgPool) -> sqlx::Result<Vec<(Option<RepoId>, i64)>> {
    let sql =
        format!("SELECT {REPO_ID}, count(*) FROM webhook_deliveries delivery GROUP BY host, repo");
    sqlx::query_as(AssertSqlSafe(sql)).fetch_all(pool).await
}

#[derive(sqlx::FromRow)]
pub(crate) struct Failing {
    pub repo_id: Option<RepoId>,
    pub repo: String,
    pub guid: Option<String>,
    pub event: String,
    pub received_at: Time,
    pub attempts: i32,
    pub error: String,
    pub retry_at: Time,
}

/// The oldest deliveries that could not be stored yet.
pub(crate) async fn failing(pool: &PgPool, limit: i64) -> sqlx::Result<Vec<Failing>> {
    let sql = format!(
        "SELECT {REPO_ID} AS repo_id, repo, guid, event, received_at, attempts, error, retry_at
         FROM webhook_deliveries delivery WHERE attempts > 0 ORDER BY id LIMIT $1"
    );
    sqlx::query_as(AssertSqlSafe(sql)).bind(limit).fetch_all(pool).await
}
