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
use crate::sources::github::webhook::Delivery;
use crate::sources::github::{Client, Fetcher, PageSize};
use crate::store::db::{Db, is_unavailable};
use crate::store::sync::deliveries::{self, Taken};
use crate::store::sync::sources;

/// A burst for one repository is read again in one request.
const AT_ONCE: i64 = 50;
/// How soon a dead server's deliveries are noticed.
const POLL: Duration = Duration::from_secs(1);
/// After this the payload is used instead, and the next pass makes up the rest.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn secret() -> Option<String> {
    std::env::var("GITHUB_WEBHOOK_SECRET").ok().filter(|secret| !secret.trim().is_empty())
}

/// The same, or else the one that the set-up stored.
pub(crate) fn secret_among(secrets: &Secrets) -> Option<String> {
    secret().or_else(|| secrets.get("GITHUB_WEBHOOK_SECRET"))
}

/// Queues a delivery, unless its repository is neither configured nor already stored.
pub async fn accept(db: &Db, delivery: &Delivery, event: &str, payload: &[u8]) -> Result<bool> {
    let settings = ingest::settings(db).await?;
    let is_wanted = sources::is_stored(db.primary(), &delivery.repo).await?
        || (!delivery.is_about_repository() && is_named(db, &settings, delivery, None).await?);
    if is_wanted {
        deliveries::add(db.primary(), &delivery.repo, event, payload).await?;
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
    // Deliveries are for servers that could have received them.
    if secret().is_none() {
        return;
    }
    let mut listener = None;
    loop {
        if listener.is_none() {
            let listen = shared.db.unless_silent(deliveries::listen(shared.db.primary()));
            listener = listen.await.flatten().ok();
        }
        match async { shared.db.unless_silent(handle_oldest(&shared)).await? }.await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => {
                tracing::debug!("webhook deliveries are held up: {error:#}");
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

async fn handle_oldest(shared: &Shared) -> Result<bool> {
    let db = &shared.db;
    let Some(taken) = Taken::oldest(db.primary(), AT_ONCE).await? else { return Ok(false) };
    let parsed =
        taken.deliveries.iter().map(|stored| Delivery::parse(&stored.event, &stored.payload));
    let batch: Vec<Delivery> = parsed.flatten().flatten().collect();
    for records in read(shared, &batch).await?.into_iter().filter(|records| !records.is_empty()) {
        match ingest::write(db, records).await {
            Err(error) if is_unavailable(&error) => return Err(error),
            // Kept, it would block the queue for good.
            Err(error) => tracing::error!("a webhook delivery could not be stored: {error:#}"),
            Ok(_) => {}
        }
    }
    taken.finish().await?;
    Ok(true)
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
    let client = client.as_ref().filter(|client| client.paused_until().is_none());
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
    let decode = |delivery: &Delivery| {
        let records = match fresh.is_none() || delivery.is_about_repository() {
            true => delivery.records(&patterns),
            false => delivery.unlisted_records(),
        };
        let name = &delivery.repo.name;
        records
            .inspect_err(|e| tracing::warn!("{name}: a webhook's payload is malformed: {e:#}"))
            .ok()
    };
    let decoded = Vec::from_iter(batch.iter().filter_map(decode));
    // The payloads go first, so that a transfer is known before its issue is found missing.
    Ok(decoded.into_iter().chain(fresh).collect())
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
