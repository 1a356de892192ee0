//! The middleware that every request passes. It gives the request its viewer, or refuses it.

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::caller::{Caller, identify};
use super::request::{check_host, check_origin, text, wants_page, with_body_up_to};
use super::setup_code::SetupCode;
use super::{Gate, Viewer, cookies, share};
use crate::model::{Params, Query};
use crate::store::read::Visibility;
use crate::web::{App, Error, NO_STORE, setup};

const LARGEST_FORM: usize = 16 * 1024;
/// An admin's form may list thousands of names.
const LARGEST_ADMIN_FORM: usize = 512 * 1024;

/// What a route asks of a request.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    /// It shows no data.
    Nothing,
    /// It checks a signature of its own.
    Signature,
    /// The checks on host, origin, size and rate. It gets no viewer.
    RequestChecks,
    /// A share link in its path, whoever is asking.
    Link,
    Viewer,
    /// A viewer who sees every repository.
    FullView,
    Admin,
    /// An admin, or whoever gave the set-up's code.
    Setup,
}

impl Needs {
    /// A route that is not named here needs a viewer.
    fn of(request: &Request) -> Self {
        match route(request) {
            "/healthz" | "/static/{file}" | "/favicon.ico" => Self::Nothing,
            "/webhooks/github" => Self::Signature,
            "/sign-in" | "/sign-in/github" | "/sign-in/callback" | "/sign-out" => {
                Self::RequestChecks
            }
            "/shared/{secret}" | "/shared/{secret}/embed" => Self::Link,
            "/metrics" => Self::FullView,
            route if route.starts_with("/setup") => Self::Setup,
            route if route.starts_with("/messages") || route.starts_with("/settings") => {
                Self::Admin
            }
            _ => Self::Viewer,
        }
    }
}

fn route(request: &Request) -> &str {
    request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str)
}

pub async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    let gate = Gate::of(request.extensions()).clone();
    let timeout =
        if route(&request) == setup::UPLOAD { setup::UPLOAD_TIMEOUT } else { gate.timeout };
    let work = async { app.db.unless_silent(admit(&app, &gate, request, next)).await? };
    let answer = tokio::time::timeout(timeout, work).await;
    let too_slow = |_| {
        let detail = format!("The request took over the limit of {} s", timeout.as_secs());
        Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, detail))
    };
    answer.unwrap_or_else(too_slow).into_response()
}

