//! What the forges last said of each rate limit, so that any server can show it.

use sqlx::{PgPool, Result};

use crate::model::Budget;

#[derive(sqlx::FromRow)]
pub(crate) struct StoredBudget {
    pub host: String,
    /// Empty for a token, whose budget covers every owner.
    pub owner: String,
    #[sqlx(flatten)]
    pub budget: Budget,
}

/// Also drops the other budgets that have been reset.
pub(crate) async fn put(pool: &PgPool, host: &str, owner: &str, budget: Budget) -> Result<()> {
    let query = sqlx::query(
        "WITH expired AS (DELETE FROM sync_budgets WHERE resets_at < now() AND (host, owner) <> ($1, $2))
         INSERT INTO sync_budgets VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (host, owner) DO UPDATE SET points = $3, remaining = $4, resets_at = $5",
    );
    let query = query.bind(host).bind(owner).bind(budget.points).bind(budget.remaining);
    query.bind(budget.resets_at).execute(pool).await.map(drop)
}

/// Those whose hour has not ended.
pub(crate) async fn current(pool: &PgPool) -> Result<Vec<StoredBudget>> {
    sqlx::query_as("SELECT * FROM sync_budgets WHERE resets_at > now() ORDER BY host, owner")
        .fetch_all(pool)
        .await
}
