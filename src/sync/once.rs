//! Reads sources to the end, one after another.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::source::{Plan, normalise};
use super::worker::{self, When, Worker};
use crate::ingest::{self, Tally};
use crate::model::listed_owner;
use crate::secrets::Secrets;
use crate::sources::forge::Error;
use crate::sources::forges::{Connection, Forges};
use crate::store::db::Db;
use crate::store::ops::forgotten_repos;
use crate::store::sync::{budgets, jobs};

const CLAIM_RETRY: Duration = Duration::from_millis(200);

/// How it went for one repository, or for finding an owner's.
pub(crate) struct Outcome {
    pub source: String,
    pub tally: Tally,
    pub requests: u64,
    /// What the forge did not show, and what to do about it.
    pub notices: Vec<String>,
    pub error: Option<anyhow::Error>,
}

/// With no `sources`, those in the settings. It gives the troubles that kept a whole forge, or a
/// source that is on none, from being read.
pub(crate) async fn once_with(
    db: &Db,
    sources: &[String],
    secrets: Secrets,
    mut report: impl FnMut(Outcome),
) -> Result<Vec<anyhow::Error>> {
    let (listed, forges) = (ingest::settings(db).await?.repositories, Forges::new(secrets));
    let wanted = normalise(if sources.is_empty() { &listed } else { sources })?;
    ensure!(
        !wanted.is_empty(),
        "name a repository as OWNER/REPO, or list `repositories` in the settings"
    );
    let plan = Plan::of(Some(db), &forges, &wanted).await?;
    let mut troubles = Vec::from_iter(plan.unplaced.iter().map(|(_, line)| anyhow!("{line}")));
    for connection in forges.all.iter() {
        let host = connection.host().unwrap_or_default();
        let paths = plan.on(&host);
        if !sources.is_empty() {
            let host = Some(host.as_str()).filter(|_| plan.by_host.len() > 1);
            let named =
                paths.iter().map(|path| host.map_or(path.clone(), |host| format!("{host}/{path}")));
            forgotten_repos::admit(db.primary(), &Vec::from_iter(named)).await?;
        }
        if !paths.is_empty() {
            troubles.extend(read(db, connection, paths, &mut report).await.err());
        }
    }
    Ok(troubles)
}

async fn read(
    db: &Db,
    connection: &Connection,
    sources: &[String],
    report: &mut impl FnMut(Outcome),
) -> Result<()> {
    let client = connection.client().await?.ok_or_else(|| connection.no_token())?;
    let host = client.endpoint().host.clone();
    let worker = Worker { db: db.clone(), client, host, interval: worker::interval()? };
    jobs::ensure(db.primary(), &worker.host, sources).await?;

    // Owners first, because they add to the repositories.
    for of_owners in [true, false] {
        for jobs::Wanted { id, source, .. } in
            jobs::wanted(db.primary(), &worker.host, sources, false).await?
        {
            if listed_owner(&source).is_some() != of_owners {
                continue;
            }
            let mut outcome = finish(&worker, id, source).await?;
            let is_general =
                |error: &mut anyhow::Error| error.downcast_ref().is_some_and(Error::is_general);
            if let Some(error) = outcome.error.take_if(is_general) {
                return Err(error);
            }
            if !of_owners || outcome.error.is_some() || !outcome.notices.is_empty() {
                report(outcome);
            }
        }
    }
    for (payer, budget) in worker.client.pace().budgets() {
        budgets::put(db.primary(), &worker.host, &payer, budget).await?;
    }
    Ok(())
}

async fn finish(worker: &Worker, id: i32, source: String) -> Result<Outcome> {
    let bar = worker::bar(&source);
    let requests_before = worker.client.pace().requests();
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
            let requests = worker.client.pace().requests() - requests_before;
            return Ok(Outcome {
                source,
                tally,
                requests,
                notices: [sync_run.notices, sync_run.gaps].concat(),
                error: sync_run.error.or(sync_run.unread.map(anyhow::Error::msg)),
            });
        }
    }
}
