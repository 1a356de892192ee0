//! Collects each group's values of each metric, and sums them up.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::Figures;
use super::split::{Parts, Splitter};
use crate::analysis::log_rank::LogRank;
use crate::analysis::stats::{CRITICAL_Z, FEWEST, percentile, rank_sum_z};
use crate::model::dimensions::Dimension;
use crate::model::metrics::{KINDS, Metric, MetricUnit};
use crate::model::{Measure, is_rough, named_enum};
use crate::query::{Key, Picking, Result, at};
use crate::reports::merge::Trend;
use crate::reports::periods::Comparable;
use crate::reports::window::Edges;
use crate::reports::{Bucket, View};

named_enum! {
    /// A change is called one only when a test at the 5% level supports it.
    Direction { Up = "up", Down = "down", NoClearChange = "no_clear_change", TooFew = "too_few" }
}

/// One metric for one group.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Figure {
    /// The figure for the window, in the metric's unit; `null` without data.
    pub value: Option<f64>,
    /// The pull requests that the value rests on.
    pub count: i64,
    /// For a share: those of them that make it up.
    pub in_share: Option<i64>,
    /// The figure for the period to compare with.
    pub before: Option<f64>,
    /// The pull requests that `before` rests on.
    pub before_count: i64,
    /// The change that a test supports, over the repositories that have data for both periods.
    pub direction: Direction,
    /// It is not a count, and rests on fewer than 10 pull requests.
    pub small_sample: bool,
    /// A tenth or more of its durations are known only to the day or minute.
    pub approximate: bool,
    /// The figure in each of the report's `periods`.
    pub series: Vec<Option<f64>>,
    /// The pull requests that each of those rests on.
    pub series_counts: Vec<i64>,
}

/// It takes half the memory of `None`. No metric has a negative value.
const NO_VALUE: i32 = i32::MIN;

/// A pull request that the metrics of one kind count.
#[derive(Clone, Copy)]
struct Counted {
    /// 0 in the window to compare with, and from 1 on, one of the report's periods.
    period: u16,
    /// The window's part of the time that its repository has data for, out of `u16::MAX`. It is zero
    /// for a repository that cannot be compared.
    share_of_time: u16,
    uncertainty: i32,
}

/// What the metrics of one kind count.
#[derive(Default)]
struct Events {
    counted: Vec<Counted>,
    /// For each row, its places in `counted`.
    rows: Vec<Vec<u32>>,
    /// How many of the window's are in more than one group.
    overlapping: usize,
}

/// One row's values of one metric.
#[derive(Default)]
struct Values {
    /// Those of the window to compare with, then those of each period.
    all: Vec<i32>,
    /// Where each of these stretches ends.
    ends: Vec<usize>,
    rough: usize,
    /// Those of the repositories that can be compared, before and now.
    compared: [Vec<i32>; 2],
    /// For a count: how many more are the window's than its share of the time would give, and the variance of that.
    surplus: (f64, f64),
}

/// Its rows are the groups in `keys`, then the pull requests in no group, then all together, then any parts.
pub(in crate::reports) struct Tally {
    pub keys: Vec<Key>,
    pub periods: Vec<Bucket>,
    pub(super) parts: Parts,
    metrics: Vec<&'static Metric>,
    events: [Events; KINDS],
    /// For each metric, the value of each of its events, up to the last that has one.
    values: Vec<Vec<i32>>,
    /// For each wait that open pull requests count in, each row's test.
    tests: Vec<(Measure, Vec<LogRank>)>,
}

