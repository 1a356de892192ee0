//! `POST /api/v1/deployments`, for a deployer that its forge does not know of.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Extension, Json};
use chrono::{DateTime, Datelike, SubsecRound, TimeDelta, Utc};
use serde_json::{Map, Value, json};

use super::access::{Routes, Viewer, Who};
use super::{App, Error};
use crate::ingest;
use crate::model::{
    BadParam, Body, DeliveryNews, Deployment, Filter, Record, RepoRef, Success, Time, stable_hash,
    whole_hash,
};
use crate::query::{ReadError, Scope};
use crate::store::sync::commits_due;

const FIELDS: [&str; 7] = ["id", "repo", "commit", "at", "environment", "service", "status"];
const LONGEST_TEXT: usize = 200;
/// A deployer's clock may be this far ahead of ours.
const SLACK: TimeDelta = TimeDelta::minutes(10);

pub(super) fn routes() -> Routes {
    Routes::new().route(Who::Deployers, "/api/v1/deployments", post(record))
}

async fn record(
    State(app): State<App>,
    Extension(viewer): Extension<Viewer>,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), Error> {
    let fields = serde_json::from_slice::<Map<String, Value>>(&body);
    let fields = fields
        .map_err(|_| BadParam::new("body", "expected a JSON object with `repo` and `commit`"))?;
    let (name, deployment) = read(&fields, Utc::now())?;
    let scope = Scope::open(&app.snapshots, &viewer.visibility, &Filter::default()).await?;
    let repo = scope.repo_named(&name).map_err(|error| match error {
        ReadError::BadParam(ambiguous) => ambiguous,
        _ => {
            BadParam::new("repo", format!("{name} is not stored here, or the token is not for it"))
        }
    })?;
    let repo =
        RepoRef { host: repo.host.clone(), github_id: repo.github_id, name: repo.name.clone() };
    let reply = json!({ "id": deployment.id, "repo": repo.name });
    let news = DeliveryNews { deployments: vec![deployment], ..DeliveryNews::default() };
    ingest::write(&app.db, vec![Record::timeless(&repo, Body::Delivery(Box::new(news)))]).await?;
    // Its commit may be new too.
    commits_due::look_soon(app.db.primary(), &repo).await?;
    Ok((StatusCode::CREATED, Json(reply)))
}

/// Gives the repository's name too.
fn read(fields: &Map<String, Value>, now: Time) -> Result<(String, Deployment), BadParam> {
    if let Some(unknown) = fields.keys().find(|name| !FIELDS.contains(&name.as_str())) {
        return Err(BadParam::new(unknown, format!("the fields are {}", FIELDS.join(", "))));
    }
    let text = |name: &'static str| match fields.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::Number(number)) if name == "id" => Ok(Some(number.to_string())),
        Some(Value::String(text))
            if (1..=LONGEST_TEXT).contains(&text.trim().len())
                && !text.contains(char::is_control) =>
        {
            Ok(Some(text.trim().to_owned()))
        }
        Some(_) => {
            Err(BadParam::new(name, format!("expected 1 to {LONGEST_TEXT} characters on one line")))
        }
    };
    let repo =
        text("repo")?.ok_or_else(|| BadParam::new("repo", "it is required, as OWNER/REPO"))?;
    let commit = text("commit")?.as_deref().and_then(whole_hash);
    let commit = commit.ok_or_else(|| {
        BadParam::new("commit", "expected a commit's whole hash, as `git rev-parse HEAD` prints it")
    })?;
    let at = text("at")?.map(|text| DateTime::parse_from_rfc3339(&text)).transpose();
    let at = at.map_err(|_| BadParam::new("at", "expected a time such as 2026-07-01T12:00:00Z"))?;
    // Postgres keeps no finer time.
    let at = at.map_or(now, |at| at.to_utc()).trunc_subsecs(6);
    if at > now + SLACK || at.year() <= 1970 {
        return Err(BadParam::new("at", "it must be after 1970, and not in the future"));
    }
    let is_failed = match text("status")?.as_deref() {
        None | Some("success") => false,
        Some("failure") => true,
        Some(_) => return Err(BadParam::new("status", "expected success or failure")),
    };
    let (environment, service) =
        (text("environment")?.unwrap_or("production".into()), text("service")?);
    let own_id = || {
        let parts =
            [&commit, &environment, service.as_deref().unwrap_or_default(), &at.to_rfc3339()];
        format!("{:016x}", stable_hash(&parts))
    };
    let id = text("id")?.unwrap_or_else(own_id);
    let success = Success { is_estimate: false, at, commit, environment, service };
    Ok((repo, Deployment { id, success: (!is_failed).then_some(success), is_failed }))
}
