//! Notices connections that no longer answer, as after a failover, and stops waiting on them.
//!
//! Such a connection gives no error: TCP would wait for a quarter of an hour, or for ever.

use std::io::{Error, ErrorKind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, PgConnection};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

const PING_TIMEOUT: Duration = Duration::from_secs(1);
const PING_EVERY: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// After this long, waiting ends even though new connections get no answer either.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub(super) struct Silence {
    /// Connections that were opened before this are not used again.
    doubted_before: Arc<Mutex<Option<Instant>>>,
    noticed: watch::Sender<()>,
}

pub(crate) fn no_answer() -> sqlx::Error {
    sqlx::Error::Io(Error::new(ErrorKind::TimedOut, "the database stopped answering"))
}

impl Silence {
    /// Whether an idle connection of this age may be used. When one is silent, so are probably all
    /// that are as old, and trying each in turn would take too long.
    pub(super) async fn may_use(&self, connection: &mut PgConnection, age: Duration) -> bool {
        let doubted_before = *self.doubted_before.lock().unwrap_or_else(PoisonError::into_inner);
        if doubted_before.is_some_and(|at| age > at.elapsed()) {
            return false;
        }
        let answer = timeout(PING_TIMEOUT, connection.ping()).await;
        answer.inspect_err(|_| self.doubt_all()).is_ok_and(|answer| answer.is_ok())
    }

    /// Whether a connection that was given back is ready for more. One whose query was abandoned is
    /// not, and closing it makes Postgres stop that query.
    pub(super) async fn may_keep(connection: &mut PgConnection) -> bool {
        matches!(timeout(PING_TIMEOUT, connection.ping()).await, Ok(Ok(())))
    }

    pub(super) fn doubt_all(&self) {
        *self.doubted_before.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    pub(super) async fn interrupt<T>(&self, work: impl Future<Output = T>) -> sqlx::Result<T> {
        let mut noticed = self.noticed.subscribe();
        tokio::select! {
            biased;
            done = work => Ok(done),
            _ = noticed.changed() => Err(no_answer()),
        }
    }

    /// A slow query cannot be told from a silent connection, so one connection is kept idle and
    /// pinged. Never returns.
    pub(super) async fn watch(&self, options: &PgConnectOptions) {
        loop {
            if let Ok(Ok(mut idle)) = timeout(LONGEST_SILENCE, options.connect()).await
                && goes_silent(&mut idle, options).await
            {
                tracing::warn!("the database's connections went silent; opening new ones");
                self.doubt_all();
                self.noticed.send_replace(());
            }
            sleep(PING_EVERY).await;
        }
    }
}

/// Returns false if the connection fails with an error, which everyone else then notices too.
async fn goes_silent(idle: &mut PgConnection, options: &PgConnectOptions) -> bool {
    loop {
        sleep(PING_EVERY).await;
        tokio::select! {
            biased;
            answer = idle.ping() => if answer.is_err() { return false },
            _ = timeout(LONGEST_SILENCE, new_connection_overtakes(options)) => return true,
        }
    }
}

/// A server that is only busy is no quicker to open a connection than to answer a ping.
async fn new_connection_overtakes(options: &PgConnectOptions) {
    loop {
        sleep(PING_TIMEOUT).await;
        if let Ok(Ok(connection)) = timeout(CONNECT_TIMEOUT, options.connect()).await {
            let _ = connection.close().await;
            return sleep(PING_TIMEOUT).await;
        }
    }
}
