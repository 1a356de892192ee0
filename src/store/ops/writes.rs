//! Finds out whether the database takes writes, and ends a writer that holds up the others.

use std::time::Duration;

use sqlx::{AssertSqlSafe, Result};

use crate::store::db::Db;
use crate::store::silence::no_answer;

/// A writer that has sent nothing for this long loses its lock.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// A shorter wait is a writer's ordinary turn.
const NOTABLE_SECONDS: i64 = 5;
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// An upload that is only slow gets further within this many looks.
const LOOKS_WITHOUT_PROGRESS: u32 = 5;
const TIMEOUT: Duration = Duration::from_secs(4);

/// The session that holds the writers' lock. Locking a row puts the transaction's id in its `xmax`.
const HOLDER: &str =
    "SELECT session.* FROM pg_stat_activity session JOIN state ON backend_xid = state.xmax";

#[derive(Debug, sqlx::FromRow)]
pub(crate) struct Writes {
    pub is_read_only: bool,
    /// How many writers wait for the one that holds the lock, and the longest of their waits.
    pub waiting: i64,
    pub waiting_seconds: i64,
    /// How long Postgres has been waiting for the writer that holds the lock.
    pub silent_seconds: i64,
}

impl Writes {
    /// Says why nothing new is being stored, if that is so.
    pub(crate) fn trouble(&self) -> Option<String> {
        let Self { is_read_only, waiting_seconds, silent_seconds, .. } = *self;
        if is_read_only {
            Some("The database is read-only, so nothing new can be stored.".to_owned())
        } else if silent_seconds >= NOTABLE_SECONDS {
            Some(format!(
                "Writing is blocked by an import, restore or sync that has not answered for \
                 {silent_seconds} seconds, and may be suspended. Others take over after a minute."
            ))
        } else if waiting_seconds >= NOTABLE_SECONDS {
            Some(format!(
                "Writing has been blocked for {waiting_seconds} seconds by an import, a restore or \
                 a change of settings that is still at work."
            ))
        } else {
            None
        }
    }
}

pub(crate) async fn writes(db: &Db) -> Result<Writes> {
    // Only the first in a queue for a row is blocked by its holder. The others are blocked by the first.
    let query = sqlx::query_as::<_, Writes>(AssertSqlSafe(format!(
        "WITH holder AS ({HOLDER}),
             waiter AS (SELECT pid, query_start, pg_blocking_pids(pid) AS blockers FROM pg_stat_activity
                 WHERE wait_event_type = 'Lock' AND datname = current_database()),
             first AS (SELECT pid FROM waiter WHERE blockers && ARRAY(SELECT pid FROM holder))
         SELECT current_setting('transaction_read_only')::boolean AS is_read_only, count(*) AS waiting,
             coalesce(extract(epoch FROM now() - min(query_start)), 0)::bigint AS waiting_seconds,
             coalesce((SELECT extract(epoch FROM now() - state_change) FROM holder
                 WHERE wait_event_type = 'Client'), 0)::bigint AS silent_seconds
         FROM waiter WHERE pid IN (TABLE first) OR blockers && ARRAY(TABLE first)"
    )));
    let answer = tokio::time::timeout(TIMEOUT, query.fetch_one(db.primary())).await;
    let writes = answer.map_err(|_| no_answer())??;
    if writes.is_read_only {
        db.renew_connections();
    }
    Ok(writes)
}

/// Runs beside a wait for the writers' lock, and never returns.
///
/// Postgres ends a session that is silent between statements. It has no such limit for one that
/// stops in the middle of a `COPY` or of a reply, as a suspended process does.
pub(crate) async fn end_silent_holders(db: &Db) -> std::convert::Infallible {
    let (mut last, mut looks) = (None, 0);
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        // The wait itself reports any trouble with the database.
        let holder = silent_holder(db).await.ok().flatten();
        looks = if holder == last { looks + 1 } else { 0 };
        last = holder;
        if let Some((pid, _)) = holder.filter(|_| looks >= LOOKS_WITHOUT_PROGRESS) {
            let end =
                format!("SELECT pg_terminate_backend(pid) FROM ({HOLDER}) holder WHERE pid = $1");
            match sqlx::query(AssertSqlSafe(end)).bind(pid).execute(db.primary()).await {
                Ok(_) => tracing::warn!("took over from a writer that was silent for a minute"),
                Err(error) => tracing::warn!("cannot take over from a silent writer: {error}"),
            }
            looks = 0;
        }
    }
}

/// Returns its process id and how much of a `COPY` it has sent. Another program's session is left alone.
async fn silent_holder(db: &Db) -> Result<Option<(i32, Option<i64>)>> {
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT pid, bytes_processed FROM ({HOLDER}) holder LEFT JOIN pg_stat_progress_copy USING (pid)
         WHERE wait_event_type = 'Client' AND state_change < now() - make_interval(secs => $1)
             AND application_name = current_setting('application_name')"
    )));
    query.bind(LONGEST_SILENCE.as_secs_f64()).fetch_optional(db.primary()).await
}
