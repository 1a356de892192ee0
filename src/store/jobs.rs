//! The table of background jobs. Every time comes from the caller, so that tests can set the clock.

use serde_json::Value;
use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, Result};

use super::db::Db;
use crate::model::{Time, named_enum};

named_enum! {
    JobState {
        Waiting = "waiting",
        Running = "running",
        /// It has begun something that must not happen twice.
        Sending = "sending",
        Done = "done",
        /// There was nothing to do.
        Skipped = "skipped",
        Failed = "failed",
        /// It could not be done while it was still of use.
        Dropped = "dropped",
        /// It was cut off while sending.
        Unknown = "unknown",
    }
}

pub(crate) struct NewJob {
    pub kind: &'static str,
    pub key: String,
    pub payload: Value,
    pub due_at: Time,
    pub expires_at: Time,
}

#[derive(Debug, sqlx::FromRow)]
pub(crate) struct Job {
    pub id: i64,
    pub kind: String,
    pub payload: Value,
    pub state: JobState,
    pub due_at: Time,
    pub run_at: Time,
    pub expires_at: Time,
    pub attempts: i32,
    pub outcome: String,
    /// The recipients and pictures that have been sent, which another attempt leaves out.
    pub sent_parts: Vec<String>,
}

/// Whether a job can be claimed at the time `$2`.
const IS_DUE: &str = "state IN ('waiting', 'running') AND run_at <= $2 AND $2 < expires_at";

/// A job whose kind and key are already there is left as it is.
pub(crate) async fn enqueue(conn: impl PgExecutor<'_>, jobs: &[NewJob]) -> Result<()> {
    let rows =
        jobs.iter().map(|job| (job.kind, &*job.key, &job.payload, job.due_at, job.expires_at));
    let (kinds, keys, payloads, due, expiry): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        rows.collect();
    // In one order, so that two servers with the same plan cannot deadlock.
    let query = sqlx::query(
        "INSERT INTO jobs (kind, key, payload, due_at, expires_at, run_at)
         SELECT *, due_at FROM unnest($1::text[], $2::text[], $3::jsonb[], $4::timestamptz[], $5::timestamptz[])
             AS job (kind, key, payload, due_at, expires_at)
         ORDER BY kind, key ON CONFLICT DO NOTHING",
    );
    query.bind(kinds).bind(keys).bind(payloads).bind(due).bind(expiry).execute(conn).await.map(drop)
}

/// Queues the job in place of any with the same payload that still waits.
pub(super) async fn supersede(conn: &mut PgConnection, job: NewJob) -> Result<()> {
    let query = sqlx::query(
        "UPDATE jobs SET state = 'dropped'
         WHERE kind = $1 AND payload = $2 AND key <> $3 AND state = 'waiting'",
    );
    query.bind(job.kind).bind(&job.payload).bind(&job.key).execute(&mut *conn).await?;
    enqueue(conn, &[job]).await
}

/// Queues the newest job with this one's payload again, if it has ended and surely sent nothing.
pub(super) async fn revive_unsent(conn: &mut PgConnection, job: &NewJob) -> Result<()> {
    let query = sqlx::query(
        "UPDATE jobs SET state = 'waiting', run_at = $3, expires_at = $4
         WHERE id = (SELECT max(id) FROM jobs WHERE kind = $1 AND payload = $2)
             AND state IN ('failed', 'dropped', 'skipped') AND sent_parts = '{}'",
    );
    let query = query.bind(job.kind).bind(&job.payload).bind(job.due_at).bind(job.expires_at);
    query.execute(conn).await.map(drop)
}

/// Has a job of one of these kinds tried again at once, unless it is done or being done.
pub(crate) async fn requeue(db: &Db, kinds: &[&str], id: i64, expires_at: Time) -> Result<()> {
    let query = sqlx::query(
        "UPDATE jobs SET state = 'waiting', run_at = due_at, expires_at = greatest(expires_at, $3),
             outcome = 'An admin has asked to send it again'
         WHERE kind = ANY($1) AND id = $2
             AND (state IN ('failed', 'dropped', 'unknown') OR (state = 'waiting' AND attempts > 0))",
    );
    query.bind(kinds).bind(id).bind(expires_at).execute(db.primary()).await.map(drop)
}

/// Records something that was done at once, outside the queue.
pub(crate) async fn record(db: &Db, job: NewJob, state: JobState, outcome: &str) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO jobs (kind, key, payload, due_at, expires_at, run_at, state, outcome, attempts)
         VALUES ($1, $2, $3, $4, $4, $4, $5, $6, 1) ON CONFLICT DO NOTHING",
    );
    let query = query.bind(job.kind).bind(job.key).bind(job.payload).bind(job.due_at);
    query.bind(state).bind(outcome).execute(db.primary()).await.map(drop)
}

