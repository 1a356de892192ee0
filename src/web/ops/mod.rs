//! `/healthz` and `/metrics`. Neither names a repository or a person.

mod metrics;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;

use super::NO_STORE;
use crate::store::db::Db;
use crate::store::ops;
use crate::store::state::DatabaseIsNewer;
use crate::web::access::{Routes, Who};
pub(super) use metrics::count_requests;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn routes() -> Routes {
    Routes::new().route(Who::Anyone, "/healthz", get(health)).route(
        Who::FullReaders,
        "/metrics",
        get(scrape),
    )
}

async fn health(State(db): State<Db>) -> impl IntoResponse {
    match ops::ping(&db).await {
        Ok(()) => (StatusCode::OK, NO_STORE, "ok\n"),
        Err(error) => {
            tracing::warn!(%error, "the health check failed");
            let cause = match DatabaseIsNewer::caused(&error.into()) {
                true => "a newer release has upgraded the database\n",
                false => "the database is unavailable\n",
            };
            (StatusCode::SERVICE_UNAVAILABLE, NO_STORE, cause)
        }
    }
}

/// Answers without the database too, since that is when it is needed most.
async fn scrape(State(db): State<Db>) -> impl IntoResponse {
    let (stock, writes) = tokio::join!(ops::stock(&db), ops::writes(&db));
    (
        NO_STORE,
        [(header::CONTENT_TYPE, OPEN_METRICS)],
        metrics::render(&db, stock.ok(), writes.ok()),
    )
}
