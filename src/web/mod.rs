//! Routes, templates and access.

pub(crate) mod access;
mod assets;
mod badges;
mod boards;
mod cache;
mod charts;
mod confirmation;
mod deep_paths;
mod deployments;
mod error;
mod fields;
mod lanes;
mod mcp;
mod messages;
mod nudges;
mod openapi;
mod ops;
mod pages;
mod registry;
mod reply;
mod request_context;
mod settings;
mod setup;
mod slips;
mod sync;
mod version;

use std::sync::Arc;

use axum::extract::FromRef;
use axum::http::header;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
use axum::{Extension, Json, Router};
use tower_http::catch_panic::CatchPanicLayer;
use url::Url;

use access::{Gate, Routes, Who};
use error::Error;
pub(crate) use setup::Sample;

use crate::messages::Messenger;
use crate::secrets::Secrets;
use crate::snapshot::Snapshots;
use crate::sources::forges::Forges;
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
    pub(crate) snapshots: Snapshots,
    pub options: Arc<Options>,
    cache: Arc<cache::Cache>,
    pub(crate) forges: Forges,
    sample: Arc<Sample>,
    /// The path under which its pages stand. It is empty, but for the sample beside real data.
    root: &'static str,
}

impl App {
    pub fn new(db: Db, options: Options) -> Self {
        Self::with_secrets(db, options, Secrets::from_env())
    }

    pub fn with_secrets(db: Db, options: Options, secrets: Secrets) -> Self {
        Self {
            snapshots: Snapshots::new(db.clone()),
            db,
            options: Arc::new(options),
            cache: Arc::default(),
            forges: Forges::new(secrets),
            sample: Arc::new(Sample::Unavailable),
            root: "",
        }
    }

    pub(crate) fn with_sample(self, sample: Sample) -> Self {
        Self { sample: Arc::new(sample), ..self }
    }

    /// What sends this server's messages.
    pub fn messenger(&self) -> Messenger {
        let origin = self
            .options
            .public_url
            .as_ref()
            .map(|url| url.as_str().trim_end_matches('/').to_owned());
        Messenger::new(
            self.snapshots.clone(),
            self.forges.clone(),
            origin,
            messages::drawing_with(self.clone()),
        )
    }
}

impl FromRef<App> for Db {
    fn from_ref(app: &App) -> Self {
        app.db.clone()
    }
}

/// The whole server, behind its gate.
pub fn router(app: App, gate: Arc<Gate>) -> Router {
    let entrances = access::routes().merge(setup::routes()).merge(ops::routes());
    let tools = mcp::routes(dashboard_alone(app.clone()));
    guarded(dashboard(&app).merge(tools).merge(entrances).merge(assets::routes()), app, gate)
}

fn guarded(routes: Routes, app: App, gate: Arc<Gate>) -> Router {
    let (router, rules) = routes.into_parts();
    let router = with_fallbacks(router)
        .layer(from_fn_with_state((app.clone(), Arc::new(rules)), access::guard))
        .layer(CatchPanicLayer::custom(error::from_panic))
        .layer(from_fn(error::render))
        .layer(from_fn(confirmation::use_up))
        .layer(from_fn(access::security_headers))
        .layer(from_fn(ops::count_requests))
        .layer(Extension(gate))
        .with_state(app);
    deep_paths::around(router)
}

/// For requests that another router's guard has already given a viewer.
fn dashboard_alone(app: App) -> Router {
    let router = with_fallbacks(dashboard(&app).into_parts().0);
    deep_paths::around(router.layer(from_fn(error::render)).with_state(app))
}

fn with_fallbacks(router: Router<App>) -> Router<App> {
    router
        .fallback(async || Error::not_found("There is no such page"))
        .method_not_allowed_fallback(async || Error::wrong_method())
}

fn dashboard(app: &App) -> Routes {
    let reports = pages::routes()
        .merge(charts::routes())
        .merge(badges::routes())
        .merge(registry::routes())
        .route(Who::Readers, "/api/v1/openapi.json", get(async || Json(&*openapi::DOCUMENT)))
        .wrap(|router| {
            router
                .route_layer(from_fn_with_state(app.clone(), cache::serve))
                .route_layer(from_fn_with_state(app.clone(), setup::lead_to_setup))
        });
    // These are too large to keep, may answer with a redirect, or change without the data changing.
    let uncached = nudges::routes()
        .route(Who::Readers, "/pulls.csv", get(registry::whole_list))
        .route(Who::Readers, "/search", get(pages::search::page))
        .wrap(|router| router.route_layer(from_fn_with_state(app.clone(), cache::pass)));
    reports
        .merge(uncached)
        .merge(boards::routes())
        .merge(deployments::routes())
        .merge(messages::routes())
        .merge(settings::routes())
        .merge(sync::routes())
}
