//! A GitHub that knows sign-in: OAuth with PKCE, memberships, and who reads which repository.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Form, Path, Query, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use graphql_parser::query::{self, Definition, OperationDefinition, Selection};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::history::{OPEN, PRIVATE};

pub const CLIENT_ID: &str = "the-client";
pub const CLIENT_SECRET: &str = "the-client-secret";
/// Every token that is given out starts with it.
pub const TOKEN_PREFIX: &str = "gh-token-";
/// The server's own, which may ask about anyone.
pub const SERVER_TOKEN: &str = "the-servers-token";

type Fields = HashMap<String, String>;
type Shared = Arc<Mutex<World>>;

#[derive(Clone)]
pub struct Account {
    pub id: i64,
    /// Its state in the organisation `acme`.
    pub membership: Option<&'static str>,
    /// Repositories, by id.
    pub reads: Vec<i64>,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Health {
    #[default]
    Well,
    Down,
    Silent,
    /// Only GraphQL's budget is spent.
    RateLimited,
}

#[derive(Default)]
pub struct World {
    pub accounts: HashMap<String, Account>,
    /// Each name, and the id that it leads to.
    pub repos: HashMap<String, i64>,
    /// Each token, and its login.
    pub access_tokens: HashMap<String, String>,
    pub refresh_tokens: HashMap<String, String>,
    pub health: Health,
    /// The logins of the organisation's owners.
    pub owners: Vec<&'static str>,
    pub queries: usize,
    codes: HashMap<String, (String, Fields)>,
    serial: u32,
}

pub struct Github {
    pub url: String,
    world: Shared,
}

impl Github {
    pub async fn start() -> Self {
        let accounts = [
            ("ines", 1, Some("active"), vec![OPEN.id, PRIVATE.id]),
            ("otto", 2, Some("active"), vec![OPEN.id]),
            ("pat", 3, Some("pending"), vec![OPEN.id]),
            ("sam", 4, None, vec![OPEN.id]),
        ];
        let accounts = accounts.map(|(login, id, membership, reads)| {
            (login.to_owned(), Account { id, membership, reads })
        });
        let repos = [OPEN, PRIVATE].map(|repo| (repo.name.to_owned(), repo.id));
        let world = World { accounts: accounts.into(), repos: repos.into(), ..World::default() };
        let world = Arc::new(Mutex::new(world));
        let routes = Router::new()
            .route("/login/oauth/access_token", post(access_token))
            .route("/user", get(user))
            .route("/user/memberships/orgs/{org}", get(membership))
            .route("/orgs/{org}/memberships/{login}", get(membership_of))
            .route("/repos/{owner}/{name}/collaborators/{login}/permission", get(permission_of))
            .route("/graphql", post(graphql))
            .layer(from_fn_with_state(world.clone(), falter))
            .route("/login/oauth/authorize", get(authorize))
            .with_state(world.clone());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { url, world }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn change(&self, login: &str, change: impl FnOnce(&mut Account)) {
        change(self.world().accounts.get_mut(login).unwrap());
    }
}

impl World {
    fn fresh(&mut self, prefix: &str) -> String {
        self.serial += 1;
        format!("{prefix}{}", self.serial)
    }

