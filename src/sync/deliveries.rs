//! Webhook deliveries: queued on arrival, then handled by whichever server is free.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::live::Shared;
use super::source::configured;
use crate::ingest;
use crate::model::{ApprovalPatterns, Record};
use crate::secrets::Secrets;
use crate::settings::{Settings, Source};
use crate::sources::clock;
use crate::sources::github::webhook::Delivery;
use crate::sources::github::{Client, Fetcher, PageSize};
use crate::store::db::{Db, is_unavailable};
use crate::store::ops::forgotten_repos;
use crate::store::sync::deliveries::{self, Stored, Taken};
use crate::store::sync::sources;

const SECRET: &str = "GITHUB_WEBHOOK_SECRET";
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

/// The webhook secret, from the environment or from the set-up.
pub(crate) fn secret_among(secrets: &Secrets) -> Option<String> {
    // The environment's is taken as it is, since white space would be part of GitHub's copy too.
    let exact = std::env::var(SECRET).ok().filter(|secret| !secret.trim().is_empty());
    exact.or_else(|| secrets.get(SECRET))
}

/// Queues a delivery, unless its repository was forgotten, or is neither configured nor stored. `guid` is
/// GitHub's name for it.
pub async fn accept(
    db: &Db,
    delivery: &Delivery,
    guid: Option<&str>,
    payload: &[u8],
) -> Result<bool> {
    let settings = ingest::settings(db).await?;
    let is_wanted = sources::is_stored(db.primary(), &delivery.repo).await?
        || (!delivery.is_about_repository() && is_named(db, &settings, delivery, None).await?);
    let is_wanted =
        is_wanted && forgotten_repos::among(db.primary(), &[&delivery.repo]).await?.is_empty();
    if is_wanted {
        deliveries::add(db.primary(), &delivery.repo, guid, &delivery.event, payload).await?;
    }
    Ok(is_wanted)
}

async fn is_named(
    db: &Db,
    settings: &Settings,
    delivery: &Delivery,
    host: Option<&str>,
) -> Result<bool> {
    let Ok(source) = delivery.repo.name.parse::<Source>() else { return Ok(false) };
    let all = configured(db, settings, host).await?;
    Ok(all.contains(&source.to_string()) || all.contains(&source.whole_owner().to_string()))
}

pub(super) async fn handle_forever(shared: Arc<Shared>) {
    let (mut listener, mut is_held_up) = (None, false);
    loop {
        // The set-up may store a secret at any time.
        if listener.is_none() && secret_among(&shared.github.secrets).is_some() {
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
    let has_secret = secret_among(&shared.github.secrets).is_some();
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
        attempts = stored.attempts.clamp(0, 12).unsigned_abs();
        if attempts == 0 {
            let guid = guid.as_deref().unwrap_or("with no id");
            tracing::warn!(
                "{repo}: the {event} delivery {guid} is not stored yet, and will be tried again: {error}"
            );
        }
    }
    taken.defer(LONGEST_RETRY.min(FIRST_RETRY * 2u32.pow(attempts)), &error).await?;
    Ok(true)
}

async fn store(shared: &Shared, taken: &[Stored]) -> Result<()> {
    let mut batch = Vec::new();
    for stored in taken {
        batch.extend(Delivery::parse(&stored.event, &stored.payload)?);
    }
    for records in read(shared, &batch).await?.into_iter().filter(|records| !records.is_empty()) {
        ingest::write(&shared.db, records).await?;
    }
    if let Some(delivery) = batch.iter().find(|delivery| delivery.may_add_a_check()) {
        deliveries::heard_of_checks(shared.db.primary(), &delivery.repo, clock::now()).await?;
    }
    Ok(())
}

/// What GitHub says now; where it cannot be asked, what each payload says.
async fn read(shared: &Shared, batch: &[Delivery]) -> Result<Vec<Vec<Record>>> {
    let Some(first) = batch.first() else { return Ok(Vec::new()) };
    let settings = ingest::settings(&shared.db).await?;
    let patterns = settings.approval_patterns();
    let is_ours = first.repo.host == shared.host()
        || is_named(&shared.db, &settings, first, Some(&shared.host())).await?;
    let owner = first.repo.name.split('/').next().unwrap_or_default();
    let client = shared.client().await.map(|client| client.for_owner(owner));
    // When points are short, the next survey reads many changes for the price of one.
    let client =
        client.as_ref().filter(|client| client.paused_until().is_none() && client.slowdown() == 1);
    let mut fresh = None;
    if let Some(client) = client.filter(|_| is_ours) {
        let mut pauses = client.pauses();
        let result = tokio::select! {
            result = tokio::time::timeout(PATIENCE, read_again(client, batch, &patterns)) => {
                result.context("GitHub is slow").flatten()
            }
            _ = pauses.wait_for(|_| client.paused_until().is_some()) => Err(anyhow::anyhow!("rate limit")),
        };
        let name = &first.repo.name;
        fresh =
            result.inspect_err(|e| tracing::warn!("{name}: using a webhook's payload: {e:#}")).ok();
    }
    let mut decoded = Vec::new();
    for delivery in batch {
        decoded.extend(match fresh.is_none() || delivery.is_about_repository() {
            true => delivery.records(&patterns)?,
            false => delivery.unlisted_records()?,
        });
    }
    // The payloads go first, so that a transfer is known before its issue is found missing.
    Ok([decoded].into_iter().chain(fresh).collect())
}

async fn read_again(
    client: &Client,
    batch: &[Delivery],
    patterns: &ApprovalPatterns,
) -> Result<Vec<Record>> {
    let repo = batch.first().and_then(|delivery| delivery.repo.name.split_once('/'));
    let (owner, name) = repo.context("the repository has no owner")?;
    let fetcher = Fetcher { client, owner, name, patterns };
    let numbers = Vec::from_iter(BTreeSet::from_iter(batch.iter().filter_map(Delivery::number)));
    let (mut records, mut rest, mut size) = (Vec::new(), &numbers[..], PageSize::default());
    while !rest.is_empty() {
        let (read, count) = fetcher.items(rest, &mut size).await?;
        ensure!(read.damaged.is_empty(), "GitHub answered only in part");
        records.extend(read.records);
        rest = &rest[count..];
    }
    for number in BTreeSet::from_iter(batch.iter().filter_map(Delivery::milestone)) {
        records.extend(fetcher.milestone(number).await?);
    }
    Ok(records)
}
