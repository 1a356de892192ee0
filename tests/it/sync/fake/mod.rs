//! A stateful fake GitHub on loopback. It executes the queries that it is sent.
//!
//! ```ignore
//! let github = FakeGithub::start().await;              // or start_with(more_routes)
//! github.put("acme/web", Story::pull(1, "ann", 0).merged("bob", 4));
//! github.script(|request| (request.index == 3).then_some(Fault::Status(502)));
//! github.configure(test.cli()).args(["sync", "acme/web"]).run().await.success();
//! ```

mod app;
pub mod execute;
mod nodes;
mod points;
mod world;

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub use app::{installation_of, refusal};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use chrono::{DateTime, TimeDelta, Utc};
pub use points::POINTS_AN_HOUR;
use serde_json::{Value, json};
pub use world::World;

use crate::support::Cli;

pub const TOKEN: &str = "fake-token-7f3a9c";

/// A time that passes only when it is told to.
#[derive(Clone)]
pub struct SimulatedClock(Arc<Mutex<DateTime<Utc>>>);

impl SimulatedClock {
    pub fn starting_now() -> Self {
        Self(Arc::new(Mutex::new(Utc::now())))
    }

    pub fn now(&self) -> DateTime<Utc> {
        *self.0.lock().unwrap()
    }

    pub fn advance(&self, by: TimeDelta) {
        *self.0.lock().unwrap() += by;
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    /// From 0, since the fake started.
    pub index: usize,
    pub operation: String,
    pub variables: Value,
    pub token: String,
}

#[derive(Debug, Clone)]
pub enum Fault {
    /// Status 200 and an error, with a reset this many seconds away.
    RateLimited(u64),
    /// 403 or 429, with `retry-after`.
    SecondaryLimit(u16, u64),
    /// With a body that is not JSON.
    Status(u16),
    /// Status 200, no data and GitHub's words for a time-out.
    TimedOut,
    /// Half of the right reply.
    CutShort,
    /// Never answers.
    Hang,
    /// This item, or this field wherever it is inside it, is null and has an error.
    Breaks(i64, Option<&'static str>),
    /// Status 200, no data, and an error of this type with these words.
    Says(&'static str, &'static str),
    /// The other fault, for any query whose reply would hold this item's details.
    Because(i64, Box<Fault>),
}

type Script = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

#[derive(Default)]
struct Inner {
    world: World,
    script: Option<Script>,
    requests: Vec<Request>,
    limited_until: Option<Instant>,
    too_early: usize,
    failures: usize,
}

type Shared = Arc<Mutex<Inner>>;

pub struct FakeGithub {
    /// The value for `GITHUB_API_URL`.
    pub url: String,
    inner: Shared,
    server: tokio::task::JoinHandle<()>,
}

impl FakeGithub {
    pub async fn start() -> Self {
        Self::start_with(Router::new()).await
    }

    pub async fn start_with(more_routes: Router) -> Self {
        let inner = Shared::default();
        let routes = Router::new()
            .route("/graphql", post(graphql))
            .route("/api/graphql", post(graphql))
            .merge(app::routes())
            .with_state(inner.clone())
            .merge(more_routes);
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { url, inner, server }
    }

    /// Points the binary here, with a good token.
    pub fn configure(&self, cli: Cli) -> Cli {
        cli.env("GITHUB_API_URL", &self.url).env("GITHUB_TOKEN", TOKEN)
    }

    /// Adds or replaces a pull request or an issue, given as a backup has it.
    pub fn put(&self, repo: &str, item: impl Into<Value>) {
        self.change(|world| world.put(repo, &item.into()));
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        change(&mut self.lock().world)
    }

    /// Decides the fate of every request from now on.
    pub fn script(&self, script: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        self.lock().script = Some(Box::new(script));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.lock().requests.clone()
    }

    /// Without those for files, checks, CODEOWNERS and shipments.
    pub fn requests_for_history(&self) -> usize {
        let later = ["Files", "Checks", "Pulses", "CodeOwners", "Shipments", "History"];
        let is_for_code = |it: &&Request| later.contains(&&*it.operation);
        self.lock().requests.iter().filter(|it| !is_for_code(it)).count()
    }

    /// How many requests came while a rate limit was in force.
    pub fn too_early(&self) -> usize {
        self.lock().too_early
    }