impl Tally {
    pub(crate) fn read(
        view: &View,
        dimension: &'static Dimension,
        metrics: &[&'static Metric],
    ) -> Result<Self> {
        Self::of(view, view.reader.merge_picking(), dimension, metrics)
    }

    pub(crate) fn of(
        view: &View,
        picking: Picking,
        dimension: &'static Dimension,
        metrics: &[&'static Metric],
    ) -> Result<Self> {
        Self::split(view, picking, (dimension, None), metrics)
    }

    pub(super) fn split(
        view: &View,
        picking: Picking,
        (dimension, split): (&'static Dimension, Option<&'static Dimension>),
        metrics: &[&'static Metric],
    ) -> Result<Self> {
        let mut splitter =
            split.map(|split| view.reader.groups(split)).transpose()?.map(Splitter::new);
        let mut parts = <[Vec<Vec<u32>>; KINDS]>::default();
        let periods = view.filter().days().split(view.filter().by)?;
        let (edges, windows) =
            (Edges::of(&periods, view.filter().tz), [view.window_before(), view.window()]);
        let (comparable, mut groups) = (Comparable::of(view), view.reader.groups(dimension)?);
        let (mut events, mut columns) =
            (<[Events; KINDS]>::default(), vec![Vec::new(); metrics.len()]);
        let mut ungrouped = <[Vec<u32>; KINDS]>::default();
        for (kind, (Events { counted, rows, overlapping }, ungrouped)) in
            events.iter_mut().zip(&mut ungrouped).enumerate()
        {
            let mut own = Vec::from_iter(
                metrics.iter().zip(&mut columns).filter(|(metric, _)| metric.kind() == kind),
            );
            let Some(&(dating, _)) = own.first() else { continue };
            for (is_now, window) in [false, true].into_iter().zip(windows) {
                let reader = if dating.is_of_a_moment() {
                    view.reader_before(window.end)
                } else {
                    Some(&view.reader)
                };
                let Some(reader) = reader else { continue };
                let holds = window.holds();
                reader.pulls(picking, window).for_each(|pull| {
                    let date = dating.dates(&pull);
                    if !date.map_or_else(|| dating.counts_in(&pull, window), holds) {
                        return;
                    }
                    let (judge, place, mut is_counted) = (reader.judge(pull), counted.len(), false);
                    for (metric, column) in &mut own {
                        if let Some(value) = metric.value(&pull, &judge) {
                            column.resize(place, NO_VALUE);
                            column.push(value);
                            is_counted = true;
                        }
                    }
                    if is_counted {
                        let period =
                            || date.map_or(periods.len(), |date| edges.bucket_of(date.get()) + 1);
                        let share = comparable
                            .share_of_time(pull.repo.id)
                            .map(|share| date.map_or(0.5, |_| share));
                        counted.push(Counted {
                            period: if is_now { period() as u16 } else { 0 },
                            share_of_time: share
                                .map_or(0, |share| (share * f64::from(u16::MAX)).ceil() as u16),
                            uncertainty: pull.slack,
                        });
                        let found = groups.of(pull);
                        if found.is_empty() {
                            ungrouped.push(place as u32);
                        }
                        found.iter().for_each(|group| at(rows, *group).push(place as u32));
                        if let Some(splitter) = &mut splitter {
                            splitter
                                .of(pull, found)
                                .iter()
                                .for_each(|part| at(&mut parts[kind], *part).push(place as u32));
                        }
                        *overlapping += usize::from(is_now && found.len() > 1);
                    }
                });
            }
        }
        let mut tests = Vec::new();
        for measure in
            BTreeSet::from_iter(metrics.iter().filter_map(|metric| metric.unfinished_wait()))
        {
            let (mut by_group, mut rest) = (Vec::<LogRank>::new(), [LogRank::default(); 2]);
            let mut by_part = Vec::<LogRank>::new();
            for (pull, wait) in comparable.waits(view, picking, measure) {
                let found = groups.of(pull);
                if let Some(splitter) = &mut splitter {
                    splitter
                        .of(pull, found)
                        .iter()
                        .for_each(|part| at(&mut by_part, *part).add(wait));
                }
                found.iter().for_each(|group| at(&mut by_group, *group).add(wait));
                rest[usize::from(!found.is_empty())..].iter_mut().for_each(|test| test.add(wait));
            }
            tests.push((measure, by_group, rest, by_part));
        }
        let keys = groups.keys;
        let all_rows = keys.len() + 2 + splitter.as_ref().map_or(0, Splitter::count);
        for ((Events { counted, rows, .. }, ungrouped), parts) in
            events.iter_mut().zip(ungrouped).zip(parts)
        {
            rows.resize(keys.len(), Vec::new());
            rows.extend([ungrouped, (0..counted.len() as u32).collect()].into_iter().chain(parts));
            rows.resize(all_rows, Vec::new());
        }
        let tests = Vec::from_iter(tests.into_iter().map(|(measure, mut rows, rest, parts)| {
            rows.resize(keys.len(), LogRank::default());
            rows.extend(rest.into_iter().chain(parts));
            rows.resize(all_rows, LogRank::default());
            (measure, rows)
        }));
        let parts = splitter.map(|splitter| splitter.finish(keys.len())).unwrap_or_default();
        Ok(Self { keys, periods, parts, metrics: metrics.to_vec(), events, values: columns, tests })
    }

    /// How the first row's values stand against the second's, in the window.
    pub(super) fn difference(&self, rows: [usize; 2], metric: usize) -> Direction {
        let [mut first, mut second] = rows.map(|row| Vec::from_iter(self.in_window(row, metric)));
        let [one, other] = rows.map(|row| self.value(row, metric));
        match rank_sum_z(&mut first, &mut second) {
            _ if first.len().min(second.len()) < FEWEST => Direction::TooFew,
            z if z > CRITICAL_Z && one > other => Direction::Up,
            z if z < -CRITICAL_Z && one < other => Direction::Down,
            _ => Direction::NoClearChange,
        }
    }

    /// The most pull requests of one kind in the window that are in more than one group.
    pub(crate) fn overlapping(&self) -> usize {
        self.events.iter().map(|events| events.overlapping).max().unwrap_or(0)
    }

    /// The row of this value, unless nothing counts in it.
    pub(crate) fn row_of(&self, value: &str) -> Option<usize> {
        self.keys.iter().position(|key| key.name == value).filter(|row| !self.is_empty(*row))
    }

    /// Frees the values.
    pub(crate) fn into_periods(self) -> Vec<Bucket> {
        self.periods
    }

    pub(crate) fn ungrouped(&self) -> usize {
        self.keys.len()
    }

    pub(crate) fn overall(&self) -> usize {
        self.keys.len() + 1
    }

    /// Whether no metric counts a pull request of this row, in either period.
    pub(crate) fn is_empty(&self, row: usize) -> bool {
        self.events.iter().all(|events| events.rows[row].is_empty())
    }

    fn in_window(&self, row: usize, metric: usize) -> impl Iterator<Item = i32> {
        let Events { counted, rows, .. } = &self.events[self.metrics[metric].kind()];
        let places = rows[row].iter().filter(|member| counted[**member as usize].period > 0);
        places.filter_map(move |place| self.value_at(*place, metric))
    }

    #[inline]
    fn value_at(&self, place: u32, metric: usize) -> Option<i32> {
        self.values[metric].get(place as usize).copied().filter(|value| *value != NO_VALUE)
    }

    /// The most pull requests that one metric counts.
    pub(crate) fn size(&self, row: usize) -> usize {
        (0..self.metrics.len()).map(|metric| self.in_window(row, metric).count()).max().unwrap_or(0)
    }

    pub(crate) fn value(&self, row: usize, metric: usize) -> Option<f64> {
        summed_up(self.metrics[metric], &mut Vec::from_iter(self.in_window(row, metric)))
    }

    pub(crate) fn figures(&self, row: usize) -> Figures {
        let by_period = self.events.each_ref().map(|Events { counted, rows, .. }| {
            let mut by_period =
                vec![Vec::new(); if counted.is_empty() { 0 } else { self.periods.len() + 1 }];
            for place in &rows[row] {
                let counted = counted[*place as usize];
                by_period[usize::from(counted.period)].push((*place, counted));
            }
            by_period
        });
        let figure = |(column, metric): (usize, &&'static Metric)| {
            let test =
                self.tests.iter().find(|(measure, _)| Some(*measure) == metric.unfinished_wait());
            let all = Vec::with_capacity(self.events[metric.kind()].rows[row].len());
            let mut values = Values { all, ..Values::default() };
            for period in 0..=self.periods.len() {
                for (place, counted) in by_period[metric.kind()].get(period).into_iter().flatten() {
                    let Some(value) = self.value_at(*place, column) else { continue };
                    values.add(value, counted, test.is_none());
                }
                values.ends.push(values.all.len());
            }
            (metric.name, values.figure(metric, test.map(|(_, rows)| rows[row])))
        };
        self.metrics.iter().enumerate().map(figure).collect()
    }
}

impl Values {
    #[inline]
    fn add(&mut self, value: i32, counted: &Counted, is_tested_here: bool) {
        let is_now = counted.period > 0;
        self.all.push(value);
        self.rough += usize::from(is_now && is_rough(value.into(), counted.uncertainty.into()));
        if is_tested_here && counted.share_of_time > 0 {
            let share = f64::from(counted.share_of_time) / f64::from(u16::MAX);
            self.compared[usize::from(is_now)].push(value);
            self.surplus = (
                self.surplus.0 + f64::from(is_now) - share,
                self.surplus.1 + share * (1.0 - share),
            );
        }
    }

    /// `None` where there is too little to test.
    fn z(&mut self, metric: &Metric) -> Option<f64> {
        let ([before, now], (surplus, variance)) = (&mut self.compared, self.surplus);
        match metric.unit {
            // The periods may differ in length, so it is the rates that are compared.
            MetricUnit::Count => (before.len() + now.len() >= FEWEST && variance > 0.0)
                .then(|| surplus / variance.sqrt()),
            _ => (before.len().min(now.len()) >= FEWEST).then(|| rank_sum_z(now, before)),
        }
    }

    fn figure(mut self, metric: &Metric, test: Option<LogRank>) -> Figure {
        let (z, unit) = (self.z(metric), metric.unit);
        let Self { mut all, ends, rough, .. } = self;
        let periods = || ends.windows(2).map(|ends| ends[0]..ends[1]);
        // The periods come first, since a median reorders the values.
        let series = periods()
            .map(|period| summed_up(metric, &mut all[period]).filter(|_| !metric.is_of_a_moment()))
            .collect();
        let (before, now) = all.split_at_mut(ends[0]);
        let (value, earlier, count) =
            (summed_up(metric, now), summed_up(metric, before), now.len());
        let direction = match (test.map(|test| Trend::of(test.shift(), [earlier, value])), z) {
            (Some(Trend::Slower), _) => Direction::Up,
            (Some(Trend::Faster), _) => Direction::Down,
            (Some(Trend::TooFew), _) | (None, None) => Direction::TooFew,
            (None, Some(z)) if z > CRITICAL_Z && (unit == MetricUnit::Count || value > earlier) => {
                Direction::Up
            }
            (None, Some(z))
                if z < -CRITICAL_Z && (unit == MetricUnit::Count || value < earlier) =>
            {
                Direction::Down
            }
            _ => Direction::NoClearChange,
        };
        Figure {
            value,
            count: count as i64,
            in_share: (unit == MetricUnit::Share).then(|| now.iter().copied().map(i64::from).sum()),
            before: earlier,
            before_count: before.len() as i64,
            direction,
            small_sample: unit != MetricUnit::Count
                && !metric.is_of_a_moment()
                && (1..FEWEST).contains(&count),
            approximate: unit == MetricUnit::Seconds && rough > 0 && rough * 10 >= count,
            series_counts: periods().map(|period| period.len() as i64).collect(),
            series,
        }
    }
}

fn summed_up(metric: &Metric, values: &mut [i32]) -> Option<f64> {
    match metric.unit {
        MetricUnit::Count => Some(values.len() as f64),
        MetricUnit::Seconds if metric.is_of_a_moment() => {
            values.iter().max().copied().map(f64::from)
        }
        MetricUnit::Seconds | MetricUnit::Lines => percentile(values, 0.5),
        MetricUnit::Mean | MetricUnit::Share => (!values.is_empty())
            .then(|| values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64),
    }
}
