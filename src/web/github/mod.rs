//! The webhook receiver, and the status of the sync.

mod status;
mod webhook;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};

use super::App;

pub fn routes() -> Router<App> {
    let receive = post(webhook::receive).layer(DefaultBodyLimit::max(webhook::LARGEST_BODY));
    Router::new()
        .route("/webhooks/github", receive)
        .route("/status", get(status::page))
        .route("/api/v1/status", get(status::api))
}
