//! Prometheus metrics. Requests are labelled by route pattern, never by path.

use std::sync::LazyLock;
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use tracing::Instrument;

use crate::store::db::Db;
use crate::store::ops::{Stock, Writes};

const BUCKETS: [f64; 11] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0];

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Route {
    route: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Outcome {
    route: String,
    status: u16,
}

static REQUESTS: LazyLock<Family<Outcome, Counter>> = LazyLock::new(Family::default);
static DURATIONS: LazyLock<Family<Route, Histogram>> =
    LazyLock::new(|| Family::new_with_constructor(|| Histogram::new(BUCKETS)));

/// Middleware for `axum::middleware::from_fn`. It also logs each request, at the debug level.
pub(crate) async fn count_requests(request: Request, next: Next) -> Response {
    let pattern = request.extensions().get::<MatchedPath>();
    let route = Route { route: pattern.map_or("other", MatchedPath::as_str).to_owned() };
    let method = request.method().clone();
    let start = Instant::now();
    // The route's pattern, because a path may hold a share link's secret.
    let span = tracing::info_span!("request", %method, route = route.route);
    let response = next.run(request).instrument(span).await;

    let (seconds, status) = (start.elapsed().as_secs_f64(), response.status().as_u16());
    tracing::debug!(%method, route = route.route, status, seconds, "request");
    DURATIONS.get_or_create(&route).observe(seconds);
    REQUESTS.get_or_create(&Outcome { route: route.route, status }).inc();
    response
}

/// `stock` and `writes` are `None` while the database cannot be reached.
pub(super) fn render(db: &Db, stock: Option<Stock>, writes: Option<Writes>) -> String {
    let mut registry = Registry::with_prefix("turnaround");
    let build = Info::new([("version", env!("CARGO_PKG_VERSION"))]);
    registry.register("build", "The running version", build);
    registry.register("http_requests", "Requests answered", REQUESTS.clone());
    registry.register("http_request_duration_seconds", "Time to answer", DURATIONS.clone());

    let mut gauge = |name, help, value: i64| registry.register(name, help, ConstGauge::new(value));
    gauge("database_up", "Whether the database answers", stock.is_some().into());
    gauge("database_connections", "Open connections to the primary", db.primary().size().into());
    if let Some(stock) = stock {
        gauge("database_size_bytes", "The database's size on disk", stock.bytes);
        gauge("repositories", "Repositories stored", stock.repositories);
        gauge("pull_requests", "Pull requests stored", stock.pulls);
        gauge("webhooks_waiting", "Deliveries acknowledged and not yet handled", stock.deliveries);
        gauge("sync_jobs_failing", "Repositories whose last sync failed", stock.failing_jobs);
    }
    if let Some(writes) = writes {
        gauge(
            "database_read_only",
            "Whether the primary refuses writes",
            writes.is_read_only.into(),
        );
        gauge("writers_blocked", "Writers that wait for another", writes.waiting);
        gauge("writer_blocked_seconds", "The longest of those waits", writes.waiting_seconds);
        gauge(
            "writer_silent_seconds",
            "How long the writer at work has not answered",
            writes.silent_seconds,
        );
    }

    let mut body = String::new();
    // Writing to a string cannot fail.
    let _ = text::encode(&mut body, &registry);
    body
}