async fn admit(
    app: &App,
    gate: &Gate,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    let needs = Needs::of(&request);
    if gate.is_closed() && !matches!(needs, Needs::Nothing | Needs::Setup) {
        return Ok(match wants_page(request.headers()) && request.method().is_safe() {
            true => (NO_STORE, Redirect::to("/setup")).into_response(),
            false => Error::forbidden("This server has no sign-in yet, so it serves only /setup")
                .into_response(),
        });
    }
    if matches!(needs, Needs::Nothing | Needs::Signature) {
        return Ok(next.run(request).await);
    }
    if gate.is_local() {
        check_host(request.headers())?;
    }
    if !request.method().is_safe() {
        check_origin(app, gate, request.headers())?;
        // An upload is read by its handler, once its sender has been admitted.
        if route(&request) != setup::UPLOAD {
            let most = if matches!(needs, Needs::Admin | Needs::Setup) {
                LARGEST_ADMIN_FORM
            } else {
                LARGEST_FORM
            };
            request = with_body_up_to(most, request).await?;
        }
    }
    let caller = match needs {
        Needs::RequestChecks | Needs::Link => Caller::Nobody,
        // Boxed, so that the open server's requests do not carry its state.
        _ => Box::pin(identify(app, gate, request.headers())).await?,
    };
    if let Some(refusal) = gate.rate.as_ref().and_then(|r| r.refusal(caller.client(), &request)) {
        return Ok(refusal);
    }
    match needs {
        Needs::RequestChecks => return Ok(next.run(request).await),
        Needs::Link => return Box::pin(share::admit(app, request, next)).await,
        _ => {}
    }
    let (is_person, has_sign_in) = (matches!(caller, Caller::Person(_)), gate.sign_in().is_some());
    let code = gate.setup_code();
    let setup_code = code.filter(|_| needs == Needs::Setup);
    let pass = setup_code.and_then(|_| cookies::SETUP.read(gate, request.headers()));
    let viewer = match (caller, setup_code) {
        (Caller::Person(person), _) if person.viewer().is_admin => person.viewer(),
        (_, Some(code)) if pass.as_ref().is_some_and(|pass| code.admits(pass)) => {
            Viewer { is_admin: true, has_only_setup: true, ..Viewer::nameless(Visibility::All) }
        }
        (_, Some(code)) => return ask_for_code(gate, code, &request),
        (Caller::Person(person), _) => person.viewer(),
        (Caller::Rejected, _) => {
            return Ok(unauthorized("The token is unknown, revoked or expired"));
        }
        (_, None) if gate.is_closed() => {
            return Err(Error::forbidden(
                "This server has lost its sign-in: start it with --setup",
            ));
        }
        // On an open server, only someone on this machine can ask.
        (Caller::Nobody, _) if !has_sign_in => {
            Viewer { is_admin: gate.is_local(), ..Viewer::nameless(Visibility::All) }
        }
        (Caller::Nobody, _) => return Ok(ask_to_sign_in(&request)),
        (Caller::Token { visibility, .. }, _) => {
            Viewer { needs_credentials: has_sign_in, ..Viewer::nameless(visibility) }
        }
    };
    if code.is_some() && is_person && viewer.is_admin {
        let used_up = [(SetupCode::USED_UP.to_owned(), Some("yes".to_owned()))];
        Box::pin(app.github.secrets.store_now(&app.db, &used_up)).await?;
    }
    if matches!(needs, Needs::Admin | Needs::Setup) && !viewer.is_admin {
        let detail = "This is for admins: the organisation's owners, and those named by --admin. \
                      A server with --public has none";
        return Err(Error::forbidden(detail));
    }
    if needs == Needs::FullView && viewer.visibility != Visibility::All {
        return Err(Error::forbidden(
            "This counts every repository, so it needs a token made without --repo",
        ));
    }
    let wants_sample = viewer.is_admin
        && needs == Needs::Viewer
        && cookies::SAMPLE.read(gate, request.headers()).is_some();
    match app.sample.opened().filter(|_| wants_sample) {
        Some(sample) => {
            request.extensions_mut().insert(sample.clone());
            request.extensions_mut().insert(Viewer {
                is_admin: true,
                is_visiting_sample: true,
                ..Viewer::nameless(Visibility::All)
            });
        }
        None => drop(request.extensions_mut().insert(viewer)),
    }
    let mut response = next.run(request).await;
    if has_sign_in {
        keep_out_of_caches(response.headers_mut(), is_person);
    }
    Ok(response)
}

/// Takes the code from the address, and else shows the form for it.
fn ask_for_code(gate: &Gate, code: &SetupCode, request: &Request) -> Result<Response, Error> {
    let query = request.uri().query().filter(|_| route(request) == "/setup");
    let given = Params::parse(query.unwrap_or_default())?.one::<String>("code")?;
    match given.as_ref().map(|given| code.redeem(given)).transpose()?.flatten() {
        Some(pass) => {
            Ok((NO_STORE, [cookies::SETUP.set(gate, &pass.reveal())], Redirect::to("/setup"))
                .into_response())
        }
        None => setup::code_page(given.is_some(), gate.sign_in().is_some()),
    }
}

fn ask_to_sign_in(request: &Request) -> Response {
    if !wants_page(request.headers()) {
        return unauthorized("Sign in, or send an API token as `Authorization: Bearer TOKEN`");
    }
    let here = request.uri().path_and_query().filter(|_| request.method().is_safe());
    let query = Query::default().and_all("next", here.filter(|here| *here != "/"));
    (NO_STORE, Redirect::to(&format!("/sign-in{query}"))).into_response()
}

fn unauthorized(detail: &str) -> Response {
    let error = Error::new(StatusCode::UNAUTHORIZED, detail);
    ([(header::WWW_AUTHENTICATE, "Bearer")], error).into_response()
}

/// Whatever a handler says, a proxy must not hand one viewer's reply to the next. A browser's Back
/// button shows what it has stored without asking, even after Sign out, so it may store nothing.
fn keep_out_of_caches(headers: &mut HeaderMap, is_person: bool) {
    if text(headers, "cache-control") != Some("no-store") {
        let policy = if is_person { "private, no-cache, no-store" } else { "private, no-cache" };
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static(policy));
    }
}
