//! The background work of a server: passes over its sources, and webhook deliveries.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar};
use tokio::task::JoinSet;

use super::source::{configured, normalise};
use super::worker::{self, When, Worker};
use super::{deliveries, describe};
use crate::ingest;
use crate::own_thread::on_own_thread;
use crate::secrets::Secrets;
use crate::sources::github::{Client, Connection, Credentials, Error};
use crate::store::db::Db;
use crate::store::sync::{jobs, sources};

/// How often to look for jobs that are due, and for those whose server has died.
const TICK: Duration = Duration::from_secs(1);

pub struct Live {
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
}

pub(super) struct Shared {
    pub db: Db,
    github: Connection,
    /// From the command line.
    sources: Vec<String>,
}

impl Shared {
    pub async fn client(&self) -> Option<Client> {
        self.github.client().await.inspect_err(|e| tracing::error!("{e:#}")).ok()?
    }

    pub fn host(&self) -> String {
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
    pub async fn start(db: Db, sources: Vec<String>) -> Result<Self> {
        Self::start_with(db, sources, Connection::new(Secrets::from_env())).await
    }

    pub(crate) async fn start_with(
        db: Db,
        sources: Vec<String>,
        github: Connection,
    ) -> Result<Self> {
        // A mistake in these stops the server at its start.
        let (_, interval) = (github.endpoint()?, worker::interval()?);
        Credentials::from_secrets(&github.secrets)?;
        let shared = Arc::new(Shared { db, github, sources: normalise(&sources)? });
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
                let _ = renewing.db.unless_silent(renewing.renew_sources()).await;
            }
        });
        Ok(Self { shared, tasks })
    }

    /// Drops the page in hand, which is as safe as a crash, and frees its job at once.
    pub async fn stop(mut self) {
        self.tasks.shutdown().await;
        let Shared { db, sources, .. } = &*self.shared;
        if !sources.is_empty() {
            // They expire by themselves if this fails.
            let _ = sources::withdraw(db.primary(), &self.shared.host(), sources).await;
        }
    }
}

struct Poller {
    shared: Arc<Shared>,
    interval: Duration,
    /// The generation of the secrets at the last tick. A new process or a new secret may bring a
    /// better token, so what has failed is then retried at once.
    tried_with: Option<u64>,
    /// What was last logged about each source, so that a lasting trouble takes one line.
    logged: HashMap<String, String>,
    screen: MultiProgress,
    bars: HashMap<i32, ProgressBar>,
}

impl Poller {
    fn new(shared: Arc<Shared>, interval: Duration) -> Self {
        let (logged, bars) = Default::default();
        Self { shared, interval, tried_with: None, logged, screen: MultiProgress::new(), bars }
    }

    async fn run(mut self) {
        let db = self.shared.db.clone();
        loop {
            let result = async { db.unless_silent(self.tick()).await? }.await;
            let trouble = result.as_ref().err().map(|error| format!("sync is held up: {error:#}"));
            self.log("", trouble);
            if !matches!(result, Ok(true)) {
                tokio::time::sleep(TICK).await;
            }
        }
    }

    /// Gives each due job a turn. Returns whether any was to be had.
    async fn tick(&mut self) -> Result<bool> {
        let shared = self.shared.clone();
        let (db, host) = (&shared.db, &*shared.host());
        let settings = ingest::settings(db).await?;
        let sources = configured(db, &settings, Some(host)).await?;
        if sources.is_empty() {
            return Ok(false);
        }
        jobs::ensure(db.primary(), host, &sources).await?;
        let patterns = settings.approval_patterns().fingerprint();
        let generation = Some(shared.github.secrets.generation());
        jobs::schedule_now(db.primary(), host, patterns, self.tried_with != generation).await?;
        self.tried_with = generation;
        let due = jobs::wanted(db.primary(), host, &sources, true).await?;
        let Some(client) = shared.client().await else {
            let error = Error::NoToken.to_string();
            jobs::explain(db.primary(), &Vec::from_iter(due.iter().map(|job| job.0)), &error)
                .await?;
            self.log("token", Some(error));
            return Ok(false);
        };
        let worker = Worker { db: db.clone(), client, host: host.into(), interval: self.interval };
        self.bars.retain(|id, _| due.iter().any(|job| job.0 == *id));
        let mut has_worked = false;
        for (id, source) in due {
            has_worked |= self.run_job(&worker, id, &source).await?;
        }
        Ok(has_worked)
    }

    async fn run_job(&mut self, worker: &Worker, id: i32, source: &str) -> Result<bool> {
        let bar = self.bars.remove(&id).unwrap_or_else(|| self.screen.add(worker::bar(source)));
        let Some(sync_run) = worker.run_job(id, source, When::IfDue, &bar).await? else {
            return Ok(false);
        };
        match (&sync_run.error, sync_run.is_finished) {
            (None, false) => drop(self.bars.insert(id, bar)),
            (None, true) if bar.length().is_some() => {
                bar.finish_and_clear();
                self.screen.suspend(|| tracing::info!("{source}: the whole history has been read"));
            }
            _ => {}
        }
        self.log(source, sync_run.error.map(|error| describe(source, &error)));
        let unread = sync_run.unread.map(|unread| format!("{source}: {unread}"));
        // Counts grow with each page, and are logged only when they stand.
        let gaps = if sync_run.is_finished { sync_run.gaps.join(" ") } else { String::new() };
        for (subject, text) in [
            ("notices", sync_run.notices.join(" ")),
            ("gaps", gaps),
            ("unread", unread.unwrap_or_default()),
        ] {
            self.log(&format!("{source} {subject}"), Some(text).filter(|text| !text.is_empty()));
        }
        Ok(true)
    }

    fn log(&mut self, subject: &str, trouble: Option<String>) {
        let Some(trouble) = trouble else {
            self.logged.remove(subject);
            return;
        };
        if !self.logged.values().any(|logged| *logged == trouble) {
            self.screen.suspend(|| tracing::warn!("{trouble}"));
        }
        self.logged.insert(subject.to_owned(), trouble);
    }
}
