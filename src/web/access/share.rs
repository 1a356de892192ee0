//! Share links: one chart, board or badge, and nothing else, without sign-in.

mod maker;

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use chrono::{TimeDelta, Utc};

use super::{Gate, Routes, Viewer, Who};
use crate::model::{Identity, Params, Query, RepoId, Visibility};
use crate::store::access::Secret;
use crate::store::access::shares::{self, Link, Subject};
use crate::web::charts::{self, Form};
use crate::web::confirmation::{Confirmed, Done};
use crate::web::pages::{Figure, Layout, render};
use crate::web::request_context::{RequestContext, Segment};
use crate::web::{App, Error, badges, boards, cache};

const LIFETIME: TimeDelta = TimeDelta::days(30);
const MOST_DAYS: u32 = 3650;

pub(super) fn routes() -> Routes {
    Routes::new()
        .route(Who::Readers, "/charts/{name}/share", post(share_chart))
        .route(Who::Readers, "/shares/{id}/expiry", post(set_expiry))
        .route(Who::Readers, "/shares/{id}/revoke", post(revoke))
        .route(Who::LinkHolders, "/shared/{secret}", get(show))
        .route(Who::LinkHolders, "/shared/{secret}/embed", get(show))
}

/// The link in a request's path, and the form that it asks for.
#[derive(Clone)]
struct Opened {
    link: Link,
    path: String,
    form: Form,
}

/// The filter of the share link that the request came through, if it did.
pub(in crate::web) fn query_of(incoming: &Request) -> Option<&str> {
    Some(incoming.extensions().get::<Opened>()?.link.query.trim_start_matches('?'))
}

/// Makes the link the viewer. It is looked up before the cache, so revoking it works at once.
pub(crate) async fn admit(app: &App, mut incoming: Request, next: Next) -> Result<Response, Error> {
    let rest = incoming.uri().path().trim_start_matches("/shared/");
    let (text, form) = rest.strip_suffix("/embed").map_or(Form::split(rest), |s| (s, Form::Embed));
    let unknown = || Error::not_found("This link is unknown, has expired or was revoked");
    let secret = Secret::parse(text).ok_or_else(unknown)?;
    let link = shares::find(&app.db, &secret).await?.ok_or_else(unknown)?;
    // Without sign-in, everyone can read everything, the maker included.
    if let Some(sign_in) = Gate::of(incoming.extensions()).sign_in()
        && !maker::has_access(app, sign_in, &link).await
    {
        return Err(Error::not_found(
            "This link has stopped, because its maker's access has ended or cannot be confirmed. \
             Ask for a new one",
        ));
    }
    let mut params = Params::parse(incoming.uri().query().unwrap_or_default())?;
    // It only makes the address new, for chats that keep pictures.
    params.many("v")?;
    params.finish()?;
    let viewer = Viewer::nameless(Visibility::Only(link.repo_ids.as_slice().into()));
    let is_board = matches!(link.subject(), Subject::Board(_));
    let opened = Opened { link, path: format!("/shared/{text}"), form };
    incoming.extensions_mut().insert(viewer);
    incoming.extensions_mut().insert(opened);
    let mut response = match is_board {
        // A board changes without the data changing.
        true => next.run(incoming).await,
        false => cache::serve(State(app.clone()), incoming, next).await?,
    };
    response.headers_mut().insert("x-robots-tag", HeaderValue::from_static("noindex"));
    Ok(response)
}

#[derive(Template)]
#[template(path = "access/shared.html")]
struct SharedPage {
    layout: Layout,
    figure: Figure,
    is_embed: bool,
}

async fn show(
    Extension(opened): Extension<Opened>,
    request: RequestContext,
) -> Result<Response, Error> {
    let Opened { link, path, form } = opened;
    let request =
        RequestContext::new(&request.app, request.viewer, &path, request.origin, &link.query)?;
    let reply = match (link.subject(), form) {
        (Subject::Chart(name), _) => show_chart(request, name, form).await,
        (Subject::Board(id), Form::Page | Form::Embed | Form::Png) => {
            boards::answer_shared(&request, id, form).await
        }
        (Subject::Badge(metric), Form::Page | Form::Svg) => badges::answer(request, metric).await,
        _ => return Err(Error::not_found("This link does not come in that format")),
    };
    // The reader did not choose the filter, so a fault in it is not theirs.
    reply.map_err(|error| match error.mistake() {
        Some(cause) => {
            let detail = format!("This link no longer fits the data ({cause}). Ask for a new one");
            Error::new(StatusCode::GONE, detail)
        }
        None => error,
    })
}

