//! Installation tokens for a GitHub App.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde_json::{Value, json};

use super::{Shared, World, bearer};

const INSTALLATION: i64 = 4242;

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/orgs/{owner}/installation", get(installation))
        .route("/app/installations/{id}/access_tokens", post(token))
}

async fn installation(
    State(inner): State<Shared>,
    Path(owner): Path<String>,
    headers: HeaderMap,
) -> Result<Json<Value>, StatusCode> {
    let world = &inner.lock().unwrap().world;
    check(world, bearer(&headers)).ok_or(StatusCode::UNAUTHORIZED)?;
    world.repos_of(&owner).next().ok_or(StatusCode::NOT_FOUND)?;
    Ok(Json(json!({ "id": INSTALLATION })))
}

async fn token(
    State(inner): State<Shared>,
    Path(id): Path<i64>,
    headers: HeaderMap,
) -> Result<(StatusCode, Json<Value>), StatusCode> {
    let world = &mut inner.lock().unwrap().world;
    check(world, bearer(&headers)).ok_or(StatusCode::UNAUTHORIZED)?;
    (id == INSTALLATION).then_some(()).ok_or(StatusCode::NOT_FOUND)?;
    let token = format!("installation-token-{}", world.tokens.len());
    world.tokens.push(token.clone());
    Ok((StatusCode::CREATED, Json(json!({ "token": token }))))
}

fn check(world: &World, jwt: &str) -> Option<()> {
    let (id, public_key) = world.app.as_ref()?;
    let (message, signature) = jwt.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key);
    key.verify(message.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
    let part = |text| serde_json::from_slice::<Value>(&URL_SAFE_NO_PAD.decode(text).ok()?).ok();
    let (header, claims) = message.split_once('.')?;
    let (header, claims, now) = (part(header)?, part(claims)?, chrono::Utc::now().timestamp());
    let is_timely =
        claims["iat"].as_i64()? <= now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
    (header["alg"] == "RS256" && claims["iss"] == id.as_str() && is_timely).then_some(())
}
