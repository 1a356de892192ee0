//! Webhook deliveries, from their acknowledgement until they are handled.

use sqlx::postgres::PgListener;
use sqlx::{PgPool, Postgres, Transaction};

use crate::model::RepoRef;

const CHANNEL: &str = "webhook_deliveries";

#[derive(sqlx::FromRow)]
pub struct Stored {
    pub id: i64,
    pub event: String,
    pub payload: Vec<u8>,
}

pub async fn add(pool: &PgPool, repo: &RepoRef, event: &str, payload: &[u8]) -> sqlx::Result<()> {
    sqlx::query(
        "WITH added AS (
             INSERT INTO webhook_deliveries (host, repo, event, payload) VALUES ($1, lower($2), $3, $4))
         SELECT pg_notify($5, '')",
    )
    .bind(&repo.host)
    .bind(&repo.name)
    .bind(event)
    .bind(payload)
    .bind(CHANNEL)
    .execute(pool)
    .await?;
    Ok(())
}

/// Hears of every delivery that any server adds.
pub async fn listen(pool: &PgPool) -> sqlx::Result<PgListener> {
    let mut listener = PgListener::connect_with(pool).await?;
    listener.listen(CHANNEL).await?;
    Ok(listener)
}

/// Deliveries for one repository, hidden from other servers. Unless [`Taken::finish`] is called,
/// they return to the queue.
pub struct Taken {
    transaction: Transaction<'static, Postgres>,
    pub deliveries: Vec<Stored>,
}

impl Taken {
    pub async fn oldest(pool: &PgPool, limit: i64) -> sqlx::Result<Option<Self>> {
        let mut transaction = pool.begin().await?;
        // So that a machine that hangs does not keep them.
        sqlx::query("SET LOCAL idle_in_transaction_session_timeout = '2min'")
            .execute(&mut *transaction)
            .await?;
        let mut deliveries: Vec<Stored> = sqlx::query_as(
            "DELETE FROM webhook_deliveries WHERE id = ANY(ARRAY(
                 SELECT id FROM webhook_deliveries
                 WHERE (host, repo) = (
                     SELECT host, repo FROM webhook_deliveries ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
                 ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED))
             RETURNING id, event, payload",
        )
        .bind(limit)
        .fetch_all(&mut *transaction)
        .await?;
        deliveries.sort_by_key(|delivery| delivery.id);
        Ok((!deliveries.is_empty()).then_some(Self { transaction, deliveries }))
    }

    pub async fn finish(self) -> sqlx::Result<()> {
        self.transaction.commit().await
    }
}
