//! When a milestone will be done: by its own pace, or else by its repository's.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::Progress;
use super::{Bucket, View};
use crate::analysis::borrowed::{self, MOST_OPEN_ITEMS, Precedents, Task};
use crate::analysis::forecast::{Runs, recent_weeks};
use crate::model::{Bots, Clock, RepoId, Time, Window, named_enum};
use crate::query::StayRow;
use crate::snapshot::{Entry, RepoFacts};

/// How a repository worked before this says little about it now.
const RECENT: TimeDelta = TimeDelta::days(730);

named_enum! {
    /// `own_pace` replays the milestone's recent weeks. `repository` goes by how long other items took.
    Basis { OwnPace = "own_pace", Repository = "repository" }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Forecast {
    /// Where the data ends, and the forecast starts.
    pub from: DateTime<Utc>,
    /// Weeks of history that it resamples; 0 where it borrows from the repository.
    pub weeks: usize,
    /// The day by which half of the runs finish; `null` when over two years away.
    pub p50: Option<NaiveDate>,
    /// The day by which 85% of the runs finish; `null` when over two years away.
    pub p85: Option<NaiveDate>,
    /// The share of the runs that finish by the due date. With the basis `repository` it is kept between
    /// 0.1 and 0.9.
    pub chance: Option<f64>,
    /// What the forecast rests on.
    pub basis: Basis,
}

/// Reads each repository's history once, and only if a milestone needs it.
#[derive(Default)]
pub(super) struct Forecaster {
    histories: BTreeMap<RepoId, History>,
}

struct History {
    /// The tasks of each milestone that has none left.
    finished: BTreeMap<i32, Vec<Task>>,
    pulls: Vec<Task>,
}

impl Forecaster {
    /// `rows` are all the milestone's stays, whatever the filter.
    pub(super) fn forecast(
        &mut self,
        view: &View,
        milestone: &Progress,
        rows: &[StayRow],
    ) -> Option<Forecast> {
        let (repo, open) = (milestone.key.0, milestone.whole_open);
        if milestone.is_finished() || open == 0 {
            return None;
        }
        let from = view.known_until(repo);
        let weeks = recent_weeks(&Vec::from_iter(rows.iter().map(|row| row.stay.clone())), from);
        let own = Runs::simulate(&weeks, open as u32);
        let own = own.map(|runs| dated(view, milestone, &runs, Basis::OwnPace, weeks.len()));
        if open > MOST_OPEN_ITEMS || own.as_ref().is_some_and(|own| own.p85.is_some()) {
            return own;
        }
        let facts = view.reader.repo(repo)?;
        let history = self.histories.entry(repo).or_insert_with(|| History::of(facts, from));
        let milestones = history.finished.values().map(Vec::as_slice).collect();
        let tasks =
            Vec::from_iter(rows.iter().filter_map(|row| Task::of(&row.stay, row.is_pull, from)));
        let runs = borrowed::simulate(&tasks, &Precedents { milestones, pulls: &history.pulls });
        runs.map(|runs| dated(view, milestone, &runs, Basis::Repository, 0)).or(own)
    }
}

impl History {
    fn of(repo: &RepoFacts, now: Time) -> Self {
        let (mut finished, recent) =
            (BTreeMap::<_, Vec<_>>::new(), Window { start: now - RECENT, end: now });
        for item in repo.entries() {
            for stay in item.stays().iter().filter(|stay| stay.joined_at >= recent.start.into()) {
                let task = Task::of(&stay.membership(), item.is_pull(), now);
                if let Some((milestone, task)) = repo.titles().number_of(stay).zip(task) {
                    finished.entry(milestone).or_default().push(task);
                }
            }
        }
        finished.retain(|_, tasks| tasks.iter().all(|task| task.took.is_some()));
        let (holds, days) = (recent.holds(), |seconds: i64| seconds as f64 / 86_400.0);
        let opened = repo
            .pulls_around(recent.seconds())
            .filter(|pull| holds(pull.opened_at) && pull.passes(Bots::Exclude));
        let task = |pull: Entry<'_>| Task {
            age: days(now.timestamp() - pull.opened_at.get()),
            took: pull
                .times
                .on(Clock::Calendar)
                .lifetime
                .get()
                .map(|lifetime| days(lifetime.into())),
            is_pull: true,
        };
        Self { finished, pulls: opened.map(task).collect() }
    }
}

fn dated(view: &View, milestone: &Progress, runs: &Runs, basis: Basis, weeks: usize) -> Forecast {
    let (filter, from): (_, Time) = (view.filter(), view.known_until(milestone.key.0));
    let day_for = |share| {
        let days = runs.days_for(share)?;
        Some(filter.day_of(from + TimeDelta::seconds((days * 86_400.0) as i64)))
    };
    let chance = milestone.due_on.map(|due| {
        let deadline = Bucket::ending(due, 1).window(filter.tz).end;
        let share = runs.share_within((deadline - from).num_seconds() as f64 / 86_400.0);
        // As few as ten other items cannot make anything near certain.
        let is_borrowed = basis == Basis::Repository && deadline > from;
        if is_borrowed { share.clamp(0.1, 0.9) } else { share }
    });
    Forecast { from, weeks, p50: day_for(0.5), p85: day_for(0.85), chance, basis }
}
