//! The list of sync jobs.

use serde_json::Value;
use sqlx::PgPool;

use crate::model::{RepoId, SOURCE_VERSION, Time};

/// Makes sure that each source has a job.
pub(crate) async fn ensure(pool: &PgPool, host: &str, sources: &[String]) -> sqlx::Result<()> {
    // Without the test, every attempt would use up an id.
    sqlx::query(
        "INSERT INTO sync_jobs (host, source)
         SELECT DISTINCT $1, named FROM unnest($2::text[]) named
         WHERE NOT EXISTS (SELECT FROM sync_jobs WHERE host = $1 AND source = named)
         ORDER BY named
         ON CONFLICT DO NOTHING",
    )
    .bind(host)
    .bind(sources)
    .execute(pool)
    .await?;
    Ok(())
}

/// The host and the source of each job for one of these that has ever worked, the oldest first.
pub(crate) async fn read_before(
    pool: &PgPool,
    sources: &[String],
) -> sqlx::Result<Vec<(String, String)>> {
    let sql = "SELECT host, source FROM sync_jobs
               WHERE source = ANY($1) AND succeeded_at IS NOT NULL ORDER BY id";
    sqlx::query_as(sql).bind(sources).fetch_all(pool).await
}

/// Records which repositories `owner/*` now stands for.
pub(crate) async fn list(
    pool: &PgPool,
    host: &str,
    owner: &str,
    repos: &[String],
) -> sqlx::Result<()> {
    ensure(pool, host, repos).await?;
    sqlx::query(
        "UPDATE sync_jobs SET listed_by = CASE WHEN source = ANY($3) THEN $2 END
         WHERE host = $1 AND (source = ANY($3)) <> (listed_by IS NOT DISTINCT FROM $2)",
    )
    .bind(host)
    .bind(owner)
    .bind(repos)
    .execute(pool)
    .await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub(crate) struct Wanted {
    pub id: i32,
    pub source: String,
    pub is_failing: bool,
}

/// The jobs that `sources` call for, longest due first.
pub(crate) async fn wanted(
    pool: &PgPool,
    host: &str,
    sources: &[String],
    only_due: bool,
) -> sqlx::Result<Vec<Wanted>> {
    sqlx::query_as(
        "SELECT id, source, failures > 0 AS is_failing FROM sync_jobs
         WHERE host = $1 AND (source = ANY($2) OR listed_by = ANY($2))
           AND (due_at <= now() OR NOT $3)
         ORDER BY due_at, id",
    )
    .bind(host)
    .bind(sources)
    .bind(only_due)
    .fetch_all(pool)
    .await
}

/// Makes due whatever was read by an earlier version or under other approval patterns and, if
/// asked, whatever failed.
pub(crate) async fn schedule_now(
    pool: &PgPool,
    host: &str,
    patterns: i64,
    failed: bool,
) -> sqlx::Result<()> {
    sqlx::query(
        "UPDATE sync_jobs SET due_at = now()
         WHERE host = $1 AND due_at > now() AND (paused_until IS NULL OR $3)
           AND CASE WHEN failures > 0 THEN $3 ELSE (progress->>'patterns')::bigint <> $2
               OR (progress->>'patterns' IS NOT NULL
                   AND coalesce((progress->>'source_version')::int, 0) < $4)
           END",
    )
    .bind(host)
    .bind(patterns)
    .bind(failed)
    .bind(SOURCE_VERSION)
    .execute(pool)
    .await?;
    Ok(())
}

/// Says why jobs that are due cannot run here, and leaves them for a server where they can.
pub(crate) async fn explain(pool: &PgPool, ids: &[i32], error: &str) -> sqlx::Result<()> {
    sqlx::query(
        "UPDATE sync_jobs SET error = $2, failed_at = now()
         WHERE id = ANY($1)
           AND (error IS DISTINCT FROM $2 OR failed_at < succeeded_at)",
    )
    .bind(ids)
    .bind(error)
    .execute(pool)
    .await?;
    Ok(())
}

#[derive(Debug, sqlx::FromRow)]
pub(crate) struct SyncJob {
    pub host: String,
    pub source: String,
    pub listed_by: Option<String>,
    pub repo_id: Option<RepoId>,
    /// The repository's present name, once it has been read.
    pub name: Option<String>,
    pub progress: Value,
    pub succeeded_at: Option<Time>,
    pub quiet_at: Option<Time>,
    pub error: Option<String>,
    pub failed_at: Option<Time>,
    pub paused_until: Option<Time>,
    pub lacks_teams: bool,
    pub is_overdue: bool,
}

pub(crate) async fn all(pool: &PgPool) -> sqlx::Result<Vec<SyncJob>> {
    sqlx::query_as(
        "SELECT sync_jobs.host, source, listed_by, repo_id, repos.name, progress, succeeded_at, error, failed_at,
                quiet_at, paused_until, lacks_teams,
                coalesce(survey_at, due_at) < now() - interval '5 minutes' AS is_overdue
         FROM sync_jobs LEFT JOIN repos ON repos.id = repo_id
         ORDER BY lower(coalesce(repos.name, source)), repo_id, succeeded_at DESC NULLS LAST",
    )
    .fetch_all(pool)
    .await
}
