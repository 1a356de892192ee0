//! The right to work on one job.
//!
//! It is an advisory lock on a connection of its own, so it ends the moment its process does.
//! Progress is saved through the same connection, so a server that has lost its claim cannot
//! overwrite its successor's.

use std::time::Duration;

use serde_json::Value;
use sqlx::{Connection, PgConnection, PgPool};
use tokio::sync::Mutex;

use crate::model::{RepoRef, Time};

/// Postgres ends a claim that has been silent for three of these: its machine hangs or is gone.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(10);

pub(crate) struct Claim {
    id: i32,
    conn: Mutex<PgConnection>,
    pub progress: Value,
    pub failures: i32,
    pub lacks_teams: bool,
}

impl Claim {
    /// `None` if someone else has the job, or if it must be due and no longer is.
    pub(crate) async fn take(pool: &PgPool, id: i32, only_due: bool) -> sqlx::Result<Option<Self>> {
        let mut pooled = pool.acquire().await?;
        let lock = "SELECT pg_try_advisory_lock('sync_jobs'::regclass::oid::int, $1)";
        if !sqlx::query_scalar(lock).bind(id).fetch_one(&mut *pooled).await? {
            return Ok(None);
        }
        let mut conn = pooled.detach();
        sqlx::query("SELECT set_config('idle_session_timeout', $1, false)")
            .bind((HEARTBEAT * 3).as_millis().to_string())
            .execute(&mut conn)
            .await?;
        let job = sqlx::query_as(
            "SELECT progress, failures, lacks_teams FROM sync_jobs
             WHERE id = $1 AND (due_at <= now() OR NOT $2)",
        );
        match job.bind(id).bind(only_due).fetch_optional(&mut conn).await? {
            Some((progress, failures, lacks_teams)) => {
                Ok(Some(Self { id, conn: Mutex::new(conn), progress, failures, lacks_teams }))
            }
            None => conn.close().await.map(|()| None),
        }
    }

    /// A sign of life, which also says how long a rate limit is being waited out.
    pub(crate) async fn beat(&self, paused_until: Option<Time>) -> sqlx::Result<()> {
        sqlx::query(
            "UPDATE sync_jobs SET paused_until = $2 WHERE id = $1 AND paused_until IS DISTINCT FROM $2",
        )
        .bind(self.id)
        .bind(paused_until)
        .execute(&mut *self.conn.lock().await)
        .await?;
        Ok(())
    }

    /// Call only after storing what `progress` counts as read. It fails if the repository has
    /// been removed meanwhile.
    pub(crate) async fn save(&self, repo: Option<&RepoRef>, progress: &Value) -> sqlx::Result<()> {
        sqlx::query(
            "UPDATE sync_jobs SET progress = $2, repo_id = (
                 SELECT id FROM repos WHERE host = $3 AND coalesce(github_id = $4, name = $5) LIMIT 1)
             WHERE id = $1 RETURNING id",
        )
        .bind(self.id)
        .bind(progress)
        .bind(repo.map(|repo| &repo.host))
        .bind(repo.and_then(|repo| repo.github_id))
        .bind(repo.map(|repo| &repo.name))
        .fetch_one(&mut *self.conn.lock().await)
        .await?;
        Ok(())
    }

    /// Whether no job has read the teams of this one's owner in the last hour. A refusal from
    /// before `token_since` was another token's, and does not count.
    pub(crate) async fn teams_are_due(&self, token_since: Time) -> sqlx::Result<bool> {
        sqlx::query_scalar(
            "SELECT NOT EXISTS (
                 SELECT FROM sync_jobs ours JOIN sync_jobs theirs USING (host)
                 WHERE ours.id = $1 AND theirs.teams_read_at > now() - interval '1 hour'
                   AND (NOT theirs.lacks_teams OR theirs.teams_read_at > $2)
                   AND split_part(theirs.source, '/', 1) = split_part(ours.source, '/', 1))",
        )
        .bind(self.id)
        .bind(token_since)
        .fetch_one(&mut *self.conn.lock().await)
        .await
    }

    /// For all of the owner's jobs.
    pub(crate) async fn teams_were_read(&self, were_denied: bool) -> sqlx::Result<()> {
        sqlx::query(
            "UPDATE sync_jobs SET teams_read_at = now(), lacks_teams = $2 WHERE id IN (
                 SELECT theirs.id FROM sync_jobs ours JOIN sync_jobs theirs USING (host)
                 WHERE ours.id = $1
                   AND split_part(theirs.source, '/', 1) = split_part(ours.source, '/', 1)
                 ORDER BY theirs.id FOR UPDATE OF theirs)",
        )
        .bind(self.id)
        .bind(were_denied)
        .execute(&mut *self.conn.lock().await)
        .await?;
        Ok(())
    }

    /// Gives the job back, to be due again after `rest`. If its repository is known and has no
    /// survey yet, the first is due after `interval`.
    pub(crate) async fn release(
        self,
        rest: Duration,
        interval: Duration,
        error: Option<&str>,
    ) -> sqlx::Result<()> {
        let mut conn = self.conn.into_inner();
        sqlx::query(
            "UPDATE sync_jobs SET
                 due_at = now() + make_interval(secs => $2),
                 survey_at = coalesce(survey_at,
                     CASE WHEN repo_id IS NOT NULL THEN now() + make_interval(secs => $4) END),
                 paused_until = NULL,
                 succeeded_at = CASE WHEN $3::text IS NULL THEN now() ELSE succeeded_at END,
                 failed_at = CASE WHEN $3 IS NULL THEN failed_at ELSE now() END,
                 failures = CASE WHEN $3 IS NULL THEN 0 ELSE failures + 1 END,
                 error = coalesce($3, error)
             WHERE id = $1",
        )
        .bind(self.id)
        .bind(rest.as_secs_f64())
        .bind(error)
        .bind(interval.as_secs_f64())
        .execute(&mut conn)
        .await?;
        unlock(conn).await
    }

    /// Gives the job back until a rate limit ends, as neither a success nor a failure.
    pub(crate) async fn postpone(self, until: Time) -> sqlx::Result<()> {
        let mut conn = self.conn.into_inner();
        let query =
            sqlx::query("UPDATE sync_jobs SET due_at = $2, paused_until = $2 WHERE id = $1");
        query.bind(self.id).bind(until).execute(&mut conn).await?;
        unlock(conn).await
    }
}

/// Closing would unlock too, but not before the next claim might be tried.
async fn unlock(mut conn: PgConnection) -> sqlx::Result<()> {
    sqlx::query("SELECT pg_advisory_unlock_all()").execute(&mut conn).await?;
    conn.close().await
}
