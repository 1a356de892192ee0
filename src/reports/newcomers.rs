//! How people's first pull requests fare. It counts all that were opened, because figures on merged
//! ones hide those that were ignored.

use serde::Serialize;
use utoipa::ToSchema;

use super::compare::{Figure, Figures, MetricInfo, Tally};
use super::pulls::Few;
use super::queue::{self, Picks, Waiting};
use super::{Bucket, Context, View};
use crate::model::dimensions::{CONTRIBUTOR, UNKNOWN};
use crate::model::{Paging, Turn, metrics};
use crate::query::Result;

const METRICS: [&str; 7] =
    ["opened", "response_wait", "ignored", "unanswered", "turned_away", "merge_rate", "came_back"];
const MOST_WAITING: usize = 15;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Newcomers {
    #[serde(flatten)]
    pub context: Context,
    /// What each metric in the figures means.
    pub metrics: Vec<MetricInfo>,
    /// The days of each point in the figures' series.
    pub periods: Vec<Bucket>,
    /// The figures of the first pull requests that were opened in the window; `null` if neither period has
    /// one.
    #[schema(value_type = Option<BTreeMap<String, Figure>>)]
    pub first: Option<Figures>,
    /// The same for all others.
    #[schema(value_type = Option<BTreeMap<String, Figure>>)]
    pub returning: Option<Figures>,
    /// Pull requests opened in the window by a deleted account, or where history is still loading.
    pub unknown: usize,
    /// First pull requests that wait on reviewers now, whatever the window.
    pub waiting: Few<Waiting>,
    /// Some of the history is from files, so "first" means first in those.
    pub is_imported: bool,
}

pub(crate) fn report(view: &mut View) -> Result<Newcomers> {
    let metrics = Vec::from_iter(METRICS.into_iter().flat_map(metrics::named));
    let tally = Tally::read(view, &CONTRIBUTOR, &metrics)?;
    let row = |value| tally.row_of(value);
    let (first, returning) = (row("first"), row("returning"));
    let unknown = row(UNKNOWN).map_or(0, |row| tally.size(row));
    let figures = |row: usize| tally.figures(row);
    let (first, returning) = (first.map(figures), returning.map(figures));
    let periods = tally.into_periods();
    view.reader.narrow(&CONTRIBUTOR, "first")?;
    let picks = Picks { waiting_on: Some(Turn::Reviewers), ..Picks::default() };
    let mut queue = queue::report(view, &picks, &Paging::first(MOST_WAITING))?;
    view.hide_in_waiting(&mut queue.pulls);
    Ok(Newcomers {
        context: view.merge_context(),
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        periods,
        first,
        returning,
        unknown,
        waiting: Few { total: queue.total, pulls: queue.pulls },
        is_imported: view.reader.has_imported_history(),
    })
}
