//! The parts of time to merge that say why: rounds, targets, single pull requests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::breakdowns::{self, Breakdowns};
use super::survival::{Lives, Survival};
use crate::analysis::stats::share;
use crate::model::{Clock, ItemKey, Measure, RepoId, Time};
use crate::reports::pulls::{self, Pull};
use crate::reports::summary::Sample;
use crate::reports::{Summary, View};
use crate::store::packs::facts::{Merge, MergeTimes};
use crate::store::read::{Result, TermsFinder};

const SLOWEST: usize = 10;
const MOST_POINTS: usize = 300;
/// Where each bin of the distribution ends, in hours.
const BIN_HOURS: [i32; 8] = [1, 4, 24, 72, 168, 336, 720, 2160];
/// The last count of rounds stands for that many or more.
const MOST_ROUNDS: usize = 6;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Detail {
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
pub struct TargetMet {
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
pub struct Rounds {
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
pub struct RoundCount {
    pub rounds: usize,
    pub or_more: bool,
    pub pulls: i64,
}

/// Times to merge from `min` to `max` seconds, both included.
#[derive(Debug, Serialize, ToSchema)]
pub struct Bin {
    pub min: i32,
    pub max: Option<i32>,
    pub pulls: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Point {
    pub repo: String,
    pub number: i32,
    pub merged_at: DateTime<Utc>,
    pub time_to_merge: i32,
}

#[derive(Default)]
pub(super) struct Collector {
    pub lives: Lives,
    targets: Vec<TargetMet>,
    terms: Option<TermsFinder>,
    breakdowns: breakdowns::Collector,
    bins: [i64; BIN_HOURS.len() + 1],
    round_counts: [i64; MOST_ROUNDS + 1],
    all_rounds: i64,
    pulls_re_reviewed: i64,
    re_reviews: Sample,
    on_reviewers: Sample,
    on_author: Sample,
    on_merge: Sample,
    slowest: BinaryHeap<(Reverse<i32>, i64, i32, RepoId)>,
    points: BinaryHeap<(u64, i64, i32, i32, RepoId)>,
}

impl Collector {
    pub(super) async fn new(view: &mut View) -> Result<Self> {
        let breakdowns = breakdowns::Collector::new(view).await?;
        let rules = &view.reader.rules;
        let may_vary = rules.terms_differ_by_team() || rules.targets_have_changed();
        let terms = may_vary.then(|| view.reader.terms());
        let (mut collector, usual) =
            (Self { breakdowns, terms, ..Self::default() }, view.terms_of_window());
        for measure in [Measure::FirstResponse, Measure::TimeToMerge] {
            collector.targets.extend(usual.targets.of(measure).map(|target| TargetMet {
                measure,
                target: target.into(),
                seconds: target.seconds(usual.hours),
                clock: target.clock,
                met: 0,
                of: 0,
                share: None,
                varies: false,
            }));
        }
        Ok(collector)
    }

    /// `times` are the merge's own, on the filter's clock.
    pub(super) fn add(&mut self, repo: RepoId, merge: &Merge<'_>, times: &MergeTimes) {
        let (seconds, uncertainty) = (times.time_to_merge(), merge.slack);
        self.breakdowns.add((repo, merge.number), seconds, uncertainty);
        self.bins[BIN_HOURS.partition_point(|hours| hours * 3600 <= seconds)] += 1;
        let terms =
            self.terms.as_ref().map(|it| it.of_pull(merge.owner_or_author(), merge.opened_at()));
        for target in &mut self.targets {
            let own = terms.map(|terms| {
                terms.targets.of(target.measure).map(|it| (it.clock, it.seconds(terms.hours)))
            });
            let Some((clock, most)) = own.unwrap_or(Some((target.clock, target.seconds))) else {
                continue;
            };
            target.varies |= (clock, most) != (target.clock, target.seconds);
            let times = merge.times.on(clock);
            let taken = match target.measure {
                Measure::FirstResponse => times.first_response,
                _ => Some(times.time_to_merge()),
            };
            target.of += i64::from(taken.is_some());
            target.met += i64::from(taken.is_some_and(|taken| i64::from(taken) <= most));
        }
        if let Some(rounds) = merge.rounds {
            self.round_counts[(rounds as usize).min(MOST_ROUNDS)] += 1;
            self.all_rounds += i64::from(rounds);
        }
        if let Some(review) = &times.review {
            self.pulls_re_reviewed += i64::from(!review.re_reviews.is_empty());
            review.re_reviews.iter().for_each(|wait| self.re_reviews.add(*wait, uncertainty));
            self.on_reviewers.add(review.on_reviewers, uncertainty);
            self.on_author.add(review.on_author, uncertainty);
            self.on_merge.add(times.on_merge(), uncertainty);
        }
        let Merge { at, number, .. } = *merge;
        keep_least(&mut self.slowest, SLOWEST, (Reverse(seconds), at, number, repo));
        // Scrambled by a multiplicative hash: an even sample that is the same every time.
        let lot = (at as u64 ^ number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        keep_least(&mut self.points, MOST_POINTS, (lot, at, number, seconds, repo));
    }

    pub(super) async fn finish(mut self, view: &mut View) -> Result<Detail> {
        let slowest = std::mem::take(&mut self.slowest).into_sorted_vec().into_iter();
        let slowest: Vec<ItemKey> = slowest.map(|(_, _, number, repo)| (repo, number)).collect();
        let name = |repo| view.reader.repo_name(repo).to_owned();
        let point = |(_, merged_at, number, time_to_merge, repo)| Point {
            repo: name(repo),
            number,
            merged_at: Time::from_timestamp(merged_at, 0).unwrap_or_default(),
            time_to_merge,
        };
        let mut scatter = Vec::from_iter(std::mem::take(&mut self.points).into_iter().map(point));
        scatter.sort_by(|a, b| {
            (a.merged_at, a.number, &a.repo).cmp(&(b.merged_at, b.number, &b.repo))
        });
        let bin = |(index, pulls): (usize, i64)| Bin {
            min: index.checked_sub(1).map_or(0, |below| BIN_HOURS[below] * 3600),
            max: BIN_HOURS.get(index).map(|hours| hours * 3600 - 1),
            pulls,
        };
        self.targets.iter_mut().for_each(|target| target.share = share(target.met, target.of));
        Ok(Detail {
            rounds: self.rounds(),
            targets: self.targets,
            breakdowns: self.breakdowns.finish(),
            distribution: self.bins.into_iter().enumerate().map(bin).collect(),
            scatter,
            slowest: pulls::by_keys(view, &slowest).await?,
            survival: self.lives.estimate(view),
        })
    }

    fn rounds(&self) -> Rounds {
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
