//! What every reply tells the browser not to do.

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;

use super::Gate;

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

const ALWAYS: [(HeaderName, HeaderValue); 3] = [
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    // Addresses hold repositories' names and share links' secrets.
    (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    (
        HeaderName::from_static("cross-origin-opener-policy"),
        HeaderValue::from_static("same-origin"),
    ),
];

pub async fn security_headers(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>();
    let is_embed = route.is_some_and(|route| EMBEDS.contains(&route.as_str()));
    let is_secure = Gate::of(&request).is_secure;
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.extend(ALWAYS);
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(if is_embed { EMBED } else { PAGE });
    if !is_embed {
        headers.insert(header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    }
    if is_secure {
        let a_year = HeaderValue::from_static("max-age=31536000");
        headers.insert(header::STRICT_TRANSPORT_SECURITY, a_year);
    }
    response
}
