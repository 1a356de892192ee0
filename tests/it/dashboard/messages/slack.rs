//! Slack's webhooks and API, answering and refusing as Slack documents. The same server stands in
//! for a Teams workflow and a program's webhook, and answers GitHub's question of who may read a
//! repository.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::{Body, Bytes};
use axum::extract::{Form, Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::stream;
use serde_json::{Value, json};

use super::HOOK_PATH;
use crate::dashboard::history::id_of;

pub const TOKEN: &str = "xoxb-the-bot-token";
pub const TEAMS_PATH: &str = "/workflows/secret/triggers/manual/paths/invoke";
pub const PROGRAM_PATH: &str = "/programs/secret";
/// The id of `#reviews`, the one channel that the app is in.
pub const CHANNEL_ID: &str = "C0REVIEWS1";

/// What happens to the next message.
pub enum Fault {
    /// With the seconds of `Retry-After`.
    RateLimited(u32),
    /// It is refused with this status and body.
    Status(u16, &'static str),
    /// The API refuses it with this code.
    NotOk(&'static str),
    /// It is refused with a body that never ends.
    Endless,
    /// It is taken, and a gateway then answers with this status.
    Gateway(u16),
    /// It is taken, and never answered.
    Silent,
}

#[derive(Default)]
pub struct World {
    pub url: String,
    pub faults: VecDeque<Fault>,
    pub messages: Vec<Value>,
    /// The body and the signature of the last post to the program.
    pub signed: (Bytes, String),
    /// Each file's announced length, its bytes, and the channel in which it was shared.
    pub files: Vec<(usize, Bytes, Value)>,
    /// The token lacks `files:write` once this many files are there.
    pub most_files: Option<usize>,
    pub has_no_messages_tab: bool,
    pub readers: Vec<&'static str>,
}

type Shared = Arc<Mutex<World>>;

pub struct Slack {
    pub url: String,
    world: Shared,
}

impl Slack {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let world = Arc::new(Mutex::new(World { url: url.clone(), ..World::default() }));
        let faults = from_fn_with_state(world.clone(), falter);
        let routes = Router::new()
            .route("/api/chat.postMessage", post(post_message).layer(faults.clone()))
            .route("/api/files.getUploadURLExternal", post(announce))
            .route("/api/files.completeUploadExternal", post(complete))
            .route_layer(from_fn(check_token))
            .route("/upload/v1/{file}", post(upload))
            .route(HOOK_PATH, post(incoming_webhook).layer(faults.clone()))
            .route(TEAMS_PATH, post(workflow).layer(faults.clone()))
            .route(PROGRAM_PATH, post(program).layer(faults))
            .route("/repos/{owner}/{name}/collaborators/{login}/permission", get(permission));
        tokio::spawn(axum::serve(listener, routes.with_state(world.clone())).into_future());
        Self { url, world }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.world().messages)
    }
}

/// The API refuses with a 200.
fn not_ok(error: &str) -> Response {
    Json(json!({"ok": false, "error": error})).into_response()
}

async fn check_token(request: Request, next: Next) -> Response {
    match request.headers().get("authorization").cloned() {
        None => not_ok("not_authed"),
        Some(given) if given != format!("Bearer {TOKEN}") => not_ok("invalid_auth"),
        Some(_) => next.run(request).await,
    }
}

async fn falter(State(world): State<Shared>, request: Request, next: Next) -> Response {
    let fault = world.lock().unwrap().faults.pop_front();
    let status = |code| StatusCode::from_u16(code).unwrap();
    match fault {
        None => next.run(request).await,
        Some(Fault::RateLimited(seconds)) => {
            let body = match request.uri().path().starts_with("/api/") {
                true => not_ok("ratelimited"),
                false => "rate_limited".into_response(),
            };
            (status(429), [("retry-after", seconds.to_string())], body).into_response()
        }
        Some(Fault::Status(code, body)) => (status(code), body).into_response(),
        Some(Fault::NotOk(error)) => not_ok(error),
        Some(Fault::Endless) => {
            // It stalls after 4 MB, so a client that reads on only waits and takes no memory.
            let chunk = || Ok::<_, std::io::Error>(Bytes::from(vec![b'x'; 1 << 16]));
            let chunks = stream::iter(std::iter::repeat_with(chunk).take(64));
            let body = Body::from_stream(futures_util::StreamExt::chain(chunks, stream::pending()));
            (status(400), body).into_response()
        }
        Some(Fault::Gateway(code)) => {
            next.run(request).await;
            status(code).into_response()
        }
        Some(Fault::Silent) => {
            next.run(request).await;
            std::future::pending().await
        }
    }
}

/// The code with which Slack refuses this message, if it does.
fn refusal(message: &Value) -> Option<&'static str> {
    let is_within = |text: &Value, most: usize| {
        text["text"].as_str().is_some_and(|text| (1..=most).contains(&text.chars().count()))
    };
    let is_valid = |block: &Value| match block["type"].as_str() {
        Some("header") => block["text"]["type"] == "plain_text" && is_within(&block["text"], 150),
        Some("section") => is_within(&block["text"], 3000),
        Some("context") => block["elements"].as_array().is_some_and(|elements| {
            (1..=10).contains(&elements.len()) && elements.iter().all(|text| is_within(text, 3000))
        }),
        _ => false,
    };
    let blocks = message["blocks"].as_array().map_or(&[][..], Vec::as_slice);
    match () {
        () if blocks.is_empty() && !message["text"].is_string() => Some("no_text"),
        () if blocks.len() > 50 || !blocks.iter().all(is_valid) => Some("invalid_blocks"),
        // Slack documents the code but not the limit, which users have measured.
        () if message["blocks"].to_string().chars().count() > 13_000 => Some("msg_blocks_too_long"),
        () if message["text"].is_string() && !is_within(message, 40_000) => Some("msg_too_long"),
        () => None,
    }
}

