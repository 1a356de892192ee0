//! Finished replies, kept for as long as the database says that nothing has changed.

use std::io::Write;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;
use ring::digest::{SHA256, digest};

use super::access::Viewer;
use super::lanes::Lanes;
use super::version::Versions;
use super::{App, Error, ask};
use crate::metrics;
use crate::model::Time;
use crate::reports::View;

const MOST_BYTES: u64 = 16 << 20;

/// A live view may be kept, but must be checked each time; its ETag makes that cheap.
const LIVE: HeaderValue = HeaderValue::from_static("private, no-cache");

/// A reply ready to send, compressed or not, or to confirm by its ETag.
pub struct Reply {
    headers: HeaderMap,
    plain: Bytes,
    /// Made for the first client that takes it; `None` where it would gain nothing.
    gzipped: OnceLock<Option<Bytes>>,
}

impl Reply {
    pub fn new(mut headers: HeaderMap, plain: Bytes) -> Self {
        if let Ok(tag) = HeaderValue::try_from(format!("W/\"{}\"", fingerprint(&plain))) {
            headers.insert(header::ETAG, tag);
        }
        headers.remove(header::CONTENT_LENGTH);
        headers.entry(header::CACHE_CONTROL).or_insert(LIVE);
        headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
        Self { headers, plain, gzipped: OnceLock::new() }
    }

    fn gzipped(&self) -> Option<&Bytes> {
        let gzip = || {
            let media = self.headers.get(header::CONTENT_TYPE);
            if media.is_some_and(|media| media == "image/png") || self.plain.len() <= 512 {
                return None;
            }
            let mut encoder = GzEncoder::new(Vec::new(), Compression::new(4));
            encoder.write_all(&self.plain).and_then(|()| encoder.finish()).ok().map(Bytes::from)
        };
        self.gzipped.get_or_init(gzip).as_ref()
    }

    pub fn send(&self, asked: &HeaderMap) -> Response {
        let listed = |name| {
            let lines = asked.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
            lines.flat_map(|line| line.split(',')).map(str::trim)
        };
        let mut headers = self.headers.clone();
        let tag = headers.get(header::ETAG).and_then(|tag| tag.to_str().ok()).unwrap_or_default();
        let is_current =
            |theirs: &str| theirs.trim_start_matches("W/") == tag.trim_start_matches("W/");
        if listed(header::IF_NONE_MATCH).any(is_current) {
            return (StatusCode::NOT_MODIFIED, headers).into_response();
        }
        let takes_gzip = |coding: &str| coding.starts_with("gzip") && !coding.ends_with("q=0");
        let body =
            match listed(header::ACCEPT_ENCODING).any(takes_gzip).then(|| self.gzipped()).flatten()
            {
                Some(gzipped) => {
                    headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
                    gzipped
                }
                None => &self.plain,
            };
        (headers, Body::from(body.clone())).into_response()
    }
}

pub fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(&digest(&SHA256, bytes).as_ref()[..12])
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    version: i64,
    checks_version: Option<i64>,
    minute: Time,
    viewer: Viewer,
    address: String,
}

pub struct Cache {
    replies: moka::future::Cache<Key, Arc<Reply>>,
    pub(super) lanes: Lanes,
    versions: Versions,
}

impl Default for Cache {
    fn default() -> Self {
        let weigh = |key: &Key, reply: &Arc<Reply>| {
            // A quarter more for the compressed copy.
            u32::try_from(512 + key.address.len() + reply.plain.len() / 4 * 5).unwrap_or(u32::MAX)
        };
        let replies = moka::future::Cache::builder()
            .weigher(weigh)
            .max_capacity(MOST_BYTES)
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .time_to_live(Duration::from_secs(60));
        Self { replies: replies.build(), lanes: Lanes::default(), versions: Versions::default() }
    }
}

/// Other replies outlive a check run. One that changes whose turn it is raises the main version.
fn may_show_checks(address: &str) -> bool {
    let pages = [
        "/checks",
        "/charts/after-approval",
        "/charts/time-to-green",
        "/queue",
        "/standup",
        "/repos/",
    ];
    let mut names =
        pages.into_iter().chain(metrics::ALL.iter().filter(|it| it.needs_checks).map(|it| it.name));
    names.any(|name| address.contains(name))
}

/// Keeps no reply, but limits the work as for any report.
pub async fn pass(State(app): State<App>, request: Request, next: Next) -> Result<Response, Error> {
    app.cache.lanes.run(&app.db, request, next).await
}

/// Answers from the cache. Many who ask for the same missing reply cause one computation.
pub async fn serve(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    let viewer = request.extensions().get::<Viewer>().cloned();
    let Some(viewer) = viewer.filter(|_| matches!(*request.method(), Method::GET | Method::HEAD))
    else {
        return app.cache.lanes.run(&app.db, request, next).await;
    };
    let address = format!("{}{}", ask::origin(&app, request.headers()), request.uri());
    let (version, checks_version) = app.cache.versions.current(&app.db).await?;
    let key = Key {
        version,
        checks_version: Some(checks_version).filter(|_| may_show_checks(&address)),
        minute: View::present(),
        viewer,
        address,
    };
    if let Some(reply) = app.cache.replies.get(&key).await {
        return Ok(reply.send(request.headers()));
    }
    let asked = request.headers().clone();
    // The body of a reply to HEAD is dropped further out.
    *request.method_mut() = Method::GET;
    let make = async {
        let (mut parts, body) = app.cache.lanes.run(&app.db, request, next).await?.into_parts();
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
