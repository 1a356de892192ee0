//! The REST API: an App's installation tokens, and files.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use chrono::{TimeDelta, Utc};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde_json::{Value, json};

use super::world::CODE_OWNERS_BLOB;
use super::{Shared, World, bearer};
use crate::dashboard::history::stamp;

const INSTALLATION: i64 = 4242;

pub type Refusal = (StatusCode, Json<Value>);

/// The body that every error of the REST API has.
pub fn refusal(status: StatusCode, message: &str) -> Refusal {
    let body = json!({
        "message": message, "documentation_url": "https://docs.github.com/rest", "status": status.as_str(),
    });
    (status, Json(body))
}

fn not_found() -> Refusal {
    refusal(StatusCode::NOT_FOUND, "Not Found")
}

fn bad_jwt() -> Refusal {
    refusal(StatusCode::UNAUTHORIZED, "A JSON web token could not be decoded")
}

pub fn installation_of(owner: &str) -> Value {
    json!({
        "id": INSTALLATION, "app_id": 77, "app_slug": "turnaround", "target_id": 5, "target_type": "Organization",
        "account": { "login": owner, "id": 5, "type": "Organization" },
        "repository_selection": "all", "permissions": { "metadata": "read" }, "events": [],
        "suspended_at": null, "suspended_by": null,
    })
}

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/orgs/{owner}/installation", get(installation))
        .route("/users/{owner}/installation", get(async || not_found()))
        .route("/app/installations/{id}/access_tokens", post(token))
        .route("/repos/{owner}/{name}/git/blobs/{oid}", get(blob))
}

async fn installation(
    State(inner): State<Shared>,
    Path(owner): Path<String>,
    headers: HeaderMap,
) -> Result<Json<Value>, Refusal> {
    let world = &inner.lock().unwrap().world;
    check(world, bearer(&headers)).ok_or_else(bad_jwt)?;
    world.repos_of(&owner).next().ok_or_else(not_found)?;
    Ok(Json(installation_of(&owner)))
}

async fn token(
    State(inner): State<Shared>,
    Path(id): Path<i64>,
    headers: HeaderMap,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let world = &mut inner.lock().unwrap().world;
    check(world, bearer(&headers)).ok_or_else(bad_jwt)?;
    (id == INSTALLATION).then_some(()).ok_or_else(not_found)?;
    let token = format!("ghs_installation{}", world.tokens.len());
    world.tokens.push(token.clone());
    let expires_at = stamp(Utc::now() + TimeDelta::hours(1));
    let reply = json!({
        "token": token, "expires_at": expires_at, "permissions": { "metadata": "read" }, "repository_selection": "all",
    });
    Ok((StatusCode::CREATED, Json(reply)))
}

/// The file's own bytes for the raw media type, and else JSON with the file in Base64.
async fn blob(
    State(inner): State<Shared>,
    Path((owner, name, oid)): Path<(String, String, String)>,
    headers: HeaderMap,
) -> Result<String, Refusal> {
    let world = &inner.lock().unwrap().world;
    let may_read =
        oid == CODE_OWNERS_BLOB && world.tokens.iter().any(|token| token == bearer(&headers));
    let repo =
        world.repos.iter().find(|repo| may_read && repo.is_called(&format!("{owner}/{name}")));
    let text = repo.and_then(|repo| repo.code_owners.clone()).ok_or_else(not_found)?;
    Ok(match headers["accept"] == "application/vnd.github.raw+json" {
        true => text,
        false => json!({ "sha": oid, "size": text.len(), "encoding": "base64", "content": STANDARD.encode(text) }).to_string(),
    })
}

fn check(world: &World, jwt: &str) -> Option<()> {
    let (id, public_key) = world.app.as_ref()?;
    let (message, signature) = jwt.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key);
    key.verify(message.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
    let part = |text| serde_json::from_slice::<Value>(&URL_SAFE_NO_PAD.decode(text).ok()?).ok();
    let (header, claims) = message.split_once('.')?;
    let (header, claims, now) = (part(header)?, part(claims)?, Utc::now().timestamp());
    let is_timely =
        claims["iat"].as_i64()? <= now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
    (header["alg"] == "RS256" && claims["iss"] == id.as_str() && is_timely).then_some(())
}
