//! The webhook receiver, and the status of the sync.

mod status;
mod webhook;

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};

use crate::web::access::{Routes, Who};

pub(super) fn routes() -> Routes {
    let receive = post(webhook::receive).layer(DefaultBodyLimit::max(webhook::LARGEST_BODY));
    Routes::new()
        .route(Who::Anyone, "/webhooks/github", receive)
        .route(Who::Readers, "/status", get(status::page))
        .route(Who::Readers, "/api/v1/status", get(status::api))
}
