//! Limits how many reports are computed at once, so that cheap ones never wait behind costly ones.
//!
//! A request is put in a lane by the number of pull requests that it is likely to read, and waits
//! only for others in that lane.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use chrono::{NaiveTime, TimeDelta, Utc};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Error;
use super::access::{Viewer, share};
use crate::model::{Filter, Params, Range, Time};
use crate::own_thread::on_own_thread;
use crate::store::db::Db;
use crate::store::packs::sizes::{RepoSize, repo_sizes};
use crate::store::read::Visibility;

/// Each lane's most pull requests, and how many of its reports run at once. Exact percentiles hold
/// every duration in memory, so the largest run one at a time. A report uses up to two connections,
/// and all together must fit in the pool.
const LANES: [(f64, usize); 4] = [(100.0, 2), (1_000.0, 2), (10_000.0, 2), (f64::INFINITY, 1)];
const SIZES_LAST: Duration = Duration::from_secs(30);
/// A past moment needs pull requests replayed, and a list as CSV reads each one's row.
const ROW_COST: f64 = 3.0;
const DEFAULT_DAYS: i64 = 28;

/// Parts of routes that read one item or none.
const SMALL: [&str; 6] =
    ["/definitions", "/search", "/openapi.json", "/frozen/", "/pulls/{number}", "/choices"];
/// Parts of routes that show how things stand, whatever the window.
const UNDATED: [&str; 4] = ["/nudges", "/queue", "/standup", "/milestones"];

pub(super) struct Lanes {
    slots: [Arc<Semaphore>; 4],
    sizes: moka::future::Cache<(), Arc<[RepoSize]>>,
}

impl Default for Lanes {
    fn default() -> Self {
        Self {
            slots: LANES.map(|(_, at_once)| Arc::new(Semaphore::new(at_once))),
            sizes: moka::future::Cache::builder().time_to_live(SIZES_LAST).build(),
        }
    }
}

impl Lanes {
    /// Waits for a slot, then runs the handler off the async threads.
    pub async fn run(&self, db: &Db, request: Request, next: Next) -> Result<Response, Error> {
        let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
        let query = share::query_of(&request).or(request.uri().query()).unwrap_or_default();
        let slot = self.slot(db, route, query, request.extensions().get()).await?;
        Ok(on_own_thread(async move {
            let _slot = slot;
            next.run(request).await
        })
        .await)
    }

    /// Waits until a report with this route and query may run.
    pub async fn slot(
        &self,
        db: &Db,
        route: &str,
        query: &str,
        viewer: Option<&Viewer>,
    ) -> Result<OwnedSemaphorePermit, Error> {
        let read = async { Ok::<_, Error>(repo_sizes(db.replica()).await?.into()) };
        let sizes = self.sizes.try_get_with((), read).await.map_err(Arc::unwrap_or_clone)?;
        let pulls = likely_pulls(route, query, viewer, &sizes);
        let lane = LANES.iter().position(|(most, _)| pulls <= *most).unwrap_or(0);
        Ok(Arc::clone(&self.slots[lane]).acquire_owned().await.map_err(anyhow::Error::from)?)
    }
}

fn likely_pulls(route: &str, query: &str, viewer: Option<&Viewer>, sizes: &[RepoSize]) -> f64 {
    let is_one_of = |parts: &[&str]| parts.iter().any(|part| route.contains(part));
    let filter = Params::parse(query).and_then(|mut params| Filter::take(&mut params));
    // The handler refuses the request at once if either is missing.
    let (Ok(mut filter), Some(viewer)) = (filter, viewer) else {
        return 0.0;
    };
    if (route == "/api" || is_one_of(&SMALL)) && filter.as_of.is_none() {
        return 0.0;
    }
    if is_one_of(&UNDATED) || is_one_of(&SMALL) {
        (filter.range, filter.from, filter.to) = (None, None, None);
    }
    let cost = if filter.as_of.is_some() || route == "/pulls.csv" { ROW_COST } else { 1.0 };
    estimate(&filter, &viewer.visibility, sizes, Utc::now()) * cost
}

/// `None` for all time.
fn most_days(range: Range) -> Option<i64> {
    match range {
        Range::This(cycle) | Range::Last(cycle) => Some([7, 14, 31, 92, 366][cycle as usize]),
        _ => range.days(),
    }
}

/// Takes each repository's pull requests to be spread evenly over its history.
fn estimate(filter: &Filter, visibility: &Visibility, sizes: &[RepoSize], now: Time) -> f64 {
    let start_of = |day: chrono::NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
    let end = filter.to.map(start_of).or(filter.as_of).unwrap_or(now);
    let days = match (filter.from, filter.range.map(most_days)) {
        (Some(from), _) => Some((end - start_of(from)).num_days() + 1),
        (None, Some(days)) => days,
        (None, None) => filter.to.is_none().then_some(DEFAULT_DAYS),
    };
    let named: HashSet<_> = filter.repo.iter().map(|name| name.to_lowercase()).collect();
    let picked = sizes.iter().filter(|repo| {
        (named.is_empty() || repo.names.iter().any(|name| named.contains(name)))
            && visibility.allows(repo.repo_id)
    });
    let share = |repo: &RepoSize| {
        // Reports also read as many days before the window.
        let start = days.and_then(|days| end.checked_sub_signed(TimeDelta::days(2 * days)));
        let read = end.min(repo.last) - start.map_or(repo.first, |start| start.max(repo.first));
        read.as_seconds_f64().max(0.0) / (repo.last - repo.first).as_seconds_f64()
    };
    picked.map(|repo| repo.pulls as f64 * share(repo)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::RepoId;

    #[test]
    fn the_estimate_follows_repositories_and_window() {
        let now: Time = "2026-01-01T00:00:00Z".parse().unwrap();
        let repo = |id, name: &str, pulls| RepoSize {
            repo_id: RepoId(id),
            names: vec![name.to_owned()],
            pulls,
            first: now - TimeDelta::days(1000),
            last: now,
        };
        let sizes = [repo(1, "acme/api", 50_000), repo(2, "acme/docs", 1_000)];
        let pulls = |query, visibility| {
            estimate(&Filter::parse(query).unwrap(), visibility, &sizes, now).round()
        };
        let all = &Visibility::All;
        assert_eq!(pulls("range=all", all), 51_000.0);
        assert_eq!(pulls("range=90d&repo=Acme/API", all), 9_000.0);
        assert_eq!(pulls("repo=acme/docs", all), 56.0);
        assert_eq!(pulls("repo=acme/docs&label=bug", all), 56.0);
        assert_eq!(pulls("from=2001-01-01&to=2001-12-31", all), 0.0);
        assert_eq!(pulls("range=all", &Visibility::Only([RepoId(2)].into())), 1_000.0);
    }
}
