//! Milestones that share a title across repositories, seen as one release.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::forecasts::Forecast;
use super::milestones::Progress;
use crate::analysis::stats::share;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Release {
    pub title: String,
    pub repos: Vec<String>,
    pub open: i64,
    pub closed: i64,
    pub done: Option<f64>,
    pub is_finished: bool,
    /// The latest of its milestones' dates. The release as a whole is no likelier to be done by then
    /// than that milestone. `null` unless each unfinished one has such a date on this page.
    pub due_on: Option<NaiveDate>,
    pub p50: Option<NaiveDate>,
    pub p85: Option<NaiveDate>,
}

/// The unfinished ones first, by due date.
pub(super) fn of(milestones: &[Progress]) -> Vec<Release> {
    let mut by_title = BTreeMap::<_, Vec<_>>::new();
    milestones.iter().for_each(|it| by_title.entry(it.title.as_str()).or_default().push(it));
    let release = |(title, parts): (&str, Vec<&Progress>)| {
        let mut repos = Vec::from_iter(parts.iter().map(|it| it.repo.clone()));
        repos.sort();
        repos.dedup();
        let (open, closed) =
            parts.iter().fold((0, 0), |sum, it| (sum.0 + it.open, sum.1 + it.closed));
        let unfinished = || parts.iter().filter(|it| !it.is_finished());
        let latest = |day: fn(&Forecast) -> Option<NaiveDate>| {
            let days = unfinished().map(|it| day(it.outlook.as_ref()?.forecast.as_ref()?));
            days.collect::<Option<Vec<_>>>()?.into_iter().max()
        };
        (repos.len() > 1).then(|| Release {
            title: title.to_owned(),
            repos,
            open,
            closed,
            done: share(closed, open + closed),
            is_finished: unfinished().next().is_none(),
            due_on: parts.iter().filter_map(|it| it.due_on).max(),
            p50: latest(|forecast| forecast.p50),
            p85: latest(|forecast| forecast.p85),
        })
    };
    let mut releases = Vec::from_iter(by_title.into_iter().filter_map(release));
    releases.sort_by_key(|it| (it.is_finished, it.due_on.is_none(), it.due_on));
    releases
}
