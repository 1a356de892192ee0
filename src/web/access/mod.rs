//! Who may see what.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;

use super::App;
use crate::store::read::Visibility;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'";

/// Who is asking. It is part of every cache key, so a page may show any of it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Viewer {
    pub visibility: Visibility,
    /// Who signed in, if anyone did.
    pub login: Option<String>,
    /// May make links that open a chart without sign-in.
    pub can_share: bool,
}

pub fn routes() -> Router<App> {
    Router::new()
}

/// Gives the request its [`Viewer`]. Without one, no report is made.
pub async fn guard(State(_): State<App>, mut request: Request, next: Next) -> Response {
    let viewer = Viewer { visibility: Visibility::All, login: None, can_share: false };
    request.extensions_mut().insert(viewer);
    next.run(request).await
}

pub async fn security_headers(request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
