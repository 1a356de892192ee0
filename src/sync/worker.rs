//! Claims a job, works on it for one turn, and records how that went.

use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tracing::Instrument;

use super::pass::{LOOK_EVERY, Pass};
use super::progress::Progress;
use super::survey::Cue;
use crate::base::backoff;
use crate::base::environment::{Environment, SYNC_INTERVAL};
use crate::ingest::{self, Tally};
use crate::model::{Time, listed_owner, owner_of};
use crate::sources::clock;
use crate::sources::forge::{Client, Error};
use crate::store::db::Db;
use crate::store::ops::forgotten_repos;
use crate::store::sync::claim::{Claim, HEARTBEAT};
use crate::store::sync::jobs;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);
/// An owner's repositories are listed, and a failing job is tried, after this many intervals.
const SLOW_INTERVALS: u32 = 3;
const FIRST_RETRY: Duration = Duration::from_secs(15);

pub(super) struct Worker {
    pub db: Db,
    pub client: Client,
    pub host: String,
    /// Between surveys.
    pub interval: Duration,
}

/// When a job is worked on.
#[derive(PartialEq)]
pub(super) enum When {
    IfDue,
    /// For what a survey found, and nothing else.
    Cued(Cue),
    /// With a look for changes, however recent the last.
    Now,
    /// Carrying on from the last turn.
    Again,
}

impl When {
    fn is_on_request(&self) -> bool {
        matches!(self, Self::Now | Self::Again)
    }
}

#[derive(Default)]
pub(super) struct SyncRun {
    pub tally: Tally,
    pub is_finished: bool,
    /// When a job that is finished has work again.
    pub next_at: Option<Time>,
    pub error: Option<anyhow::Error>,
    pub notices: Vec<String>,
    /// What the forge did not show, in sentences.
    pub gaps: Vec<String>,
    /// A line that names the items that could not be read.
    pub unread: Option<String>,
}

pub(super) fn interval() -> Result<Duration> {
    let Some(text) = Environment::read().sync_interval else {
        return Ok(DEFAULT_INTERVAL);
    };
    let seconds = text.parse().ok().filter(|seconds| (1..=86_400).contains(seconds));
    let seconds =
        seconds.with_context(|| format!("{SYNC_INTERVAL} must be seconds, from 1 to 86400"))?;
    Ok(Duration::from_secs(seconds))
}

/// It draws nothing until it has a length, and nothing unless standard error is a terminal.
pub(super) fn bar(source: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {human_pos}/{human_len} {msg}");
    ProgressBar::no_length()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_prefix(source.to_owned())
        .with_finish(indicatif::ProgressFinish::AndClear)
}

impl Worker {
    /// `None` if the job was not to be had, or must wait for a rate limit. An `Err` is the database's.
    pub(super) async fn run_job(
        &self,
        id: i32,
        source: &str,
        when: &When,
        bar: &ProgressBar,
    ) -> Result<Option<SyncRun>> {
        let Some(claim) = Claim::take(self.db.primary(), id, *when == When::IfDue).await? else {
            return Ok(None);
        };
        let mut client = self.client.for_owner(owner_of(source));
        if !when.is_on_request() && client.pace().has_budget_per_owner() {
            // Other owners' repositories need not wait.
            client = client.without_waiting();
        }
        let mut sync_run = SyncRun::default();
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        let span = tracing::info_span!("sync", source);
        let work = async {
            let result =
                self.work(&client, &claim, source, when, bar, &mut sync_run).instrument(span).await;
            drop(stop);
            Ok(result)
        };
        // The heartbeat is never cut off in mid-query, which would spoil the claim's connection.
        let (result, ()) = tokio::try_join!(work, Self::heartbeat(&client, &claim, bar, stopped))?;
        sync_run.error = result.err();
        if let Some(until) = sync_run.error.as_ref().and_then(Error::limit_in) {
            claim.postpone(until).await?;
            return Ok(None);
        }
        let slow = self.interval * SLOW_INTERVALS;
        let rest = match &sync_run.error {
            Some(_) => backoff::wait(FIRST_RETRY, claim.failures.unsigned_abs(), slow),
            None if sync_run.is_finished => sync_run.next_at.map_or(slow, |at| {
                (at - clock::now()).to_std().unwrap_or_default().max(self.interval)
            }),
            None => Duration::ZERO,
        };
        let error = sync_run.error.as_ref().map(|error| format!("{error:#}"));
        claim.release(rest, self.interval, error.as_deref()).await?;
        Ok(Some(sync_run))
    }

