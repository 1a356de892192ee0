//! The very last part of a pass: tags, releases and deployments, and the commits that they need.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::pass::{PAGES_A_TURN, Pass, is_due};
use crate::model::{Body, DeliveryNews, Record, RepoDetails, Seen, Time};
use crate::sources::clock;
use crate::sources::forge::{Gap, Trouble};
use crate::store::sync::commits_due;

/// Between full looks, a repository that ships is listed again with its changes, at most this often.
const WITH_CHANGES_EVERY: Duration = Duration::from_mins(10);
const RETRY_COMMITS_EVERY: Duration = Duration::from_hours(24);

/// Its JSON form is stored, as part of the progress.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ShipmentsProgress {
    /// The time of the look with which they were last listed.
    listed_at: Option<Time>,
    /// Deployments that were created before this have ended, and are stored.
    deployments_since: Option<Time>,
    hides_deployments: bool,
    /// The commits that the forge did not give, and when it first failed to.
    skipped: Vec<String>,
    skipped_at: Option<Time>,
}

impl Pass<'_> {
    /// Returns whether all is read. A repository with no shipment costs only the listing.
    pub(super) async fn read_shipments(&mut self, is_full_look: bool) -> Result<bool> {
        let Some(repo) = self.progress.repo() else { return Ok(true) };
        let (pool, listed_at) = (self.db.primary(), self.progress.shipments.listed_at);
        let is_wanted = is_full_look
            || (is_due(listed_at, WITH_CHANGES_EVERY)
                && commits_due::has_shipments(pool, &repo).await?);
        if is_wanted && listed_at != self.progress.looked_at {
            self.list_shipments().await?;
        }
        if !commits_due::has_shipments(pool, &repo).await? {
            return Ok(true);
        }
        let progress = &mut self.progress.shipments;
        if progress.skipped_at.take_if(|at| is_due(Some(*at), RETRY_COMMITS_EVERY)).is_some() {
            progress.skipped.clear();
        }
        for _ in 0..PAGES_A_TURN {
            let progress = &mut self.progress.shipments;
            let Some(hash) = commits_due::newest(pool, &repo, &progress.skipped).await? else {
                return Ok(true);
            };
            let commits = match self.fetcher.commits(&hash).await {
                Err(error)
                    if matches!(
                        error.trouble,
                        Trouble::NotFound | Trouble::Denied | Trouble::Failing
                    ) =>
                {
                    Vec::new()
                }
                commits => commits?,
            };
            if !commits.iter().any(|commit| commit.hash == hash) {
                progress.skipped.push(hash);
                progress.skipped_at.get_or_insert_with(clock::now);
            }
            let news = DeliveryNews { commits, ..DeliveryNews::default() };
            self.store_code(vec![Record::timeless(&repo, Body::Delivery(Box::new(news)))]).await?;
        }
        Ok(false)
    }

    async fn list_shipments(&mut self) -> Result<()> {
        let Some(repo) = self.progress.repo() else { return Ok(()) };
        let listed = self.fetcher.shipments(self.progress.shipments.deployments_since).await;
        let listed = match listed {
            Err(error)
                if error.is_general() || matches!(error.trouble, Trouble::RateLimited(_)) =>
            {
                return Err(error.into());
            }
            listed => listed.inspect_err(|error| tracing::debug!("shipments: {error}")).ok(),
        };
        self.progress.gaps.set(Gap::UnreadShipments, listed.is_none().into());
        self.progress.shipments.listed_at = self.progress.looked_at;
        let Some(listed) = listed else { return self.save().await };
        let (progress, is_hidden) = (&mut self.progress.shipments, listed.next_since.is_none());
        progress.deployments_since = listed.next_since;
        let mut records = vec![Record::timeless(&repo, Body::Delivery(Box::new(listed.news)))];
        if std::mem::replace(&mut progress.hides_deployments, is_hidden) != is_hidden {
            let hides_deployments = Some(Seen::new(clock::now(), is_hidden));
            let details = RepoDetails { hides_deployments, ..RepoDetails::default() };
            records.push(Record::timeless(&repo, Body::RepoDetails(details)));
        }
        self.store_code(records).await.map(drop)
    }
}
