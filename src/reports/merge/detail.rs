//! The parts of time to merge that say why: rounds, targets, single pull requests.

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
use crate::reports::pulls::{self, Pull};
use crate::reports::summary::Sample;
use crate::reports::{Summary, View};
use crate::snapshot::Entry;

const SLOWEST: usize = 10;
const MOST_POINTS: usize = 300;
/// Where each bin of the distribution ends, in hours.
const BIN_HOURS: [i32; 8] = [1, 4, 24, 72, 168, 336, 720, 2160];
/// The last count of rounds stands for that many or more.
const MOST_ROUNDS: usize = 6;

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Detail {
    pub targets: Vec<TargetMet>,
    pub rounds: Rounds,
    pub breakdowns: Breakdowns,
    pub distribution: Vec<Bin>,
    /// Single pull requests: all of them, or an even sample of 300.
    pub scatter: Vec<Point>,
    pub slowest: Vec<Pull>,
    pub survival: Survival,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TargetMet {
    pub measure: Measure,
    pub target: String,
    pub seconds: i64,
    /// The target's own clock, whatever the filter's.
    pub clock: Clock,
    pub met: i64,
    pub of: i64,
    pub share: Option<f64>,
    /// Some were held to another target: their team's, or the one that held when they were opened.
    pub varies: bool,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Rounds {
    pub mean: Option<f64>,
    pub counts: Vec<RoundCount>,
    /// Each wait for a review after the first round.
    pub re_review: Summary,
    pub pulls_re_reviewed: i64,
    pub on_reviewers: Summary,
    pub on_author: Summary,
    /// Seconds over all pull requests. Time as a draft is in neither.
    pub total_on_reviewers: i64,
    pub total_on_author: i64,
    /// Approved, and with no further review asked for.
    pub on_merge: Summary,
    pub total_on_merge: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct RoundCount {
    pub rounds: usize,
    pub or_more: bool,
    pub pulls: i64,
}

/// Times to merge from `min` to `max` seconds, both included.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Bin {
    pub min: i32,
    pub max: Option<i32>,
    pub pulls: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Point {
    pub repo: String,
    pub number: i32,
    pub merged_at: DateTime<Utc>,
    pub time_to_merge: i32,
}

pub(super) struct Collector<'a> {
    view: &'a View,
    targets: Vec<TargetMet>,
    breakdowns: breakdowns::Collector<'a>,
    bins: [i64; BIN_HOURS.len() + 1],
    rounds: RoundTally,
    slowest: BinaryHeap<(Reverse<i32>, i64, i32, RepoId)>,
    points: BinaryHeap<(u64, i64, i32, i32, RepoId)>,
}

#[derive(Default)]
struct RoundTally {
    round_counts: [i64; MOST_ROUNDS + 1],
    all_rounds: i64,
    pulls_re_reviewed: i64,
    re_reviews: Sample,
    on_reviewers: Sample,
    on_author: Sample,
    on_merge: Sample,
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
            rounds: RoundTally::default(),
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
            let is_met = metrics::is_within(&merge, target.measure, own);
            target.of += i64::from(is_met.is_some());
            target.met += i64::from(is_met == Some(true));
        }
        self.rounds.add(merge, clock);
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
            rounds: self.rounds.finish(),
            targets: self.targets,
            breakdowns: self.breakdowns.finish(view),
            distribution: self.bins.into_iter().enumerate().map(bin).collect(),
            scatter,
            slowest: pulls::by_keys(view, slowest).collect(),
            survival: survival::estimate(view),
        }
    }
}

impl RoundTally {
    fn add(&mut self, merge: Entry<'_>, clock: Clock) {
        let Some(rounds) = merge.rounds.get() else { return };
        self.round_counts[(rounds as usize).min(MOST_ROUNDS)] += 1;
        self.all_rounds += i64::from(rounds);
        self.pulls_re_reviewed += i64::from(!merge.re_reviews().is_empty());
        merge
            .re_reviews()
            .iter()
            .for_each(|wait| self.re_reviews.add(*wait.on(clock), merge.slack));
        self.on_reviewers.add(merge.measure(Measure::OnReviewers, clock), merge.slack);
        self.on_author.add(merge.measure(Measure::OnAuthor, clock), merge.slack);
        self.on_merge.add(merge.measure(Measure::OnMerge, clock), merge.slack);
    }

    fn finish(self) -> Rounds {
        let count = |(rounds, pulls)| RoundCount { rounds, or_more: rounds == MOST_ROUNDS, pulls };
        let counts = self.round_counts.into_iter().enumerate().map(count);
        Rounds {
            mean: share(self.all_rounds, self.round_counts.iter().sum()),
            counts: counts.filter(|count| count.rounds > 0 || count.pulls > 0).collect(),
            re_review: self.re_reviews.summary(),
            pulls_re_reviewed: self.pulls_re_reviewed,
            on_reviewers: self.on_reviewers.summary(),
            on_author: self.on_author.summary(),
            total_on_reviewers: self.on_reviewers.total(),
            total_on_author: self.on_author.total(),
            on_merge: self.on_merge.summary(),
            total_on_merge: self.on_merge.total(),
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
