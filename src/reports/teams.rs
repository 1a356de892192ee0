//! One row for each team, the one in most trouble first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::agreements::{self, AgreementParams};
use super::compare::{Figure, Figures, MetricInfo, Tally};
use super::findings::{self, Found};
use super::{Bucket, Context, View};
use crate::model::Paging;
use crate::model::dimensions::{Dimension, TEAM};
use crate::model::metrics::{self, Metric};
use crate::query::Result;

const METRICS: [&str; 7] =
    ["open", "stuck", "oldest_wait", "opened", "merged", "time_to_merge", "first_response"];

/// What the rows have in common.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TeamList {
    #[serde(flatten)]
    pub context: Context,
    /// `team`, or `repo` where there are no teams.
    pub group: &'static str,
    /// What each metric in the figures means.
    pub metrics: Vec<MetricInfo>,
    /// The days of each point in the figures' series.
    pub periods: Vec<Bucket>,
    /// How many rows there are on all pages.
    pub total: usize,
    /// How many more teams are hidden, because they have fewer than three members.
    pub hidden: usize,
    /// The `cursor` of the next page, or `null` on the last.
    pub next: Option<String>,
    #[serde(skip)]
    pub dimension: &'static Dimension,
}

/// The figures of what a team wrote.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Team {
    /// The team's slug, or the repository's name.
    pub name: String,
    /// Pull requests that are open at the window's end.
    pub open: i64,
    /// Those of `open` that are past the target of their turn.
    pub stuck: i64,
    /// Pull requests opened in the window.
    pub opened: i64,
    /// Pull requests merged in the window.
    pub merged: i64,
    /// Its agreements that had something to judge in the window.
    pub agreements: usize,
    /// Those of them that fell short of their goal.
    pub agreements_missed: usize,
    /// Each metric's figure, by the metric's name. It is empty for a team with no pull request in either period.
    #[schema(value_type = BTreeMap<String, Figure>)]
    pub figures: Figures,
    #[serde(skip)]
    pub found: Vec<Found>,
}

pub(super) fn named(names: &[&str]) -> Vec<&'static Metric> {
    names.iter().flat_map(|name| metrics::named(name)).collect()
}

/// The view must have looked back to its window's end.
pub(crate) fn report(view: &View, paging: &Paging) -> Result<(TeamList, Vec<Team>)> {
    let (dimension, metrics) = (view.teams_or_repos(), named(&METRICS));
    let (tally, found) = std::thread::scope(|scope| {
        let found = scope.spawn(|| findings::about_each(view, dimension));
        (Tally::read(view, dimension, &metrics), found.join())
    });
    let (tally, found) = (tally?, found.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
    let kept = agreements::report(view, &AgreementParams::default(), 0)?.agreements;

    let idle = view
        .reader
        .teams()
        .iter()
        .filter(|(slug, members)| !members.is_empty() && view.reader.picks_team(slug));
    let mut rows = BTreeMap::from_iter(idle.map(|(slug, _)| (slug.as_str(), None)));
    let active = tally.keys.iter().enumerate().filter(|(row, _)| !tally.is_empty(*row));
    rows.extend(active.map(|(row, key)| (key.name.as_str(), Some(row))));
    let hidden = rows.extract_if(.., |name, _| view.hides(dimension, name)).count();
    let mut teams = Vec::from_iter(rows.into_iter().map(|(name, row)| {
        let figures = row.map(|row| tally.figures(row)).unwrap_or_default();
        let count = |metric| figures.get(metric).map_or(0, |figure| figure.count);
        let verdicts = kept
            .iter()
            .filter(|kept| *dimension == TEAM && kept.team == name)
            .filter_map(|kept| kept.met);
        Team {
            name: name.to_owned(),
            open: count("open"),
            stuck: count("stuck"),
            opened: count("opened"),
            merged: count("merged"),
            agreements: verdicts.clone().count(),
            agreements_missed: verdicts.filter(|is_met| !is_met).count(),
            found: found.iter().filter(|found| found.subject() == Some(name)).cloned().collect(),
            figures,
        }
    }));
    teams.sort_by_key(|team| {
        let has = |is_it: fn(&Found) -> bool| team.found.iter().any(is_it);
        let (has_stall, has_slowdown) = (
            has(|found| matches!(found, Found::Stall { .. })),
            has(|found| matches!(found, Found::Slowdown { .. })),
        );
        Reverse((has_stall, has_slowdown, team.stuck, team.agreements_missed, team.open))
    });
    let list = TeamList {
        context: view.merge_context(),
        group: dimension.name,
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        total: teams.len(),
        hidden,
        next: paging.cut(&mut teams),
        periods: tally.into_periods(),
        dimension,
    };
    Ok((list, teams))
}