async fn show_chart(
    mut request: RequestContext,
    name: &str,
    form: Form,
) -> Result<Response, Error> {
    let (_, figure) = charts::draw(&mut request, name).await?;
    let figure = Figure::fixed(&request, figure.chart.without_links(), request.path.clone());
    let figure = Figure { is_public: true, ..figure };
    if !matches!(form, Form::Page | Form::Embed) {
        return charts::answer(figure, form, Layout::default(), None).await;
    }
    let layout = Layout::plain(&figure.chart.title).previewing(&figure);
    Ok(render(&SharedPage { layout, figure, is_embed: form == Form::Embed })?.into_response())
}

pub(in crate::web) fn signed_in(viewer: &Viewer) -> Result<&Identity, Error> {
    viewer
        .person
        .as_ref()
        .ok_or_else(|| Error::forbidden("Share links belong to people who have signed in"))
}

async fn share_chart(name: Segment, mut request: RequestContext) -> Result<Redirect, Error> {
    signed_in(&request.viewer)?;
    let Path(name) = name?;
    // The link's readers have no name, so it is drawn as they would get it.
    let login = request.viewer.login.take();
    let (view, figure) = charts::draw(&mut request, &name).await?;
    request.viewer.login = login;
    let repo_ids = view.reader().repos.clone();
    make(&request, Subject::Chart(&name), &figure.query, repo_ids, Some(LIFETIME)).await
}

/// The repositories are fixed now, so that neither a new one nor a name that changes hands can
/// widen the link. Without a lifetime, it lasts until it is revoked.
pub(in crate::web) async fn make(
    request: &RequestContext,
    subject: Subject<'_>,
    query: &Query,
    repo_ids: Vec<RepoId>,
    lifetime: Option<TimeDelta>,
) -> Result<Redirect, Error> {
    let (maker, secret, now) = (signed_in(&request.viewer)?, Secret::new()?, Utc::now());
    let link = Link {
        id: secret.id(),
        chart: subject.stored(),
        query: query.to_string().trim_start_matches('?').to_owned(),
        repo_ids,
        maker_id: maker.id,
        maker_host: Some(maker.host.clone()),
        maker: maker.login.clone(),
        created_at: now,
        expires_at: lifetime.map(|lifetime| now + lifetime),
        confirmed_at: now,
        asked_at: now,
        is_denied: false,
    };
    shares::create(&request.app.db, &secret, &link).await?;
    tracing::info!(id = link.id, by = link.maker, chart = link.chart, "made a share link");
    Ok(Redirect::to(&format!("/boards?new={}", secret.reveal())))
}

/// The links that the viewer may change: their own, or for an admin everyone's.
pub(in crate::web) async fn managed(request: &RequestContext) -> Result<Vec<Link>, Error> {
    let mut links = shares::list(&request.app.db).await?;
    links.retain(|link| request.viewer.manages(link.made_by()));
    Ok(links)
}

async fn managed_link(request: &RequestContext, id: Segment) -> Result<Link, Error> {
    if !request.viewer.is_admin {
        signed_in(&request.viewer)?;
    }
    let Path(id) = id?;
    let link = managed(request).await?.into_iter().find(|link| link.id == id);
    link.ok_or_else(|| Error::not_found("You have no such link"))
}

/// Takes `days`, which is a number or `forever`.
pub(in crate::web) fn lifetime(params: &mut Params) -> Result<Option<TimeDelta>, Error> {
    let lifetime = params.one_with("days", |text| match text.parse::<u32>() {
        Ok(days @ 1..=MOST_DAYS) => Ok(Some(TimeDelta::days(days.into()))),
        _ if text == "forever" => Ok(None),
        _ => Err(format!("expected a whole number from 1 to {MOST_DAYS}, or forever")),
    })?;
    Ok(lifetime.unwrap_or(Some(LIFETIME)))
}

async fn set_expiry(
    id: Segment,
    request: RequestContext,
    form: String,
) -> Result<Confirmed, Error> {
    let (link, mut params) = (managed_link(&request, id).await?, Params::parse(&form)?);
    let (lifetime, back) = (lifetime(&mut params)?, back_to_list(&mut params)?);
    params.finish()?;
    shares::keep_until(&request.app.db, &link.id, lifetime.map(|lifetime| Utc::now() + lifetime))
        .await?;
    Ok(Done::Saved.then(&back))
}

async fn revoke(id: Segment, request: RequestContext, form: String) -> Result<Confirmed, Error> {
    let (link, back) =
        (managed_link(&request, id).await?, back_to_list(&mut Params::parse(&form)?)?);
    shares::revoke(&request.app.db, &link.id).await?;
    Ok(Done::Revoked.then(&back))
}

/// A new link's secret is not stored, so the list's forms carry it along.
fn back_to_list(params: &mut Params) -> Result<String, Error> {
    let new = params.one::<String>("new")?.and_then(|text| Secret::parse(&text));
    Ok(format!("/boards{}", Query::default().and_all("new", new.map(|secret| secret.reveal()))))
}
