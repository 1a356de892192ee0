//! Signing in with a forge, and out.

use std::sync::Arc;

use askama::Template;
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use oauth2::RedirectUrl;
use subtle::ConstantTimeEq;
use url::form_urlencoded;

use super::cookies::{ATTEMPT, SESSION};
use super::oauth::Failure;
use super::session::{SignIn, Verdict};
use super::{Gate, Routes, Who};
use crate::model::{Forge, Query};
use crate::store::access::{Secret, sessions, sign_in_used};
use crate::web::pages::{Layout, render};
use crate::web::{App, Error, NO_STORE, request_context};

/// It has to fit in a cookie.
const LONGEST_NEXT: usize = 2000;

pub(super) fn routes() -> Routes {
    // Each of these leads to the one forge that people sign in with.
    let to_forge = |routes: Routes, forge| {
        routes.route(Who::Visitors, &format!("/sign-in/{forge}"), get(leave))
    };
    Forge::ALL
        .iter()
        .fold(Routes::new(), to_forge)
        .route(
            Who::Visitors,
            "/sign-in",
            get(async |visit: Visit| page(&visit, StatusCode::OK, None, &visit.next())),
        )
        .route(Who::Visitors, "/sign-in/callback", get(come_back))
        .route(Who::Visitors, "/sign-out", post(sign_out))
}

/// A request to a server that has sign-in.
struct Visit {
    gate: Arc<Gate>,
    sign_in: Arc<SignIn>,
    headers: HeaderMap,
    query: String,
    callback: RedirectUrl,
}

impl FromRequest<App> for Visit {
    type Rejection = Error;

    async fn from_request(incoming: Request, app: &App) -> Result<Self, Error> {
        let gate = Gate::of(incoming.extensions()).clone();
        let sign_in = gate.sign_in();
        let sign_in = sign_in.ok_or_else(|| Error::not_found("This server needs no sign-in"))?;
        let (headers, query) = (incoming.headers().clone(), incoming.uri().query());
        let callback = RedirectUrl::new(format!(
            "{}/sign-in/callback",
            request_context::origin(app, &headers)
        ));
        let callback =
            callback.map_err(|_| Error::new(StatusCode::BAD_REQUEST, "The Host is malformed"))?;
        Ok(Self { gate, sign_in, headers, query: query.unwrap_or_default().to_owned(), callback })
    }
}

impl Visit {
    fn next(&self) -> String {
        local_path(field(&self.query, "next"))
    }
}

fn field(form: &str, name: &str) -> Option<String> {
    let mut fields = form_urlencoded::parse(form.as_bytes());
    fields.find(|(given, _)| given == name).map(|(_, value)| value.into_owned())
}

/// Where to go afterwards: only ever a page here. Browsers read `/\` as `//`, and skip tabs.
pub(in crate::web) fn local_path(next: Option<String>) -> String {
    let is_local = |path: &String| {
        matches!(path.as_bytes(), [b'/', second, ..] if !b"/\\".contains(second))
            && path.len() <= LONGEST_NEXT
            && path.bytes().all(|byte| byte.is_ascii_graphic())
    };
    next.filter(is_local).unwrap_or_else(|| "/".to_owned())
}

#[derive(Template)]
#[template(path = "access/sign_in.html")]
struct SignInPage {
    layout: Layout,
    forge: Forge,
    trouble: Option<String>,
    query: Query,
}

fn page(visit: &Visit, status: StatusCode, trouble: Option<String>, next: &str) -> Response {
    let query = Query::default().and_all("next", Some(next).filter(|next| *next != "/"));
    let page = render(&SignInPage {
        layout: Layout::plain("Sign in"),
        forge: visit.sign_in.forge(),
        trouble,
        query,
    });
    page.map(|page| (status, NO_STORE, page)).into_response()
}

async fn leave(visit: Visit) -> Response {
    let (url, state, verifier) = visit.sign_in.exchange.authorize(visit.callback.clone());
    let attempt = form_urlencoded::Serializer::new(String::new())
        .append_pair("state", state.secret())
        .append_pair("verifier", verifier.secret())
        .append_pair("next", &visit.next())
        .finish();
    (NO_STORE, [ATTEMPT.set(&visit.gate, &attempt)], Redirect::to(url.as_str())).into_response()
}

