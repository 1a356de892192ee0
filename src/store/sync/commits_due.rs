//! The commits from which sync should read history.

use sqlx::{AssertSqlSafe, PgPool, Result};

use super::stored::IN_REPO;
use crate::model::RepoRef;

/// Older merges are found in the history of these, or of a shipment.
const LATEST_MERGES: usize = 100;

pub(crate) async fn has_shipments(pool: &PgPool, repo: &RepoRef) -> Result<bool> {
    let sql = format!("SELECT EXISTS (SELECT FROM shipments WHERE {IN_REPO})");
    sqlx::query_scalar(AssertSqlSafe(sql))
        .bind(&repo.host)
        .bind(repo.github_id)
        .fetch_one(pool)
        .await
}

/// The newest commit that is not stored, of the shipments, the latest merges and the parents of others.
pub(crate) async fn newest(
    pool: &PgPool,
    repo: &RepoRef,
    skipped: &[String],
) -> Result<Option<String>> {
    let sql = format!(
        "SELECT hash FROM (
             SELECT hash, at FROM missing_commits WHERE {IN_REPO}
             UNION ALL SELECT hash, at FROM shipments WHERE {IN_REPO}
             UNION ALL SELECT code ->> 'merge_commit', ended_at FROM items JOIN (
                 SELECT repo_id, number, ended_at FROM pull_facts WHERE {IN_REPO} AND state = 'merged'
                 ORDER BY ended_at DESC LIMIT {LATEST_MERGES}) latest USING (repo_id, number)
         ) wanted
         WHERE hash <> ALL($3) AND hash IS NOT NULL
             AND (SELECT 1 FROM commits WHERE {IN_REPO} AND commits.hash = wanted.hash) IS NULL
         ORDER BY at DESC LIMIT 1"
    );
    let query = sqlx::query_scalar(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
    query.bind(skipped).fetch_optional(pool).await
}

/// Has a server look at the repository soon. The delay joins a burst of webhooks.
pub(crate) async fn look_soon(pool: &PgPool, repo: &RepoRef) -> Result<()> {
    let sql = format!(
        "UPDATE sync_jobs SET due_at = least(due_at, now() + interval '3 seconds')
         WHERE {IN_REPO} AND failures = 0 AND paused_until IS NULL"
    );
    sqlx::query(AssertSqlSafe(sql))
        .bind(&repo.host)
        .bind(repo.github_id)
        .execute(pool)
        .await
        .map(drop)
}
