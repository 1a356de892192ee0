//! A GitLab on loopback, which answers as GitLab's documentation says.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use turnaround::testing::model::GraphCommit;

use super::execute::execute;
use super::nodes::{self, gid, person};
use crate::dashboard::graph::ancestors;
use crate::forges::list;
use crate::support::Cli;
use crate::sync::fake::record;
use crate::sync::story::{repo_id, user};

pub const TOKEN: &str = "glpat-fake-token";
/// It lacks the scope `read_api`.
pub const NARROW_TOKEN: &str = "glpat-narrow-token";
pub const CLIENT: [(&str, &str); 2] =
    [("GITLAB_CLIENT_ID", "an-application"), ("GITLAB_CLIENT_SECRET", "gloas-secret")];
pub const GUEST: i64 = 10;
pub const REPORTER: i64 = 20;

type Shared = Arc<Mutex<World>>;

#[derive(Default)]
pub struct World {
    pub projects: Vec<Value>,
    pub groups: Vec<Value>,
    /// Every project shares them.
    pub commits: Vec<GraphCommit>,
    /// Each person's access level in a project or a group.
    pub roles: HashMap<(&'static str, &'static str), i64>,
    /// Only Premium has them.
    pub approval_rules: Option<Value>,
    /// The fields that this edition does not have.
    pub lacks: Vec<&'static str>,
    pub most_complexity: u64,
    /// A query of this name gets no answer for the time being.
    pub holds: Option<&'static str>,
    /// The next queries get these replies in place of their own, the last one first.
    pub faults: Vec<Response>,
    /// A query that would give the whole of this merge request fails.
    pub broken: Option<&'static str>,
    /// The name of each query, and the path of each other request.
    pub requests: Vec<String>,
    /// Every token that has arrived.
    pub tokens: Vec<String>,
}

pub struct Caller {
    pub user: Value,
    /// By path. The server's own token has none, and reads everything.
    roles: Option<HashMap<&'static str, i64>>,
}

impl Caller {
    fn level(&self, project: &Value) -> i64 {
        let Some(roles) = &self.roles else { return REPORTER };
        roles.get(project["fullPath"].as_str().unwrap()).copied().unwrap_or(0)
    }

    pub fn sees(&self, project: &Value) -> bool {
        self.level(project) >= GUEST
    }

    pub fn reads(&self, project: &Value) -> bool {
        self.level(project) >= REPORTER
    }
}

impl World {
    /// It is made, with its groups, if it is new.
    pub fn project(&mut self, path: &str) -> &mut Value {
        path.match_indices('/').for_each(|(end, _)| _ = self.group(&path[..end]));
        let project = || {
            json!({
                "id": gid("Project", &repo_id(path).into()), "fullPath": path, "visibility": "private",
                "archived": false, "lastActivityAt": "2025-01-06T00:00:00Z",
                "group": { "id": "gid://gitlab/Group/1" },
                "mergeRequestsEnabled": true, "mergeRequestsAccessLevel": { "stringValue": "ENABLED" },
                "issuesEnabled": true, "issuesAccessLevel": { "stringValue": "ENABLED" },
                "onlyAllowMergeIfPipelineSucceeds": true, "repository": { "blobs": [] },
                "mergeRequests": [], "issues": [], "milestones": [],
            })
        };
        entry(&mut self.projects, ("fullPath", &path.into()), project)
    }

    pub fn group(&mut self, path: &str) -> &mut Value {
        let group = || json!({ "fullPath": path, "groupMembers": [] });
        entry(&mut self.groups, ("fullPath", &path.into()), group)
    }

