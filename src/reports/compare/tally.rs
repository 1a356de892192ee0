//! Collects each group's values of each metric, and sums them up.

use serde::Serialize;
use utoipa::ToSchema;

use super::Figures;
use crate::analysis::stats::{percentile, rank_sum_z};
use crate::model::dimensions::Dimension;
use crate::model::metrics::{Metric, MetricUnit};
use crate::model::{is_rough, named_enum};
use crate::query::{Key, Result, at};
use crate::reports::merge::{CRITICAL_Z, FEWEST};
use crate::reports::window::Edges;
use crate::reports::{Bucket, View};

named_enum! {
    /// A change is called one only when a test at the 5% level supports it.
    Direction { Up = "up", Down = "down", NoClearChange = "no_clear_change", TooFew = "too_few" }
}

/// One metric for one group.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Figure {
    pub value: Option<f64>,
    /// The pull requests that the value rests on.
    pub count: i64,
    /// For a share: those of them that make it up.
    pub in_share: Option<i64>,
    /// The value and the count in the period to compare with.
    pub before: Option<f64>,
    pub before_count: i64,
    pub direction: Direction,
    /// It is not a count, and rests on fewer than 10 pull requests.
    pub small_sample: bool,
    /// A tenth or more of its durations are known only to the day or minute.
    pub approximate: bool,
    /// The value and the count in each of the report's `periods`.
    pub series: Vec<Option<f64>>,
    pub series_counts: Vec<i64>,
}

/// It takes half the memory of `None`. No metric has a negative value.
const NO_VALUE: i32 = i32::MIN;

/// A pull request's opening or merge.
#[derive(Clone)]
struct Counted {
    /// 0 in the window to compare with, and from 1 on, one of the report's periods.
    period: u16,
    uncertainty: i32,
}

/// The openings, or the merges. They are apart because each metric has values for only one.
#[derive(Default)]
struct Events {
    counted: Vec<Counted>,
    /// For each row, its places in `counted`.
    rows: Vec<Vec<u32>>,
}

impl Events {
    /// Which of the two a metric counts.
    fn place_for(metric: &Metric) -> usize {
        usize::from(!metric.counts_openings())
    }
}

/// One row's values of one metric.
struct Values {
    /// Those of the window to compare with, then those of each period.
    all: Vec<i32>,
    /// Where each of these stretches ends.
    ends: Vec<usize>,
    rough: usize,
}

/// Its rows are the groups in `keys`, then the pull requests in no group, then all together.
pub(in crate::reports) struct Tally {
    pub keys: Vec<Key>,
    pub periods: Vec<Bucket>,
    metrics: Vec<&'static Metric>,
    events: [Events; 2],
    /// For each metric, the value of each of its events, up to the last that has one.
    values: Vec<Vec<i32>>,
    /// The window's part of the time in both periods for which there is data.
    share_of_time: f64,
}

impl Tally {
    pub(crate) fn read(
        view: &View,
        dimension: &'static Dimension,
        metrics: &[&'static Metric],
    ) -> Result<Self> {
        let periods = view.filter().days().split(view.filter().by)?;
        let (edges, windows) =
            (Edges::of(&periods, view.filter().tz), [view.window_before(), view.window()]);
        let (reader, mut groups) = (&view.reader, view.reader.groups(dimension)?);
        let (mut events, mut columns) = (<[Events; 2]>::default(), vec![Vec::new(); metrics.len()]);
        let mut ungrouped = [Vec::new(), Vec::new()];
        for (kind, (Events { counted, rows }, ungrouped)) in
            events.iter_mut().zip(&mut ungrouped).enumerate()
        {
            let mut own = Vec::from_iter(
                metrics
                    .iter()
                    .zip(&mut columns)
                    .filter(|(metric, _)| Events::place_for(metric) == kind),
            );
            let Some(&(dating, _)) = own.first() else { continue };
            for (is_now, window) in [false, true].into_iter().zip(windows) {
                let holds = window.holds();
                reader.pulls(reader.merge_picking(), window).for_each(|pull| {
                    let Some(date) = dating.dates(&pull).filter(|date| holds(*date)) else {
                        return;
                    };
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
                            if is_now { edges.bucket_of(date.get()) as u16 + 1 } else { 0 };
                        counted.push(Counted { period, uncertainty: pull.slack });
                        match groups.of(pull) {
                            [] => ungrouped.push(place as u32),
                            found => {
                                found.iter().for_each(|group| at(rows, *group).push(place as u32))
                            }
                        }
                    }
                });
            }
        }
        let keys = groups.keys;
        for (Events { counted, rows }, ungrouped) in events.iter_mut().zip(ungrouped) {
            rows.resize(keys.len(), Vec::new());
            rows.extend([ungrouped, (0..counted.len() as u32).collect()]);
        }
        let start = reader.first_opening().unwrap_or_default();
        let end = view.reader.repos.iter().map(|repo| view.judged_at(*repo)).max().unwrap_or(start);
        let [before, now] =
            windows.map(|it| (it.end.min(end) - it.start.max(start)).as_seconds_f64().max(0.0));
        Ok(Self {
            keys,
            periods,
            metrics: metrics.to_vec(),
            events,
            values: columns,
            share_of_time: now / (now + before),
        })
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
        let Events { counted, rows } = &self.events[Events::place_for(self.metrics[metric])];
        let places = rows[row].iter().filter(|it| counted[**it as usize].period > 0);
        places.filter_map(move |place| self.value_at(*place, metric))
    }

