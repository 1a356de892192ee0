//! Finds the repositories that need a pass, for a fraction of a point each.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::pass::{SWEEP_AT_MOST_EVERY, is_due};
use super::progress::Progress;
use super::watch::{Findings, Watch};
use super::worker::Worker;
use crate::ingest;
use crate::model::{Record, Time};
use crate::sources::clock;
use crate::sources::github::{Client, Error, Glance, PageSize};
use crate::store::db::Db;
use crate::store::sync::survey::{self, Surveyed};
use crate::store::sync::{code, jobs};

/// What a survey found in one repository. It is not stored: the next survey finds whatever a pass
/// has not read.
#[derive(Debug, Default, PartialEq)]
pub struct Cue {
    /// Something was updated that is not stored, or the survey could not tell.
    pub has_changes: bool,
    /// The pull requests whose checks need reading.
    pub checks: Vec<i32>,
}

/// A job that needs a pass, with its source.
pub(super) type Cued = (i32, String, Cue);

/// Remembers how much GitHub can answer at once.
#[derive(Default)]
pub(super) struct Surveyor {
    glances: PageSize,
    pulses: PageSize,
}

/// One repository during a survey.
struct Subject {
    job: Surveyed,
    progress: Progress,
    watch: Watch,
    /// `None` if GitHub gave none, or if the name has passed to another repository.
    glance: Option<Glance>,
    cue: Cue,
}

impl Surveyor {
    /// Runs the surveys that are due. Gives the jobs that need a pass, and GitHub's last failure.
    pub async fn run(
        &mut self,
        worker: &Worker,
        sources: &[String],
    ) -> Result<(Vec<Cued>, Option<Error>)> {
        let pool = worker.db.primary();
        let mut by_payer = BTreeMap::<_, (Vec<i32>, bool)>::new();
        for (id, source, is_due) in survey::candidates(pool, &worker.host, sources).await? {
            let payer = worker.client.payer(source.split('/').next().unwrap_or_default());
            let (ids, is_any_due) = by_payer.entry(payer).or_default();
            ids.push(id);
            *is_any_due |= is_due;
        }
        let (mut cued, mut failure) = (Vec::new(), None);
        for (payer, (ids, _)) in by_payer.into_iter().filter(|(_, (_, is_due))| *is_due) {
            let client = worker.client.for_owner(&payer).without_waiting();
            let interval = worker.interval * client.slowdown();
            let taken = survey::take(pool, &ids, interval).await?;
            let ids = Vec::from_iter(taken.iter().map(|job| job.id));
            match self
                .survey(&worker.db, &client, taken, interval)
                .await
                .map_err(|error| error.downcast())
            {
                Ok(found) => cued.extend(found),
                Err(Ok(Error::RateLimited(until))) => survey::postpone(pool, &ids, until).await?,
                Err(Ok(error)) => {
                    jobs::explain(pool, &ids, &error.to_string()).await?;
                    failure = Some(error);
                }
                Err(Err(error)) => return Err(error),
            }
        }
        Ok((cued, failure))
    }

    async fn survey(
        &mut self,
        db: &Db,
        client: &Client,
        jobs: Vec<Surveyed>,
        interval: Duration,
    ) -> Result<Vec<Cued>> {
        let started_at = clock::now();
        let names = Vec::from_iter(jobs.iter().map(|job| job.source.as_str()));
        let glances = client.glances(&names, &mut self.glances).await?;
        let mut subjects = Vec::from_iter(jobs.into_iter().zip(glances).map(Subject::new));
        find_changes(db, &mut subjects).await?;
        let mut records = self.watch(db, client, &mut subjects, interval).await?;
        let mut notes = Vec::new();
        for Subject { job, watch, glance, cue, .. } in &subjects {
            let quiet = glance.as_ref().filter(|_| !cue.has_changes);
            records.extend(quiet.into_iter().flat_map(|glance| glance.records(started_at)));
            notes.push((job.id, serde_json::to_value(watch)?, quiet.map(|_| started_at)));
        }
        if !records.is_empty() {
            ingest::write(db, records).await?;
        }
        survey::finish(db.primary(), &notes).await?;
        let cued = subjects.into_iter().filter(Subject::needs_a_pass);
        Ok(cued.map(|Subject { job, cue, .. }| (job.id, job.source, cue)).collect())
    }

