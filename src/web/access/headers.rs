//! What every reply tells the browser not to do.

use std::sync::LazyLock;

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};

use super::Gate;
use crate::charts::svg;

macro_rules! policy {
    ($framing:literal) => {
        HeaderValue::from_static(concat!(
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; ",
            "connect-src 'self'; base-uri 'none'; ",
            $framing
        ))
    };
}

const PAGE: HeaderValue = policy!("form-action 'self'; frame-ancestors 'none'");
/// Any site may frame these, so they may submit nothing.
const EMBED: HeaderValue = policy!("form-action 'none'");
const EMBEDS: [&str; 3] = ["/charts/{name}/embed", "/frozen/{id}/embed", "/shared/{secret}/embed"];

/// A chart as a file has one style sheet, for dark mode.
static PICTURE: LazyLock<HeaderValue> = LazyLock::new(|| {
    let hash = STANDARD.encode(digest(&SHA256, svg::DARK_MODE.as_bytes()));
    let policy = format!("default-src 'none'; style-src 'sha256-{hash}'; frame-ancestors 'none'");
    HeaderValue::try_from(policy).unwrap_or(PAGE)
});

const ALWAYS: [(HeaderName, HeaderValue); 3] = [
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    // Addresses hold repositories' names and share links' secrets.
    (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    (
        HeaderName::from_static("cross-origin-opener-policy"),
        HeaderValue::from_static("same-origin"),
    ),
];

/// For a page whose form is posted to another site.
pub(crate) fn policy_posting_to(origin: &str) -> (HeaderName, String) {
    let usual = String::from_utf8_lossy(PAGE.as_bytes()).into_owned();
    (
        header::CONTENT_SECURITY_POLICY,
        usual.replace("form-action 'self'", &format!("form-action {origin}")),
    )
}

pub(crate) async fn security_headers(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>();
    let is_embed = route.is_some_and(|route| EMBEDS.contains(&route.as_str()));
    let is_secure = Gate::of(request.extensions()).is_secure;
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.extend(ALWAYS);
    let media_type = headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    let policy = match media_type.is_some_and(|media_type| media_type.starts_with(b"image/svg")) {
        true => PICTURE.clone(),
        false if is_embed => EMBED,
        false => PAGE,
    };
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(policy);
    if !is_embed {
        headers.insert(header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    }
    if is_secure {
        let a_year = HeaderValue::from_static("max-age=31536000");
        headers.insert(header::STRICT_TRANSPORT_SECURITY, a_year);
    }
    response
}
