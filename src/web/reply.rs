//! A finished reply, with its ETag and its compressed copy.

use std::io::Write;
use std::sync::OnceLock;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;
use ring::digest::{SHA256, digest};

/// A live view may be kept, but must be checked each time; its ETag makes that cheap.
const LIVE: HeaderValue = HeaderValue::from_static("private, no-cache");

/// A reply ready to send, compressed or not, or to confirm by its ETag.
pub(super) struct Reply {
    headers: HeaderMap,
    plain: Bytes,
    /// Made for the first client that takes it; `None` where it would gain nothing.
    gzipped: OnceLock<Option<Bytes>>,
}

impl Reply {
    pub(super) fn new(mut headers: HeaderMap, plain: Bytes) -> Self {
        if let Ok(tag) = HeaderValue::try_from(format!("W/\"{}\"", fingerprint(&plain))) {
            headers.insert(header::ETAG, tag);
        }
        headers.remove(header::CONTENT_LENGTH);
        headers.entry(header::CACHE_CONTROL).or_insert(LIVE);
        headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
        Self { headers, plain, gzipped: OnceLock::new() }
    }

    /// The bytes that it holds, with a quarter more for the compressed copy.
    pub(super) fn weight(&self) -> usize {
        self.plain.len() / 4 * 5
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

    pub(super) fn send(&self, asked: &HeaderMap) -> Response {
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
        let takes_gzip = |coding: &str| {
            let weight =
                coding.split_once("q=").map_or(Ok(1.0), |(_, weight)| weight.parse::<f32>());
            coding.starts_with("gzip") && weight.is_ok_and(|weight| weight > 0.0)
        };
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

pub(super) fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(&digest(&SHA256, bytes).as_ref()[..12])
}
