//! One turn of work on one repository.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use chrono::Utc;
use indicatif::ProgressBar;

use super::progress::{Backfill, Progress};
use crate::ingest::{self, Tally};
use crate::model::{Body, ItemKind, Record, RepoRef, SOURCE_VERSION, Time};
use crate::sources::github::{Batch, Counts, Error, Reader};
use crate::store::db::Db;
use crate::store::sync::claim::Claim;
use crate::store::sync::stored::Stored;

/// Requests for items in one turn, after which other repositories get theirs.
const PAGES_A_TURN: usize = 4;
/// The planner's statistics are refreshed each time a backfill has read this many more items.
const STATISTICS_EVERY: u64 = 2000;

/// Rules seldom change, and asking costs a request for each repository.
const RULES_EVERY: Duration = Duration::from_hours(24);
/// Counts also differ for a moment when something changes in mid-pass.
const SWEEP_AT_MOST_EVERY: Duration = Duration::from_hours(1);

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
        let is_under_way = self.progress.backfill.is_some() || !self.progress.pending.is_empty();
        let mut counts = None;
        if !is_under_way || self.is_outdated() || is_due(self.progress.looked_at, recently) {
            counts = Some(self.look().await?);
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
        if let Some(counts) = counts {
            self.sweep(&counts).await?;
        }
        Ok(self.progress.pending.is_empty())
    }

    /// Whether the history was read by an earlier version, or under other approval patterns.
    fn is_outdated(&self) -> bool {
        let patterns = self.reader.patterns;
        self.progress.source_version < SOURCE_VERSION
            || (patterns.need_text() && self.progress.patterns != Some(patterns.fingerprint()))
    }

    async fn look(&mut self) -> Result<Counts> {
        let looked_at = Utc::now();
        let mut changes = self.reader.changes(self.progress.since).await?;
        let identity = |repo: &RepoRef| (repo.host.clone(), repo.github_id);
        if self.progress.repo().is_some_and(|known| identity(&known) != identity(&changes.repo)) {
            // The name has passed to another repository.
            self.progress = Progress::default();
            changes = self.reader.changes(None).await?;
        }
        let is_outdated = self.is_outdated();
        let progress = &mut self.progress;
        if is_outdated {
            let is_refresh =
                progress.since.is_some() && progress.backfill.as_ref().is_none_or(|b| b.is_refresh);
            progress.source_version = SOURCE_VERSION;
            progress.backfill = Some(Backfill {
                kind: ItemKind::Pull,
                after: None,
                read: 0,
                total: changes.pulls + changes.issues,
                has_issues: changes.issues > 0,
                is_refresh,
            });
        }
        progress.patterns = Some(self.reader.patterns.fingerprint());
        let mut queued = HashSet::new();
        let numbers = changes.numbers.into_iter().chain(progress.pending.drain(..));
        progress.pending = numbers.filter(|number| queued.insert(*number)).collect();
        (progress.since, progress.looked_at) = (Some(changes.next_since), Some(looked_at));
        progress.set_repo(changes.repo.clone());
        let mut records = changes.milestones;
        records.extend(changes.visibility);
        if is_due(progress.rules_read_at, RULES_EVERY) {
            progress.rules_read_at = Some(looked_at);
            let rules = self.reader.required_approvals(&changes.repo).await;
            // Rules are not worth holding up the history for.
            records.extend(rules.inspect_err(|error| tracing::debug!("rules: {error}")));
        }
        self.store(Batch { records, ..Batch::default() }).await?;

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
        Ok(changes.counts)
    }

    /// Where more is stored than GitHub counts, finds out what was deleted or transferred.
    async fn sweep(&mut self, counts: &Counts) -> Result<()> {
        let may_sweep = is_due(self.progress.swept_at, SWEEP_AT_MOST_EVERY);
        let Some(repo) = self.progress.repo().filter(|_| may_sweep) else { return Ok(()) };
        let Stored { open_pulls, open_issues, mut milestones } =
            Stored::read(self.db.primary(), &repo).await?;
        let counted = |milestone| counts.open_issues.iter().find(|count| count.0 == milestone);
        let issues = open_issues.into_iter().map(|(id, open)| (open, counted(id).map(|c| c.1)));
        let lists = issues.chain([(open_pulls, counts.open_pulls)]);
        let too_long = lists.filter(|(open, count)| count.is_some_and(|count| open.len() > count));
        let suspects = Vec::from_iter(too_long.flat_map(|(open, _)| open));
        if counts.milestones.is_some_and(|count| milestones.len() > count) {
            let present = self.reader.changes(None).await?.milestones;
            let is_it = |record: &Record, number| matches!(&record.body, Body::Milestone(present) if present.number == number);
            milestones.retain(|stored| !present.iter().any(|it| is_it(it, stored.number)));
        } else {
            milestones.clear();
        }
        if suspects.is_empty() && milestones.is_empty() {
            return Ok(());
        }
        (self.progress.pending, self.progress.swept_at) = (suspects, Some(Utc::now()));
        let deleted = milestones.into_iter().map(|milestone| Record {
            repo: repo.clone(),
            seen_at: Utc::now(),
            body: Body::Milestone(milestone.deleted()),
        });
        self.store(Batch { records: deleted.collect(), ..Batch::default() }).await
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
                let is_incomplete = progress.backfill.as_ref().is_some_and(|b| !b.is_refresh);
                let body = Body::Repo { backfilling: Some(is_incomplete) };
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

fn is_due(last: Option<Time>, every: Duration) -> bool {
    last.is_none_or(|at| at + every <= Utc::now())
}
