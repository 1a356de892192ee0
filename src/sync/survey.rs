//! Finds the repositories that need a pass, for a fraction of a point each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::pass::{SWEEP_AT_MOST_EVERY, is_due};
use super::progress::Progress;
use super::watch::{Depth, Findings, Watch};
use super::worker::Worker;
use crate::ingest;
use crate::model::{Record, Time, owner_of};
use crate::sources::clock;
use crate::sources::forge::{Client, Error, Glance, PageSize, Trouble};
use crate::store::db::Db;
use crate::store::sync::survey::{self, Surveyed};
use crate::store::sync::{jobs, pulls_due};

/// What a survey found in one repository. It is not stored: the next survey finds whatever a pass
/// has not read.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Cue {
    /// Something was updated that is not stored, or the survey could not tell.
    pub has_changes: bool,
    /// The pull requests whose checks need reading.
    pub checks: Vec<i32>,
}

/// A job that needs a pass, with its source.
pub(super) type Cued = (i32, String, Cue);

/// Routine watching asks about this many pull requests before it gives way to the next survey.
const WATCHED_AT_ONCE: i64 = 100;

#[derive(Default)]
pub(super) struct Surveyor {
    /// How much the forge can answer at once.
    glances: PageSize,
    pulses: PageSize,
    /// By payer, the repositories that are due for routine watching, with the longest due last.
    /// Each survey lists them anew.
    routine: BTreeMap<String, Vec<Subject>>,
    has_just_surveyed: bool,
}

/// One repository during a survey.
struct Subject {
    job: Surveyed,
    progress: Progress,
    watch: Watch,
    /// `None` if the forge gave none, or if the name has passed to another repository.
    glance: Option<Glance>,
    /// How it is to be watched next, if at all.
    depth: Option<Depth>,
    cue: Cue,
}

/// The jobs that need a pass, and the forge's last failure.
#[derive(Default)]
pub(super) struct Found {
    pub cued: Vec<Cued>,
    pub failure: Option<Error>,
}

impl Found {
    /// Takes what a request about these jobs gave. An `Err` is the database's.
    async fn add(&mut self, db: &Db, ids: &[i32], result: Result<Vec<Cued>>) -> Result<()> {
        match result.map_err(|error| error.downcast()) {
            Ok(cued) => self.cued.extend(cued),
            Err(Ok(Error { trouble: Trouble::RateLimited(until), .. })) => {
                survey::postpone(db.primary(), ids, until).await?
            }
            Err(Ok(error)) => {
                jobs::explain(db.primary(), ids, &error.to_string()).await?;
                self.failure = Some(error);
            }
            Err(Err(error)) => return Err(error),
        }
        Ok(())
    }
}

impl Surveyor {
    /// Runs the surveys that are due or, between surveys, some routine watching.
    pub(super) async fn run(&mut self, worker: &Worker, sources: &[String]) -> Result<Found> {
        let (db, mut found) = (&worker.db, Found::default());
        let mut by_payer = BTreeMap::<_, (Vec<i32>, bool)>::new();
        for (id, source, is_due) in survey::candidates(db.primary(), &worker.host, sources).await? {
            let payer = worker.client.pace().payer(owner_of(&source));
            let (ids, is_any_due) = by_payer.entry(payer).or_default();
            ids.push(id);
            *is_any_due |= is_due;
        }
        by_payer.retain(|_, (_, is_due)| *is_due);
        // Surveys that follow each other without a pause must not keep routine watching out.
        let was_surveying = std::mem::replace(&mut self.has_just_surveyed, !by_payer.is_empty());
        if (by_payer.is_empty() || was_surveying)
            && let Some((payer, subjects)) = self.next_routine()
        {
            let client = worker.client.for_owner(&payer).without_waiting();
            let ids = Vec::from_iter(subjects.iter().map(|subject| subject.job.id));
            found.add(db, &ids, self.watch_routinely(db, &client, subjects).await).await?;
        }
        for (payer, (ids, _)) in by_payer {
            let client = worker.client.for_owner(&payer).without_waiting();
            let interval = worker.interval * client.pace().slowdown();
            let taken = survey::take(db.primary(), &ids, interval).await?;
            let ids = Vec::from_iter(taken.iter().map(|job| job.id));
            found.add(db, &ids, self.survey(db, &client, payer, taken, interval).await).await?;
        }
        Ok(found)
    }

