//! Findings: what stands out in the data, the most serious first.

mod people;
mod slowdowns;
mod stalls;

use chrono::NaiveDate;

use super::{Context, View};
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
    Stall { group: Group, last_merge: NaiveDate, open: i64 },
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
    let mut search = Search::new(view)?;
    let stalls = stalls::find(&mut search);
    let stalled = Vec::from_iter(stalls.iter().map(|(place, _)| *place));
    let slowdowns = slowdowns::find(&mut search, &stalled);
    let found = stalls.into_iter().map(|(_, stall)| stall).chain(slowdowns).collect();
    Ok(Findings { context: view.merge_context(), found })
}

/// The groups of all searched dimensions, under one run of numbers.
struct Search<'a> {
    view: &'a View,
    groups: Vec<Groups<'a>>,
    places: Vec<usize>,
}

/// The place of all that passes the filter.
const WHOLE: usize = SEARCHED.len();
const STRIDE: usize = WHOLE + 1;

impl<'a> Search<'a> {
    fn new(view: &'a View) -> Result<Self> {
        let groups = SEARCHED.iter().map(|dimension| view.reader.groups(dimension));
        Ok(Self { view, groups: groups.collect::<Result<_>>()?, places: Vec::new() })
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
        Some((SEARCHED[place % STRIDE], key.name.clone()))
    }

    /// `is_everything` says that the group has all the pull requests in question. Then it explains
    /// nothing, unless it is what the reader asked about.
    fn may_name(&self, place: usize, is_everything: bool) -> bool {
        let Some(groups) = self.groups.get(place % STRIDE) else { return true };
        let (dimension, key) = (SEARCHED[place % STRIDE], &groups.keys[place / STRIDE]);
        let filter = &self.view.reader.filter;
        let is_subject =
            !filter.picked(dimension).is_empty() || (*dimension == REPO && !filter.narrows_repos());
        let says_nothing = key.is_unknown || (*dimension == AI && key.name == NONE);
        !says_nothing && (is_subject || !is_everything) && !self.view.hides(dimension, &key.name)
    }

    /// Breaks ties, so that the order of import never matters.
    fn rank(&self, place: usize) -> (usize, Option<String>) {
        (place % STRIDE, self.group(place).map(|(_, name)| name))
    }
}
