//! The background work of a server: passes over its sources, and webhook deliveries.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use super::poller::Poller;
use super::source::{Plan, normalise};
use super::status::{SyncStatus, status};
use super::{deliveries, worker};
use crate::base::own_thread::on_own_thread;
use crate::model::{Budget, Forge};
use crate::secrets::Secrets;
use crate::sources::forge::Client;
use crate::sources::forges::{Forges, connector};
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
    pub forges: Forges,
    /// The command line's sources, by host. Those that are on no known forge have an empty one.
    sources: BTreeMap<String, Vec<String>>,
    /// The budgets as they were last stored, by forge and payer.
    budgets: Mutex<HashMap<(Forge, String), Budget>>,
}

impl Shared {
    fn new(db: Db, plan: Plan, forges: Forges) -> Arc<Self> {
        let mut sources = plan.by_host;
        for (source, _) in plan.unplaced {
            sources.entry(String::new()).or_default().push(source);
        }
        Arc::new(Self { db, forges, sources, budgets: Mutex::default() })
    }

    /// Renews the command line's sources, and stores the budgets that have changed.
    async fn keep_up(&self) -> sqlx::Result<()> {
        for (host, sources) in &self.sources {
            sources::renew(self.db.primary(), host, sources).await?;
        }
        let mut stored = self.budgets.lock().await;
        for connection in self.forges.all.iter() {
            for (payer, budget) in connection.budgets() {
                let key = (connection.forge, payer);
                if stored.get(&key) != Some(&budget) {
                    let host = connection.host().unwrap_or_default();
                    budgets::put(self.db.primary(), &host, &key.1, budget).await?;
                    stored.insert(key, budget);
                }
            }
        }
        Ok(())
    }

    /// An error says why there is none.
    pub(super) async fn client(&self, forge: Forge) -> Result<Client> {
        let connection = self.forges.get(forge);
        Ok(connection.client().await?.ok_or_else(|| connection.no_token())?)
    }

    fn pollers(self: &Arc<Self>) -> Result<Vec<Poller>> {
        let interval = worker::interval()?;
        Ok(Forge::ALL.iter().map(|forge| Poller::new(self.clone(), *forge, interval)).collect())
    }
}

impl Live {
    /// Fails if none of `sources` could ever be filled. Any other trouble is logged and shown on the
    /// status page, and the server stays up.
    pub(crate) async fn start_with(db: Db, sources: Vec<String>, forges: Forges) -> Result<Self> {
        // A mistake in these stops the server at its start.
        forges.get(Forge::default()).endpoint()?;
        for forge in Forge::ALL {
            connector(*forge).check_credentials(&forges.secrets)?;
        }
        let plan = Plan::of(Some(&db), &forges, &normalise(&sources)?).await?;
        check_any_can_be_filled(&plan, &forges).await?;
        for (host, sources) in &plan.by_host {
            jobs::ensure(db.primary(), host, sources).await?;
        }
        let shared = Shared::new(db, plan, forges);
        let pollers = shared.pollers()?;
        shared.keep_up().await?;

        let mut tasks = JoinSet::new();
        tasks.spawn(on_own_thread(deliveries::handle_forever(shared.clone())));
        for poller in pollers {
            tasks.spawn(on_own_thread(poller.run()));
        }
        // Apart from the pollers, which may spend an hour waiting out a rate limit.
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
        for (host, sources) in &self.shared.sources {
            // They expire by themselves if this fails.
            let _ = sources::withdraw(self.shared.db.primary(), host, sources).await;
        }
    }
}

/// A source needs a forge with a token or a webhook secret.
async fn check_any_can_be_filled(plan: &Plan, forges: &Forges) -> Result<()> {
    let mut trouble = plan.unplaced.first().map(|(_, line)| anyhow!("{line}"));
    for connection in forges.all.iter() {
        if connection.host().is_some_and(|host| !plan.on(&host).is_empty()) {
            if connection.webhook_secret().is_some() {
                return Ok(());
            }
            match connection.client().await {
                Ok(Some(_)) => return Ok(()),
                Ok(None) => trouble = Some(connection.no_token().into()),
                Err(error) => trouble = Some(error),
            }
        }
    }
    trouble.map_or(Ok(()), Err)
}

/// The same work with no background task, for a simulation that controls the clock.
pub struct Stepped {
    shared: Arc<Shared>,
    pollers: Vec<Poller>,
}

impl Stepped {
    pub async fn new(db: Db, sources: &[String], secrets: Secrets) -> Result<Self> {
        let forges = Forges::new(secrets);
        let plan = Plan::of(Some(&db), &forges, &normalise(sources)?).await?;
        let shared = Shared::new(db, plan, forges);
        Ok(Self { pollers: shared.pollers()?, shared })
    }

    /// Handles the deliveries that wait, and then polls once. Returns whether any job had a turn.
    pub async fn step(&mut self) -> Result<bool> {
        self.shared.keep_up().await?;
        while deliveries::handle_oldest(&self.shared).await? {}
        let mut has_worked = false;
        for poller in &mut self.pollers {
            has_worked |= poller.tick().await?;
        }
        Ok(has_worked)
    }

    /// Queues a delivery whose signature is taken for granted. Returns whether it was wanted.
    pub async fn deliver(&self, forge: Forge, event: &str, payload: &[u8]) -> Result<bool> {
        let Shared { db, forges, .. } = &*self.shared;
        let received = deliveries::Received { forge, event, guid: None, payload };
        let Some(delivery) = received.parse(forges)? else { return Ok(false) };
        deliveries::accept(db, forges, &received, &*delivery).await
    }

    pub async fn status(&self) -> Result<SyncStatus> {
        status(&self.shared.db, &self.shared.forges, |_| true).await
    }
}
