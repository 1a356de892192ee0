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

/// Those whose files may have changed since they were read, newest first. With `updated_after`,
/// only those that were updated since then.
pub(crate) async fn changed(
    pool: &PgPool,
    repo: &RepoRef,
    skipped: &[i32],
    updated_after: Option<Time>,
    limit: usize,
) -> Result<Vec<Due>> {
    let sql = format!(
        "SELECT number, ended_at, has_conflict FROM items JOIN pull_facts USING (repo_id, number)
         WHERE {IN_REPO} AND files_are_due AND kind = 'pull' AND number <> ALL($3)
             AND ($4::timestamptz IS NULL OR (coverage->>'states')::timestamptz > $4)
         ORDER BY number DESC LIMIT {limit}"
    );
    let query = sqlx::query_as(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
    query.bind(skipped).bind(updated_after).fetch_all(pool).await
}

pub(crate) async fn numbered(pool: &PgPool, repo: &RepoRef, numbers: &[i32]) -> Result<Vec<Due>> {
    let sql = format!(
        "SELECT number, ended_at, has_conflict FROM pull_facts WHERE {IN_REPO} AND number = ANY($3)"
    );
    let query = sqlx::query_as(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
    query.bind(numbers).fetch_all(pool).await
}

pub(crate) async fn due_among(pool: &PgPool, repo: &RepoRef, numbers: &[i32]) -> Result<Vec<i32>> {
    let sql =
        format!("SELECT number FROM items WHERE {IN_REPO} AND files_are_due AND number = ANY($3)");
    let query = sqlx::query_scalar(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
    query.bind(numbers).fetch_all(pool).await
}

/// The open ones, from the most recently active, up to `limit` if there is one.
pub(crate) async fn open(pool: &PgPool, repo: &RepoRef, limit: Option<i64>) -> Result<Vec<Due>> {
    let sql = format!(
        "SELECT number, ended_at, has_conflict FROM pull_facts WHERE {IN_REPO} AND ended_at IS NULL
         ORDER BY last_active_at DESC LIMIT $3"
    );
    let query = sqlx::query_as(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
    query.bind(limit).fetch_all(pool).await
}