    /// Adds or replaces a merge request or an issue, given as a backup of GitHub's has it.
    pub fn put(&mut self, path: &str, backup: impl Into<Value>) -> &mut Value {
        let (backup, project) = (backup.into(), self.project(path));
        let (item, is_pull) = (nodes::item(&backup), backup.get("pull").is_some());
        if let new @ Value::Object(_) = &item["milestone"] {
            let all = project["milestones"].as_array_mut().unwrap();
            let known = entry(all, ("iid", &new["iid"]), || new.clone());
            if known["updatedAt"].as_str() < new["updatedAt"].as_str() {
                known.clone_from(new);
            }
        }
        let all = project[if is_pull { "mergeRequests" } else { "issues" }].as_array_mut().unwrap();
        let place = entry(all, ("iid", &item["iid"]), Value::default);
        *place = item;
        place
    }

    fn admit(
        &mut self,
        headers: &HeaderMap,
        request: &str,
    ) -> Result<Caller, (StatusCode, Json<Value>)> {
        let token = headers["authorization"].to_str().unwrap().trim_start_matches("Bearer ");
        self.requests.push(request.to_owned());
        self.tokens.push(token.to_owned());
        match token.strip_prefix("token-of-") {
            Some(login) => {
                let own = self.roles.iter().filter(|((who, _), _)| *who == login);
                let roles = Some(own.map(|((_, path), level)| (*path, *level)).collect());
                Ok(Caller { user: person(&user(login)), roles })
            }
            None if token == TOKEN => Ok(Caller { user: person(&user("sync")), roles: None }),
            None if token == NARROW_TOKEN => {
                let said =
                    "The request requires higher privileges than provided by the access token.";
                let body = json!({ "error": "insufficient_scope", "error_description": said });
                Err((StatusCode::FORBIDDEN, Json(body)))
            }
            None => Err((StatusCode::UNAUTHORIZED, Json(json!({ "message": "401 Unauthorized" })))),
        }
    }

    fn rest(
        &self,
        caller: &Caller,
        path: &[&str],
        query: &HashMap<String, String>,
    ) -> Option<Value> {
        let project = |name: &str| {
            let id = format!("gid://gitlab/Project/{name}");
            self.projects
                .iter()
                .find(|one| one["id"] == id || one["fullPath"] == name || one["formerPath"] == name)
        };
        Some(match *path {
            ["user"] => {
                let login = caller.user["username"].as_str()?;
                json!({ "id": repo_id(login), "username": login })
            }
            ["groups" | "projects", place, "members", "all", id] => {
                let is_it =
                    |(who, path): &(&str, &str)| *path == place && repo_id(who).to_string() == id;
                let (_, level) = self.roles.iter().find(|(role, _)| is_it(role))?;
                json!({ "state": "active", "access_level": level })
            }
            ["projects", name] => json!({
                "path_with_namespace": project(name)?["fullPath"],
                "visibility": project(name)?["visibility"],
                "default_branch": "main",
            }),
            ["projects", _, "approval_rules"] => self.approval_rules.clone()?,
            ["projects", name, "repository", "commits"] => {
                let commit = |commit: &GraphCommit| json!({ "id": commit.hash, "parent_ids": commit.parents, "committed_date": commit.at });
                project(name)?;
                ancestors(&self.commits, &query["ref_name"]).map(commit).collect()
            }
            ["projects", name, "repository", all @ "tags"]
            | ["projects", name, all @ ("releases" | "deployments")] => {
                list(&project(name)?[all]).into()
            }
            ["projects", name, "merge_requests", iid] => {
                let pull =
                    list(&project(name)?["mergeRequests"]).iter().find(|it| it["iid"] == iid)?;
                json!({ "squash_commit_sha": pull["squash_commit_sha"] })
            }
            ["projects", name, items, iid, events] => {
                let items =
                    &project(name)?[if items == "issues" { items } else { "mergeRequests" }];
                let item = list(items).iter().find(|item| item["iid"] == iid)?;
                let kind = events.strip_prefix("resource_")?.strip_suffix("_events")?;
                list(&item["rest"]).iter().filter(|event| event["kind"] == kind).cloned().collect()
            }
            _ => return None,
        })
    }
}

