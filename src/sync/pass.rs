//! One turn of work on one repository.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use chrono::Utc;
use indicatif::ProgressBar;

use super::progress::{Backfill, Progress};
use crate::ingest::{self, Tally};
use crate::model::{Body, ItemKind, Record, RepoRef};
use crate::sources::github::{Batch, Error, Reader};
use crate::store::db::Db;
use crate::store::sync::claim::Claim;

/// Requests for items in one turn, after which other repositories get theirs.
const PAGES_A_TURN: usize = 4;
/// The planner's statistics are refreshed each time a backfill has read this many more items.
const STATISTICS_EVERY: u64 = 2000;

pub struct Pass<'a> {
    pub db: &'a Db,
    pub claim: &'a Claim,
    pub reader: Reader<'a>,
    pub bar: &'a ProgressBar,
    pub progress: Progress,
    pub lacks_teams: bool,
    pub tally: Tally,
}

impl Pass<'_> {
    /// Looks for changes unless that was done within `recently`. Returns whether all is read.
    pub async fn run(&mut self, recently: Duration) -> Result<bool> {
        if self.progress.patterns != Some(self.reader.patterns.fingerprint()) {
            self.progress = Progress::default();
        }
        let is_under_way = self.progress.backfill.is_some() || !self.progress.pending.is_empty();
        if !is_under_way || self.progress.looked_at.is_none_or(|at| at + recently <= Utc::now()) {
            self.look().await?;
        }
        for _ in 0..PAGES_A_TURN {
            if !self.progress.pending.is_empty() {
                self.read_pending().await?;
            } else if self.progress.backfill.is_some() {
                self.read_history().await?;
            }
        }
        if self.progress.backfill.is_some() || !self.progress.pending.is_empty() {
            return Ok(false);
        }
        self.mend().await?;
        Ok(true)
    }

    async fn look(&mut self) -> Result<()> {
        let looked_at = Utc::now();
        let mut changes = self.reader.changes(self.progress.since).await?;
        let identity = |repo: &RepoRef| (repo.host.clone(), repo.github_id);
        if self.progress.repo().is_some_and(|known| identity(&known) != identity(&changes.repo)) {
            // The name has passed to another repository.
            self.progress = Progress::default();
            changes = self.reader.changes(None).await?;
        }
        let progress = &mut self.progress;
        if progress.since.is_none() {
            progress.patterns = Some(self.reader.patterns.fingerprint());
            progress.backfill = Some(Backfill {
                kind: ItemKind::Pull,
                after: None,
                read: 0,
                total: changes.pulls + changes.issues,
                has_issues: changes.issues > 0,
            });
        }
        let mut queued = HashSet::new();
        let numbers = changes.numbers.into_iter().chain(progress.pending.drain(..));
        progress.pending = numbers.filter(|number| queued.insert(*number)).collect();
        (progress.since, progress.looked_at) = (Some(changes.next_since), Some(looked_at));
        progress.set_repo(changes.repo.clone());
        self.store(Batch { records: changes.milestones, ..Batch::default() }).await?;

        if changes.is_organisation
            && self.claim.teams_are_due(self.reader.client.created_at()).await?
        {
            let teams = self.reader.teams(&changes.repo).await;
            let is_denied = matches!(teams, Err(Error::MissingScope(_) | Error::Forbidden(_)));
            match teams {
                // Teams are not worth holding up the history for; the next look tries again.
                Err(error) if !is_denied => tracing::debug!("teams: {error}"),
                teams => {
                    let records = teams.unwrap_or_default();
                    self.store(Batch { records, ..Batch::default() }).await?;
                    self.claim.teams_were_read(is_denied).await?;
                    self.lacks_teams = is_denied;
                }
            }
        }
        Ok(())
    }

    async fn read_pending(&mut self) -> Result<()> {
        let progress = &mut self.progress;
        let (batch, count) = self.reader.items(&progress.pending, &mut progress.page_size).await?;
        let read: Vec<i32> = progress.pending.drain(..count).collect();
        progress.damaged.retain(|number| !read.contains(number));
        self.store(batch).await
    }

    async fn read_history(&mut self) -> Result<()> {
        let Progress { backfill: Some(backfill), page_size, .. } = &mut self.progress else {
            return Ok(());
        };
        self.bar.set_length(backfill.total);
        self.bar.set_position(backfill.read);
        let page = match self.reader.page(backfill.kind, backfill.after.as_deref(), page_size).await
        {
            // GitHub may have stopped accepting the cursor, which would otherwise be final.
            Err(Error::Unexpected(message)) if message.contains("cursor") => {
                backfill.after = None;
                self.save().await?;
                bail!(Error::Failing(message));
            }
            page => page?,
        };
        let before = backfill.read;
        backfill.read = (before + page.len as u64).min(backfill.total);
        self.bar.set_position(backfill.read);
        let has_grown = before / STATISTICS_EVERY != backfill.read / STATISTICS_EVERY;
        backfill.after = page.next;
        if backfill.after.is_none() {
            if backfill.kind == ItemKind::Pull && backfill.has_issues {
                backfill.kind = ItemKind::Issue;
            } else {
                self.progress.backfill = None;
            }
        }
        self.store(page.batch).await?;
        if has_grown || (self.progress.backfill.is_none() && before > 0) {
            ingest::refresh_statistics(self.db).await?;
        }
        Ok(())
    }

    /// Gives what came damaged two more chances.
    async fn mend(&mut self) -> Result<()> {
        for _ in 0..2 {
            self.progress.pending = self.progress.damaged.clone();
            while !self.progress.pending.is_empty() {
                self.read_pending().await?;
            }
        }
        let damaged = &self.progress.damaged;
        if !damaged.is_empty() {
            let mut named: Vec<_> =
                damaged.iter().take(5).map(|number| format!("#{number}")).collect();
            named.extend((damaged.len() > 5).then(|| format!("and {} more", damaged.len() - 5)));
            bail!(
                "GitHub could not give all of {}; the rest was read, and the next pass tries again",
                named.join(", ")
            );
        }
        Ok(())
    }

    async fn store(&mut self, batch: Batch) -> Result<()> {
        let Batch { mut records, damaged, is_redacted } = batch;
        let progress = &mut self.progress;
        let is_pull =
            |record: &Record| matches!(&record.body, Body::Item(i) if i.kind == ItemKind::Pull);
        if records.iter().any(is_pull) {
            progress.is_redacted = is_redacted;
        }
        progress.damaged.extend(damaged);
        progress.damaged.sort_unstable_by(|a, b| b.cmp(a));
        progress.damaged.dedup();
        if progress.pending.is_empty() {
            progress.current_at = progress.looked_at;
            if let Some(repo) = progress.repo() {
                let body = Body::Repo { backfilling: Some(progress.backfill.is_some()) };
                // Under the name in the newest reply, should there have been a rename.
                let repo = records.last().map_or(repo, |record| record.repo.clone());
                records.push(Record { repo, seen_at: Utc::now(), body });
            }
        }
        // Proves that the claim still holds.
        self.claim.beat(self.reader.client.paused_until()).await?;
        if !records.is_empty() {
            self.tally += ingest::write(self.db, records).await?;
        }
        self.save().await
    }

    async fn save(&self) -> Result<()> {
        let progress = serde_json::to_value(&self.progress)?;
        Ok(self.claim.save(self.progress.repo().as_ref(), &progress).await?)
    }
}
