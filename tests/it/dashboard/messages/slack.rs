//! Slack's webhooks and API. It also answers GitHub's question of who may read a repository.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::extract::{Form, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::HOOK_PATH;
use crate::dashboard::history::id_of;

pub const TOKEN: &str = "xoxb-the-bot-token";

pub enum Fault {
    /// With the seconds of `Retry-After`.
    RateLimited(u32),
    Broken,
    NotOk(&'static str),
    /// It takes the message, and never answers.
    Silent,
}

#[derive(Default)]
pub struct World {
    pub url: String,
    pub faults: VecDeque<Fault>,
    pub messages: Vec<Value>,
    /// The body and the signature of the last post to a webhook.
    pub signed: (Bytes, String),
    /// Each file's announced length, its bytes, and the channel in which it was shared.
    pub files: Vec<(usize, Bytes, Value)>,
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
        let routes = Router::new()
            .route(HOOK_PATH, post(receive))
            .route("/api/chat.postMessage", post(receive))
            .route("/api/files.getUploadURLExternal", post(announce))
            .route("/upload/{file}", post(upload))
            .route("/api/files.completeUploadExternal", post(complete))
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

async fn receive(State(world): State<Shared>, headers: HeaderMap, body: Bytes) -> Response {
    let message: Value = serde_json::from_slice(&body).unwrap();
    if message["channel"].is_string() && headers["authorization"] != format!("Bearer {TOKEN}") {
        return Json(json!({"ok": false, "error": "invalid_auth"})).into_response();
    }
    let fault = world.lock().unwrap().faults.pop_front();
    match fault {
        Some(Fault::RateLimited(seconds)) => {
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.to_string())])
                .into_response();
        }
        Some(Fault::Broken) => {
            return (StatusCode::INTERNAL_SERVER_ERROR, format!("cannot POST {HOOK_PATH}"))
                .into_response();
        }
        Some(Fault::NotOk(error)) => {
            return Json(json!({"ok": false, "error": error})).into_response();
        }
        Some(Fault::Silent) | None => {}
    }
    {
        let (mut world, signature) =
            (world.lock().unwrap(), headers.get("x-turnaround-signature-256"));
        world.signed = (body, signature.map_or("", |it| it.to_str().unwrap()).to_owned());
        world.messages.push(message);
    }
    if fault.is_some() {
        std::future::pending::<()>().await;
    }
    Json(json!({"ok": true, "channel": "C123"})).into_response()
}

async fn announce(
    State(world): State<Shared>,
    Form(form): Form<HashMap<String, String>>,
) -> Json<Value> {
    let mut world = world.lock().unwrap();
    let id = world.files.len();
    world.files.push((form["length"].parse().unwrap(), Bytes::new(), Value::Null));
    Json(
        json!({"ok": true, "file_id": id.to_string(), "upload_url": format!("{}/upload/{id}", world.url)}),
    )
}

async fn upload(State(world): State<Shared>, Path(file): Path<usize>, body: Bytes) {
    world.lock().unwrap().files[file].1 = body;
}

async fn complete(State(world): State<Shared>, Json(body): Json<Value>) -> Json<Value> {
    let file: usize = body["files"][0]["id"].as_str().unwrap().parse().unwrap();
    world.lock().unwrap().files[file].2 = body["channel_id"].clone();
    Json(json!({"ok": true}))
}

async fn permission(
    State(world): State<Shared>,
    Path((_, _, login)): Path<(String, String, String)>,
) -> Response {
    match &*login {
        "unlucky" => StatusCode::BAD_GATEWAY.into_response(),
        _ => {
            let permission =
                if world.lock().unwrap().readers.contains(&&*login) { "read" } else { "none" };
            Json(json!({"permission": permission, "user": {"login": login, "id": id_of(&login)}}))
                .into_response()
        }
    }
}