fn entry<'a>(
    all: &'a mut Vec<Value>,
    (key, value): (&str, &Value),
    new: impl FnOnce() -> Value,
) -> &'a mut Value {
    let place = all.iter().position(|one| one[key] == *value).unwrap_or_else(|| {
        all.push(new());
        all.len() - 1
    });
    &mut all[place]
}

pub struct FakeGitlab {
    pub url: String,
    world: Shared,
    server: tokio::task::JoinHandle<()>,
}

impl FakeGitlab {
    pub async fn start() -> Self {
        let world = Arc::new(Mutex::new(World { most_complexity: 250, ..World::default() }));
        let routes = Router::new()
            .route("/api/graphql", post(graphql))
            .route("/api/v4/{*path}", get(rest))
            .route("/oauth/token", post(token))
            .with_state(world.clone());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { url, world, server }
    }

    /// Points the binary here, with a good token.
    pub fn configure(&self, cli: Cli) -> Cli {
        cli.env("GITLAB_URL", &self.url).env("GITLAB_TOKEN", TOKEN)
    }

    pub fn host(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}

impl Drop for FakeGitlab {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn graphql(State(world): State<Shared>, headers: HeaderMap, body: Json<Value>) -> Response {
    let query = body["query"].as_str().unwrap();
    let name = query.split([' ', '(']).nth(1).unwrap();
    let caller = match world.lock().unwrap().admit(&headers, name) {
        Ok(caller) => caller,
        Err(refusal) => return refusal.into_response(),
    };
    while world.lock().unwrap().holds == Some(name) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let mut world = world.lock().unwrap();
    if let Some(fault) = world.faults.pop() {
        return fault;
    }
    let mut reply = execute(&world, &caller, query, &body["variables"]);
    let is_broken =
        |pull: &Value| world.broken == pull["iid"].as_str() && pull["author"].is_object();
    if list(&reply["data"]["project"]["mergeRequests"]["nodes"]).iter().any(is_broken) {
        reply = json!({ "errors": [{ "message": "Internal server error" }] });
    }
    // The fake does not know the names of types, which stand in for fields that are lacking.
    record(&body, if world.lacks.is_empty() { &reply } else { &Value::Null });
    Json(reply).into_response()
}

async fn rest(
    State(world): State<Shared>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    uri: Uri,
) -> Response {
    let mut world = world.lock().unwrap();
    let caller = match world.admit(&headers, uri.path()) {
        Ok(caller) => caller,
        Err(refusal) => return refusal.into_response(),
    };
    let parts = uri.path().split('/').skip(3);
    let parts = Vec::from_iter(parts.map(|part| percent_decode_str(part).decode_utf8_lossy()));
    match world.rest(&caller, &Vec::from_iter(parts.iter().map(|part| &**part)), &query) {
        Some(Value::Array(all)) => {
            let number = |name: &str| query.get(name).map(|text| text.parse::<usize>().unwrap());
            let size = number("per_page").map_or(20, |size| size.min(100));
            let page = all.chunks(size).nth(number("page").unwrap_or(1) - 1);
            ([("x-total", all.len())], Json(page.unwrap_or_default())).into_response()
        }
        Some(one) => Json(one).into_response(),
        None => {
            (StatusCode::NOT_FOUND, Json(json!({ "message": "404 Not found" }))).into_response()
        }
    }
}

/// A code is the login of whoever agreed.
async fn token(headers: HeaderMap, Form(form): Form<HashMap<String, String>>) -> Response {
    let is_ours = [&form["client_id"], &form["client_secret"]] == CLIENT.map(|(_, value)| value);
    // GitLab refuses a secret that comes in two places.
    if !is_ours || headers.contains_key("authorization") || !form.contains_key("code_verifier") {
        return (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_request" })))
            .into_response();
    }
    let token = format!("token-of-{}", form["code"]);
    Json(json!({ "access_token": token, "token_type": "Bearer", "expires_in": 7200 }))
        .into_response()
}
