//! What each person reviewed: in all, week by week, and for whom.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{HeatMap, HeatRow, MOST_PEOPLE, Pair, Reviewer};
use crate::model::{Act, ActorId, Period, Row};
use crate::query::Result;
use crate::reports::window::Edges;
use crate::reports::{Bucket, Depth, View};

const MOST_WEEKS: usize = 26;

/// One person's. All but `reviews` count distinct pull requests.
#[derive(Default)]
pub(super) struct Load {
    pub reviews: i64,
    pub pulls: i64,
    pub lines: Option<i64>,
    pub pulls_before: i64,
    pub discounted_approvals: i64,
    /// In all the heat map's weeks together, and in each.
    lately: i64,
    weekly: [u32; MOST_WEEKS],
    /// The author of each pull request.
    authors: Vec<ActorId>,
}

/// Of everyone who reviewed in the window, or in the period to compare with.
pub(super) struct Loads {
    pub of: FxHashMap<ActorId, Load>,
    depth: Depth,
    start: i64,
    start_before: i64,
    weeks: Vec<Bucket>,
    edges: Edges,
}

impl Loads {
    pub(super) fn new(view: &View, depth: Depth) -> Result<Self> {
        let weeks = last_weeks(view)?;
        Ok(Self {
            of: FxHashMap::default(),
            depth,
            start: view.window().seconds().start,
            start_before: view.window_before().seconds().start,
            edges: Edges::of(&weeks, view.filter().tz),
            weeks,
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
        let lately = self.edges.span();
        if self.depth == Depth::Full && lately.contains(&when.at.get()) {
            let week = self.edges.bucket_of(when.at.get());
            load.lately += i64::from(when.is_first_since(lately.start));
            load.weekly[week] += u32::from(when.is_first_since(self.edges.start_of(week)));
        }
    }

    /// `active` is everyone who reviewed in the window, the busiest first.
    pub(super) fn heat_map(&self, view: &View, active: &[(ActorId, Reviewer)]) -> HeatMap {
        let mut busiest = Vec::from_iter(active.iter().map(|(id, person)| (&self.of[id], person)));
        if self.weeks.first().is_some_and(|first| first.from > view.filter().from) {
            // The busiest of a long window may have left long ago.
            busiest.retain(|(load, _)| load.lately > 0);
            busiest.sort_by_key(|(load, _)| Reverse(load.lately));
        }
        let active = busiest.len();
        let row = |(load, person): (&Load, &Reviewer)| HeatRow {
            login: person.login.clone(),
            pulls_reviewed: load.weekly[..self.weeks.len()].iter().map(|n| i64::from(*n)).collect(),
        };
        let rows = busiest.into_iter().take(MOST_PEOPLE).map(row).collect();
        HeatMap { weeks: self.weeks.clone(), rows, active }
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

/// Those of the window's weeks that end where its data does.
fn last_weeks(view: &View) -> Result<Vec<Bucket>> {
    let filter = view.filter();
    let last_known = view.context.data.fresh_at.map_or(filter.to, |fresh| filter.day_of(fresh));
    let to = last_known.clamp(filter.from, filter.to);
    let from = filter.from.max(Bucket::ending(to, 7 * (MOST_WEEKS as i64 + 1)).from);
    let mut weeks = Bucket { from, to }.split(Period::Week)?;
    weeks.drain(..weeks.len().saturating_sub(MOST_WEEKS));
    Ok(weeks)
}
