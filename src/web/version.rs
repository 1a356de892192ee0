//! The version of the data, as fresh as a query of one's own at the cost of a shared one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sqlx::Postgres;
use sqlx::pool::PoolConnection;
use tokio::sync::oneshot;

use super::Error;
use crate::store::db::Db;
use crate::store::silence::no_answer;
use crate::store::state;

const CHECK_TIMEOUT: Duration = Duration::from_secs(4);

type Waiter = oneshot::Sender<Result<i64, Error>>;

/// Those who wait for the next check; `None` while no check is running.
#[derive(Clone, Default)]
pub(super) struct Versions(Arc<Mutex<Option<Vec<Waiter>>>>);

impl Versions {
    /// From a check that began after this call did, so no reply is older than the database.
    /// Requests that arrive during one check share the next.
    pub(super) async fn current(&self, db: &Db) -> Result<i64, Error> {
        let (waiter, answer) = oneshot::channel();
        let was_idle = {
            let mut waiting = self.waiting();
            let was_idle = waiting.is_none();
            waiting.get_or_insert_default().push(waiter);
            was_idle
        };
        if was_idle {
            tokio::spawn(self.clone().check_while_asked(db.clone()));
        }
        answer.await.map_err(anyhow::Error::from)?
    }

    fn waiting(&self) -> MutexGuard<'_, Option<Vec<Waiter>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_batch(&self) -> Option<Vec<Waiter>> {
        let mut waiting = self.waiting();
        let batch = waiting.take().filter(|batch| !batch.is_empty())?;
        *waiting = Some(Vec::new());
        Some(batch)
    }

    async fn check_while_asked(self, db: Db) {
        // Kept between checks, since the pool spends two more round trips on each loan.
        let mut kept = None;
        while let Some(batch) = self.next_batch() {
            let version = tokio::time::timeout(CHECK_TIMEOUT, check(&db, &mut kept)).await;
            let version = version.unwrap_or_else(|_| Err(no_answer())).map_err(Error::from);
            for waiter in batch {
                // A waiter may have hung up.
                let _ = waiter.send(version.clone());
            }
            // Lets those just answered run, and perhaps ask again, before the connection goes.
            tokio::task::yield_now().await;
        }
    }
}

async fn check(db: &Db, kept: &mut Option<PoolConnection<Postgres>>) -> sqlx::Result<i64> {
    let mut connection = match kept.take() {
        Some(connection) => connection,
        None => db.replica().acquire().await?,
    };
    let version = state::version(&mut *connection).await?;
    *kept = Some(connection);
    Ok(version)
}
