//! One turn of work on one repository.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::{Result, bail};
use chrono::TimeDelta;
use indicatif::ProgressBar;

use super::progress::{Backfill, Progress};
use super::survey::Cue;
use crate::ingest::{self, Tally};
use crate::model::{ApprovalPatterns, Body, ItemKind, Record, RepoRef, SOURCE_VERSION, Time};
use crate::sources::clock;
use crate::sources::forge::{Batch, Client, Counts, Error, Fetcher, Gap, PageSize, Trouble};
use crate::store::db::{Db, is_unavailable};
use crate::store::ops::forgotten_repos;
use crate::store::sync::claim::Claim;
use crate::store::sync::stored::Stored;

/// Requests for items in one turn, after which other repositories get theirs.
pub(super) const PAGES_A_TURN: usize = 4;
/// The planner's statistics are refreshed each time a backfill has read this many more items.
const STATISTICS_EVERY: u64 = 2000;

/// This many failures in a row mean an outage.
const MOST_FAILED_ALONE: u32 = 20;
/// Unread items that one pass asks for again.
const MOST_RETRIES: usize = 100;

/// Surveys find changes. A full look also finds deleted issues, and reads teams and rules.
pub(super) const LOOK_EVERY: Duration = Duration::from_hours(1);
/// The files and checks of a pull request that was updated this recently do not wait for spare points.
const RECENT: TimeDelta = TimeDelta::days(1);
/// An item that changed this shortly before a look, or later, may be read within the second of that
/// change. Another change in that second would look like none.
const UNSETTLED: TimeDelta = TimeDelta::seconds(2);
/// Rules seldom change, and asking costs a request for each repository.
const RULES_EVERY: Duration = Duration::from_hours(24);
/// Counts also differ for a moment when something changes in mid-pass.
pub(super) const SWEEP_AT_MOST_EVERY: Duration = Duration::from_hours(1);

pub(super) struct Pass<'a> {
    pub db: &'a Db,
    pub claim: &'a Claim,
    pub client: &'a Client,
    /// The repository's path, as it was configured.
    pub source: &'a str,
    pub patterns: &'a ApprovalPatterns,
    pub fetcher: Box<dyn Fetcher + 'a>,
    pub bar: &'a ProgressBar,
    pub progress: Progress,
    pub lacks_teams: bool,
    pub tally: Tally,
    /// A person asked for this pass, so unread items are tried whatever their back-off.
    pub is_on_request: bool,
}

