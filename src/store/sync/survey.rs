//! What a survey compares GitHub's answers with, and what it remembers.

use std::time::Duration;

use serde_json::Value;
use sqlx::{PgPool, Result};

use crate::model::{RepoId, Time};

/// The jobs that surveys cover, each with its source and whether its survey is due. It gives none
/// unless one is due. A job that is failing has passes instead.
pub(crate) async fn candidates(
    pool: &PgPool,
    host: &str,
    sources: &[String],
) -> Result<Vec<(i32, String, bool)>> {
    let query = sqlx::query_as(
        "WITH covered AS (
             SELECT id, source, survey_at <= now() AS is_due FROM sync_jobs
             WHERE host = $1 AND (source = ANY($2) OR listed_by = ANY($2))
                 AND survey_at IS NOT NULL AND repo_id IS NOT NULL AND failures = 0)
         SELECT * FROM covered WHERE EXISTS (SELECT FROM covered WHERE is_due)",
    );
    query.bind(host).bind(sources).fetch_all(pool).await
}

#[derive(sqlx::FromRow)]
pub(crate) struct Surveyed {
    pub id: i32,
    pub source: String,
    pub repo_id: RepoId,
    pub progress: Value,
    pub watch: Value,
    pub checks_heard_at: Option<Time>,
    pub open_pulls: i64,
    /// Pull requests of the last day whose files are due.
    pub files_due: Vec<i32>,
}

/// Takes these jobs for a survey, and puts their next one off by `rest`. Those that are due soon
/// come along, so that they share requests. Those that another server just took do not.
pub(crate) async fn take(pool: &PgPool, ids: &[i32], rest: Duration) -> Result<Vec<Surveyed>> {
    let query = sqlx::query_as(
        "UPDATE sync_jobs job SET survey_at = now() + make_interval(secs => $2)
         WHERE repo_id IS NOT NULL AND id = ANY(ARRAY(
             SELECT id FROM sync_jobs
             WHERE id = ANY($1) AND survey_at <= now() + make_interval(secs => $2 / 2)
             ORDER BY id FOR UPDATE SKIP LOCKED))
         RETURNING id, source, repo_id, progress, watch, checks_heard_at,
             (SELECT count(*) FROM pull_facts WHERE repo_id = job.repo_id AND ended_at IS NULL) AS open_pulls,
             ARRAY(SELECT number FROM items
                   WHERE repo_id = job.repo_id AND files_are_due AND kind = 'pull'
                       AND (coverage->>'states')::timestamptz
                           > (job.progress->>'since')::timestamptz - interval '1 day') AS files_due",
    );
    query.bind(ids).bind(rest.as_secs_f64()).fetch_all(pool).await
}

/// The repositories in which one of these items is not stored whole up to its time.
pub(crate) async fn behind(pool: &PgPool, updated: &[(RepoId, i32, Time)]) -> Result<Vec<RepoId>> {
    let query = sqlx::query_scalar(
        "SELECT DISTINCT repo_id
         FROM unnest($1::int[], $2::int[], $3::timestamptz[]) AS listed (repo_id, number, updated_at)
         WHERE NOT EXISTS (
             SELECT FROM items WHERE (repo_id, number) = (listed.repo_id, listed.number)
                 AND (coverage->>'states')::timestamptz >= listed.updated_at)",
    );
    query
        .bind(Vec::from_iter(updated.iter().map(|item| item.0)))
        .bind(Vec::from_iter(updated.iter().map(|item| item.1)))
        .bind(Vec::from_iter(updated.iter().map(|item| item.2)))
        .fetch_all(pool)
        .await
}

/// Notes each job's state of watching and, if it had no change to read, the time of the survey.
pub(crate) async fn finish(pool: &PgPool, jobs: &[(i32, Value, Option<Time>)]) -> Result<()> {
    let query = sqlx::query(
        "UPDATE sync_jobs SET watch = new.watch, quiet_at = coalesce(new.quiet_at, sync_jobs.quiet_at),
             succeeded_at = CASE WHEN new.quiet_at IS NULL OR failures > 0 THEN succeeded_at ELSE now() END
         FROM unnest($1::int[], $2::jsonb[], $3::timestamptz[]) AS new (id, watch, quiet_at)
         WHERE sync_jobs.id = new.id",
    );
    query
        .bind(Vec::from_iter(jobs.iter().map(|job| job.0)))
        .bind(Vec::from_iter(jobs.iter().map(|job| &job.1)))
        .bind(Vec::from_iter(jobs.iter().map(|job| job.2)))
        .execute(pool)
        .await
        .map(drop)
}

/// Puts these jobs' survey off until a rate limit ends.
pub(crate) async fn postpone(pool: &PgPool, ids: &[i32], until: Time) -> Result<()> {
    let query =
        sqlx::query("UPDATE sync_jobs SET survey_at = $2, paused_until = $2 WHERE id = ANY($1)");
    query.bind(ids).bind(until).execute(pool).await.map(drop)
}
