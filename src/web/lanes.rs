//! Limits how many reports are computed at once, so that cheap ones never wait behind costly ones.
//!
//! A request is put in a lane by the number of pull requests that it is likely to read, and waits
//! only for others in that lane.

use std::ops::Range;
use std::sync::Arc;

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use chrono::{NaiveDate, NaiveTime, TimeDelta};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Error;
use super::access::{Viewer, share};
use crate::base::own_thread::on_own_thread;
use crate::model::{self, Filter, Params};
use crate::snapshot::Snapshots;
use crate::store::repos::Repo;

/// Each lane's most pull requests, and how many of its reports run at once. Exact percentiles hold
/// every duration in memory, so the largest run one at a time.
const LANES: [(usize, usize); 3] = [(2_000, 4), (20_000, 2), (usize::MAX, 1)];
const DEFAULT_DAYS: i64 = 28;

pub(super) struct Lanes([Arc<Semaphore>; 3]);

impl Default for Lanes {
    fn default() -> Self {
        Self(LANES.map(|(_, at_once)| Arc::new(Semaphore::new(at_once))))
    }
}

impl Lanes {
    /// Waits for a slot, then runs the handler off the async threads.
    pub(super) async fn run(
        &self,
        snapshots: &Snapshots,
        request: Request,
        next: Next,
    ) -> Result<Response, Error> {
        let query = share::query_of(&request).or(request.uri().query()).unwrap_or_default();
        let slot = self.slot(snapshots, query, request.extensions().get()).await?;
        Ok(on_own_thread(async move {
            let _slot = slot;
            next.run(request).await
        })
        .await)
    }

    /// Waits until a report with this query may run.
    pub(super) async fn slot(
        &self,
        snapshots: &Snapshots,
        query: &str,
        viewer: Option<&Viewer>,
    ) -> Result<OwnedSemaphorePermit, Error> {
        let filter = Params::parse(query).and_then(|mut params| Filter::take(&mut params));
        // The handler refuses the request at once if either is missing.
        let pulls = filter.ok().zip(viewer).map_or(0, |(filter, viewer)| {
            let is_picked = |repo: &Repo| {
                let is_named = |name: &String| repo.is_called(&name.to_lowercase());
                viewer.visibility.allows(repo.id)
                    && (filter.repo.is_empty() || filter.repo.iter().any(is_named))
            };
            snapshots.likely_items(&is_picked, &likely_seconds(&filter))
        });
        let lane = LANES.iter().position(|(most, _)| pulls <= *most).unwrap_or(0);
        Ok(Arc::clone(&self.0[lane]).acquire_owned().await.map_err(anyhow::Error::from)?)
    }
}

/// The window, and as many days before it, which reports read too.
fn likely_seconds(filter: &Filter) -> Range<i64> {
    let start_of = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
    let end = filter.to.map_or(filter.moment(), start_of) + TimeDelta::days(1);
    let days = match (filter.from, filter.range) {
        (Some(from), _) => Some((end - start_of(from)).num_days()),
        (None, Some(model::Range::This(cycle) | model::Range::Last(cycle))) => {
            Some([7, 14, 31, 92, 366][cycle as usize])
        }
        (None, Some(range)) => range.days(),
        (None, None) => filter.to.is_none().then_some(DEFAULT_DAYS),
    };
    days.map_or(i64::MIN, |days| end.timestamp() - 2 * days * 86_400)..end.timestamp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_covers_the_window_and_the_one_before() {
        let seconds = |query| likely_seconds(&Filter::parse(query).unwrap());
        assert_eq!(seconds("from=1970-01-11&to=1970-01-20"), 0..20 * 86_400);
        assert_eq!(seconds("range=90d").count(), 180 * 86_400);
        assert_eq!(seconds("range=all").start, i64::MIN);
    }
}
