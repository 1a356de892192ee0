//! What each person reviewed: in all, over time, and for whom.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{HeatMap, HeatRow, MOST_PEOPLE, Pair, Reviewer};
use crate::model::{Act, ActorId, Period, Row};
use crate::query::{Result, at};
use crate::reports::window::Edges;
use crate::reports::{Bucket, Depth, View};

/// Longer periods are taken until the window has no more than this many.
const MOST_PERIODS: usize = 60;

/// One person's. All but `reviews` count distinct pull requests.
#[derive(Default)]
pub(super) struct Load {
    pub reviews: i64,
    pub pulls: i64,
    pub lines: Option<i64>,
    pub pulls_before: i64,
    pub discounted_approvals: i64,
    /// By period, up to the last in which they reviewed.
    over_time: Vec<u32>,
    /// The author of each pull request.
    authors: Vec<ActorId>,
}

/// Of everyone who reviewed in the window, or in the period to compare with.
pub(super) struct Loads {
    pub of: FxHashMap<ActorId, Load>,
    depth: Depth,
    start: i64,
    start_before: i64,
    by: Period,
    periods: Vec<Bucket>,
    edges: Edges,
}

impl Loads {
    pub(super) fn new(view: &View, depth: Depth) -> Result<Self> {
        let (by, periods) = periods(view)?;
        Ok(Self {
            of: FxHashMap::default(),
            depth,
            start: view.window().seconds().start,
            start_before: view.window_before().seconds().start,
            edges: Edges::of(&periods, view.filter().tz),
            by,
            periods,
        })
    }

    pub(super) fn add_before(&mut self, review: &Act) {
        let is_first = review.when.is_first_since(self.start_before);
        self.of.entry(review.actor).or_default().pulls_before += i64::from(is_first);
    }

    pub(super) fn add(&mut self, pull: &Row, review: &Act) {
        let (load, when) = (self.of.entry(review.actor).or_default(), review.when);
        load.reviews += 1;
        load.discounted_approvals += i64::from(review.is_discounted);
        if when.is_first_since(self.start) {
            load.pulls += 1;
            if let Some(lines) = pull.lines.get() {
                *load.lines.get_or_insert(0) += i64::from(lines);
            }
            if self.depth == Depth::Full {
                load.authors.push(pull.owner_or_author);
            }
        }
        if self.depth == Depth::Full && self.edges.span().contains(&when.at.get()) {
            let period = self.edges.bucket_of(when.at.get());
            *at(&mut load.over_time, period) +=
                u32::from(when.is_first_since(self.edges.start_of(period)));
        }
    }

    pub(super) fn series(&self, load: &Load) -> Vec<i64> {
        (0..self.periods.len())
            .map(|period| load.over_time.get(period).map_or(0, |pulls| i64::from(*pulls)))
            .collect()
    }

    /// `active` is everyone who reviewed in the window, the busiest first.
    pub(super) fn heat_map(&self, active: &[(ActorId, Reviewer)]) -> HeatMap {
        let row = |(_, person): &(_, Reviewer)| HeatRow {
            login: person.login.clone(),
            pulls_reviewed: person.series.clone(),
        };
        let rows = active.iter().take(MOST_PEOPLE).map(row).collect();
        HeatMap { by: self.by, weeks: self.periods.clone(), rows, active: active.len() }
    }

    pub(super) fn pairs(&self, view: &View, active: &[(ActorId, Reviewer)]) -> Vec<Pair> {
        let mut by_author: FxHashMap<ActorId, [i64; MOST_PEOPLE]> = FxHashMap::default();
        for (place, (reviewer, _)) in active.iter().take(MOST_PEOPLE).enumerate() {
            for author in &self.of[reviewer].authors {
                by_author.entry(*author).or_default()[place] += 1;
            }
        }
        let mut authors = Vec::from_iter(&by_author);
        authors.sort_by_cached_key(|(id, pulls)| (Reverse(pulls.iter().sum::<i64>()), **id));
        authors.truncate(MOST_PEOPLE);
        let actors = view.reader.accounts();
        let mut pairs = Vec::new();
        for (author, pulls) in authors {
            for ((_, person), pulls) in active.iter().zip(pulls).filter(|(_, pulls)| **pulls > 0) {
                pairs.push(Pair {
                    reviewer: person.login.clone(),
                    author: actors.login(*author),
                    pulls_reviewed: *pulls,
                });
            }
        }
        pairs
    }
}

/// The window as far as its data goes, in weeks or in longer periods.
fn periods(view: &View) -> Result<(Period, Vec<Bucket>)> {
    let filter = view.filter();
    let last_known = view.context.data.fresh_at.map_or(filter.to, |fresh| filter.day_of(fresh));
    let days = Bucket { from: filter.from, to: last_known.clamp(filter.from, filter.to) };
    let fits = |(by, length): &(Period, i64)| {
        *by >= filter.by && days.days() / length < MOST_PERIODS as i64
    };
    let by = [(Period::Week, 7), (Period::Month, 30)]
        .into_iter()
        .find(fits)
        .map_or(Period::Quarter, |(by, _)| by);
    let mut periods = days.split(by)?;
    // A window may begin decades before its data.
    periods.drain(..periods.len().saturating_sub(2 * MOST_PERIODS));
    Ok((by, periods))
}
