//! Making and revoking tokens for the API.

use askama::Template;
use axum::response::{IntoResponse, Response};
use chrono::{TimeDelta, Utc};

use super::page::{Applying, Frame};
use crate::model::{BadParam, Filter, Time, Visibility};
use crate::query::Scope;
use crate::store::access::Secret;
use crate::store::access::tokens::{self, Token};
use crate::store::settings;
use crate::web::confirmation::Done;
use crate::web::fields::Fields;
use crate::web::pages::{Layout, render};
use crate::web::request_context::RequestContext;
use crate::web::{Error, NO_STORE};
use crate::words;

#[derive(Template)]
#[template(path = "settings/tokens.html")]
struct TokensPage {
    layout: Layout,
    frame: Frame,
    tokens: Vec<Token>,
    /// The one that was just made, which is shown this once.
    made: Option<String>,
    mistake: Option<String>,
    typed: Fields,
    origin: String,
}

fn about(token: &Token) -> String {
    let day = |time: Time| words::day(time.date_naive());
    let repos = token
        .repos
        .as_ref()
        .map_or("all repositories".to_owned(), |names| words::list(names, "and"));
    let expiry = token.expires_at.map_or("never expires".to_owned(), |expiry| {
        format!("{} on {}", if expiry > Utc::now() { "expires" } else { "expired" }, day(expiry))
    });
    format!(
        "{} {repos} · {expiry} · {}",
        if token.is_for_deployments { "Records deployments of" } else { "Reads" },
        token.used_at.map_or("never used".to_owned(), |used| format!("last used on {}", day(used)))
    )
}

async fn answer(
    request: &RequestContext,
    made: Option<String>,
    mistake: Option<String>,
    typed: Fields,
) -> Result<Response, Error> {
    let status = if mistake.is_some() {
        axum::http::StatusCode::BAD_REQUEST
    } else {
        axum::http::StatusCode::OK
    };
    let frame =
        Frame::read(request, "tokens", &settings::layers(request.app.db.primary()).await?).await?;
    let (layout, tokens) =
        (Layout::of_viewer(request, "API tokens"), tokens::list(&request.app.db).await?);
    let origin = request.origin.clone();
    let page = TokensPage { layout, frame, tokens, made, mistake, typed, origin };
    Ok((status, NO_STORE, render(&page)?).into_response())
}

pub(super) async fn page(request: RequestContext) -> Result<Response, Error> {
    request.params.finish()?;
    answer(&request, None, None, Fields::default()).await
}

pub(super) async fn change(request: RequestContext, fields: Fields) -> Result<Response, Error> {
    if !fields.get("revoke").is_empty() {
        tokens::revoke(&request.app.db, fields.get("revoke")).await?;
        tracing::info!(id = fields.get("revoke"), by = request.viewer.login, "revoked a token");
        return Ok(Done::Revoked.then("/settings/tokens").into_response());
    }
    match make(&request, &fields).await {
        Ok(token) => answer(&request, Some(token), None, Fields::default()).await,
        Err(error) => {
            answer(
                &request,
                None,
                Some(error.mistake().ok_or_else(|| error.clone())?.to_owned()),
                fields,
            )
            .await
        }
    }
}

async fn make(request: &RequestContext, fields: &Fields) -> Result<String, Error> {
    let name = fields.required("name", 80)?.replace(char::is_control, " ");
    // This also keeps a reload of the page from making a second token.
    if tokens::list(&request.app.db).await?.iter().any(|token| token.name == name) {
        return Err(BadParam::new("name", format!("there is a token called {name} already")).into());
    }
    let days = Some(fields.get("days")).filter(|days| !days.is_empty()).map(str::parse::<u16>);
    let days = days.transpose().map_err(|_| BadParam::new("days", "expected a number"))?;
    let repo = Vec::from_iter(
        fields
            .get("repositories")
            .split([',', ' '])
            .filter(|name| !name.is_empty())
            .map(str::to_owned),
    );
    let is_limited = !repo.is_empty();
    let repos = Scope::open(
        &request.app.snapshots,
        &Visibility::All,
        &Filter { repo, ..Filter::default() },
    )
    .await?
    .repos;
    let (secret, expires_at) =
        (Secret::new()?, days.map(|days| Utc::now() + TimeDelta::days(days.into())));
    tokens::create(
        &request.app.db,
        &secret,
        &name,
        is_limited.then_some(&repos),
        expires_at,
        fields.get("use") == "deployments",
    )
    .await?;
    tracing::info!(id = secret.id(), by = request.viewer.login, "made a token");
    Ok(format!("{}{}", tokens::PREFIX, secret.reveal()))
}
