//! The last part of a pass: CODEOWNERS, files and checks. The dashboards do not wait for them.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::pass::{PAGES_A_TURN, Pass, is_due};
use crate::model::{Body, Record, RepoDetails, RepoRef, Seen, Time};
use crate::sources::github::{Error, Gap, PageSize, Reading};
use crate::store::sync::code::{self, Due};

const DAY: Duration = Duration::from_hours(24);
/// After a refusal or several failures, files or checks are left alone for this long.
const PAUSE: Duration = Duration::from_hours(1);
const FAILURES_BEFORE_A_PAUSE: u32 = 3;
const MOST_WATCHED: usize = 50;
/// GitHub has deleted the checks of older pull requests.
const CHECKS_KEPT: TimeDelta = TimeDelta::days(400);

/// Its JSON form is stored, as part of the progress.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeProgress {
    owners_read_at: Option<Time>,
    hides_contents: bool,
    files: Lane,
    checks: Lane,
    /// Pull requests whose files GitHub failed to list today.
    skipped: Vec<i32>,
    /// Those that are still due after this pass has read them, because a newer copy is stored than
    /// GitHub shows. The next pass asks again.
    ahead: Vec<i32>,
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
            self.paused_at = Some(Utc::now());
        }
    }
}

impl CodeProgress {
    /// For a pass that a person asked for, perhaps with a better token.
    pub(super) fn try_again(&mut self) {
        (self.files.paused_at, self.checks.paused_at) = (None, None);
        self.skipped.clear();
        self.owners_read_at.take_if(|_| self.hides_contents);
    }
}

impl Pass<'_> {
    /// Returns whether all is read. Neither a check nor a conflict moves a pull request's time of
    /// change, so a pass that has looked for changes also asks about those that are open.
    pub(super) async fn read_code(&mut self, has_looked: bool) -> Result<bool> {
        let Some(repo) = self.progress.repo() else { return Ok(true) };
        let mut watched = Vec::new();
        if has_looked {
            watched = code::watched(self.db.primary(), &repo, MOST_WATCHED).await?;
        }
        let mut is_finished = false;
        for _ in 0..PAGES_A_TURN {
            let CodeProgress { files, skipped, ahead, .. } = &self.progress.code;
            let passed_over = [&**skipped, ahead].concat();
            let due =
                code::changed(self.db.primary(), &repo, &passed_over, files.size.get()).await?;
            is_finished = due.is_empty() || !files.is_open();
            if is_finished {
                if !std::mem::take(&mut self.progress.code.ahead).is_empty() {
                    self.save().await?;
                }
                break;
            }
            watched.retain(|open| due.iter().all(|it| it.number != open.number));
            self.read_checks(&repo, &due).await?;
            self.read_files(&repo, &due).await?;
        }
        self.read_checks(&repo, &watched).await?;
        Ok(is_finished)
    }

    /// Before the files, so that no pull request's owners must be worked out twice.
    pub(super) async fn read_code_owners(&mut self) -> Result<()> {
        let is_due = is_due(self.progress.code.owners_read_at, DAY);
        let Some(repo) = self.progress.repo().filter(|_| is_due) else { return Ok(()) };
        let (file, code) = (self.fetcher.code_owners(&repo).await, &mut self.progress.code);
        let is_hidden = match &file {
            Ok(_) => false,
            Err(Error::Forbidden(_) | Error::MissingScope(_)) => true,
            Err(error) => {
                tracing::debug!("CODEOWNERS: {error}");
                return Ok(());
            }
        };
        let mut records = Vec::from_iter(file);
        if std::mem::replace(&mut code.hides_contents, is_hidden) != is_hidden {
            let hides_contents = Some(Seen::new(Utc::now(), is_hidden));
            records.push(details(&repo, RepoDetails { hides_contents, ..RepoDetails::default() }));
        }
        code.owners_read_at = Some(Utc::now());
        code.skipped.clear();
        self.progress.gaps.set(Gap::Contents, is_hidden.into());
        self.store_code(records).await.map(drop)
    }

    async fn read_files(&mut self, repo: &RepoRef, due: &[Due]) -> Result<()> {
        let (numbers, lane) =
            (Vec::from_iter(due.iter().map(|it| it.number)), &mut self.progress.code.files);
        let reading = self.fetcher.files(&numbers, &mut lane.size).await?;
        lane.note(&reading);
        self.progress.code.skipped.extend(reading.failed);
        let refused = self.store_code(reading.records).await?;
        self.progress.code.skipped.extend(refused);
        let still_due = code::due_among(self.db.primary(), repo, &numbers[..reading.asked]).await?;
        self.progress.code.ahead.extend(still_due);
        Ok(())
    }

    async fn read_checks(&mut self, repo: &RepoRef, due: &[Due]) -> Result<()> {
        let oldest = self.progress.since.map(|newest| newest - CHECKS_KEPT);
        let recent = due.iter().filter(|it| it.ended_at.is_none() || it.ended_at >= oldest);
        let mut numbers = Vec::from_iter(recent.map(|it| it.number));
        let had_conflict = |number| {
            due.iter()
                .find(|it| it.number == number && it.ended_at.is_none())
                .map(|it| it.has_conflict)
        };
        while !numbers.is_empty() && self.progress.code.checks.is_open() {
            let lane = &mut self.progress.code.checks;
            let mut reading = self.fetcher.checks(&numbers, &mut lane.size, had_conflict).await?;
            if reading.is_denied != lane.is_denied {
                let hides_checks = Some(Seen::new(Utc::now(), reading.is_denied));
                reading
                    .records
                    .push(details(repo, RepoDetails { hides_checks, ..RepoDetails::default() }));
            }
            lane.note(&reading);
            numbers.drain(..reading.asked);
            self.progress.gaps.set(Gap::Checks, reading.is_denied.into());
            self.store_code(reading.records).await?;
        }
        Ok(())
    }

    /// Gives the pull requests that the database refused. None counts as updated.
    async fn store_code(&mut self, records: Vec<Record>) -> Result<Vec<i32>> {
        self.claim.beat(self.fetcher.client.paused_until()).await?;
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
