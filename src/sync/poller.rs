//! Decides what a server reads next from one forge: surveys, then what they found, then whatever can wait.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar};

use super::describe;
use super::live::{Shared, TICK};
use super::source::Plan;
use super::survey::{Found, Surveyor};
use super::worker::{self, When, Worker};
use crate::ingest;
use crate::model::{Forge, listed_owner, owner_of};
use crate::sources::clock;
use crate::store::sync::{jobs, survey};

/// Work that can wait gives way to the surveys this often.
const SLICE: Duration = Duration::from_secs(5);

pub(super) struct Poller {
    shared: Arc<Shared>,
    forge: Forge,
    interval: Duration,
    surveyor: Surveyor,
    /// The generation of the secrets at the last tick. A new process or a new secret may bring a
    /// better token, so what has failed is then retried at once.
    tried_with: Option<u64>,
    /// What was last logged about each source, so that a lasting trouble takes one line.
    logged: HashMap<String, String>,
    screen: MultiProgress,
    bars: HashMap<i32, ProgressBar>,
}

impl Poller {
    pub(super) fn new(shared: Arc<Shared>, forge: Forge, interval: Duration) -> Self {
        let (surveyor, logged, bars) = Default::default();
        Self {
            shared,
            forge,
            interval,
            surveyor,
            tried_with: None,
            logged,
            screen: MultiProgress::new(),
            bars,
        }
    }

    pub(super) async fn run(mut self) {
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

    /// Runs the surveys that are due, and gives some jobs a turn. Returns whether any had one.
    pub(super) async fn tick(&mut self) -> Result<bool> {
        let shared = self.shared.clone();
        let (db, endpoint) = (&shared.db, shared.forges.get(self.forge).endpoint());
        self.log("address", endpoint.as_ref().err().map(|error| format!("{error:#}")));
        let Ok(Some(endpoint)) = endpoint else { return Ok(false) };
        let (host, settings) = (endpoint.host.as_str(), ingest::settings(db).await?);
        let plan = Plan::configured(db, &shared.forges, &settings).await?;
        // The default forge's poller always runs, so it speaks for the sources that have none.
        if self.forge == Forge::default() {
            for (source, line) in &plan.unplaced {
                self.log(&format!("{source} unplaced"), Some(line.clone()));
            }
        }
        let sources = plan.on(host);
        if sources.is_empty() {
            return Ok(false);
        }
        jobs::ensure(db.primary(), host, sources).await?;
        let patterns = settings.approval_patterns().fingerprint();
        let generation = Some(shared.forges.secrets.generation());
        jobs::schedule_now(db.primary(), host, patterns, self.tried_with != generation).await?;
        self.tried_with = generation;
        let due = jobs::wanted(db.primary(), host, sources, true).await?;
        let client = match shared.client(self.forge).await {
            Ok(client) => client,
            Err(error) => {
                let error = format!("{error:#}");
                let surveyed = survey::candidates(db.primary(), host, sources).await?;
                let ids = due.iter().map(|job| job.id).chain(surveyed.iter().map(|job| job.0));
                jobs::explain(db.primary(), &Vec::from_iter(ids), &error).await?;
                self.log("token", Some(error));
                return Ok(false);
            }
        };
        let worker = Worker { db: db.clone(), client, host: host.into(), interval: self.interval };
        self.bars.retain(|id, _| due.iter().any(|job| job.id == *id));
        let mut has_worked = false;
        let Found { cued, failure } = self.surveyor.run(&worker, sources).await?;
        if failure.is_some() || !cued.is_empty() {
            self.log("survey", failure.map(|error| error.to_string()));
        }
        for (id, source, cue) in cued {
            has_worked |= self.run_job(&worker, id, &source, When::Cued(cue)).await?;
        }
        let deadline = clock::now() + SLICE;
        for jobs::Wanted { id, source, is_failing } in due {
            // No survey covers an owner's list, or a job that is failing.
            let has_spare = worker.client.for_owner(owner_of(&source)).pace().has_spare();
            if listed_owner(&source).is_some() || is_failing || has_spare {
                has_worked |= self.run_job(&worker, id, &source, When::IfDue).await?;
            }
            if has_worked && clock::now() > deadline {
                break;
            }
        }
        Ok(has_worked)
    }

    async fn run_job(
        &mut self,
        worker: &Worker,
        id: i32,
        source: &str,
        when: When,
    ) -> Result<bool> {
        let bar = self.bars.remove(&id).unwrap_or_else(|| self.screen.add(worker::bar(source)));
        let Some(sync_run) = worker.run_job(id, source, &when, &bar).await? else {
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
