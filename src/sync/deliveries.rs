//! Webhook deliveries: queued on arrival, then handled by whichever server is free.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::live::Shared;
use super::source::Plan;
use crate::base::backoff;
use crate::ingest;
use crate::model::{ApprovalPatterns, Forge, Record, owner_of};
use crate::sources::clock;
use crate::sources::forge::{Client, Delivery, PageSize};
use crate::sources::forges::{Forges, connector};
use crate::store::db::{Db, is_unavailable};
use crate::store::ops::forgotten_repos;
use crate::store::sync::deliveries::{self, Stored, Taken};
use crate::store::sync::{commits_due, sources};

/// A burst for one repository is read again in one request.
const AT_ONCE: i64 = 50;
/// How soon a dead server's deliveries are noticed.
const POLL: Duration = Duration::from_secs(1);
/// After this the payload is used instead, and the next survey makes up the rest.
const PATIENCE: Duration = Duration::from_secs(10);
/// A server with no secret leaves deliveries for this long to the servers that received them.
const LEFT_TO_OTHERS: Duration = Duration::from_secs(30);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(10);

/// A delivery whose signature has been checked.
pub(crate) struct Received<'a> {
    pub forge: Forge,
    pub event: &'a str,
    /// The forge's name for it.
    pub guid: Option<&'a str>,
    pub payload: &'a [u8],
}

impl Received<'_> {
    /// `None` if it can change nothing on the dashboard.
    pub(crate) fn parse(&self, forges: &Forges) -> Result<Option<Box<dyn Delivery>>> {
        let host = forges.get(self.forge).host().unwrap_or_default();
        connector(self.forge).hooks().parse(&host, self.event, self.payload)
    }
}

/// Queues a delivery, unless its repository was forgotten, or is neither configured nor stored.
pub(crate) async fn accept(
    db: &Db,
    forges: &Forges,
    Received { forge, event, guid, payload }: &Received<'_>,
    delivery: &dyn Delivery,
) -> Result<bool> {
    let (plan, repo) =
        (Plan::configured(db, forges, &ingest::settings(db).await?).await?, delivery.repo());
    let is_anothers = |host: &str| forges.at_host(host).is_some_and(|other| other != *forge);
    let is_named =
        plan.by_host.keys().any(|host| !is_anothers(host) && plan.covers(host, &repo.name));
    let is_wanted = !is_anothers(&repo.host)
        && ((is_named && !delivery.is_about_repository())
            || sources::is_stored(db.primary(), repo).await?)
        && forgotten_repos::among(db.primary(), &[repo]).await?.is_empty();
    if is_wanted {
        deliveries::add(db.primary(), *forge, repo, *guid, event, payload).await?;
    }
    Ok(is_wanted)
}

pub(super) async fn handle_forever(shared: Arc<Shared>) {
    let (mut listener, mut is_held_up) = (None, false);
    loop {
        // The set-up may store a secret at any time.
        if listener.is_none() && shared.forges.take_webhooks() {
            let listen = shared.db.unless_silent(deliveries::listen(shared.db.primary()));
            listener = listen.await.flatten().ok();
        }
        let result = async { shared.db.unless_silent(handle_oldest(&shared)).await? }.await;
        let was_held_up = std::mem::replace(&mut is_held_up, result.is_err());
        match result {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => {
                // An outage of the database is logged elsewhere.
                if !was_held_up && !is_unavailable(&error) {
                    tracing::warn!("webhook deliveries are held up: {error:#}");
                }
                listener = None;
            }
        }
        let heard = match &mut listener {
            Some(listener) => {
                tokio::time::timeout(POLL, listener.recv()).await.map_or(true, |r| r.is_ok())
            }
            None => false,
        };
        if !heard {
            listener = None;
            tokio::time::sleep(POLL).await;
        }
    }
}

/// Returns whether there was anything to handle.
pub(super) async fn handle_oldest(shared: &Shared) -> Result<bool> {
    let has_secret = shared.forges.take_webhooks();
    let least_age = if has_secret { Duration::ZERO } else { LEFT_TO_OTHERS };
    let Some(taken) = Taken::oldest(shared.db.primary(), AT_ONCE, least_age).await? else {
        return Ok(false);
    };
    let Err(error) = store(shared, &taken.deliveries).await else {
        taken.finish().await?;
        return Ok(true);
    };
    let (error, mut attempts) = (format!("{error:#}"), 0);
    for stored in &taken.deliveries {
        let Stored { repo, event, guid, .. } = stored;
        attempts = stored.attempts.unsigned_abs();
        if attempts == 0 {
            let guid = guid.as_deref().unwrap_or("with no id");
            tracing::warn!(
                "{repo}: the {event} delivery {guid} is not stored yet, and will be tried again: {error}"
            );
        }
    }
    taken.defer(backoff::wait(FIRST_RETRY, attempts, LONGEST_RETRY), &error).await?;
    Ok(true)
}

