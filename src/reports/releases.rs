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
    /// The title that its milestones share.
    pub title: String,
    /// The repositories that have such a milestone.
    pub repos: Vec<String>,
    /// Open items in them all.
    pub open: i64,
    /// Closed items in them all.
    pub closed: i64,
    /// `closed` over all items, from 0 to 1.
    pub done: Option<f64>,
    /// Those of `closed` that were not delivered.
    pub dropped: i64,
    /// One of its milestones may have more items than are stored.
    pub is_partial: bool,
    /// Each of its milestones is finished.
    pub is_finished: bool,
    /// The latest of its milestones' due dates.
    pub due_on: Option<NaiveDate>,
    /// The latest of its milestones' 50% days; `null` unless each unfinished one has such a day on this
    /// page. The whole is no likelier to be done by then.
    pub p50: Option<NaiveDate>,
    /// The same for their 85% days.
    pub p85: Option<NaiveDate>,
}

/// The unfinished ones first, by due date.
pub(super) fn of(milestones: &[Progress]) -> Vec<Release> {
    let mut by_title = BTreeMap::<_, Vec<_>>::new();
    milestones.iter().for_each(|milestone| {
        by_title.entry(milestone.title.as_str()).or_default().push(milestone)
    });
    let release = |(title, parts): (&str, Vec<&Progress>)| {
        let mut repos = Vec::from_iter(parts.iter().map(|part| part.repo.clone()));
        repos.sort();
        repos.dedup();
        let (open, closed) =
            parts.iter().fold((0, 0), |sum, it| (sum.0 + it.open, sum.1 + it.closed));
        let unfinished = || parts.iter().filter(|part| !part.is_finished());
        let latest = |day: fn(&Forecast) -> Option<NaiveDate>| {
            let days = unfinished().map(|part| day(part.outlook.as_ref()?.forecast.as_ref()?));
            days.collect::<Option<Vec<_>>>()?.into_iter().max()
        };
        (repos.len() > 1).then(|| Release {
            title: title.to_owned(),
            repos,
            open,
            closed,
            dropped: parts.iter().map(|part| part.dropped).sum(),
            is_partial: parts.iter().any(|part| part.is_partial),
            done: share(closed, open + closed),
            is_finished: unfinished().next().is_none(),
            due_on: parts.iter().filter_map(|part| part.due_on).max(),
            p50: latest(|forecast| forecast.p50),
            p85: latest(|forecast| forecast.p85),
        })
    };
    let mut releases = Vec::from_iter(by_title.into_iter().filter_map(release));
    releases.sort_by_key(|release| (release.is_finished, release.due_on.is_none(), release.due_on));
    releases
}