    fn caller(&self, headers: &HeaderMap) -> Result<(String, Account), StatusCode> {
        let token = headers["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap();
        let login = self.access_tokens.get(token).ok_or(StatusCode::UNAUTHORIZED)?;
        Ok((login.clone(), self.accounts[login].clone()))
    }
}

async fn falter(State(world): State<Shared>, request: Request, next: Next) -> Response {
    let health = world.lock().unwrap().health;
    match health {
        Health::Down => StatusCode::BAD_GATEWAY.into_response(),
        Health::Silent => std::future::pending().await,
        Health::Well | Health::RateLimited => next.run(request).await,
    }
}

/// Whoever the cookie names consents at once.
async fn authorize(
    State(world): State<Shared>,
    Query(asked): Query<Fields>,
    headers: HeaderMap,
) -> Redirect {
    assert_eq!([&asked["client_id"], &asked["code_challenge_method"]], [CLIENT_ID, "S256"]);
    let mut world = world.lock().unwrap();
    let code = world.fresh("gh-code-");
    let back = format!("{}?code={code}&state={}", asked["redirect_uri"], asked["state"]);
    world.codes.insert(code, (headers["cookie"].to_str().unwrap().to_owned(), asked));
    Redirect::to(&back)
}

async fn access_token(
    State(world): State<Shared>,
    headers: HeaderMap,
    Form(form): Form<Fields>,
) -> Json<Value> {
    assert_eq!(headers["accept"], "application/json");
    if [&form["client_id"], &form["client_secret"]] != [CLIENT_ID, CLIENT_SECRET] {
        return Json(json!({"error": "incorrect_client_credentials"}));
    }
    let mut world = world.lock().unwrap();
    let login = match form.get("refresh_token") {
        Some(token) => world.refresh_tokens.remove(token).ok_or("bad_refresh_token"),
        None => {
            let proof = digest(&SHA256, form["code_verifier"].as_bytes());
            let grant = world.codes.remove(&form["code"]).filter(|(_, asked)| {
                asked["code_challenge"] == BASE64_URL_SAFE_NO_PAD.encode(proof)
                    && asked["redirect_uri"] == form["redirect_uri"]
            });
            grant.map(|(login, _)| login).ok_or("bad_verification_code")
        }
    };
    Json(login.map_or_else(
        |error| json!({ "error": error }),
        |login| {
            let (access, refresh) = (world.fresh(TOKEN_PREFIX), world.fresh(TOKEN_PREFIX));
            world.access_tokens.insert(access.clone(), login.clone());
            world.refresh_tokens.insert(refresh.clone(), login);
            json!({"access_token": access, "refresh_token": refresh, "token_type": "bearer",
                   "scope": "", "expires_in": 28800, "refresh_token_expires_in": 15_897_600})
        },
    ))
}

async fn user(State(world): State<Shared>, headers: HeaderMap) -> Result<Json<Value>, StatusCode> {
    let (login, account) = world.lock().unwrap().caller(&headers)?;
    Ok(Json(json!({"id": account.id, "login": login})))
}

async fn membership(
    State(world): State<Shared>,
    Path(org): Path<String>,
    headers: HeaderMap,
) -> Result<Response, StatusCode> {
    let (login, account) = world.lock().unwrap().caller(&headers)?;
    let role = if world.lock().unwrap().owners.contains(&&*login) { "admin" } else { "member" };
    if org == "guarded" {
        let sso = [("x-github-sso", "required; url=https://github.com/orgs/guarded/sso")];
        return Ok((StatusCode::FORBIDDEN, sso).into_response());
    }
    let state = account.membership.filter(|_| org == "acme").ok_or(StatusCode::NOT_FOUND)?;
    Ok(Json(json!({"state": state, "role": role})).into_response())
}

fn asked_about(world: &World, headers: &HeaderMap, login: &str) -> Result<Account, StatusCode> {
    if headers["authorization"] != format!("Bearer {SERVER_TOKEN}") {
        return Err(StatusCode::UNAUTHORIZED);
    }
    world.accounts.get(login).cloned().ok_or(StatusCode::NOT_FOUND)
}

async fn membership_of(
    State(world): State<Shared>,
    Path((org, login)): Path<(String, String)>,
    headers: HeaderMap,
) -> Result<Json<Value>, StatusCode> {
    let account = asked_about(&world.lock().unwrap(), &headers, &login)?;
    let state = account.membership.filter(|_| org == "acme").ok_or(StatusCode::NOT_FOUND)?;
    Ok(Json(json!({"state": state, "role": "member", "user": {"login": login, "id": account.id}})))
}

async fn permission_of(
    State(world): State<Shared>,
    Path((owner, name, login)): Path<(String, String, String)>,
    headers: HeaderMap,
) -> Result<Json<Value>, StatusCode> {
    let world = world.lock().unwrap();
    let account = asked_about(&world, &headers, &login)?;
    let repo = world.repos.get(&format!("{owner}/{name}")).ok_or(StatusCode::NOT_FOUND)?;
    let permission = if account.reads.contains(repo) { "read" } else { "none" };
    Ok(Json(json!({"permission": permission, "user": {"login": login, "id": account.id}})))
}

async fn graphql(
    State(world): State<Shared>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    let mut world = world.lock().unwrap();
    let (_, account) = world.caller(&headers)?;
    world.queries += 1;
    if world.health == Health::RateLimited {
        return Ok(Json(json!({"errors": [{"type": "RATE_LIMITED", "message": "Slow down"}]})));
    }
    let document = query::parse_query::<&str>(body["query"].as_str().unwrap()).unwrap();
    let [Definition::Operation(OperationDefinition::Query(query))] = &document.definitions[..]
    else {
        panic!("expected one query")
    };
    let (mut data, mut errors) = (json!({}), Vec::new());
    for selection in &query.selection_set.items {
        let Selection::Field(field) = selection else { panic!("expected a field") };
        let argument = |name| match field.arguments.iter().find(|(given, _)| *given == name) {
            Some((_, query::Value::Variable(variable))) => body["variables"][variable].as_str(),
            _ => None,
        };
        let name = format!("{}/{}", argument("owner").unwrap(), argument("name").unwrap());
        let (alias, id) = (field.alias.unwrap(), world.repos.get(&name));
        let id = id.filter(|id| account.reads.contains(id));
        data[alias] = id.map_or(Value::Null, |id| json!({ "databaseId": id }));
        errors.extend(id.is_none().then(|| json!({"type": "NOT_FOUND", "path": [alias]})));
    }
    let reply = json!({"data": data, "errors": errors});
    crate::sync::fake::record(&body, &reply);
    Ok(Json(reply))
}
