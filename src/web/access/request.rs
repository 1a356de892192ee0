//! What is checked of a request, whoever sent it: its host, its path here, its origin and its size.

use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, Version, header};

use super::gate::closed;
use super::{Gate, cookies};
use crate::base::http::is_loopback_host;
use crate::web::{App, Error, request_context};

pub(super) fn check_host(headers: &HeaderMap) -> Result<(), Error> {
    // Every browser sends one, and only a browser can be tricked into asking.
    if !headers.contains_key(header::HOST) || text(headers, "host").is_some_and(is_loopback_host) {
        return Ok(());
    }
    let detail = "This server answers only when the Host is localhost. To reach it by another \
                  name, start it with --public, or with sign-in and --public-url";
    Err(Error::new(StatusCode::FORBIDDEN, detail))
}

/// Proxies, tunnels and load balancers add one of these, or a header that starts with `x-forwarded-`.
const PROXY_HEADERS: [&str; 7] = [
    "forwarded",
    "via",
    "x-real-ip",
    "cf-connecting-ip",
    "true-client-ip",
    "x-original-forwarded-for",
    "x-envoy-external-address",
];

/// A proxy on this machine makes every visitor look local, so an open server takes no request from one.
pub(super) fn check_not_forwarded(request: &Request) -> Result<(), Error> {
    let headers = request.headers();
    let is_a_proxys =
        |name: &str| name.starts_with("x-forwarded-") || PROXY_HEADERS.contains(&name);
    // A bare `proxy_pass` in nginx adds no header, but it asks in a way that no browser does.
    let is_from_nginx =
        request.version() == Version::HTTP_10 && text(headers, "connection") == Some("close");
    match is_from_nginx || headers.keys().any(|name| is_a_proxys(name.as_str())) {
        true => Err(Error::forbidden(closed("this request came through a proxy"))),
        false => Ok(()),
    }
}

/// Cached pages cannot hold a token, so a write is judged by what the browser says of its source.
pub(super) fn check_origin(app: &App, gate: &Gate, headers: &HeaderMap) -> Result<(), Error> {
    let is_ours = match (text(headers, "sec-fetch-site"), headers.get(header::ORIGIN)) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            let direct = text(headers, "host").map(|host| format!("http://{host}"));
            *origin == request_context::origin(app, headers)
                || direct.is_some_and(|direct| *origin == direct && gate.sign_in().is_none())
        }
        // A script, which has no one's cookie to abuse.
        (None, None) => [cookies::SESSION, cookies::SETUP]
            .iter()
            .all(|cookie| cookie.read(gate, headers).is_none()),
    };
    let detail = "This request did not come from one of the dashboard's own pages";
    is_ours.then_some(()).ok_or_else(|| Error::new(StatusCode::FORBIDDEN, detail))
}

pub(super) async fn with_body_up_to(most: usize, request: Request) -> Result<Request, Error> {
    let (parts, body) = request.into_parts();
    let body = to_bytes(body, most).await.map_err(|_| {
        let detail = format!("The request's body is over the limit of {} KiB", most / 1024);
        Error::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    })?;
    Ok(Request::from_parts(parts, body.into()))
}

pub(crate) fn wants_page(headers: &HeaderMap) -> bool {
    text(headers, "accept").is_some_and(|accepted| accepted.contains("text/html"))
}

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &'static str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