    async fn survey(
        &mut self,
        db: &Db,
        client: &Client,
        payer: String,
        jobs: Vec<Surveyed>,
        interval: Duration,
    ) -> Result<Vec<Cued>> {
        let started_at = clock::now();
        let jobs = Vec::from_iter(jobs.into_iter().map(|job| (Progress::load(&job.progress), job)));
        let asked =
            Vec::from_iter(jobs.iter().map(|(progress, job)| (&*job.source, progress.since)));
        let glances = client.glances(&asked, &mut self.glances).await?;
        let mut subjects = Vec::from_iter(jobs.into_iter().zip(glances).map(Subject::new));
        find_changes(db, &mut subjects).await?;
        let mut records = self.watch(db, client, &mut subjects).await?;
        let (mut notes, mut cued) = (Vec::new(), Vec::new());
        for subject in &mut subjects {
            let Subject { job, progress, watch, glance, depth, cue } = subject;
            let quiet = glance.as_ref().filter(|_| !cue.has_changes);
            records.extend(quiet.into_iter().flat_map(|glance| glance.records(started_at)));
            notes.push((job.id, serde_json::to_value(&*watch)?, quiet.map(|_| started_at)));
            // Until the history is read, a pull request without a pulse is still to be read anyway.
            let has_spare = client.pace().has_spare() && !progress.is_under_way();
            *depth = watch.routine(job.checks_heard_at, interval, has_spare);
            if *cue != Cue::default() || progress.code.would_read_files(&job.files_due) {
                cued.push((job.id, job.source.clone(), std::mem::take(cue)));
            }
        }
        finish(db, records, &notes).await?;
        let routine = self.routine.entry(payer).or_default();
        let surveyed = HashSet::<i32>::from_iter(notes.iter().map(|note| note.0));
        routine.retain(|subject| !surveyed.contains(&subject.job.id));
        routine.extend(subjects.into_iter().filter(|subject| subject.depth.is_some()));
        routine.sort_by_key(|subject| Reverse(subject.watch.watched_at));
        Ok(cued)
    }

    /// Takes some of one payer's repositories off the list for routine watching.
    fn next_routine(&mut self) -> Option<(String, Vec<Subject>)> {
        let lists = self.routine.iter_mut().filter(|(_, list)| !list.is_empty());
        let (payer, list) =
            lists.min_by_key(|(_, list)| list.last().map(|next| next.watch.watched_at))?;
        let (mut taken, mut pulls) = (Vec::new(), 0);
        while let Some(subject) =
            list.pop_if(|next| pulls == 0 || pulls + next.job.open_pulls <= WATCHED_AT_ONCE)
        {
            pulls += subject.job.open_pulls;
            taken.push(subject);
        }
        Some((payer.clone(), taken))
    }

    async fn watch_routinely(
        &mut self,
        db: &Db,
        client: &Client,
        mut subjects: Vec<Subject>,
    ) -> Result<Vec<Cued>> {
        let records = self.watch(db, client, &mut subjects).await?;
        let (mut notes, mut cued) = (Vec::new(), Vec::new());
        for Subject { job, watch, cue, .. } in subjects {
            notes.push((job.id, serde_json::to_value(watch)?, None));
            cued.extend((cue != Cue::default()).then_some((job.id, job.source, cue)));
        }
        finish(db, records, &notes).await?;
        Ok(cued)
    }

    /// Takes the pulse of each subject that has a depth. Gives the conflicts that changed.
    async fn watch(
        &mut self,
        db: &Db,
        client: &Client,
        subjects: &mut [Subject],
    ) -> Result<Vec<Record>> {
        let (at, mut watched) = (clock::now(), Vec::new());
        for subject in subjects {
            if let Subject {
                progress, watch, glance: Some(glance), depth: Some(depth), cue, ..
            } = subject
            {
                let open = pulls_due::open(db.primary(), &glance.repo, depth.limit()).await?;
                watched.push((&*glance, open, *depth, &progress.code.pulses, watch, cue));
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
            watch.note(at, depth, glance.pushed_at, &found);
            cue.checks = found.checks;
            conflicts.extend(found.conflicts);
        }
        Ok(conflicts)
    }
}

/// Stores the records before the notes that count them as read.
async fn finish(db: &Db, records: Vec<Record>, notes: &[(i32, Value, Option<Time>)]) -> Result<()> {
    if !records.is_empty() {
        ingest::write(db, records).await?;
    }
    Ok(survey::finish(db.primary(), notes).await?)
}

/// Marks the repositories in which the forge lists an update that is not stored. One that a webhook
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
    fn new(((progress, job), glance): ((Progress, Surveyed), Option<Glance>)) -> Self {
        let is_same = |glance: &Glance| {
            progress.repo().is_some_and(|known| known.github_id == glance.repo.github_id)
        };
        let (glance, watch) =
            (glance.filter(is_same), Watch::deserialize(&job.watch).unwrap_or_default());
        let depth = glance
            .as_ref()
            .and_then(|glance| watch.prompted(glance.pushed_at, job.checks_heard_at));
        Self { job, progress, watch, glance, depth, cue: Cue::default() }
    }

    /// The items that were updated since the last look. `None` if it takes a look to tell.
    fn updated(&self) -> Option<Vec<(i32, Time)>> {
        let (glance, progress) = (self.glance.as_ref()?, &self.progress);
        let has_lost_some = glance.open_pulls.is_some_and(|count| count < self.job.open_pulls)
            && progress.backfill.is_none()
            && is_due(progress.swept_at, SWEEP_AT_MOST_EVERY);
        if has_lost_some || progress.is_unsettled || !progress.pending.is_empty() {
            return None;
        }
        let mut updated = glance.updated.clone()?;
        // An unread item keeps to its back-off.
        updated.retain(|(number, _)| !progress.unread.contains(*number));
        Some(updated)
    }
}
