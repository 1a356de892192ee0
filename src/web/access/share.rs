//! Share links: one chart with one filter, and nothing else, without sign-in.

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use chrono::{TimeDelta, Utc};

use super::Viewer;
use super::session::Person;
use crate::charts::words;
use crate::model::{Params, Query, Time};
use crate::store::access::Secret;
use crate::store::access::shares::{self, Link};
use crate::store::read::Visibility;
use crate::web::ask::{Ask, Segment};
use crate::web::charts::{self, Form};
use crate::web::pages::{Figure, Layout, render};
use crate::web::{App, Error, NO_STORE, cache};

const LIFETIME: TimeDelta = TimeDelta::days(30);
const MOST_DAYS: u32 = 3650;

type Maker = Option<Extension<Person>>;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/charts/{name}/share", post(make))
        .route("/shares", get(list))
        .route("/shares/{id}/expiry", post(set_expiry))
        .route("/shares/{id}/revoke", post(revoke))
        .route("/shared/{secret}", get(show))
        .route("/shared/{secret}/embed", get(show))
}

/// The link in a request's path, and the form that it asks for.
#[derive(Clone)]
struct Opened {
    link: Link,
    path: String,
    form: Form,
}

/// The filter of the share link that the request came through, if it did.
pub(in crate::web) fn query_of(request: &Request) -> Option<&str> {
    Some(request.extensions().get::<Opened>()?.link.query.trim_start_matches('?'))
}

/// Makes the link the viewer. It is looked up before the cache, so revoking it works at once.
pub async fn admit(app: &App, mut request: Request, next: Next) -> Result<Response, Error> {
    let rest = request.uri().path().trim_start_matches("/shared/");
    let (text, form) = rest.strip_suffix("/embed").map_or(Form::split(rest), |s| (s, Form::Embed));
    let unknown = || Error::not_found("This link is unknown, has expired or was revoked");
    let secret = Secret::parse(text).ok_or_else(unknown)?;
    let link = shares::find(&app.db, &secret).await?.ok_or_else(unknown)?;
    let mut params = Params::parse(request.uri().query().unwrap_or_default())?;
    // It only makes the address new, for chats that keep pictures.
    params.many("v")?;
    params.finish()?;
    let viewer = Viewer::nameless(Visibility::Only(link.repo_ids.as_slice().into()));
    let opened = Opened { link, path: format!("/shared/{text}"), form };
    request.extensions_mut().insert(viewer);
    request.extensions_mut().insert(opened);
    cache::serve(State(app.clone()), request, next).await
}

#[derive(Template)]
#[template(path = "access/shared.html")]
struct SharedPage {
    layout: Layout,
    figure: Figure,
    is_embed: bool,
}

async fn show(Extension(opened): Extension<Opened>, ask: Ask) -> Result<Response, Error> {
    let Opened { link, path, form } = opened;
    let mut ask = Ask::new(&ask.app, ask.viewer, &path, ask.origin, &link.query)?;
    let (_, figure) = charts::draw(&mut ask, &link.chart).await?;
    let chart = figure.chart.without_links();
    let figure =
        Figure { chart, path, query: Query::default(), share: None, is_public: true, ..figure };
    if !matches!(form, Form::Page | Form::Embed) {
        return charts::answer(figure, form, Layout::default(), None).await;
    }
    let layout = Layout::plain(&figure.chart.title).previewing(&figure);
    let page = render(&SharedPage { layout, figure, is_embed: form == Form::Embed })?;
    Ok(([("x-robots-tag", "noindex")], page).into_response())
}

fn signed_in(maker: Maker) -> Result<Person, Error> {
    let detail = "Share links belong to people who have signed in";
    maker.map(|maker| maker.0).ok_or_else(|| Error::new(StatusCode::FORBIDDEN, detail))
}

async fn make(name: Segment, maker: Maker, mut ask: Ask) -> Result<Redirect, Error> {
    let (maker, Path(chart)) = (signed_in(maker)?, name?);
    let (mut view, figure) = charts::draw(&mut ask, &chart).await?;
    // Fixed now: neither a new repository nor a name that changes hands can widen the link.
    let repo_ids = view.reader().repos.clone();
    drop(view);
    let (secret, now) = (Secret::new()?, Utc::now());
    let link = Link {
        id: secret.id(),
        chart,
        query: figure.query.to_string().trim_start_matches('?').to_owned(),
        repo_ids,
        maker_id: maker.github_id,
        maker: maker.login,
        created_at: now,
        expires_at: Some(now + LIFETIME),
    };
    shares::create(&ask.app.db, &secret, &link).await?;
    tracing::info!(id = link.id, by = link.maker, chart = link.chart, "made a share link");
    Ok(Redirect::to(&format!("/shares?new={}", secret.reveal())))
}

#[derive(Template)]
#[template(path = "access/shares.html")]
struct SharesPage {
    layout: Layout,
    /// The address of the link that was just made.
    made: Option<String>,
    links: Vec<Link>,
}

fn day(time: &Time) -> String {
    words::day(time.date_naive())
}

async fn list(maker: Maker, mut ask: Ask) -> Result<Response, Error> {
    let maker = signed_in(maker)?;
    let new = ask.params.one::<String>("new")?.and_then(|text| Secret::parse(&text));
    ask.params.finish()?;
    let links = shares::list(&ask.app.db, Some(maker.github_id)).await?;
    let new = new.filter(|secret| links.iter().any(|link| link.id == secret.id()));
    let made = new.map(|secret| format!("{}/shared/{}", ask.origin, secret.reveal()));
    let page = render(&SharesPage { layout: Layout::of_viewer(&ask, "Share links"), made, links })?;
    Ok((NO_STORE, page).into_response())
}

async fn own_link(app: &App, id: Segment, maker: Maker) -> Result<Link, Error> {
    let (maker, Path(id)) = (signed_in(maker)?, id?);
    let links = shares::list(&app.db, Some(maker.github_id)).await?;
    let link = links.into_iter().find(|link| link.id == id);
    link.ok_or_else(|| Error::not_found("You have no such link"))
}

async fn set_expiry(
    State(app): State<App>,
    id: Segment,
    maker: Maker,
    form: String,
) -> Result<Redirect, Error> {
    let link = own_link(&app, id, maker).await?;
    let mut params = Params::parse(&form)?;
    let days = params.number("days", 1, MOST_DAYS)?;
    params.finish()?;
    let lifetime = days.map_or(LIFETIME, |days| TimeDelta::days(days.into()));
    shares::set_expiry(&app.db, &link.id, Utc::now() + lifetime).await?;
    Ok(Redirect::to("/shares"))
}

async fn revoke(State(app): State<App>, id: Segment, maker: Maker) -> Result<Redirect, Error> {
    shares::revoke(&app.db, &own_link(&app, id, maker).await?.id).await?;
    Ok(Redirect::to("/shares"))
}
