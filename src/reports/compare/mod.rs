//! Any metrics by any dimension.

mod split;
mod tally;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub(super) use self::tally::Tally;
pub(crate) use self::tally::{Direction, Figure};
use super::{Bucket, Context, Marker, View};
use crate::model::dimensions::{Dimension, DimensionName, REPO, Values, WORK};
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
    /// A second dimension, by which each group is split into `parts`.
    #[param(inline)]
    pub split: Option<DimensionName>,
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
    /// With `split`: the parts of `ungrouped`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ungrouped_parts: Vec<Part>,
    /// With `split`: the parts of `overall`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overall_parts: Vec<Part>,
    /// Where there are exactly two groups, and they are not people: whether they differ, for each metric that is no count.
    pub differences: Vec<Difference>,
    /// The lines of its CSV.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(ignore)]
    pub lines: Vec<serde_json::Value>,
    #[serde(skip)]
    pub split: Option<&'static Dimension>,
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

/// A row of the table.
pub(crate) struct Row<'a> {
    pub name: String,
    /// The parameter and the value that pick it, unless it is all together.
    pub picked_by: Option<(&'static str, &'a str)>,
    pub is_group: bool,
    pub figures: &'a Figures,
    pub parts: &'a [Part],
}

impl Comparison {
    /// The groups, then those in no group, then all together.
    pub(crate) fn rows(&self) -> Vec<Row<'_>> {
        let dimension = self.dimension;
        let mut rows =
            Vec::from_iter(self.groups.iter().map(|GroupFigures { key, figures, parts }| Row {
                name: dimension.label_of(key).to_owned(),
                picked_by: Some((dimension.name, key)),
                is_group: true,
                figures,
                parts,
            }));
        let last = |name, picked_by, figures, parts| Row {
            name,
            picked_by,
            is_group: false,
            figures,
            parts,
        };
        rows.extend(self.ungrouped.iter().filter(|_| self.next.is_none()).map(|figures| {
            last(
                dimension.label_of_none(),
                Some(("without", dimension.name)),
                figures,
                &self.ungrouped_parts[..],
            )
        }));
        if rows.len() > 1 {
            rows.push(last("All together".to_owned(), None, &self.overall, &self.overall_parts));
        }
        rows
    }

    /// The metric whose pull requests the parts' shares are of.
    pub(crate) fn counted(&self) -> &'static Metric {
        self.metrics
            .iter()
            .find(|metric| metric.unit == MetricUnit::Count)
            .unwrap_or(&self.metrics[0])
            .metric
    }
}

/// Those of a group that have one value of `split`.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Part {
    /// That value; `null` for those that have none.
    pub key: Option<String>,
    /// Each metric's figure, by the metric's name.
    #[schema(value_type = BTreeMap<String, Figure>)]
    pub figures: Figures,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Difference {
    /// The metric's name.
    pub metric: &'static str,
    /// How the first group stands against the second, by a Mann-Whitney test at the 5% level.
    pub direction: Direction,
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
    /// With `split`: its parts. Hidden values are left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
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
    let dimension = params.group.map_or_else(|| view.teams_or_repos(), |group| group.0);
    let split = params.split.map(|split| split.0);
    if split == Some(dimension) {
        return Err(BadParam::new("split", "must be another dimension than the groups'").into());
    }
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
        metrics.iter().find(|metric| metric.unit != MetricUnit::Count).unwrap_or(&metrics[0]);
    let charted = params.chart.map_or(*first_measure, |chart| chart.0);
    metrics.extend(metrics.iter().all(|metric| metric.name != charted.name).then_some(charted));

    let tally = Tally::split(view, view.reader.merge_picking(), (dimension, split), &metrics)?;
    let mut rows = in_order(&tally, dimension, &metrics, params.sort.as_deref())?;
    let hidden = rows.extract_if(.., |row| view.hides(dimension, &tally.keys[*row].name)).count();
    let (total, mut largest) = (rows.len(), Vec::new());
    if dimension.values == Values::People && params.sort.is_none() && total > MOST_DRAWN {
        largest.clone_from(&rows);
        largest.sort_by_cached_key(|row| Reverse(tally.size(*row)));
        largest.truncate(MOST_DRAWN);
    }
    let next = paging.cut(&mut rows);
    let part_count: usize = rows.iter().filter_map(|row| tally.parts.get(row)).map(Vec::len).sum();
    if (rows.len() + part_count) * metrics.len() * tally.periods.len() > MOST_POINTS {
        let cause = format!(
            "so many groups, metrics and periods are over the limit of {MOST_POINTS} figures"
        );
        return Err(BadParam::new("by", cause).into());
    }
    let parts = |row| split.map(|split| parts_of(view, &tally, split, row)).unwrap_or_default();
    let mut differences = Vec::new();
    if let ([first, second], 2, false) = (&rows[..], total, dimension.values == Values::People) {
        let compared = metrics
            .iter()
            .enumerate()
            .filter(|(_, it)| it.unit != MetricUnit::Count && !it.is_of_a_moment());
        differences.extend(compared.map(|(place, metric)| Difference {
            metric: metric.name,
            direction: tally.difference([*first, *second], place),
        }));
    }
    let group = |row: &usize| GroupFigures {
        parts: parts(*row),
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
        ungrouped_parts: parts(ungrouped),
        overall_parts: parts(tally.overall()),
        differences,
        lines: Vec::new(),
        split,
        periods: tally.periods,
        dimension,
        charted,
    })
}

fn parts_of(view: &View, tally: &Tally, split: &Dimension, row: usize) -> Vec<Part> {
    let found = tally.parts.get(&row).into_iter().flatten().filter(|(key, row)| {
        !tally.is_empty(*row) && key.as_ref().is_none_or(|key| !view.hides(split, &key.name))
    });
    let mut parts = Vec::from_iter(found.map(|(key, row)| Part {
        key: key.as_ref().map(|key| key.name.clone()),
        figures: tally.figures(*row),
    }));
    parts.sort_by_cached_key(|Part { key, .. }| {
        (key.is_none(), key.as_ref().map(|key| (split.place_of(key), key.to_lowercase())))
    });
    parts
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
        None if matches!(dimension.values, Values::People | Values::Fixed(_))
            || *dimension == WORK => {}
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