    async fn work(
        &self,
        client: &Client,
        claim: &Claim,
        source: &str,
        when: &When,
        bar: &ProgressBar,
        sync_run: &mut SyncRun,
    ) -> Result<()> {
        let forge = client.endpoint().forge;
        if let Some(owner) = listed_owner(source) {
            let mut progress = Progress::default();
            let mut names;
            (names, progress.gaps) = client.repositories(owner).await?;
            sync_run.gaps = progress.gaps.explain(forge, source);
            claim.save(None, &serde_json::to_value(progress)?).await?;
            names.iter_mut().for_each(|name| name.make_ascii_lowercase());
            let forgotten =
                forgotten_repos::among_names(self.db.primary(), &self.host, &names).await?;
            names.retain(|name| !forgotten.contains(name));
            jobs::list(self.db.primary(), &self.host, source, &names).await?;
            sync_run.is_finished = true;
            return Ok(());
        }
        let patterns = ingest::settings(&self.db).await?.approval_patterns();
        let mut pass = Pass {
            db: &self.db,
            claim,
            client,
            source,
            patterns: &patterns,
            fetcher: client.repository(source, &patterns),
            bar,
            progress: Progress::load(&claim.progress),
            lacks_teams: claim.lacks_teams,
            tally: Tally::default(),
            is_on_request: when.is_on_request(),
        };
        let result = match when {
            When::Cued(cue) => pass.follow(cue).await,
            When::Now => pass.run(Duration::ZERO).await,
            // No survey covers a job that is failing.
            When::IfDue if claim.failures == 0 => pass.run(LOOK_EVERY.max(self.interval)).await,
            When::IfDue | When::Again => pass.run(self.interval * SLOW_INTERVALS).await,
        };
        sync_run.next_at = pass.progress.next_work_at(LOOK_EVERY.max(self.interval));
        (sync_run.tally, sync_run.notices) =
            (pass.tally, pass.progress.notices(forge, pass.lacks_teams));
        (sync_run.gaps, sync_run.unread) =
            (pass.progress.gaps.explain(forge, source), pass.progress.unread.summary(forge));
        sync_run.is_finished = result?;
        Ok(())
    }

    async fn heartbeat(
        client: &Client,
        claim: &Claim,
        bar: &ProgressBar,
        mut stopped: tokio::sync::oneshot::Receiver<()>,
    ) -> sqlx::Result<()> {
        let (mut pauses, mut logged) = (client.pace().pauses(), None);
        loop {
            let paused_until = client.pace().paused_until();
            claim.beat(paused_until).await?;
            if let Some(until) = paused_until.filter(|until| logged.replace(*until) != Some(*until))
            {
                let (until, forge) = (until.format("%T UTC"), client.endpoint().forge.name());
                bar.suspend(|| tracing::info!("waiting until {until} for {forge}'s rate limit"));
            }
            let message =
                paused_until.map(|at| at.format("rate-limited until %H:%M UTC").to_string());
            if bar.length().is_some() {
                bar.set_message(message.unwrap_or_default());
            }
            tokio::select! {
                _ = &mut stopped => return Ok(()),
                _ = tokio::time::timeout(HEARTBEAT, pauses.changed()) => {}
            }
        }
    }
}
