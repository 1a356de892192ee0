//! The last part of a pass: CODEOWNERS, files and checks. The dashboards do not wait for them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::pass::{PAGES_A_TURN, Pass, is_due};
use super::watch::{Depth, Findings};
use crate::model::{Body, Record, RepoDetails, RepoRef, Seen, Time};
use crate::sources::clock;
use crate::sources::forge::{Gap, PageSize, Pulse, Reading, Trouble, conflict_record};
use crate::store::sync::pulls_due::{self, Due};

const DAY: Duration = Duration::from_hours(24);
/// After a refusal or several failures, files or checks are left alone for this long.
const PAUSE: Duration = Duration::from_hours(1);
const FAILURES_BEFORE_A_PAUSE: u32 = 3;
/// Checks that the forge failed to give are asked for again, this many at each look.
const MOST_RETRIED: usize = 25;
/// GitHub keeps checks for 90 days by default, and for at most this long.
const CHECKS_KEPT: TimeDelta = TimeDelta::days(400);

/// Its JSON form is stored, as part of the progress.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CodeProgress {
    owners_read_at: Option<Time>,
    hides_contents: bool,
    files: Lane,
    checks: Lane,
    /// Pull requests whose files the forge failed to list today.
    skipped: Vec<i32>,
    /// Those that are still due after this pass has read them, because a newer copy is stored than
    /// the forge shows. The next pass asks again.
    ahead: Vec<i32>,
    /// How the checks of each open pull request stood when they were last read.
    pub(super) pulses: BTreeMap<i32, Pulse>,
    /// Pull requests whose checks the forge failed to give in full.
    unread_checks: BTreeSet<i32>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Lane {
    size: PageSize,
    is_denied: bool,
    failures: u32,
    paused_at: Option<Time>,
}

impl Lane {
    fn is_open(&self) -> bool {
        is_due(self.paused_at, PAUSE)
    }

    fn note(&mut self, reading: &Reading) {
        self.is_denied = reading.is_denied;
        self.failures = if reading.failed.len() == reading.asked { self.failures + 1 } else { 0 };
        if self.is_denied || self.failures >= FAILURES_BEFORE_A_PAUSE {
            self.paused_at = Some(clock::now());
        }
    }
}

impl CodeProgress {
    /// Whether a pass would read the files of any of these pull requests now.
    pub(super) fn would_read_files(&self, numbers: &[i32]) -> bool {
        self.files.is_open() && numbers.iter().any(|number| !self.skipped.contains(number))
    }

    /// A change may have mended whatever kept the forge from listing their files.
    pub(super) fn note_changes(&mut self, numbers: &[i32]) {
        self.skipped.retain(|number| !numbers.contains(number));
    }

    /// For a pass that a person asked for, perhaps with a better token.
    pub(super) fn try_again(&mut self) {
        (self.files.paused_at, self.checks.paused_at) = (None, None);
        self.skipped.clear();
        self.owners_read_at.take_if(|_| self.hides_contents);
    }
}

