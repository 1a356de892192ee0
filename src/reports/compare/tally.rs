//! Collects each group's values of each metric, and sums them up.

use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::stats::{percentile, rank_sum_z};
use crate::dimensions::Dimension;
use crate::metrics::{Metric, MetricUnit};
use crate::model::{is_rough, named_enum};
use crate::reports::merge::{CRITICAL_Z, FEWEST};
use crate::reports::window::Edges;
use crate::reports::{Bucket, View};
use crate::store::read::{Key, Reading, Result};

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

#[derive(Default, Clone)]
struct Values {
    now: Vec<i32>,
    /// The period of each value in `now`.
    periods: Vec<u16>,
    before: Vec<i32>,
    rough: usize,
}

/// Its rows are the groups in `keys`, then the pull requests in no group, then all together.
pub(in crate::reports) struct Tally {
    pub keys: Vec<Key>,
    pub periods: Vec<Bucket>,
    metrics: Vec<&'static Metric>,
    cells: Vec<Values>,
    /// The window's part of the time in both periods for which there is data.
    share_of_time: f64,
}

impl Tally {
    pub async fn read(
        view: &mut View,
        dimension: &'static Dimension,
        metrics: &[&'static Metric],
    ) -> Result<Self> {
        let periods = view.filter().days().split(view.filter().by)?;
        let (edges, windows) =
            (Edges::of(&periods, view.filter().tz), [view.window_before(), view.window()]);
        let groups = view.reader.groups(dimension, windows[0].with(windows[1])).await?;
        let (ungrouped, overall) = (groups.keys.len(), groups.keys.len() + 1);
        let mut cells = vec![Values::default(); (overall + 1) * metrics.len()];
        let add = |Reading { window, key, at, uncertainty, values, .. }: Reading<'_>| {
            let period = (window == 1).then(|| edges.bucket_of(at) as u16);
            let mut own = groups.of(key).peekable();
            let none = own.peek().is_none().then_some(ungrouped);
            for row in own.chain(none).chain([overall]) {
                for &(metric, value) in values {
                    let cell = &mut cells[row * metrics.len() + metric];
                    match period {
                        Some(period) => {
                            cell.now.push(value);
                            cell.periods.push(period);
                            cell.rough += usize::from(is_rough(value.into(), uncertainty.into()));
                        }
                        None => cell.before.push(value),
                    }
                }
            }
        };
        view.reader.each_reading(metrics, &windows, view.reader.merge_bots(), add).await?;
        let start = view.reader.first_opening().await?.unwrap_or_default();
        let end = view.reader.repos.iter().map(|repo| view.judged_at(*repo)).max().unwrap_or(start);
        let [before, now] =
            windows.map(|it| (it.end.min(end) - it.start.max(start)).as_seconds_f64().max(0.0));
        Ok(Self {
            keys: groups.keys,
            periods,
            metrics: metrics.to_vec(),
            cells,
            share_of_time: now / (now + before),
        })
    }

    pub fn ungrouped(&self) -> usize {
        self.keys.len()
    }

    pub fn overall(&self) -> usize {
        self.keys.len() + 1
    }

    fn row(&self, row: usize) -> &[Values] {
        &self.cells[row * self.metrics.len()..][..self.metrics.len()]
    }

    /// Whether no metric counts a pull request of this row, in either period.
    pub fn is_empty(&self, row: usize) -> bool {
        self.row(row).iter().all(|cell| cell.now.is_empty() && cell.before.is_empty())
    }

    /// The most pull requests that one metric counts.
    pub fn size(&self, row: usize) -> usize {
        self.row(row).iter().map(|cell| cell.now.len()).max().unwrap_or(0)
    }

    pub fn value(&self, row: usize, metric: usize) -> Option<f64> {
        summed_up(self.metrics[metric].unit, &mut self.row(row)[metric].now.clone())
    }

    /// In the order of the metrics. It uses the row's values up.
    pub fn take_figures(&mut self, row: usize) -> Vec<(&'static str, Figure)> {
        let cells = self.cells[row * self.metrics.len()..].iter_mut().map(std::mem::take);
        let figure = |(metric, values): (&&'static Metric, Values)| {
            (metric.name, values.figure(metric.unit, self.periods.len(), self.share_of_time))
        };
        self.metrics.iter().zip(cells).map(figure).collect()
    }
}

impl Values {
    fn figure(self, unit: MetricUnit, periods: usize, share_of_time: f64) -> Figure {
        let Self { mut now, periods: period_of, mut before, rough } = self;
        let mut by_period = vec![Vec::new(); periods];
        now.iter().zip(period_of).for_each(|(value, it)| by_period[usize::from(it)].push(*value));
        let (value, earlier) = (summed_up(unit, &mut now), summed_up(unit, &mut before));
        let (count, total) = (now.len(), (now.len() + before.len()) as f64);
        let z = match unit {
            // The periods may differ in length, so it is the rates that are compared.
            MetricUnit::Count => {
                let spread = (total * share_of_time * (1.0 - share_of_time)).sqrt();
                (total >= FEWEST as f64 && spread > 0.0)
                    .then(|| (count as f64 - total * share_of_time) / spread)
            }
            _ => (count.min(before.len()) >= FEWEST).then(|| rank_sum_z(&mut now, &mut before)),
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
            series_counts: by_period.iter().map(|values| values.len() as i64).collect(),
            series: by_period.iter_mut().map(|values| summed_up(unit, values)).collect(),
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
