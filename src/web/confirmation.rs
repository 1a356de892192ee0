//! Tells people what their form did, on the page that it leads to.
//!
//! The news travels in a cookie that the next page uses up, so that addresses stay fit to copy. The
//! cookie names a sentence and holds no text, so nobody can put words on a page through it.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite, time::Duration};

use super::access::cookie_named;
use crate::model::named_enum;

const COOKIE: &str = "turnaround-done";
const LIFETIME: Duration = Duration::seconds(30);

named_enum! {
    Done {
        Saved = "saved",
        SettingChanged = "setting_changed",
        Undone = "undone",
        Pinned = "pinned",
        Moved = "moved",
        ChartRemoved = "chart_removed",
        BoardDeleted = "board_deleted",
        Withdrawn = "withdrawn",
        Revoked = "revoked",
        Queued = "queued",
    }
}

#[derive(Clone)]
pub(crate) struct Confirmation {
    done: Done,
    /// The id of what the button Undo takes back.
    id: Option<String>,
}

/// A redirect to the page that confirms what was done.
pub(crate) struct Confirmed(Confirmation, Redirect);

impl Done {
    pub(super) fn then(self, path: &str) -> Confirmed {
        Confirmed(Confirmation { done: self, id: None }, Redirect::to(path))
    }
}

impl Confirmed {
    pub(super) fn undone_by(self, id: Option<impl ToString>) -> Self {
        Self(Confirmation { id: id.map(|id| id.to_string()), ..self.0 }, self.1)
    }
}

impl IntoResponse for Confirmed {
    fn into_response(self) -> Response {
        let Self(Confirmation { done, id }, redirect) = self;
        let value = format!("{done}.{}", id.unwrap_or_default());
        ([(header::SET_COOKIE, cookie(value, LIFETIME))], redirect).into_response()
    }
}

impl Confirmation {
    pub(super) fn sent_with(headers: &HeaderMap) -> Option<Self> {
        let value = cookie_named(headers, COOKIE)?;
        let (done, id) = value.split_once('.')?;
        Some(Self { done: done.parse().ok()?, id: (!id.is_empty()).then(|| id.to_owned()) })
    }

    pub(crate) fn text(&self) -> &'static str {
        match self.done {
            Done::Saved => "Saved.",
            Done::SettingChanged => "The settings were changed.",
            Done::Undone => "That was undone.",
            Done::Pinned => "The chart is on this board.",
            Done::Moved => "The chart was moved.",
            Done::ChartRemoved => "The chart was removed.",
            Done::BoardDeleted => "The board was deleted.",
            Done::Withdrawn => "The link was withdrawn.",
            Done::Revoked => "It was revoked, and opens nothing from now on.",
            Done::Queued => "The message is on its way.",
        }
    }

    /// Where the button Undo posts to, and its name and value.
    pub(crate) fn undo(&self) -> Option<(&'static str, &'static str, &str)> {
        let (action, name) = match self.done {
            Done::SettingChanged => ("/settings/history", "change"),
            _ => ("/boards", "restore"),
        };
        Some((action, name, self.id.as_deref()?))
    }
}

fn cookie(value: String, lifetime: Duration) -> String {
    let cookie = Cookie::build((COOKIE, value)).path("/").http_only(true);
    cookie.same_site(SameSite::Lax).max_age(lifetime).to_string()
}

/// Removes the cookie once a page has shown it, and keeps that page out of the browser's cache.
pub(super) async fn use_up(request: Request, next: Next) -> Response {
    let is_shown =
        request.method() == Method::GET && Confirmation::sent_with(request.headers()).is_some();
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    let media_type = headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    if is_shown
        && media_type.is_some_and(|media_type| media_type.starts_with(b"text/html"))
        && let Ok(removal) = cookie(String::new(), Duration::ZERO).parse()
    {
        headers.append(header::SET_COOKIE, removal);
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    }
    response
}
