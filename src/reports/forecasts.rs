//! When a milestone will be done: by its own pace, or else by its repository's.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::Progress;
use super::{Bucket, View};
use crate::analysis::borrowed::{self, MOST_OPEN_ITEMS, Precedents, Task};
use crate::analysis::forecast::{Runs, recent_weeks};
use crate::model::{Bots, RepoId, Time, named_enum};
use crate::store::packs::Kind;
use crate::store::packs::facts::Fact;
use crate::store::read::{FactScope, Result, StayRow, Titles, Window};

/// How a repository worked before this says little about it now.
const RECENT: TimeDelta = TimeDelta::days(730);

named_enum! {
    /// `own_pace` replays the milestone's recent weeks. `repository` goes by how long other items took.
    Basis { OwnPace = "own_pace", Repository = "repository" }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Forecast {
    /// Where the data ends, and the forecast starts.
    pub from: DateTime<Utc>,
    /// Weeks of history that it resamples; 0 where it borrows from the repository.
    pub weeks: usize,
    /// The days by which 50% and 85% of the runs finish; `null` when over two years away.
    pub p50: Option<NaiveDate>,
    pub p85: Option<NaiveDate>,
    /// The share of the runs that finish by the due date.
    pub chance: Option<f64>,
    pub basis: Basis,
}

/// Reads each repository's history once, and only if a milestone needs it.
pub(super) struct Forecaster<'a> {
    titles: &'a Titles,
    histories: BTreeMap<RepoId, History>,
}

struct History {
    /// The tasks of each milestone that has none left.
    finished: BTreeMap<i32, Vec<Task>>,
    pulls: Vec<Task>,
}

impl<'a> Forecaster<'a> {
    pub fn new(titles: &'a Titles) -> Self {
        Self { titles, histories: BTreeMap::new() }
    }

    /// `rows` are all the milestone's stays, whatever the filter.
    pub async fn forecast(
        &mut self,
        view: &mut View,
        milestone: &Progress,
        rows: &[StayRow],
    ) -> Result<Option<Forecast>> {
        let (repo, open) = (milestone.key.0, milestone.whole_open);
        if milestone.is_finished() || open == 0 {
            return Ok(None);
        }
        let from = view.known_until(repo);
        let weeks = recent_weeks(&Vec::from_iter(rows.iter().map(|row| row.stay.clone())), from);
        let own = Runs::simulate(&weeks, open as u32);
        let own = own.map(|runs| dated(view, milestone, &runs, Basis::OwnPace, weeks.len()));
        if open > MOST_OPEN_ITEMS || own.as_ref().is_some_and(|it| it.p85.is_some()) {
            return Ok(own);
        }
        let history = match self.histories.entry(repo) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(History::read(view, repo, self.titles).await?),
        };
        let milestones = history.finished.values().map(Vec::as_slice).collect();
        let tasks =
            Vec::from_iter(rows.iter().filter_map(|row| Task::of(&row.stay, row.is_pull, from)));
        let runs = borrowed::simulate(&tasks, &Precedents { milestones, pulls: &history.pulls });
        Ok(runs.map(|runs| dated(view, milestone, &runs, Basis::Repository, 0)).or(own))
    }
}

impl History {
    async fn read(view: &mut View, repo: RepoId, titles: &Titles) -> Result<Self> {
        let now = view.known_until(repo);
        let mut finished = BTreeMap::<_, Vec<_>>::new();
        for StayRow { stay: membership, is_pull, .. } in
            view.reader.stays_since(repo, now - RECENT).await?
        {
            let milestone = titles.of_stay(repo, membership.milestone, &membership.title);
            if let Some((milestone, task)) = milestone.zip(Task::of(&membership, is_pull, now)) {
                finished.entry(milestone).or_default().push(task);
            }
        }
        finished.retain(|_, tasks| tasks.iter().all(|task| task.took.is_some()));
        let (mut pulls, days) = (Vec::new(), |seconds: i64| seconds as f64 / 86_400.0);
        let add = |_, fact: Fact<'_>| match fact {
            Fact::Opening(pull) if pull.passes(Bots::Exclude) => pulls.push(Task {
                age: days(now.timestamp() - pull.at),
                took: pull.lifetime.map(|lifetime| days(lifetime.calendar.into())),
                is_pull: true,
            }),
            _ => {}
        };
        let recent = Window { start: now - RECENT, end: now };
        view.reader.each_fact(&[(Kind::Openings, recent)], FactScope::AllIn(&[repo]), add).await?;
        Ok(Self { finished, pulls })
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
