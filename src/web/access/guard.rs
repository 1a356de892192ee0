//! The middleware that every request passes. It gives the request its viewer, or refuses it.

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::caller::{Caller, identify};
use super::gate::{Door, closed};
use super::request::{
    check_host, check_not_forwarded, check_origin, text, wants_page, with_body_up_to,
};
use super::routes::{Rule, Rules, Who};
use super::setup_code::SetupCode;
use super::{Gate, Viewer, cookies, share};
use crate::model::{Params, Query, Visibility};
use crate::web::{App, Error, NO_STORE, setup};

const FOR_DEPLOYMENTS: &str =
    "This needs a token that was made for deployments: `turnaround token create --deployments`";
const LARGEST_FORM: usize = 16 * 1024;
/// An admin's form may list thousands of names.
const LARGEST_ADMIN_FORM: usize = 512 * 1024;

pub(in crate::web) async fn guard(
    State((app, rules)): State<(App, Arc<Rules>)>,
    request: Request,
    next: Next,
) -> Response {
    let pattern = request.extensions().get::<MatchedPath>();
    let Some(rule) = rules.of(pattern.map(MatchedPath::as_str)) else {
        return Error::forbidden("This route does not say who may use it").into_response();
    };
    let gate = Gate::of(request.extensions()).clone();
    let timeout = rule.upload_timeout.unwrap_or(gate.timeout);
    let work = async { app.db.unless_silent(admit(&app, &gate, rule, request, next)).await? };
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
    rule: Rule,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    let (who, door, code) = (rule.who, gate.door(), gate.setup_code());
    if who == Who::Anyone {
        return Ok(next.run(request).await);
    }
    match door {
        Door::Open => check_not_forwarded(&request)?,
        Door::Closed { because } if code.is_none() => {
            return Err(Error::forbidden(closed(because)));
        }
        Door::Closed { .. } if who != Who::Installers => return Ok(lead_to_setup(&request)),
        _ => {}
    }
    if gate.needs_loopback_host(&door) {
        check_host(request.headers())?;
    }
    let is_for_admins = matches!(who, Who::Admins | Who::Installers);
    if !request.method().is_safe() {
        check_origin(app, gate, request.headers())?;
        if rule.upload_timeout.is_none() {
            let most = if is_for_admins { LARGEST_ADMIN_FORM } else { LARGEST_FORM };
            request = with_body_up_to(most, request).await?;
        }
    }
    let caller = match who {
        Who::Visitors | Who::LinkHolders => Caller::Nobody,
        // Boxed, so that the open server's requests do not carry its state.
        _ => Box::pin(identify(app, gate, request.headers())).await?,
    };
    if let Some(refusal) = gate.rate(&door).and_then(|rate| rate.refusal(caller.client(), &request))
    {
        return Ok(refusal);
    }
    match who {
        Who::Visitors => return Ok(next.run(request).await),
        Who::LinkHolders => return Box::pin(share::admit(app, request, next)).await,
        _ => {}
    }
    match (&caller, who == Who::Deployers) {
        (Caller::Token { is_for_deployments: true, .. }, false) => {
            return Err(Error::forbidden("This token records deployments, and reads nothing"));
        }
        (Caller::Token { is_for_deployments: false, .. } | Caller::Person(_), true) => {
            return Err(Error::forbidden(FOR_DEPLOYMENTS));
        }
        (Caller::Nobody, true) => return Ok(unauthorized(FOR_DEPLOYMENTS)),
        _ => {}
    }
    let is_person = matches!(caller, Caller::Person(_));
    let has_sign_in = matches!(door, Door::SignIn(_));
    let setup_code = code.filter(|_| who == Who::Installers);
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
        (Caller::Token { visibility, .. }, _) => {
            Viewer { needs_credentials: has_sign_in, ..Viewer::nameless(visibility) }
        }
        (Caller::Nobody, _) => match door {
            Door::Open => Viewer { is_admin: true, ..Viewer::nameless(Visibility::All) },
            Door::Public => Viewer { is_anonymous: true, ..Viewer::nameless(Visibility::All) },
            Door::SignIn(_) | Door::Closed { .. } => return Ok(ask_to_sign_in(&request)),
        },
    };
    if code.is_some() && is_person && viewer.is_admin {
        let used_up = [(SetupCode::USED_UP.to_owned(), Some("yes".to_owned()))];
        Box::pin(app.forges.secrets.store_now(&app.db, &used_up)).await?;
    }
    if is_for_admins && !viewer.is_admin {
        let detail = "This is for admins: the organisation's owners, and those named by --admin. \
                      A server with --public has none";
        return Err(Error::forbidden(detail));
    }
    if who == Who::FullReaders && viewer.visibility != Visibility::All {
        return Err(Error::forbidden(
            "This counts every repository, so it needs a token made without --repo",
        ));
    }
    request.extensions_mut().insert(viewer);
    let mut response = next.run(request).await;
    if has_sign_in {
        keep_out_of_caches(response.headers_mut(), is_person);
    }
    Ok(response)
}

fn lead_to_setup(request: &Request) -> Response {
    match wants_page(request.headers()) && request.method().is_safe() {
        true => (NO_STORE, Redirect::to("/setup")).into_response(),
        false => Error::forbidden("This server has no sign-in yet, so it serves only /setup")
            .into_response(),
    }
}

/// Takes the code from the address, and else shows the form for it.
fn ask_for_code(gate: &Gate, code: &SetupCode, request: &Request) -> Result<Response, Error> {
    let query = request.uri().query().filter(|_| request.uri().path() == "/setup");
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