    fn value_at(&self, place: u32, metric: usize) -> Option<i32> {
        self.values[metric].get(place as usize).copied().filter(|value| *value != NO_VALUE)
    }

    /// The most pull requests that one metric counts.
    pub(crate) fn size(&self, row: usize) -> usize {
        (0..self.metrics.len()).map(|metric| self.in_window(row, metric).count()).max().unwrap_or(0)
    }

    pub(crate) fn value(&self, row: usize, metric: usize) -> Option<f64> {
        summed_up(self.metrics[metric].unit, &mut Vec::from_iter(self.in_window(row, metric)))
    }

    pub(crate) fn figures(&self, row: usize) -> Figures {
        let by_period = self.events.each_ref().map(|Events { counted, rows }| {
            let mut by_period = vec![Vec::new(); self.periods.len() + 1];
            for place in &rows[row] {
                let Counted { period, uncertainty } = counted[*place as usize];
                by_period[usize::from(period)].push((*place, uncertainty));
            }
            by_period
        });
        let figure = |(column, metric): (usize, &&'static Metric)| {
            let events = Events::place_for(metric);
            let (mut all, mut ends, mut rough) =
                (Vec::with_capacity(self.events[events].rows[row].len()), Vec::new(), 0);
            for (period, places) in by_period[events].iter().enumerate() {
                for &(place, uncertainty) in places {
                    let Some(value) = self.value_at(place, column) else { continue };
                    all.push(value);
                    rough += usize::from(period > 0 && is_rough(value.into(), uncertainty.into()));
                }
                ends.push(all.len());
            }
            (metric.name, Values { all, ends, rough }.figure(metric.unit, self.share_of_time))
        };
        self.metrics.iter().enumerate().map(figure).collect()
    }
}

impl Values {
    fn figure(self, unit: MetricUnit, share_of_time: f64) -> Figure {
        let Self { mut all, ends, rough } = self;
        let periods = || ends.windows(2).map(|ends| ends[0]..ends[1]);
        // The periods come first, since a median reorders the values.
        let series = periods().map(|period| summed_up(unit, &mut all[period])).collect();
        let (before, now) = all.split_at_mut(ends[0]);
        let (value, earlier) = (summed_up(unit, now), summed_up(unit, before));
        let (count, total) = (now.len(), (now.len() + before.len()) as f64);
        let z = match unit {
            // The periods may differ in length, so it is the rates that are compared.
            MetricUnit::Count => {
                let spread = (total * share_of_time * (1.0 - share_of_time)).sqrt();
                (total >= FEWEST as f64 && spread > 0.0)
                    .then(|| (count as f64 - total * share_of_time) / spread)
            }
            _ => (count.min(before.len()) >= FEWEST).then(|| rank_sum_z(now, before)),
        };
        let direction = match z {
            None => Direction::TooFew,
            Some(z) if z > CRITICAL_Z && (unit == MetricUnit::Count || value > earlier) => {
                Direction::Up
            }
            Some(z) if z < -CRITICAL_Z && (unit == MetricUnit::Count || value < earlier) => {
                Direction::Down
            }
            Some(_) => Direction::NoClearChange,
        };
        Figure {
            value,
            count: count as i64,
            in_share: (unit == MetricUnit::Share).then(|| now.iter().copied().map(i64::from).sum()),
            before: earlier,
            before_count: before.len() as i64,
            direction,
            small_sample: unit != MetricUnit::Count && (1..FEWEST).contains(&count),
            approximate: unit == MetricUnit::Seconds && rough > 0 && rough * 10 >= count,
            series_counts: periods().map(|period| period.len() as i64).collect(),
            series,
        }
    }
}

fn summed_up(unit: MetricUnit, values: &mut [i32]) -> Option<f64> {
    match unit {
        MetricUnit::Count => Some(values.len() as f64),
        MetricUnit::Seconds | MetricUnit::Lines => percentile(values, 0.5),
        MetricUnit::Mean | MetricUnit::Share => (!values.is_empty())
            .then(|| values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64),
    }
}
