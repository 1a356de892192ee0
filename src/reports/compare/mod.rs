//! Any metrics by any dimension.

mod tally;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub(super) use self::tally::Tally;
pub(crate) use self::tally::{Direction, Figure};
use super::{Bucket, Context, Marker, View};
use crate::model::dimensions::{Dimension, DimensionName, REPO, TEAM, Values};
use crate::model::metrics::{self, Better, Metric, MetricName, MetricUnit};
use crate::model::{BadParam, Paging};
use crate::query::Result;

/// Groups times metrics times periods in one reply.
const MOST_POINTS: usize = 2_000_000;
/// The groups that a chart draws.
pub(crate) const MOST_DRAWN: usize = 8;

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(crate) struct CompareParams {
    /// The dimension to group by. Default: `team`, or `repo` where there are no teams.
    #[param(inline)]
    pub group: Option<DimensionName>,
    /// Default: merged, time to merge, first response, and the share on target.
    #[param(inline)]
    pub metric: Vec<MetricName>,
    /// The metric that the chart draws. Default: the first that is not a count.
    #[param(inline)]
    pub chart: Option<MetricName>,
    /// `name`, or one of the metrics, from the greatest. `-` in front turns the order round. Default: people by name, and other groups from the largest.
    pub sort: Option<String>,
}

pub(crate) type Figures = BTreeMap<&'static str, Figure>;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Comparison {
    #[serde(flatten)]
    pub context: Context,
    /// The dimension that it groups by.
    pub group: &'static str,
    /// What each metric in the figures means.
    pub metrics: Vec<MetricInfo>,
    /// The days of each point in the figures' series.
    pub periods: Vec<Bucket>,
    /// Each group's figures. A pull request with several values is in several groups.
    pub groups: Vec<GroupFigures>,
    /// How many groups there are on all pages.
    pub total: usize,
    /// How many more groups are hidden, because they stand for a person or for fewer than three.
    pub hidden: usize,
    /// How many pull requests are in more than one group, so that the groups add up to more than all.
    pub overlapping: usize,
    /// The `cursor` of the next page, or `null` on the last.
    pub next: Option<String>,
    /// The pull requests that have no value of the dimension, if there are any.
    #[schema(value_type = Option<BTreeMap<String, Figure>>)]
    pub ungrouped: Option<Figures>,
    /// The figures of all that passes the filter, with each pull request once.
    #[schema(value_type = BTreeMap<String, Figure>)]
    pub overall: Figures,
    #[serde(skip)]
    pub dimension: &'static Dimension,
    #[serde(skip)]
    pub charted: &'static Metric,
    /// For a chart, where the groups are people in the order of their names.
    #[serde(skip)]
    pub largest: Vec<GroupFigures>,
    /// The marker that lies between the two periods, if they are its own, with time to merge.
    #[serde(skip)]
    pub marker: Option<(Marker, Figure)>,
}

impl Comparison {
    /// The rows under the groups in its table: those in no group, and all together. Each has its name,
    /// and whether it is the former.
    pub(crate) fn last_rows(&self) -> Vec<(String, &Figures, bool)> {
        let ungrouped = self.ungrouped.iter().filter(|_| self.next.is_none());
        let mut rows = Vec::from_iter(
            ungrouped.map(|figures| (self.dimension.label_of_none(), figures, true)),
        );
        rows.extend(
            (self.groups.len() + rows.len() > 1)
                .then(|| ("All together".to_owned(), &self.overall, false)),
        );
        rows
    }
}

