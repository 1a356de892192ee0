//! Reads sources to the end, one after another.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::source::normalise;
use super::worker::{self, When, Worker};
use crate::ingest::{self, Tally};
use crate::secrets::Secrets;
use crate::sources::github::{Connection, Error};
use crate::store::db::Db;
use crate::store::ops::forgotten_repos;
use crate::store::sync::{budgets, jobs};

const CLAIM_RETRY: Duration = Duration::from_millis(200);

/// How it went for one repository, or for finding an owner's.
pub(crate) struct Outcome {
    pub source: String,
    pub tally: Tally,
    pub requests: u64,
    pub notices: Vec<&'static str>,
    pub error: Option<anyhow::Error>,
    /// What GitHub did not show, in sentences.
    pub gaps: Vec<String>,
}

/// With no `sources`, those in the settings. An `Err` is a trouble that all of them share.
pub(crate) async fn once_with(
    db: &Db,
    sources: &[String],
    secrets: Secrets,
    mut report: impl FnMut(Outcome),
) -> Result<()> {
    let listed = ingest::settings(db).await?.repositories;
    forgotten_repos::admit(db.primary(), &normalise(sources)?).await?;
    let sources = normalise(if sources.is_empty() { &listed } else { sources })?;
    ensure!(
        !sources.is_empty(),
        "name a repository as OWNER/REPO, or list `repositories` in the settings"
    );
    let client = Connection::new(secrets).client().await?.ok_or(Error::NoToken)?;
    let host = client.endpoint().host.clone();
    let worker = Worker { db: db.clone(), client, host, interval: worker::interval()? };
    jobs::ensure(db.primary(), &worker.host, &sources).await?;

    // Owners first, because they add to the repositories.
    for of_owners in [true, false] {
        for jobs::Wanted { id, source, .. } in
            jobs::wanted(db.primary(), &worker.host, &sources, false).await?
        {
            if source.ends_with("/*") != of_owners {
                continue;
            }
            let mut outcome = finish(&worker, id, source).await?;
            let is_general =
                |error: &mut anyhow::Error| error.downcast_ref().is_some_and(Error::is_general);
            if let Some(error) = outcome.error.take_if(is_general) {
                return Err(error);
            }
            if !of_owners || outcome.error.is_some() || !outcome.gaps.is_empty() {
                report(outcome);
            }
        }
    }
    for (payer, budget) in worker.client.budgets() {
        budgets::put(db.primary(), &worker.host, &payer, budget).await?;
    }
    Ok(())
}

async fn finish(worker: &Worker, id: i32, source: String) -> Result<Outcome> {
    let bar = worker::bar(&source);
    let requests_before = worker.client.requests();
    let (mut tally, mut when, mut has_waited) = (Tally::default(), When::Now, false);
    loop {
        let Some(sync_run) = worker.run_job(id, &source, &when, &bar).await? else {
            let sources = std::slice::from_ref(&source);
            let jobs = jobs::wanted(worker.db.primary(), &worker.host, sources, false).await?;
            ensure!(
                jobs.iter().any(|job| job.id == id),
                "{source} was removed while it was being read"
            );
            if !std::mem::replace(&mut has_waited, true) {
                tracing::info!("{source}: waiting for another process that is reading it");
            }
            tokio::time::sleep(CLAIM_RETRY).await;
            continue;
        };
        tally += sync_run.tally;
        when = When::Again;
        if sync_run.is_finished || sync_run.error.is_some() {
            let requests = worker.client.requests() - requests_before;
            return Ok(Outcome {
                source,
                tally,
                requests,
                notices: sync_run.notices,
                error: sync_run.error.or(sync_run.unread.map(anyhow::Error::msg)),
                gaps: sync_run.gaps,
            });
        }
    }
}
