//! Findings: what stands out in the data, the most serious first.

mod people;
mod slowdowns;
mod stalls;

use chrono::NaiveDate;

use super::{Context, View};
use crate::model::Turn;
use crate::model::dimensions::{AI, AREA, Dimension, LABEL, NONE, REPO, SIZE, TEAM};
use crate::query::{Groups, Result};
use crate::snapshot::Entry;

/// Of groups that account for a change equally well, the one of the earlier dimension is named.
const SEARCHED: [&Dimension; 6] = [&TEAM, &REPO, &AREA, &LABEL, &AI, &SIZE];
const MOST_FINDINGS: usize = 50;

/// A dimension and its value. `None` stands for all that passes the filter.
pub(crate) type Group = Option<(&'static Dimension, String)>;

pub(crate) struct Findings {
    pub context: Context,
    pub found: Vec<Found>,
}

#[derive(Debug, Clone)]
pub(crate) enum Found {
    /// Nothing was merged after `last_merge`. `open` were opened on later days, and are still open.
    /// `turns` says how many of them wait on whom, the most first. It is empty if one has ended since.
    Stall { group: Group, last_merge: NaiveDate, open: i64, turns: Vec<(Turn, i64)> },
    /// With the median of `wait_to_merge` before and now, and what narrows the filter to the
    /// repositories that were compared.
    Slowdown { group: Group, medians: [f64; 2], repos: Option<(&'static str, Vec<String>)> },
    /// One person merged, or reviewed, `own` of `all`. There is no login where individuals are hidden.
    Dependence { role: &'static Dimension, login: Option<String>, repo: String, own: i64, all: i64 },
    /// With the pull requests that they reviewed in the year before, and in the window.
    Fading { login: String, repo: String, pulls: [i64; 2] },
}

pub(crate) fn report(view: &View) -> Result<Findings> {
    let mut findings = about_work(view)?;
    findings.found.extend(people::find(view));
    findings.found.truncate(MOST_FINDINGS);
    Ok(findings)
}

/// Only dependence and fading.
pub(crate) fn about_people(view: &View) -> Findings {
    Findings {
        context: view.merge_context(),
        found: people::find(view).into_iter().take(MOST_FINDINGS).collect(),
    }
}

/// Only stalls and slowdowns.
pub(crate) fn about_work(view: &View) -> Result<Findings> {
    Ok(Findings { context: view.merge_context(), found: Search::new(view, None)?.run() })
}

/// The stall or the slowdown of each group of one dimension, whatever else may account for it.
pub(super) fn about_each(view: &View, dimension: &'static Dimension) -> Result<Vec<Found>> {
    let mut found = Search::new(view, Some(dimension))?.run();
    if *dimension == REPO {
        found.extend(people::find(view));
    }
    Ok(found)
}

impl Found {
    /// The value of its group, or its repository.
    pub(super) fn subject(&self) -> Option<&str> {
        match self {
            Self::Stall { group, .. } | Self::Slowdown { group, .. } => Some(&group.as_ref()?.1),
            Self::Dependence { repo, .. } | Self::Fading { repo, .. } => Some(repo),
        }
    }
}

/// The groups of all searched dimensions, under one run of numbers.
struct Search<'a> {
    view: &'a View,
    dimensions: Vec<&'static Dimension>,
    /// Each group is judged by itself, so none explains another away.
    is_for_each: bool,
    groups: Vec<Groups<'a>>,
    places: Vec<usize>,
}

/// The place of all that passes the filter.
const WHOLE: usize = SEARCHED.len();
const STRIDE: usize = WHOLE + 1;

impl<'a> Search<'a> {
    fn new(view: &'a View, only: Option<&'static Dimension>) -> Result<Self> {
        let dimensions = only.map_or(SEARCHED.to_vec(), |only| vec![only]);
        let groups = dimensions
            .iter()
            .map(|dimension| view.reader.groups(dimension))
            .collect::<Result<_>>()?;
        Ok(Self { view, dimensions, is_for_each: only.is_some(), groups, places: Vec::new() })
    }

    fn run(mut self) -> Vec<Found> {
        let stalls = stalls::find(&mut self);
        let stalled = Vec::from_iter(stalls.iter().map(|(place, _)| *place));
        let slowdowns = slowdowns::find(&mut self, &stalled);
        stalls.into_iter().map(|(_, stall)| stall).chain(slowdowns).collect()
    }

    /// The places of the pull request's groups, with [`WHOLE`].
    fn places_of(&mut self, pull: Entry<'a>) -> &[usize] {
        self.places.clear();
        self.places.push(WHOLE);
        for (dimension, groups) in self.groups.iter_mut().enumerate() {
            self.places.extend(groups.of(pull).iter().map(|group| group * STRIDE + dimension));
        }
        &self.places
    }

    fn group(&self, place: usize) -> Group {
        let key = &self.groups.get(place % STRIDE)?.keys[place / STRIDE];
        Some((self.dimensions[place % STRIDE], key.name.clone()))
    }

    /// `is_everything` says that the group has all the pull requests in question. Then it explains
    /// nothing, unless it is what the reader asked about.
    fn may_name(&self, place: usize, is_everything: bool) -> bool {
        let Some(groups) = self.groups.get(place % STRIDE) else { return !self.is_for_each };
        let (dimension, key) = (self.dimensions[place % STRIDE], &groups.keys[place / STRIDE]);
        let filter = &self.view.reader.filter;
        let is_subject = self.is_for_each
            || !filter.picked(dimension).is_empty()
            || (*dimension == REPO && !filter.narrows_repos());
        let says_nothing = key.is_unknown || (*dimension == AI && key.name == NONE);
        !says_nothing && (is_subject || !is_everything) && !self.view.hides(dimension, &key.name)
    }

    /// Breaks ties, so that the order of import never matters.
    fn rank(&self, place: usize) -> (usize, Option<String>) {
        (place % STRIDE, self.group(place).map(|(_, name)| name))
    }
}