impl CompareParams {
    /// Those that it names.
    pub(crate) fn metrics(&self) -> Vec<&'static Metric> {
        self.metric.iter().chain(&self.chart).map(|metric| metric.0).collect()
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct GroupFigures {
    /// The value that picks this group in the filter.
    pub key: String,
    /// Each metric's figure, by the metric's name.
    #[schema(value_type = BTreeMap<String, Figure>)]
    pub figures: Figures,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct MetricInfo {
    /// Its value for the parameter `metric`.
    pub name: &'static str,
    /// Its name on pages.
    pub label: &'static str,
    /// Which pull requests it counts, and what it says of them.
    pub description: &'static str,
    /// The unit of its values.
    pub unit: MetricUnit,
    /// Which way is an improvement.
    pub better: Better,
    #[serde(skip)]
    pub metric: &'static Metric,
}

impl MetricInfo {
    pub(crate) fn of(metric: &&'static Metric) -> Self {
        let Metric { name, label, description, unit, better, .. } = **metric;
        Self { name, label, description, unit, better, metric }
    }
}

pub(crate) fn report(view: &View, params: &CompareParams, paging: &Paging) -> Result<Comparison> {
    let has_teams = view.reader.teams().values().any(|members| !members.is_empty());
    let dimension = params.group.map_or(if has_teams { &TEAM } else { &REPO }, |group| group.0);
    let mut metrics = Vec::from_iter(params.metric.iter().map(|metric| metric.0));
    if metrics.is_empty() {
        let has_target = view.terms_of_window().targets.time_to_merge.is_some();
        let target = if has_target { "merge_on_target" } else { "response_on_target" };
        metrics.extend(
            ["merged", "time_to_merge", "first_response", target]
                .into_iter()
                .flat_map(metrics::named),
        );
    }
    let first_measure =
        metrics.iter().find(|it| it.unit != MetricUnit::Count).unwrap_or(&metrics[0]);
    let charted = params.chart.map_or(*first_measure, |chart| chart.0);
    metrics.extend(metrics.iter().all(|it| it.name != charted.name).then_some(charted));

    let tally = Tally::read(view, dimension, &metrics)?;
    let mut rows = in_order(&tally, dimension, &metrics, params.sort.as_deref())?;
    let hidden = rows.extract_if(.., |row| view.hides(dimension, &tally.keys[*row].name)).count();
    let (total, mut largest) = (rows.len(), Vec::new());
    if dimension.values == Values::People && params.sort.is_none() && total > MOST_DRAWN {
        largest.clone_from(&rows);
        largest.sort_by_cached_key(|row| Reverse(tally.size(*row)));
        largest.truncate(MOST_DRAWN);
    }
    let next = paging.cut(&mut rows);
    if rows.len() * metrics.len() * tally.periods.len() > MOST_POINTS {
        let cause = format!(
            "so many groups, metrics and periods are over the limit of {MOST_POINTS} figures"
        );
        return Err(BadParam::new("by", cause).into());
    }
    let group = |row: &usize| GroupFigures {
        key: tally.keys[*row].name.clone(),
        figures: tally.figures(*row),
    };
    // All together are as much work as the groups, so they get a thread of their own.
    let mut overall = Figures::new();
    let groups = std::thread::scope(|scope| {
        scope.spawn(|| overall = tally.figures(tally.overall()));
        rows.iter().map(group).collect()
    });
    let ungrouped = tally.ungrouped();
    Ok(Comparison {
        context: view.merge_context(),
        group: dimension.name,
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        groups,
        total,
        overlapping: tally.overlapping(),
        largest: largest.iter().map(group).collect(),
        marker: marker(view)?,
        hidden,
        next,
        ungrouped: (!tally.is_empty(ungrouped)).then(|| tally.figures(ungrouped)),
        overall,
        periods: tally.periods,
        dimension,
        charted,
    })
}

fn marker(view: &View) -> Result<Option<(Marker, Figure)>> {
    let periods = (view.filter().against, view.filter().days());
    let marker =
        view.context.data.markers.iter().find(|marker| (marker.before, marker.after) == periods);
    let judged = marker.zip(metrics::named("time_to_merge").ok());
    judged.map(|(marker, metric)| Ok((marker.clone(), overall(view, metric)?))).transpose()
}

/// One metric over all that passes the filter.
pub(crate) fn overall(view: &View, metric: &'static Metric) -> Result<Figure> {
    let tally = Tally::read(view, &REPO, &[metric])?;
    Ok(tally.figures(tally.overall())[metric.name].clone())
}

fn in_order(
    tally: &Tally,
    dimension: &Dimension,
    metrics: &[&Metric],
    sort: Option<&str>,
) -> Result<Vec<usize>> {
    let mut rows = Vec::from_iter((0..tally.keys.len()).filter(|row| !tally.is_empty(*row)));
    let name = |row: &usize| &tally.keys[*row].name;
    rows.sort_by_cached_key(|row| {
        (dimension.place_of(name(row)), name(row).to_lowercase(), name(row))
    });
    let is_reversed = sort.is_some_and(|sort| sort.starts_with('-'));
    match sort.map(|sort| sort.strip_prefix('-').unwrap_or(sort)) {
        // People are never ranked unless someone asks for it.
        None if matches!(dimension.values, Values::People | Values::Fixed(_)) => {}
        None => rows.sort_by_cached_key(|row| Reverse(tally.size(*row))),
        Some("name") if is_reversed => rows.reverse(),
        Some("name") => {}
        Some(key) => {
            let metric = metrics.iter().position(|metric| metric.name == key).ok_or_else(|| {
                let names = Vec::from_iter(metrics.iter().map(|metric| metric.name)).join(", ");
                BadParam::new("sort", format!("cannot use {key:?}: expected one of name, {names}"))
            })?;
            // No value is negative, so their bits are in the same order.
            rows.sort_by_cached_key(|row| {
                let value = tally.value(*row, metric).map(|value| value.to_bits() as i64);
                (value.is_none(), value.map(|value| if is_reversed { value } else { -value }))
            });
        }
    }
    Ok(rows)
}