    /// How many requests met a fault.
    pub fn failures(&self) -> usize {
        self.lock().failures
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap()
    }
}

impl Drop for FakeGithub {
    fn drop(&mut self) {
        self.server.abort();
    }
}

fn bearer(headers: &HeaderMap) -> &str {
    let header = headers.get("authorization").and_then(|value| value.to_str().ok());
    header.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default()
}

async fn graphql(
    State(inner): State<Shared>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let response = answer(&mut inner.lock().unwrap(), &headers, &body);
    let now = inner.lock().unwrap().world.clock.as_ref().map_or_else(Utc::now, SimulatedClock::now);
    match response {
        Some(response) => {
            ([("date", now.format("%a, %d %b %Y %T GMT").to_string())], response).into_response()
        }
        None => std::future::pending().await,
    }
}

fn answer(inner: &mut Inner, headers: &HeaderMap, body: &Value) -> Option<Response> {
    let query = body["query"].as_str().unwrap();
    let request = Request {
        index: inner.requests.len(),
        operation: query.split([' ', '(']).nth(1).unwrap().to_owned(),
        variables: body["variables"].clone(),
        token: bearer(headers).to_owned(),
    };
    inner.requests.push(request.clone());
    inner.too_early += usize::from(inner.limited_until.is_some_and(|until| Instant::now() < until));
    if !headers.contains_key("user-agent") {
        let text = "Request forbidden by administrative rules. Please make sure your request has a User-Agent header.";
        return Some((StatusCode::FORBIDDEN, text).into_response());
    }
    if !inner.world.tokens.contains(&request.token) {
        return Some(refusal(StatusCode::UNAUTHORIZED, "Bad credentials").into_response());
    }
    if let Some(clock) = &inner.world.clock {
        let is_wide = ["Survey", "Pulses"].contains(&&*request.operation);
        clock.advance(TimeDelta::milliseconds(if is_wide { 2000 } else { 500 }));
    }
    let now = inner.world.clock.as_ref().map_or_else(Utc::now, SimulatedClock::now);
    let cost = points::cost(execute::parsed(query), &request.variables);
    if !inner.world.meter.charge(now, &request.operation, cost) {
        return Some((inner.world.meter.headers(), over_the_limit()).into_response());
    }
    let fault = inner.script.as_mut().and_then(|script| script(&request));
    let fault = match fault {
        Some(Fault::Because(number, fault)) => {
            let reply = execute::execute(&inner.world, query, &request.variables, None);
            holds(&reply, number).then_some(*fault)
        }
        fault => fault,
    };
    inner.failures += usize::from(fault.is_some());
    if let Some(Fault::RateLimited(seconds) | Fault::SecondaryLimit(_, seconds)) = fault {
        inner.limited_until = Some(Instant::now() + Duration::from_secs(seconds));
    }
    let execute = |broken| execute::execute(&inner.world, query, &request.variables, broken);
    let reply = match fault {
        Some(Fault::Hang) => return None,
        Some(Fault::RateLimited(seconds)) => {
            let reset = now.timestamp() + seconds.cast_signed() + 1;
            return Some(
                (points::headers(POINTS_AN_HOUR, reset), over_the_limit()).into_response(),
            );
        }
        Some(Fault::SecondaryLimit(status, seconds)) => {
            let message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
            let (status, body) = refusal(StatusCode::from_u16(status).unwrap(), message);
            let wait = [("retry-after", seconds.to_string())];
            return Some((status, inner.world.meter.headers(), wait, body).into_response());
        }
        Some(Fault::Status(status)) => {
            return Some(
                (StatusCode::from_u16(status).unwrap(), "<html>No.</html>").into_response(),
            );
        }
        Some(Fault::CutShort) => {
            let whole = execute(None).to_string().into_bytes();
            return Some(whole[..whole.len() / 2].to_vec().into_response());
        }
        Some(Fault::TimedOut) => {
            let message = "Something went wrong. This may be the result of a timeout.";
            json!({ "data": null, "errors": [{ "message": message }] })
        }
        Some(Fault::Breaks(number, field)) => execute(Some((number, field))),
        Some(Fault::Says(kind, message)) => {
            json!({ "data": null, "errors": [{ "type": kind, "message": message }] })
        }
        None | Some(Fault::Because(..)) => execute(None),
    };
    record(body, &reply);
    // Only a classic token has scopes.
    let scopes = (!request.token.starts_with("ghs_"))
        .then(|| [("x-oauth-scopes", inner.world.scopes.join(", "))]);
    Some((inner.world.meter.headers(), scopes, Json(reply)).into_response())
}

fn over_the_limit() -> Json<Value> {
    let message = "API rate limit already exceeded for user ID 1.";
    Json(
        json!({ "errors": [{ "type": "RATE_LIMIT", "code": "graphql_rate_limit", "message": message }] }),
    )
}

fn holds(reply: &Value, number: i64) -> bool {
    match reply {
        Value::Object(_) if reply["number"] == number && reply["timelineItems"].is_object() => true,
        Value::Object(fields) => fields.values().any(|value| holds(value, number)),
        Value::Array(values) => values.iter().any(|value| holds(value, number)),
        _ => false,
    }
}

/// For the checks in `.ci/checks` that hold both sides against the schema of the forge.
pub fn record(request: &Value, reply: &Value) {
    static TURN: Mutex<()> = Mutex::new(());
    let Some(path) = std::env::var_os("FAKE_GRAPHQL_LOG") else { return };
    let _turn = TURN.lock().unwrap();
    let mut log = std::fs::File::options().create(true).append(true).open(path).unwrap();
    log.write_all(format!("{}\n", json!({ "request": request, "reply": reply })).as_bytes())
        .unwrap();
}
