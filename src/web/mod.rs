//! Routes, templates and access.

pub mod access;
mod ask;
mod assets;
mod cache;
mod charts;
mod error;
mod github;
mod lanes;
mod openapi;
mod ops;
mod pages;
mod registry;
mod version;

use std::sync::Arc;

use axum::extract::FromRef;
use axum::http::header;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
use axum::{Json, Router};
use tower_http::catch_panic::CatchPanicLayer;
use url::Url;

use error::Error;

use crate::store::db::Db;

/// For a reply that holds a secret, or changes without the data changing.
const NO_STORE: [(header::HeaderName, &str); 1] = [(header::CACHE_CONTROL, "no-store")];

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The address that people use, for links that leave the page. Without it, the request's host.
    pub public_url: Option<Url>,
}

/// What every handler shares. Nothing in it is lost with the process.
#[derive(Clone)]
pub struct App {
    pub db: Db,
    pub options: Arc<Options>,
    cache: Arc<cache::Cache>,
}

impl App {
    pub fn new(db: Db, options: Options) -> Self {
        Self { db, options: Arc::new(options), cache: Arc::default() }
    }
}

impl FromRef<App> for Db {
    fn from_ref(app: &App) -> Self {
        app.db.clone()
    }
}

pub fn router(app: App) -> Router {
    let reports = Router::new()
        .merge(pages::routes())
        .merge(charts::routes())
        .merge(registry::routes())
        .route("/api/v1/openapi.json", get(async || Json(&*openapi::DOCUMENT)))
        .route_layer(from_fn_with_state(app.clone(), cache::serve));
    // One may be too large to keep, and the other may answer with a redirect.
    let uncached = Router::new()
        .route("/pulls.csv", get(registry::whole_list))
        .route("/search", get(pages::search::page))
        .route_layer(from_fn_with_state(app.clone(), cache::pass));
    Router::new()
        .merge(reports)
        .merge(uncached)
        .merge(assets::routes())
        .merge(access::routes())
        .merge(github::routes())
        .merge(ops::routes())
        .fallback(async || Error::not_found("There is no such page"))
        .method_not_allowed_fallback(async || Error::wrong_method())
        .layer(from_fn_with_state(app.clone(), access::guard))
        .layer(CatchPanicLayer::custom(error::from_panic))
        .layer(from_fn(error::render))
        .layer(from_fn(access::security_headers))
        .layer(from_fn(ops::count_requests))
        .with_state(app)
}