async fn store(shared: &Shared, taken: &[Stored]) -> Result<()> {
    let (mut batch, forge) =
        (Vec::new(), taken.first().map(|stored| stored.forge).unwrap_or_default());
    for Stored { host, event, payload, .. } in taken {
        batch.extend(connector(forge).hooks().parse(host, event, payload)?);
    }
    let Read { from_payloads, downloaded } = read(shared, forge, &batch).await?;
    // The payloads go first, so that a transfer is known before its issue is found missing.
    if !from_payloads.is_empty() {
        ingest::write(&shared.db, from_payloads).await?;
    }
    if !downloaded.is_empty() {
        ingest::write_download(&shared.db, downloaded).await?;
    }
    if let Some(delivery) = batch.iter().find(|delivery| delivery.may_add_a_check()) {
        deliveries::heard_of_checks(shared.db.primary(), delivery.repo(), clock::now()).await?;
    }
    if let Some(delivery) = batch.iter().find(|delivery| delivery.is_about_shipments()) {
        commits_due::look_soon(shared.db.primary(), delivery.repo()).await?;
    }
    Ok(())
}

#[derive(Default)]
struct Read {
    from_payloads: Vec<Record>,
    downloaded: Vec<Record>,
}

/// What the forge says now; where it cannot be asked, what each payload says.
async fn read(shared: &Shared, forge: Forge, batch: &[Box<dyn Delivery>]) -> Result<Read> {
    let Some(repo) = batch.first().map(|first| first.repo()) else { return Ok(Read::default()) };
    let (Shared { db, forges, .. }, name) = (shared, &repo.name);
    let (settings, host) =
        (ingest::settings(db).await?, forges.get(forge).host().unwrap_or_default());
    let patterns = settings.approval_patterns();
    let is_ours =
        repo.host == host || Plan::configured(db, forges, &settings).await?.covers(&host, name);
    let client = shared.client(forge).await.ok().map(|client| client.for_owner(owner_of(name)));
    // When points are short, the next survey reads many changes for the price of one.
    let client = client
        .filter(|client| client.pace().paused_until().is_none() && client.pace().slowdown() == 1);
    let mut fresh = None;
    if let Some(client) = client.filter(|_| is_ours) {
        let mut pauses = client.pace().pauses();
        let result = tokio::select! {
            result = tokio::time::timeout(PATIENCE, read_again(&client, name, batch, &patterns)) => {
                result.with_context(|| format!("{} is slow", forge.name())).flatten()
            }
            _ = pauses.wait_for(|_| client.pace().paused_until().is_some()) => Err(anyhow::anyhow!("rate limit")),
        };
        fresh =
            result.inspect_err(|e| tracing::warn!("{name}: using a webhook's payload: {e:#}")).ok();
    }
    let mut from_payloads = Vec::new();
    for delivery in batch {
        from_payloads.extend(match fresh.is_none() || delivery.is_about_repository() {
            true => delivery.records(&patterns)?,
            false => delivery.unlisted_records()?,
        });
    }
    Ok(Read { from_payloads, downloaded: fresh.unwrap_or_default() })
}

async fn read_again(
    client: &Client,
    name: &str,
    batch: &[Box<dyn Delivery>],
    patterns: &ApprovalPatterns,
) -> Result<Vec<Record>> {
    let fetcher = client.repository(name, patterns);
    let numbers =
        Vec::from_iter(BTreeSet::from_iter(batch.iter().filter_map(|delivery| delivery.number())));
    let (mut records, mut rest, mut size) = (Vec::new(), &numbers[..], PageSize::default());
    while !rest.is_empty() {
        let (read, count) = fetcher.items(rest, &mut size).await?;
        ensure!(
            read.damaged.is_empty(),
            "{} answered only in part",
            client.endpoint().forge.name()
        );
        records.extend(read.records);
        rest = &rest[count..];
    }
    for number in BTreeSet::from_iter(batch.iter().filter_map(|delivery| delivery.milestone())) {
        records.extend(fetcher.milestone(number).await?);
    }
    Ok(records)
}