    /// Takes the pulse of open pull requests where that is due. Gives the conflicts that changed.
    async fn watch(
        &mut self,
        db: &Db,
        client: &Client,
        subjects: &mut [Subject],
        interval: Duration,
    ) -> Result<Vec<Record>> {
        let (at, has_spare, mut watched) = (clock::now(), client.has_spare(), Vec::new());
        for subject in subjects {
            let Subject { job, progress, watch, glance: Some(glance), cue } = subject else {
                continue;
            };
            // Until the history is read, a pull request without a pulse is still to be read anyway.
            let has_spare = has_spare && !progress.is_under_way();
            if let Some(depth) =
                watch.due(glance.pushed_at(), job.checks_heard_at, interval, has_spare)
            {
                let open = code::open(db.primary(), &glance.repo, depth.limit()).await?;
                watched.push((&*glance, open, depth, &progress.code.pulses, watch, cue));
            }
        }
        let asked = watched.iter().flat_map(|(glance, open, ..)| {
            open.iter().map(|pull| (glance.repo.name.as_str(), pull.number))
        });
        let mut answers =
            client.pulses(&Vec::from_iter(asked), &mut self.pulses).await?.into_iter();
        let mut conflicts = Vec::new();
        for (glance, open, depth, known, watch, cue) in watched {
            let found = Findings::of(&glance.repo, open.iter().zip(&mut answers), known, depth);
            watch.note(at, depth, glance.pushed_at(), &found);
            cue.checks = found.checks;
            conflicts.extend(found.conflicts);
        }
        Ok(conflicts)
    }
}

/// Marks the repositories in which GitHub lists an update that is not stored. One that a webhook
/// has brought costs nothing more.
async fn find_changes(db: &Db, subjects: &mut [Subject]) -> Result<()> {
    let mut listed = Vec::new();
    for subject in subjects.iter_mut() {
        let (repo, updated) = (subject.job.repo_id, subject.updated());
        subject.cue.has_changes = updated.is_none();
        listed.extend(updated.into_iter().flatten().map(|(number, at)| (repo, number, at)));
    }
    let behind = survey::behind(db.primary(), &listed).await?;
    for subject in subjects {
        subject.cue.has_changes |= behind.contains(&subject.job.repo_id);
    }
    Ok(())
}

impl Subject {
    fn new((job, glance): (Surveyed, Option<Glance>)) -> Self {
        let progress = Progress::load(&job.progress);
        let is_same = |glance: &Glance| {
            progress.repo().is_some_and(|known| known.github_id == glance.repo.github_id)
        };
        let (glance, watch) =
            (glance.filter(is_same), Watch::deserialize(&job.watch).unwrap_or_default());
        Self { job, progress, watch, glance, cue: Cue::default() }
    }

    /// The items that were updated since the last look. `None` if it takes a look to tell.
    fn updated(&self) -> Option<Vec<(i32, Time)>> {
        let (glance, progress) = (self.glance.as_ref()?, &self.progress);
        let has_lost_some = glance.open_pulls().is_some_and(|count| count < self.job.open_pulls)
            && progress.backfill.is_none()
            && is_due(progress.swept_at, SWEEP_AT_MOST_EVERY);
        if has_lost_some || !progress.pending.is_empty() {
            return None;
        }
        let mut updated = glance.updated(progress.since?)?;
        // An unread item keeps to its back-off.
        updated.retain(|(number, _)| !progress.unread.contains(*number));
        Some(updated)
    }

    fn needs_a_pass(&self) -> bool {
        self.cue != Cue::default() || self.progress.code.would_read_files(&self.job.files_due)
    }
}