/// Removes the jobs of a kind that are not yet due, but for those with these keys.
pub(crate) async fn cancel_future(db: &Db, kind: &str, kept: &[&str], now: Time) -> Result<()> {
    let query = sqlx::query(
        "DELETE FROM jobs WHERE kind = $1 AND key <> ALL($2) AND due_at > $3 AND state = 'waiting'",
    );
    query.bind(kind).bind(kept).bind(now).execute(db.primary()).await.map(drop)
}

/// Ends the jobs that ran out of time, and those whose server stopped while it was sending.
pub(crate) async fn end_overdue(db: &Db, now: Time) -> Result<Vec<Job>> {
    let query = sqlx::query_as(
        "UPDATE jobs SET state = CASE state WHEN 'sending' THEN 'unknown' ELSE 'dropped' END,
             outcome = CASE state WHEN 'sending' THEN 'The server stopped while it was sending' ELSE outcome END
         WHERE id IN (SELECT id FROM jobs WHERE state IN ('waiting', 'running', 'sending')
             AND CASE state WHEN 'waiting' THEN expires_at WHEN 'sending' THEN run_at
                 ELSE greatest(run_at, expires_at) END <= $1 FOR UPDATE SKIP LOCKED)
         RETURNING *",
    );
    query.bind(now).fetch_all(db.primary()).await
}

/// Those that can be claimed, the one that expires first at the front.
pub(crate) async fn due(db: &Db, kinds: &[&str], now: Time) -> Result<Vec<Job>> {
    let sql =
        format!("SELECT * FROM jobs WHERE kind = ANY($1) AND {IS_DUE} ORDER BY expires_at, id");
    sqlx::query_as(AssertSqlSafe(sql)).bind(kinds).bind(now).fetch_all(db.primary()).await
}

/// Takes the job if it is still due. Another server may take it again after `lease_end`.
pub(crate) async fn claim(db: &Db, id: i64, now: Time, lease_end: Time) -> Result<Option<Job>> {
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "UPDATE jobs SET state = 'running', run_at = $3, attempts = attempts + 1
         WHERE id = $1 AND {IS_DUE} RETURNING *"
    )));
    query.bind(id).bind(now).bind(lease_end).fetch_optional(db.primary()).await
}

/// Gives `false` if the claim has passed to another attempt, or the job was dropped.
pub(crate) async fn advance(
    db: &Db,
    job: &Job,
    state: JobState,
    run_at: Time,
    outcome: &str,
) -> Result<bool> {
    let query = sqlx::query(
        "UPDATE jobs SET state = $3, run_at = $4, outcome = $5
         WHERE id = $1 AND attempts = $2 AND state IN ('running', 'sending', 'unknown')",
    );
    let query = query.bind(job.id).bind(job.attempts).bind(state).bind(run_at).bind(outcome);
    Ok(query.execute(db.primary()).await?.rows_affected() > 0)
}

pub(crate) async fn set_sent_parts(db: &Db, job: &Job, parts: &[String]) -> Result<()> {
    let query = sqlx::query("UPDATE jobs SET sent_parts = $2 WHERE id = $1");
    query.bind(job.id).bind(parts).execute(db.primary()).await.map(drop)
}

/// Those of these kinds that have come due, the newest first.
pub(crate) async fn history(
    db: &Db,
    kinds: &[&str],
    only_troubled: bool,
    skip: usize,
    most: usize,
) -> Result<Vec<Job>> {
    let query = sqlx::query_as(
        "SELECT * FROM jobs WHERE kind = ANY($1) AND (state <> 'waiting' OR attempts > 0 OR outcome <> '')
             AND (NOT $2 OR state IN ('waiting', 'failed', 'dropped', 'unknown'))
         ORDER BY due_at DESC, id DESC OFFSET $3 LIMIT $4",
    );
    query
        .bind(kinds)
        .bind(only_troubled)
        .bind(skip as i64)
        .bind(most as i64)
        .fetch_all(db.primary())
        .await
}

pub(crate) async fn purge(db: &Db, before: Time) -> Result<()> {
    let query = sqlx::query("DELETE FROM jobs WHERE due_at < $1 AND expires_at < $1");
    query.bind(before).execute(db.primary()).await.map(drop)
}

/// The job of a kind that is running, or else the newest.
pub(crate) async fn latest(db: &Db, kind: &str) -> Result<Option<Job>> {
    let query = sqlx::query_as(
        "SELECT * FROM jobs WHERE kind = $1 ORDER BY state = 'running' DESC, id DESC LIMIT 1",
    );
    query.bind(kind).fetch_optional(db.primary()).await
}
