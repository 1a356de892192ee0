//! One error type, rendered as a page or as `application/problem+json`.

use askama::Template;
use axum::extract::Request;
use axum::extract::rejection::PathRejection;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Serialize;
use utoipa::ToSchema;

use super::NO_STORE;
use super::pages::Layout;
use super::slips::Slip;
use crate::model::BadParam;
use crate::query::ReadError;
use crate::store::db::is_unavailable;
use crate::store::state::DatabaseIsNewer;

/// What the user is told. An internal cause goes to the log instead.
#[derive(Debug, Clone)]
pub(super) struct Error {
    status: StatusCode,
    detail: String,
    parameter: Option<String>,
    /// The name of a repository that is not known, and the one that was probably meant.
    unknown_repo: Option<Box<(String, Option<String>)>>,
}

impl Error {
    pub(super) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), parameter: None, unknown_repo: None }
    }

    pub(super) fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub(super) fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    /// The cause, if the request itself is at fault. Trying again would not help.
    pub(super) fn mistake(&self) -> Option<&str> {
        self.status.is_client_error().then_some(&self.detail)
    }

    pub(super) fn wrong_method() -> Self {
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "This address does not take that method")
    }

    fn internal() -> Self {
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "Something went wrong; the server's log says what",
        )
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.detail)
    }
}

impl From<BadParam> for Error {
    fn from(bad: BadParam) -> Self {
        let error = Self::new(StatusCode::BAD_REQUEST, bad.to_string());
        Self { parameter: Some(bad.name), ..error }
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::BadParam(bad) => bad.into(),
            ReadError::NotFound(_) => Self::not_found(error.to_string()),
            ReadError::UnknownRepo { ref name, ref meant } => Self {
                unknown_repo: Some(Box::new((name.clone(), meant.clone()))),
                ..Self::not_found(error.to_string())
            },
            ReadError::Personal(_) => Self::forbidden(error.to_string()),
            ReadError::Database(error) => error.into(),
        }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        if DatabaseIsNewer::caused(&error) {
            tracing::error!("{DatabaseIsNewer}");
            return Self::new(StatusCode::SERVICE_UNAVAILABLE, DatabaseIsNewer.to_string());
        }
        if is_unavailable(&error) {
            tracing::warn!("the database is unavailable: {error}");
            let detail = "The database is unavailable; try again in a moment";
            return Self::new(StatusCode::SERVICE_UNAVAILABLE, detail);
        }
        tracing::error!("a request failed: {error:#}");
        Self::internal()
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<askama::Error> for Error {
    fn from(error: askama::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<PathRejection> for Error {
    fn from(_: PathRejection) -> Self {
        Self::not_found("There is no such page")
    }
}

/// The body is left to [`render`], which knows what was asked for.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

/// RFC 9457.
#[derive(Serialize, ToSchema)]
pub(super) struct Problem {
    /// Always `about:blank`, so `status` tells the kind.
    r#type: &'static str,
    /// The name of the HTTP status.
    title: &'static str,
    /// The HTTP status code.
    status: u16,
    /// What is wrong, in words.
    detail: String,
    /// The parameter at fault, for a 400.
    #[serde(skip_serializing_if = "Option::is_none")]
    parameter: Option<String>,
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    layout: Layout,
    problem: &'a Problem,
    slip: Option<Slip>,
}

pub(super) async fn render(request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let wants_json = path.starts_with("/api/") || path == "/mcp" || path.ends_with(".json");
    let page = Some(request.uri().clone()).filter(|_| !wants_json && is_from_a_browser(&request));
    let (mut parts, body) = next.run(request).await.into_parts();
    let Some(Error { status, detail, parameter, unknown_repo }) = parts.extensions.remove() else {
        return Response::from_parts(parts, body);
    };
    let slip = page.and_then(|page| match (&parameter, unknown_repo.as_deref()) {
        (Some(parameter), _) => Slip::in_parameter(&page, parameter, &detail),
        (None, Some((name, meant))) => Slip::in_repo(&page, name, meant.as_deref(), &detail),
        (None, None) => None,
    });
    if let Some(corrected) = slip.as_ref().and_then(|slip| slip.corrected.as_deref()) {
        return (NO_STORE, Redirect::to(corrected)).into_response();
    }
    let title = status.canonical_reason().unwrap_or("Error");
    let problem =
        Problem { r#type: "about:blank", title, status: status.as_u16(), detail, parameter };
    let (media_type, body) = if wants_json {
        ("application/problem+json", serde_json::to_string(&problem).ok())
    } else {
        let page = ErrorPage { layout: Layout::plain(title), problem: &problem, slip };
        ("text/html; charset=utf-8", page.render().ok())
    };
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    parts.headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if status == StatusCode::SERVICE_UNAVAILABLE {
        parts.headers.insert(header::RETRY_AFTER, HeaderValue::from_static("5"));
    }
    Response::from_parts(parts, body.unwrap_or(problem.detail).into())
}

/// A program gets the error itself, never a guess at what it meant.
fn is_from_a_browser(request: &Request) -> bool {
    let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    request.method() == Method::GET && accepted.is_some_and(|types| types.contains("text/html"))
}

pub(super) fn from_panic(_: Box<dyn std::any::Any + Send>) -> Response {
    Error::internal().into_response()
}