async fn incoming_webhook(State(world): State<Shared>, body: Bytes) -> (StatusCode, &'static str) {
    let Ok(message) = serde_json::from_slice(&body) else {
        return (StatusCode::BAD_REQUEST, "invalid_payload");
    };
    if let Some(error) = refusal(&message) {
        return (StatusCode::BAD_REQUEST, error);
    }
    world.lock().unwrap().messages.push(message);
    (StatusCode::OK, "ok")
}

async fn post_message(State(world): State<Shared>, Json(message): Json<Value>) -> Response {
    let mut world = world.lock().unwrap();
    let channel = match message["channel"].as_str().unwrap_or_default() {
        "#reviews" | CHANNEL_ID => CHANNEL_ID.to_owned(),
        "#general" => return not_ok("not_in_channel"),
        member if member.starts_with('U') && world.has_no_messages_tab => {
            return not_ok("messages_tab_disabled");
        }
        member if member.starts_with('U') => format!("D{member:0>9}"),
        _ => return not_ok("channel_not_found"),
    };
    if let Some(error) = refusal(&message) {
        return not_ok(error);
    }
    let ts = format!("1741000000.{:06}", world.messages.len());
    let posted = json!({"type": "message", "bot_id": "B0TURNAROUND", "ts": ts,
                        "text": message["text"], "blocks": message["blocks"]});
    world.messages.push(message);
    Json(json!({"ok": true, "channel": channel, "ts": ts, "message": posted})).into_response()
}

async fn announce(
    State(world): State<Shared>,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    let mut world = world.lock().unwrap();
    let (id, length) = (world.files.len(), form["length"].parse().unwrap());
    if world.most_files == Some(id) {
        let refusal = json!({"ok": false, "error": "missing_scope", "needed": "files:write", "provided": "chat:write"});
        return Json(refusal).into_response();
    }
    if length == 0 || form["filename"].is_empty() {
        return not_ok("missing_argument");
    }
    if form.get("alt_txt").is_some_and(|text| text.chars().count() > 1000) {
        return not_ok("alt_txt_too_large");
    }
    world.files.push((length, Bytes::new(), Value::Null));
    let url = format!("{}/upload/v1/{id}", world.url);
    Json(json!({"ok": true, "upload_url": url, "file_id": format!("F{id:09}")})).into_response()
}

async fn upload(State(world): State<Shared>, Path(file): Path<usize>, body: Bytes) -> String {
    let reply = format!("OK - {}", body.len());
    world.lock().unwrap().files[file].1 = body;
    reply
}

async fn complete(State(world): State<Shared>, Json(body): Json<Value>) -> Response {
    let mut world = world.lock().unwrap();
    let id = body["files"][0]["id"].as_str().and_then(|id| id.strip_prefix('F')?.parse().ok());
    let file = id.and_then(|id: usize| world.files.get_mut(id));
    let Some(file) = file.filter(|file| !file.1.is_empty()) else {
        return not_ok("file_not_found");
    };
    // Neither a channel's name nor a member's id will do here.
    if !body["channel_id"]
        .as_str()
        .is_some_and(|id| id.starts_with(['C', 'G', 'D']) && id.len() > 8)
    {
        return not_ok("invalid_arguments");
    }
    file.2 = body["channel_id"].clone();
    Json(json!({"ok": true, "files": body["files"]})).into_response()
}

/// A workflow accepts any JSON. Only afterwards does it fail on what is no card, or is over 28 KB.
async fn workflow(State(world): State<Shared>, Json(message): Json<Value>) -> StatusCode {
    let card = &message["attachments"][0];
    if message["type"] == "message"
        && card["contentType"] == "application/vnd.microsoft.card.adaptive"
        && card["content"]["type"] == "AdaptiveCard"
        && message.to_string().len() <= 28_000
    {
        world.lock().unwrap().messages.push(message);
    }
    StatusCode::ACCEPTED
}

async fn program(State(world): State<Shared>, headers: HeaderMap, body: Bytes) -> StatusCode {
    let mut world = world.lock().unwrap();
    world.messages.push(serde_json::from_slice(&body).unwrap());
    world.signed = (body, headers["x-turnaround-signature-256"].to_str().unwrap().to_owned());
    StatusCode::NO_CONTENT
}

async fn permission(
    State(world): State<Shared>,
    Path((_, _, login)): Path<(String, String, String)>,
) -> Response {
    if login == "unlucky" {
        return StatusCode::BAD_GATEWAY.into_response();
    }
    let permission = if world.lock().unwrap().readers.contains(&&*login) { "read" } else { "none" };
    let user = json!({"login": login, "id": id_of(&login), "type": "User"});
    Json(json!({"permission": permission, "role_name": permission, "user": user})).into_response()
}