impl Pass<'_> {
    /// Reads the files and checks that are due, or only those of pull requests that were updated
    /// after `updated_after`. Returns whether all of them are read.
    pub(super) async fn read_code(&mut self, updated_after: Option<Time>) -> Result<bool> {
        let Some(repo) = self.progress.repo() else { return Ok(true) };
        for _ in 0..PAGES_A_TURN {
            let CodeProgress { files, skipped, ahead, .. } = &self.progress.code;
            let (passed_over, pool) = ([&**skipped, ahead].concat(), self.db.primary());
            let due =
                pulls_due::changed(pool, &repo, &passed_over, updated_after, files.size.get())
                    .await?;
            if due.is_empty() || !files.is_open() {
                if !std::mem::take(&mut self.progress.code.ahead).is_empty() {
                    self.save().await?;
                }
                return Ok(true);
            }
            self.read_checks(&repo, &due).await?;
            self.read_files(&repo, &due).await?;
        }
        Ok(false)
    }

    /// Finds the open pull requests whose checks or conflicts have changed, and reads those.
    pub(super) async fn watch(&mut self) -> Result<()> {
        let Some(repo) = self.progress.repo() else { return Ok(()) };
        let open = pulls_due::open(self.db.primary(), &repo, None).await?;
        let asked = Vec::from_iter(open.iter().map(|pull| (repo.name.as_str(), pull.number)));
        let pulsed = self.client.pulses(&asked, &mut { PageSize::LARGEST }).await?;
        let answers = open.iter().zip(pulsed);
        let found = Findings::of(&repo, answers, &self.progress.code.pulses, Depth::Whole);
        if !found.conflicts.is_empty() {
            self.store_code(found.conflicts).await?;
        }
        self.read_checks_of(&found.checks).await
    }

    pub(super) async fn retry_checks(&mut self) -> Result<()> {
        let unread = self.progress.code.unread_checks.iter().rev().take(MOST_RETRIED);
        self.read_checks_of(&Vec::from_iter(unread.copied())).await
    }

    pub(super) async fn read_checks_of(&mut self, numbers: &[i32]) -> Result<()> {
        let Some(repo) = self.progress.repo().filter(|_| !numbers.is_empty()) else {
            return Ok(());
        };
        let due = pulls_due::numbered(self.db.primary(), &repo, numbers).await?;
        // One that was deleted meanwhile has no checks left to read.
        let is_stored = |number: &i32| due.iter().any(|pull| pull.number == *number);
        self.progress
            .code
            .unread_checks
            .retain(|number| is_stored(number) || !numbers.contains(number));
        self.progress.gaps.set(Gap::UnreadChecks, self.progress.code.unread_checks.len() as u64);
        self.read_checks(&repo, &due).await
    }

    /// Before the files, so that no pull request's owners must be worked out twice.
    pub(super) async fn read_code_owners(&mut self) -> Result<()> {
        let is_due = is_due(self.progress.code.owners_read_at, DAY);
        let Some(repo) = self.progress.repo().filter(|_| is_due) else { return Ok(()) };
        let (file, code) = (self.fetcher.code_owners(&repo).await, &mut self.progress.code);
        let is_hidden = match &file {
            Ok(_) => false,
            Err(error) if error.trouble == Trouble::Denied => true,
            Err(error) => {
                tracing::debug!("CODEOWNERS: {error}");
                self.progress.gaps.set(Gap::UnreadCodeOwners, 1);
                return self.save().await;
            }
        };
        let mut records = Vec::from_iter(file);
        if std::mem::replace(&mut code.hides_contents, is_hidden) != is_hidden {
            let hides_contents = Some(Seen::new(clock::now(), is_hidden));
            records.push(details(&repo, RepoDetails { hides_contents, ..RepoDetails::default() }));
        }
        code.owners_read_at = Some(clock::now());
        code.skipped.clear();
        self.progress.gaps.set(Gap::UnreadCodeOwners, 0);
        self.progress.gaps.set(Gap::Contents, is_hidden.into());
        self.store_code(records).await.map(drop)
    }

    async fn read_files(&mut self, repo: &RepoRef, due: &[Due]) -> Result<()> {
        let (numbers, lane) =
            (Vec::from_iter(due.iter().map(|pull| pull.number)), &mut self.progress.code.files);
        let reading = self.fetcher.files(&numbers, &mut lane.size).await?;
        lane.note(&reading);
        self.progress.code.skipped.extend(reading.failed);
        let refused = self.store_code(reading.records).await?;
        self.progress.code.skipped.extend(refused);
        let still_due =
            pulls_due::due_among(self.db.primary(), repo, &numbers[..reading.asked]).await?;
        self.progress.code.ahead.extend(still_due);
        Ok(())
    }

    async fn read_checks(&mut self, repo: &RepoRef, due: &[Due]) -> Result<()> {
        let oldest = self.progress.since.map(|newest| newest - CHECKS_KEPT);
        let recent = due.iter().filter(|pull| pull.ended_at.is_none() || pull.ended_at >= oldest);
        let mut numbers = Vec::from_iter(recent.map(|pull| pull.number));
        let had_conflict = |number| {
            due.iter()
                .find(|pull| pull.number == number && pull.ended_at.is_none())
                .map(|pull| pull.has_conflict)
        };
        while !numbers.is_empty() && self.progress.code.checks.is_open() {
            let lane = &mut self.progress.code.checks;
            let mut reading = self.fetcher.checks(&numbers, &mut lane.size).await?;
            if reading.is_denied != lane.is_denied {
                let hides_checks = Some(Seen::new(clock::now(), reading.is_denied));
                reading
                    .records
                    .push(details(repo, RepoDetails { hides_checks, ..RepoDetails::default() }));
            }
            lane.note(&reading);
            let CodeProgress { pulses, unread_checks, .. } = &mut self.progress.code;
            for number in numbers.drain(..reading.asked) {
                pulses.remove(&number);
                unread_checks.remove(&number);
            }
            for (number, pulsed) in reading.pulses {
                let Some(had) = had_conflict(number) else { continue };
                pulses.insert(number, pulsed.pulse);
                let change = pulsed.has_conflict.filter(|has| *has != had);
                reading.records.extend(change.map(|has| conflict_record(repo, number, has)));
            }
            unread_checks.extend(reading.failed.iter().filter(|_| !reading.is_denied));
            self.progress.gaps.set(Gap::UnreadChecks, unread_checks.len() as u64);
            self.progress.gaps.set(Gap::Checks, reading.is_denied.into());
            self.store_code(reading.records).await?;
        }
        Ok(())
    }

    /// Gives the pull requests that the database refused. None counts as updated.
    pub(super) async fn store_code(&mut self, records: Vec<Record>) -> Result<Vec<i32>> {
        self.claim.beat(self.client.pace().paused_until()).await?;
        let tally = self.tally;
        let refused = self.write(records).await?;
        self.tally = tally;
        self.progress.gaps.set(Gap::UnreadFiles, self.progress.code.skipped.len() as u64);
        self.save().await?;
        Ok(refused.into_keys().collect())
    }
}

fn details(repo: &RepoRef, details: RepoDetails) -> Record {
    Record::timeless(repo, Body::RepoDetails(details))
}
