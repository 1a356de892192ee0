//! The pull requests whose files or checks sync should read.

use sqlx::{AssertSqlSafe, PgPool, Result};

use super::stored::IN_REPO;
use crate::model::{RepoRef, Time};

#[derive(sqlx::FromRow)]
pub(crate) struct Due {
    pub number: i32,
    pub ended_at: Option<Time>,
    pub has_conflict: bool,
}

/// Those that have changed since their files were read, newest first.
pub(crate) async fn changed(
    pool: &PgPool,
    repo: &RepoRef,
    skipped: &[i32],
    limit: usize,
) -> Result<Vec<Due>> {
    let sql = format!(
        "SELECT number, ended_at, has_conflict FROM items JOIN pull_facts USING (repo_id, number)
         WHERE {IN_REPO} AND files_are_due AND kind = 'pull' AND number <> ALL($3)
         ORDER BY number DESC LIMIT {limit}"
    );
    sqlx::query_as(AssertSqlSafe(sql))
        .bind(&repo.host)
        .bind(repo.github_id)
        .bind(skipped)
        .fetch_all(pool)
        .await
}

pub(crate) async fn due_among(pool: &PgPool, repo: &RepoRef, numbers: &[i32]) -> Result<Vec<i32>> {
    let sql =
        format!("SELECT number FROM items WHERE {IN_REPO} AND files_are_due AND number = ANY($3)");
    let query = sqlx::query_scalar(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
    query.bind(numbers).fetch_all(pool).await
}

/// The open ones on which a check or a conflict matters most: approved, or active in the last days.
pub(crate) async fn watched(pool: &PgPool, repo: &RepoRef, limit: usize) -> Result<Vec<Due>> {
    let sql = format!(
        "SELECT number, ended_at, has_conflict FROM pull_facts
         WHERE {IN_REPO} AND ended_at IS NULL
             AND (stage = 'approved' OR last_active_at > now() - interval '2 days')
         ORDER BY last_active_at DESC LIMIT {limit}"
    );
    sqlx::query_as(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id).fetch_all(pool).await
}
