//! Finished replies, kept for as long as the database says that nothing has changed.

use std::sync::Arc;
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::access::Viewer;
use super::confirmation::Confirmation;
use super::lanes::Lanes;
use super::reply::Reply;
use super::version::Versions;
use super::{App, Error, request_context};
use crate::model::Time;

const MOST_BYTES: u64 = 16 << 20;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    version: i64,
    minute: Time,
    viewer: Viewer,
    address: String,
}

pub(super) struct Cache {
    replies: moka::future::Cache<Key, Arc<Reply>>,
    pub(super) lanes: Lanes,
    versions: Versions,
}

impl Default for Cache {
    fn default() -> Self {
        let weigh = |key: &Key, reply: &Arc<Reply>| {
            u32::try_from(512 + key.address.len() + reply.weight()).unwrap_or(u32::MAX)
        };
        let replies = moka::future::Cache::builder()
            .weigher(weigh)
            .max_capacity(MOST_BYTES)
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .time_to_live(Duration::from_secs(60));
        Self { replies: replies.build(), lanes: Lanes::default(), versions: Versions::default() }
    }
}

/// Keeps no reply, but limits the work as for any report.
pub(super) async fn pass(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Result<Response, Error> {
    app.cache.lanes.run(&app.snapshots, request, next).await
}

/// Answers from the cache. Many who ask for the same missing reply cause one computation.
pub(super) async fn serve(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    let viewer = request.extensions().get::<Viewer>().cloned();
    let is_reusable = matches!(*request.method(), Method::GET | Method::HEAD)
        && Confirmation::sent_with(request.headers()).is_none();
    let Some(viewer) = viewer.filter(|_| is_reusable) else {
        return app.cache.lanes.run(&app.snapshots, request, next).await;
    };
    let address = format!("{}{}", request_context::origin(&app, request.headers()), request.uri());
    let version = app.cache.versions.current(&app.db).await?;
    let key = Key { version, minute: crate::model::present(), viewer, address };
    if let Some(reply) = app.cache.replies.get(&key).await {
        return Ok(reply.send(request.headers()));
    }
    let asked = request.headers().clone();
    // The body of a reply to HEAD is dropped further out.
    *request.method_mut() = Method::GET;
    let make = async {
        let (mut parts, body) =
            app.cache.lanes.run(&app.snapshots, request, next).await?.into_parts();
        if let Some(error) = parts.extensions.remove::<Error>() {
            return Err(error);
        }
        if parts.status != StatusCode::OK {
            return Err(Error::new(parts.status, "The request was refused"));
        }
        let body = to_bytes(body, usize::MAX).await.map_err(anyhow::Error::from)?;
        Ok(Arc::new(Reply::new(parts.headers, body)))
    };
    let reply =
        Box::pin(app.cache.replies.try_get_with(key, make)).await.map_err(Arc::unwrap_or_clone)?;
    Ok(reply.send(&asked))
}
