//! The webhook receiver, and the status of the sync.

mod status;
mod webhook;

use axum::extract::{DefaultBodyLimit, State};
use axum::routing::{get, post};

use crate::model::Forge;
use crate::web::access::{Routes, Who};

pub(super) fn routes() -> Routes {
    let receivers = Forge::ALL.iter().fold(Routes::new(), |routes, &forge| {
        let receive = post(move |State(app), request| webhook::receive(forge, app, request));
        let receive = receive.layer(DefaultBodyLimit::max(webhook::LARGEST_BODY));
        routes.route(Who::Anyone, &format!("/webhooks/{forge}"), receive)
    });
    receivers.route(Who::Readers, "/status", get(status::page)).route(
        Who::Readers,
        "/api/v1/status",
        get(status::api),
    )
}