async fn come_back(State(app): State<App>, visit: Visit) -> Result<Response, Error> {
    let attempt = ATTEMPT.read(&visit.gate, &visit.headers).unwrap_or_default();
    let next = local_path(field(&attempt, "next"));
    let forge = visit.sign_in.forge().name();
    let refuse = |status, trouble: String| Ok(page(&visit, status, Some(trouble), &next));

    let states = field(&attempt, "state").zip(field(&visit.query, "state"));
    let is_ours =
        states.is_some_and(|(ours, theirs)| ours.as_bytes().ct_eq(theirs.as_bytes()).into());
    let Some(verifier) = field(&attempt, "verifier").filter(|_| is_ours) else {
        let trouble = "That sign-in took too long, or began in another browser or at another \
                       address. Please try again.";
        return refuse(StatusCode::BAD_REQUEST, trouble.to_owned());
    };
    let Some(code) = field(&visit.query, "code") else {
        let trouble = match field(&visit.query, "error").as_deref() {
            Some("redirect_uri_mismatch") => {
                format!("The app's callback URL on {forge} must be {}.", *visit.callback)
            }
            _ => format!("{forge} did not authorise the sign-in."),
        };
        return refuse(StatusCode::FORBIDDEN, trouble);
    };
    let outcome = async {
        let tokens = visit.sign_in.exchange.redeem(code, verifier, visit.callback.clone()).await?;
        Ok((visit.sign_in.judge(&app.db, &tokens).await?, tokens))
    };
    let (clearance, tokens) = match outcome.await {
        Ok((Verdict::Welcome(clearance), tokens)) => (clearance, tokens),
        Ok((Verdict::Stranger { login }, _)) => {
            tracing::info!(login, "refused a sign-in");
            let trouble = format!(
                "The {forge} account {login} is not among those allowed here. Ask whoever runs \
                 this dashboard, or switch accounts on {forge}."
            );
            return refuse(StatusCode::FORBIDDEN, trouble);
        }
        Ok((Verdict::NeedsSso { org, page }, _)) => {
            let trouble = format!(
                "The organisation {org} uses single sign-on, and you have no live session with it. \
                 Open {page}, and then sign in here again."
            );
            return refuse(StatusCode::FORBIDDEN, trouble);
        }
        Err(failure) => {
            tracing::warn!("a sign-in failed: {failure}");
            return match failure {
                Failure::Rejected(_) => refuse(StatusCode::FORBIDDEN, format!("{failure}.")),
                Failure::NoAnswer(_) => {
                    let trouble = "Your access could not be confirmed. Try again in a moment.";
                    refuse(StatusCode::BAD_GATEWAY, trouble.to_owned())
                }
            };
        }
    };
    end_session(&app, &visit).await?;
    sign_in_used::record(app.db.primary()).await?;
    let secret = SignIn::start(&app.db, &clearance, &tokens).await?;
    tracing::info!(
        login = clearance.person.login,
        repositories = clearance.repo_ids.len(),
        "signed in"
    );
    let cookies = [SESSION.set(&visit.gate, &secret.reveal()), ATTEMPT.clear(&visit.gate)];
    Ok((NO_STORE, AppendHeaders(cookies), Redirect::to(&next)).into_response())
}

async fn sign_out(State(app): State<App>, visit: Visit) -> Result<Response, Error> {
    end_session(&app, &visit).await?;
    // Some browsers also keep whole pages in memory, for the Back button.
    let forget_pages = [("clear-site-data", "\"cache\"")];
    Ok(([SESSION.clear(&visit.gate)], forget_pages, Redirect::to("/sign-in")).into_response())
}

async fn end_session(app: &App, visit: &Visit) -> sqlx::Result<()> {
    match SESSION.read(&visit.gate, &visit.headers).and_then(|text| Secret::parse(&text)) {
        Some(secret) => sessions::end(&app.db, &secret).await,
        None => Ok(()),
    }
}
