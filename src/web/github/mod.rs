//! The webhook receiver.

mod webhook;

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRef};
use axum::routing::post;

use crate::store::db::Db;

pub fn routes<S>() -> Router<S>
where
    S: Clone + Send + Sync + 'static,
    Db: FromRef<S>,
{
    let receive = post(webhook::receive).layer(DefaultBodyLimit::max(webhook::LARGEST_BODY));
    Router::new().route("/webhooks/github", receive)
}
