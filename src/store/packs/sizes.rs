//! Roughly how much history each repository has.

use sqlx::{PgPool, Result};

use crate::model::{RepoId, Time};

#[derive(Debug, sqlx::FromRow)]
pub(crate) struct RepoSize {
    pub repo_id: RepoId,
    /// Every name it has had, in lower case.
    pub names: Vec<String>,
    pub pulls: i64,
    pub first: Time,
    pub last: Time,
}

/// An opening takes about 33 bytes. A pack that is missing is taken to hold 100.
pub(crate) async fn repo_sizes(pool: &PgPool) -> Result<Vec<RepoSize>> {
    sqlx::query_as(
        "SELECT repo_id, ARRAY(SELECT name FROM repo_names WHERE repo_id = packs.repo_id) AS names,
             sum(coalesce(octet_length(openings), 3300)) / 33 AS pulls,
             min(starts_at) AS first, max(starts_at) + interval '30 days' AS last
         FROM packs GROUP BY repo_id",
    )
    .fetch_all(pool)
    .await
}
