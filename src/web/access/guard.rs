//! The one door that every request passes.

use axum::body::to_bytes;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::rate::Client;
use super::session::Person;
use super::{Gate, Viewer, cookies, share};
use crate::http::is_loopback_host;
use crate::model::Query;
use crate::store::access::{Secret, tokens};
use crate::store::read::Visibility;
use crate::web::{App, Error, NO_STORE, ask};

/// No form here has more than a field or two.
const LARGEST_BODY: usize = 16 * 1024;

/// What a route asks of a request.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    /// It shows no data, or checks a signature of its own.
    Nothing,
    /// The checks on host, origin, size and rate. It gets no viewer.
    Manners,
    /// A share link in its path, whoever is asking.
    Link,
    Viewer,
    /// A viewer who sees every repository.
    FullView,
    Admin,
}

impl Needs {
    /// A route that is not named here needs a viewer.
    fn of(request: &Request) -> Self {
        match request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str) {
            "/healthz" | "/webhooks/github" | "/static/{file}" | "/favicon.ico" => Self::Nothing,
            "/sign-in" | "/sign-in/github" | "/sign-in/callback" | "/sign-out" => Self::Manners,
            "/shared/{secret}" | "/shared/{secret}/embed" => Self::Link,
            "/metrics" => Self::FullView,
            route if route.starts_with("/messages") => Self::Admin,
            _ => Self::Viewer,
        }
    }
}

enum Caller {
    Nobody,
    /// Its token is unknown, revoked or expired.
    Rejected,
    Token {
        id: String,
        visibility: Visibility,
    },
    Person(Person),
}

/// Gives the request its [`Viewer`]. Without one, no report is made.
pub async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    let gate = Gate::of(&request).clone();
    let work = async { app.db.unless_silent(admit(&app, &gate, request, next)).await? };
    let answer = tokio::time::timeout(gate.timeout, work).await;
    let too_slow = |_| {
        let detail = format!("The request took over the limit of {} s", gate.timeout.as_secs());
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
    if needs == Needs::Nothing {
        return Ok(next.run(request).await);
    }
    if gate.is_local {
        check_host(request.headers())?;
    }
    if !request.method().is_safe() {
        check_origin(app, gate, request.headers())?;
        request = with_small_body(request).await?;
    }
    let caller = match needs {
        Needs::Manners | Needs::Link => Caller::Nobody,
        // Boxed, so that the open server's requests do not carry its state.
        _ => Box::pin(identify(app, gate, request.headers())).await?,
    };
    if let Some(refusal) = gate.rate.as_ref().and_then(|r| r.refusal(caller.client(), &request)) {
        return Ok(refusal);
    }
    match needs {
        Needs::Manners => return Ok(next.run(request).await),
        Needs::Link => return Box::pin(share::admit(app, request, next)).await,
        _ => {}
    }
    let is_person = matches!(caller, Caller::Person(_));
    let viewer = match caller {
        // On an open server, only someone on this machine can ask.
        Caller::Nobody if gate.sign_in.is_none() => {
            Viewer { is_admin: gate.is_local, ..Viewer::nameless(Visibility::All) }
        }
        Caller::Nobody => return Ok(ask_to_sign_in(&request)),
        Caller::Rejected => return Ok(unauthorized("The token is unknown, revoked or expired")),
        Caller::Token { visibility, .. } => {
            Viewer { needs_credentials: gate.sign_in.is_some(), ..Viewer::nameless(visibility) }
        }
        Caller::Person(person) => person.viewer(),
    };
    if needs == Needs::Admin && !viewer.is_admin {
        let detail = "This is for admins: the organisation's owners, and those named by --admin. \
                      A server with --public has none";
        return Err(Error::new(StatusCode::FORBIDDEN, detail));
    }
    if needs == Needs::FullView && viewer.visibility != Visibility::All {
        let detail = "This counts every repository, so it needs a token made without --repo";
        return Err(Error::new(StatusCode::FORBIDDEN, detail));
    }
    request.extensions_mut().insert(viewer);
    let mut response = next.run(request).await;
    if gate.sign_in.is_some() {
        keep_out_of_caches(response.headers_mut(), is_person);
    }
    Ok(response)
}

impl Caller {
    fn client(&self) -> Option<Client> {
        match self {
            Self::Nobody | Self::Rejected => None,
            Self::Token { id, .. } => Some(Client::Token(id.clone())),
            Self::Person(person) => Some(Client::Person(person.github_id)),
        }
    }
}

async fn identify(app: &App, gate: &Gate, headers: &HeaderMap) -> Result<Caller, Error> {
    // Any other Authorization is meant for a proxy in front.
    let credentials = text(headers, "authorization").and_then(|line| line.split_once(' '));
    let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    if let Some(token) = bearer.and_then(|(_, token)| token.trim().strip_prefix(tokens::PREFIX)) {
        let Some(secret) = Secret::parse(token) else { return Ok(Caller::Rejected) };
        let visibility = tokens::redeem(&app.db, &secret).await?;
        let token = |visibility| Caller::Token { id: secret.id(), visibility };
        return Ok(visibility.map_or(Caller::Rejected, token));
    }
    let Some(sign_in) = &gate.sign_in else { return Ok(Caller::Nobody) };
    let secret = cookies::SESSION.read(gate, headers).and_then(|text| Secret::parse(&text));
    let Some(secret) = secret else { return Ok(Caller::Nobody) };
    Ok(sign_in.resume(&app.db, &secret).await?.map_or(Caller::Nobody, Caller::Person))
}

fn check_host(headers: &HeaderMap) -> Result<(), Error> {
    // Every browser sends one, and only a browser can be tricked into asking.
    if !headers.contains_key(header::HOST) || text(headers, "host").is_some_and(is_loopback_host) {
        return Ok(());
    }
    let detail = "This server answers only when the Host is localhost. To reach it by another \
                  name, start it with --public, or with sign-in and --public-url";
    Err(Error::new(StatusCode::FORBIDDEN, detail))
}

/// Cached pages cannot hold a token, so a write is judged by what the browser says of its source.
fn check_origin(app: &App, gate: &Gate, headers: &HeaderMap) -> Result<(), Error> {
    let is_ours = match (text(headers, "sec-fetch-site"), headers.get(header::ORIGIN)) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            let direct = text(headers, "host").map(|host| format!("http://{host}"));
            *origin == ask::origin(app, headers)
                || direct.is_some_and(|direct| *origin == direct && gate.sign_in.is_none())
        }
        // A script, which has no one's cookie to abuse.
        (None, None) => cookies::SESSION.read(gate, headers).is_none(),
    };
    let detail = "This request did not come from one of the dashboard's own pages";
    is_ours.then_some(()).ok_or_else(|| Error::new(StatusCode::FORBIDDEN, detail))
}

async fn with_small_body(request: Request) -> Result<Request, Error> {
    let (parts, body) = request.into_parts();
    let body = to_bytes(body, LARGEST_BODY).await.map_err(|_| {
        let detail = format!("The request's body is over the limit of {} KiB", LARGEST_BODY / 1024);
        Error::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    })?;
    Ok(Request::from_parts(parts, body.into()))
}

fn ask_to_sign_in(request: &Request) -> Response {
    let wants_page = text(request.headers(), "accept").is_some_and(|a| a.contains("text/html"));
    if !wants_page {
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

fn text<'a>(headers: &'a HeaderMap, name: &'static str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
