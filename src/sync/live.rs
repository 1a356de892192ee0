//! The background work of a server: passes over its sources, and webhook deliveries.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use super::poller::Poller;
use super::source::normalise;
use super::{deliveries, worker};
use crate::base::own_thread::on_own_thread;
use crate::model::Budget;
use crate::secrets::Secrets;
use crate::sources::github::{Client, Connection, Credentials, Error};
use crate::store::db::Db;
use crate::store::sync::{budgets, jobs, sources};

/// How often to look for jobs that are due, and for those whose server has died.
pub(super) const TICK: Duration = Duration::from_secs(1);

pub(crate) struct Live {
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
}

pub(super) struct Shared {
    pub db: Db,
    pub github: Connection,
    /// From the command line.
    sources: Vec<String>,
    /// The budgets as they were last stored, by payer.
    budgets: Mutex<HashMap<String, Budget>>,
}

impl Shared {
    fn new(db: Db, sources: &[String], github: Connection) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { db, github, sources: normalise(sources)?, budgets: Mutex::default() }))
    }

    /// Renews the command line's sources, and stores the budgets that have changed.
    async fn keep_up(&self) -> sqlx::Result<()> {
        self.renew_sources().await?;
        let mut stored = self.budgets.lock().await;
        for (payer, budget) in self.github.budgets() {
            if stored.get(&payer) != Some(&budget) {
                budgets::put(self.db.primary(), &self.host(), &payer, budget).await?;
                stored.insert(payer, budget);
            }
        }
        Ok(())
    }

    pub(super) async fn client(&self) -> Option<Client> {
        self.github.client().await.inspect_err(|e| tracing::error!("{e:#}")).ok()?
    }

    pub(super) fn host(&self) -> String {
        self.github.endpoint().map(|endpoint| endpoint.host).unwrap_or_default()
    }

    async fn renew_sources(&self) -> sqlx::Result<()> {
        if self.sources.is_empty() {
            return Ok(());
        }
        sources::renew(self.db.primary(), &self.host(), &self.sources).await
    }
}

impl Live {
    /// Fails if `sources` could never be filled: there is neither a token nor a webhook secret.
    /// Any later trouble is logged and shown on the status page, and the server stays up.
    pub(crate) async fn start_with(
        db: Db,
        sources: Vec<String>,
        github: Connection,
    ) -> Result<Self> {
        // A mistake in these stops the server at its start.
        let (_, interval) = (github.endpoint()?, worker::interval()?);
        Credentials::from_secrets(&github.secrets)?;
        let shared = Shared::new(db, &sources, github)?;
        if !sources.is_empty()
            && deliveries::secret_among(&shared.github.secrets).is_none()
            && shared.client().await.is_none()
        {
            return Err(Error::NoToken.into());
        }
        shared.renew_sources().await?;
        jobs::ensure(shared.db.primary(), &shared.host(), &shared.sources).await?;

        let mut tasks = JoinSet::new();
        tasks.spawn(on_own_thread(deliveries::handle_forever(shared.clone())));
        tasks.spawn(on_own_thread(Poller::new(shared.clone(), interval).run()));
        // Apart from the poller, which may spend an hour waiting out a rate limit.
        let renewing = shared.clone();
        tasks.spawn(async move {
            loop {
                tokio::time::sleep(TICK).await;
                let _ = renewing.db.unless_silent(renewing.keep_up()).await;
            }
        });
        Ok(Self { shared, tasks })
    }

    /// Drops the page in hand, which is as safe as a crash, and frees its job at once.
    pub(crate) async fn stop(mut self) {
        self.tasks.shutdown().await;
        let Shared { db, sources, .. } = &*self.shared;
        if !sources.is_empty() {
            // They expire by themselves if this fails.
            let _ = sources::withdraw(db.primary(), &self.shared.host(), sources).await;
        }
    }
}

/// The same work with no background task, for a simulation that controls the clock.
pub struct Stepped {
    shared: Arc<Shared>,
    poller: Poller,
}

impl Stepped {
    pub fn new(db: Db, sources: &[String], secrets: Secrets) -> Result<Self> {
        let shared = Shared::new(db, sources, Connection::new(secrets))?;
        Ok(Self { poller: Poller::new(shared.clone(), worker::interval()?), shared })
    }

    /// Handles the deliveries that wait, and then polls once. Returns whether any job had a turn.
    pub async fn step(&mut self) -> Result<bool> {
        self.shared.keep_up().await?;
        while deliveries::handle_oldest(&self.shared).await? {}
        self.poller.tick().await
    }
}