impl Pass<'_> {
    /// Looks for changes unless that was done within `recently`. Returns whether all is read.
    pub(super) async fn run(&mut self, recently: Duration) -> Result<bool> {
        let is_under_way = self.progress.is_under_way();
        if recently.is_zero() {
            self.progress.code.try_again();
        }
        let was_empty = self.progress.since.is_none();
        let mut counts = None;
        if !is_under_way || self.is_outdated() || is_due(self.progress.looked_at, recently) {
            counts = self.look().await?;
            if counts.is_none() {
                return Ok(true);
            }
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
        self.retry_unread(self.is_on_request && !self.progress.reads_code).await?;
        if let Some(counts) = &counts {
            self.sweep(counts).await?;
        }
        self.read_code_owners().await?;
        if counts.is_some() {
            self.retry_checks().await?;
        }
        let reads_code = !(self.read_code(None).await? && self.read_shipments(true).await?);
        // On a server, the surveys watch the open pull requests.
        if counts.is_some() && self.is_on_request && !was_empty {
            self.watch().await?;
        }
        if std::mem::replace(&mut self.progress.reads_code, reads_code) || reads_code {
            self.save().await?;
        }
        Ok(self.progress.pending.is_empty() && !reads_code)
    }

    /// Reads what a survey found, and no old history. Returns whether all is read.
    pub(super) async fn follow(&mut self, cue: &Cue) -> Result<bool> {
        if cue.has_changes {
            let Some(counts) = self.look().await? else { return Ok(true) };
            self.read_all_pending().await?;
            if self.progress.backfill.is_none() && self.progress.pending.is_empty() {
                self.sweep(&counts).await?;
                self.read_all_pending().await?;
            }
            if self.progress.pending.is_empty() {
                self.retry_unread(false).await?;
                self.retry_checks().await?;
                self.read_code_owners().await?;
            }
        }
        let read_before = self.progress.code.pulses.clone();
        self.read_code(self.progress.since.map(|newest| newest - RECENT)).await?;
        let pulses = &self.progress.code.pulses;
        let is_unread = |number: &&i32| pulses.get(number) == read_before.get(number);
        self.read_checks_of(&Vec::from_iter(cue.checks.iter().filter(is_unread).copied())).await?;
        if cue.has_changes && self.progress.backfill.is_none() {
            self.read_shipments(false).await?;
        }
        Ok(!self.progress.is_under_way())
    }

    async fn read_all_pending(&mut self) -> Result<()> {
        for _ in 0..PAGES_A_TURN {
            if !self.progress.pending.is_empty() {
                self.read_pending().await?;
            }
        }
        Ok(())
    }

    /// Whether the history was read by an earlier version, or under other approval patterns.
    fn is_outdated(&self) -> bool {
        let patterns = self.patterns;
        self.progress.source_version < SOURCE_VERSION
            || (patterns.need_text() && self.progress.patterns != Some(patterns.fingerprint()))
    }

    /// Says whether the repository was forgotten, and if so drops all progress on it.
    async fn leaves_out(&mut self, repo: &RepoRef) -> Result<bool> {
        let is_forgotten = !forgotten_repos::among(self.db.primary(), &[repo]).await?.is_empty();
        if is_forgotten {
            self.progress = Progress::default();
        }
        self.progress.gaps.set(Gap::Forgotten, is_forgotten.into());
        if is_forgotten {
            self.save().await?;
        }
        Ok(is_forgotten)
    }

    /// Asks what has changed. `None` if the repository was forgotten.
    async fn look(&mut self) -> Result<Option<Counts>> {
        let (host, name) = (self.client.endpoint().host.clone(), self.source.to_owned());
        if self.leaves_out(&RepoRef { host, github_id: None, name }).await? {
            return Ok(None);
        }
        let looked_at = clock::now();
        let mut changes = self.fetcher.changes(self.progress.since).await?;
        let identity = |repo: &RepoRef| (repo.host.clone(), repo.github_id);
        if self.progress.repo().is_some_and(|known| identity(&known) != identity(&changes.repo)) {
            // The name has passed to another repository.
            self.progress = Progress::default();
            changes = self.fetcher.changes(None).await?;
        }
        // It may have been forgotten under another name.
        if self.leaves_out(&changes.repo).await? {
            return Ok(None);
        }
        let is_outdated = self.is_outdated();
        let progress = &mut self.progress;
        if is_outdated {
            let is_refresh =
                progress.since.is_some() && progress.backfill.as_ref().is_none_or(|b| b.is_refresh);
            progress.source_version = SOURCE_VERSION;
            progress.gaps.set(Gap::UnlistedItems, 0);
            progress.backfill = Some(Backfill {
                kind: ItemKind::Pull,
                after: None,
                read: 0,
                total: changes.pulls + changes.issues,
                has_issues: changes.issues > 0,
                is_refresh,
            });
        }
        progress.patterns = Some(self.patterns.fingerprint());
        let mut queued = HashSet::new();
        let numbers = changes.numbers.into_iter().chain(progress.pending.drain(..));
        // An unread item keeps to its back-off, or it would fail a batch at every pass.
        let is_wanted = |number: &i32| !progress.unread.contains(*number) && queued.insert(*number);
        progress.pending = numbers.filter(is_wanted).collect();
        progress.gaps.set(Gap::Issues, changes.hides_issues.into());
        if progress.backfill.is_none() && changes.nameless > 0 {
            progress.gaps.set(Gap::UnlistedItems, changes.nameless);
        }
        (progress.since, progress.looked_at) = (Some(changes.next_since), Some(looked_at));
        progress.is_unsettled = false;
        progress.set_repo(changes.repo.clone());
        let mut records = changes.milestones;
        records.extend(changes.details);
        if is_due(progress.rules_read_at, RULES_EVERY) {
            // Rules are not worth holding up the history for.
            let rules = self.fetcher.required_approvals(&changes.repo).await;
            progress.gaps.set(Gap::Rules, rules.is_err().into());
            if !matches!(rules, Err(Error { trouble: Trouble::RateLimited(_), .. })) {
                progress.rules_read_at = Some(looked_at);
            }
            records.extend(rules.inspect_err(|error| tracing::debug!("rules: {error}")));
        }
        self.store(Batch { records, ..Batch::default() }).await?;

        if changes.is_organisation
            && self.claim.teams_are_due(self.client.pace().created_at()).await?
        {
            let teams = self.fetcher.teams(&changes.repo).await;
            let is_denied = matches!(teams, Err(Error { trouble: Trouble::Denied, .. }));
            match teams {
                // Teams are not worth holding up the history for; the next look tries again.
                Err(error) if !is_denied => tracing::debug!("teams: {error}"),
                teams => {
                    let (records, unread) = teams.unwrap_or_default();
                    self.progress.gaps.set(Gap::Teams, unread);
                    self.store(Batch { records, ..Batch::default() }).await?;
                    self.claim.teams_were_read(is_denied).await?;
                    self.lacks_teams = is_denied;
                }
            }
        }
        Ok(Some(changes.counts))
    }

    /// Where more is stored than the forge counts, finds out what was deleted or transferred.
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
            let present = self.fetcher.changes(None).await?.milestones;
            let is_it = |record: &Record, number| matches!(&record.body, Body::Milestone(present) if present.number == number);
            milestones.retain(|stored| !present.iter().any(|found| is_it(found, stored.number)));
        } else {
            milestones.clear();
        }
        if suspects.is_empty() && milestones.is_empty() {
            return Ok(());
        }
        (self.progress.pending, self.progress.swept_at) = (suspects, Some(clock::now()));
        let deleted = milestones.into_iter().map(|milestone| Record {
            repo: repo.clone(),
            seen_at: clock::now(),
            body: Body::Milestone(milestone.deleted()),
        });
        self.store(Batch { records: deleted.collect(), ..Batch::default() }).await
    }

    async fn read_pending(&mut self) -> Result<()> {
        let progress = &mut self.progress;
        let (batch, count) = self.fetcher.items(&progress.pending, &mut progress.page_size).await?;
        progress.code.note_changes(&Vec::from_iter(progress.pending.drain(..count)));
        self.store_page(batch).await
    }

    async fn read_history(&mut self) -> Result<()> {
        let Progress { backfill: Some(backfill), page_size, .. } = &mut self.progress else {
            return Ok(());
        };
        self.bar.set_length(backfill.total);
        self.bar.set_position(backfill.read);
        let page =
            match self.fetcher.page(backfill.kind, backfill.after.as_deref(), page_size).await {
                // The forge may have stopped accepting the cursor, which would otherwise be final.
                Err(error) if error.trouble == Trouble::StaleCursor => {
                    backfill.after = None;
                    self.save().await?;
                    bail!(error);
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
        self.store_page(page.batch).await?;
        if has_grown || (self.progress.backfill.is_none() && before > 0) {
            ingest::refresh_statistics(self.db).await?;
        }
        Ok(())
    }

    /// Asks for each unread item alone, so that one cannot fail another.
    async fn retry_unread(&mut self, is_on_request: bool) -> Result<()> {
        for takes_all in [is_on_request, false] {
            let now = clock::now();
            let due = self.progress.unread.items().filter(|item| takes_all || item.retry_at <= now);
            for number in Vec::from_iter(due.map(|item| item.number).take(MOST_RETRIES)) {
                let (batch, _) = self.fetcher.items(&[number], &mut { PageSize::ONE }).await?;
                self.store(batch).await?;
            }
        }
        Ok(())
    }

    /// Stores a page, and ends the turn if the trouble cannot be single items'.
    async fn store_page(&mut self, batch: Batch) -> Result<()> {
        let (progress, failure) = (&mut self.progress, batch.failure.clone());
        progress.failed_alone = if failure.is_some() { progress.failed_alone + 1 } else { 0 };
        if progress.failed_alone == 1 {
            // The item was at fault, and not the size.
            progress.page_size = PageSize::default();
        }
        let is_hopeless = progress.failed_alone.is_multiple_of(MOST_FAILED_ALONE);
        self.store(batch).await?;
        failure.filter(|_| is_hopeless).map_or(Ok(()), |error| Err(error.into()))
    }

    async fn store(&mut self, batch: Batch) -> Result<()> {
        let Batch { mut records, damaged, is_redacted, hidden, cause, failure, nameless } = batch;
        let progress = &mut self.progress;
        let items = || records.iter().filter_map(Record::item);
        if items().any(|item| item.kind == ItemKind::Pull) {
            progress.is_redacted = is_redacted;
            match is_redacted {
                true => progress.gaps.add(Gap::HiddenEntries, hidden),
                false => progress.gaps.set(Gap::HiddenEntries, 0),
            }
        }
        progress.gaps.add(Gap::UnlistedItems, nameless);
        let read = Vec::from_iter(items().map(|item| item.number));
        let last_change = items().filter_map(|item| Some(item.header.as_ref()?.updated_at())).max();
        progress.is_unsettled |= last_change >= progress.looked_at.map(|at| at - UNSETTLED);
        if progress.pending.is_empty() {
            progress.current_at = progress.looked_at;
            if let Some(repo) = progress.repo() {
                let is_incomplete = progress.backfill.as_ref().is_some_and(|b| !b.is_refresh);
                let body = Body::Repo { backfilling: Some(is_incomplete) };
                // Under the name in the newest reply, should there have been a rename.
                let repo = records.last().map_or(repo, |record| record.repo.clone());
                records.push(Record { repo, seen_at: clock::now(), body });
            }
        }
        // Proves that the claim still holds.
        self.claim.beat(self.client.pace().paused_until()).await?;
        let mut failed = self.write(records).await?;
        failed.extend(damaged.into_iter().map(|number| (number, cause.clone())));
        let (unread, timed_out) = (
            &mut self.progress.unread,
            matches!(failure, Some(Error { trouble: Trouble::TimedOut, .. })),
        );
        read.into_iter()
            .filter(|item| !failed.contains_key(item))
            .for_each(|item| unread.remove(item));
        failed
            .iter()
            .for_each(|(number, error)| unread.add(*number, error, timed_out, clock::now()));
        self.save().await
    }

    /// Gives the items that the database refused, each with the reason.
    pub(super) async fn write(&mut self, records: Vec<Record>) -> Result<BTreeMap<i32, String>> {
        let mut refused = BTreeMap::new();
        let mut batches = Vec::from_iter(Some(records).filter(|records| !records.is_empty()));
        while let Some(mut batch) = batches.pop() {
            let number = batch[0].item().map(|item| item.number);
            match (ingest::write_download(self.db, batch.clone()).await, number) {
                (Ok(tally), _) => self.tally += tally,
                (Err(error), _) if is_unavailable(&error) => return Err(error),
                (Err(_), _) if batch.len() > 1 => {
                    batches.extend([batch.split_off(batch.len() / 2), batch])
                }
                (Err(error), Some(number)) => drop(refused.insert(number, format!("{error:#}"))),
                (Err(error), None) => return Err(error),
            }
        }
        Ok(refused)
    }

    pub(super) async fn save(&self) -> Result<()> {
        let progress = serde_json::to_value(&self.progress)?;
        Ok(self.claim.save(self.progress.repo().as_ref(), &progress).await?)
    }
}

pub(super) fn is_due(last: Option<Time>, every: Duration) -> bool {
    last.is_none_or(|at| at + every <= clock::now())
}
