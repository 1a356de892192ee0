//! The parts of time to merge that say why: targets, groups and single pull requests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::breakdowns::{self, Breakdowns};
use super::survival::{self, Survival};
use crate::analysis::stats::share;
use crate::model::metrics::{self, Judge};
use crate::model::{Clock, Measure, RepoId, Time};
use crate::query::Result;
use crate::reports::View;
use crate::reports::pulls::{self, Pull};
use crate::snapshot::Entry;

const SLOWEST: usize = 10;
const MOST_POINTS: usize = 300;
/// Where each bin of the distribution ends, in hours.
const BIN_HOURS: [i32; 8] = [1, 4, 24, 72, 168, 336, 720, 2160];

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Detail {
    /// How many merges kept each target.
    pub targets: Vec<TargetMet>,
    /// Time to merge by group.
    pub breakdowns: Breakdowns,
    /// How many merges took how long.
    pub distribution: Vec<Bin>,
    /// Single pull requests: all of them, or an even sample of 300.
    pub scatter: Vec<Point>,
    /// The ten slowest merges.
    pub slowest: Vec<Pull>,
    /// How soon the pull requests that were opened in the window get merged.
    pub survival: Survival,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TargetMet {
    /// The wait that the target limits.
    pub measure: Measure,
    /// The target as the settings give it.
    pub target: String,
    /// The target in seconds.
    pub seconds: i64,
    /// The target's own clock, whatever the filter's.
    pub clock: Clock,
    /// Merges that kept it.
    pub met: i64,
    /// Merges that it can judge. One that outlived it with no response counts as a miss.
    pub of: i64,
    /// `met` over `of`, from 0 to 1.
    pub share: Option<f64>,
    /// Some were held to another target: their team's, or the one that held when they were opened.
    pub varies: bool,
}

/// Times to merge from `min` to `max` seconds, both included.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Bin {
    /// The least time to merge in it, in seconds.
    pub min: i32,
    /// The most, in seconds; `null` for the last.
    pub max: Option<i32>,
    /// Merges in it.
    pub pulls: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Point {
    /// The repository, as `owner/name`.
    pub repo: String,
    /// Its number in the repository.
    pub number: i32,
    /// When it was merged.
    pub merged_at: DateTime<Utc>,
    /// Its time to merge, in seconds.
    pub time_to_merge: i32,
}

pub(super) struct Collector<'a> {
    view: &'a View,
    targets: Vec<TargetMet>,
    breakdowns: breakdowns::Collector<'a>,
    bins: [i64; BIN_HOURS.len() + 1],
    slowest: BinaryHeap<(Reverse<i32>, i64, i32, RepoId)>,
    points: BinaryHeap<(u64, i64, i32, i32, RepoId)>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(view: &'a View) -> Result<Self> {
        let usual = view.terms_of_window();
        let target = |measure| {
            usual.targets.of(measure).map(|target| TargetMet {
                measure,
                target: target.into(),
                seconds: target.seconds(usual.hours),
                clock: target.clock,
                met: 0,
                of: 0,
                share: None,
                varies: false,
            })
        };
        Ok(Self {
            view,
            targets: [Measure::FirstResponse, Measure::TimeToMerge]
                .into_iter()
                .filter_map(target)
                .collect(),
            breakdowns: breakdowns::Collector::new(view)?,
            bins: Default::default(),
            slowest: BinaryHeap::new(),
            points: BinaryHeap::new(),
        })
    }

    pub(super) fn add(&mut self, merge: Entry<'a>) {
        let clock = self.view.filter().clock;
        let Some(seconds) = merge.measure(Measure::TimeToMerge, clock) else { return };
        self.breakdowns.add(merge, seconds);
        self.bins[BIN_HOURS.partition_point(|hours| hours * 3600 <= seconds)] += 1;
        for target in &mut self.targets {
            let Some(own) = self.view.reader.judge(merge).target(target.measure) else { continue };
            target.varies |= own != (target.clock, target.seconds);
            let is_met = metrics::on_target(&merge, target.measure, &self.view.reader.judge(merge));
            target.of += i64::from(is_met.is_some());
            target.met += i64::from(is_met == Some(true));
        }
        let (at, number, repo) = (merge.ended_at.get(), merge.number, merge.repo.id);
        keep_least(&mut self.slowest, SLOWEST, (Reverse(seconds), at, number, repo));
        // Scrambled by a multiplicative hash: an even sample that is the same every time.
        let lot = (at as u64 ^ number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        keep_least(&mut self.points, MOST_POINTS, (lot, at, number, seconds, repo));
    }

    pub(super) fn finish(mut self) -> Detail {
        let view = self.view;
        let slowest =
            self.slowest.into_sorted_vec().into_iter().map(|(_, _, number, repo)| (repo, number));
        let name = |repo| view.reader.repo_name(repo).to_owned();
        let point = |(_, merged_at, number, time_to_merge, repo)| Point {
            repo: name(repo),
            number,
            merged_at: Time::from_timestamp(merged_at, 0).unwrap_or_default(),
            time_to_merge,
        };
        let mut scatter = Vec::from_iter(self.points.into_iter().map(point));
        scatter.sort_by(|a, b| {
            (a.merged_at, a.number, &a.repo).cmp(&(b.merged_at, b.number, &b.repo))
        });
        let bin = |(index, pulls): (usize, i64)| Bin {
            min: index.checked_sub(1).map_or(0, |below| BIN_HOURS[below] * 3600),
            max: BIN_HOURS.get(index).map(|hours| hours * 3600 - 1),
            pulls,
        };
        self.targets.iter_mut().for_each(|target| target.share = share(target.met, target.of));
        Detail {
            targets: self.targets,
            breakdowns: self.breakdowns.finish(view),
            distribution: self.bins.into_iter().enumerate().map(bin).collect(),
            scatter,
            slowest: pulls::by_keys(view, slowest).collect(),
            survival: survival::estimate(view),
        }
    }
}

fn keep_least<T: Ord>(heap: &mut BinaryHeap<T>, most: usize, value: T) {
    if heap.len() < most {
        heap.push(value);
    } else if let Some(mut greatest) = heap.peek_mut().filter(|greatest| value < **greatest) {
        *greatest = value;
    }
}
