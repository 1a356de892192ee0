//! Pinning a chart, and changing a board.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::{all_visible, id_in, managed, shared};
use crate::model::{BadParam, RepoId};
use crate::store::access::Secret;
use crate::store::boards::{self, Board, Edit, Pin};
use crate::store::{state, withdrawn};
use crate::web::access::Viewer;
use crate::web::confirmation::{Confirmed, Done};
use crate::web::fields::Fields;
use crate::web::pages::{Figure, Layout, render};
use crate::web::reply::fingerprint;
use crate::web::request_context::{RequestContext, Segment};
use crate::web::{Error, NO_STORE, charts};
use crate::words;

const MOST_CHARTS: usize = 24;
pub(super) const LONGEST_NAME: usize = 100;
pub(super) const LONGEST_NOTE: usize = 1000;

#[derive(Template)]
#[template(path = "boards/pin.html")]
struct PinPage {
    layout: Layout,
    figure: Figure,
    /// The last one that was changed comes first.
    boards: Vec<Board>,
    /// It tells this copy of the form from every other.
    once: String,
}

async fn chart_to_pin(
    name: Segment,
    request: &RequestContext,
) -> Result<(Figure, Vec<RepoId>), Error> {
    if !request.viewer.can_make_boards() {
        return Err(Error::forbidden("Boards belong to people who have signed in"));
    }
    let query = request.filter.to_query().join(&request.params.to_query()).to_string();
    let query = query.trim_start_matches('?');
    charts::draw_in_lane(&request.app, &request.viewer, &request.origin, &id_in(name)?, query).await
}

pub(super) async fn pin_page(name: Segment, request: RequestContext) -> Result<Response, Error> {
    let (figure, _) = chart_to_pin(name, &request).await?;
    let mut boards = all_visible(&request).await?;
    boards.retain(|board| request.viewer.manages(board.made_by()));
    boards.sort_by_key(|board| std::cmp::Reverse(board.updated_at));
    let figure = Figure { stands_alone: false, is_on_board: true, share: None, ..figure };
    let (layout, once) = (Layout::of_viewer(&request, "Pin to a board"), Secret::new()?.id());
    let page = PinPage { layout, figure, boards, once };
    Ok((NO_STORE, render(&page)?).into_response())
}

/// The id for something that a form makes. A form that is sent twice gives the same id twice.
fn new_id(request: &RequestContext, fields: &Fields, kind: &str) -> Result<String, Error> {
    let (random, Viewer { person, .. }) = (Secret::new()?.id(), &request.viewer);
    let once = Some(fields.get("once")).filter(|once| !once.is_empty()).unwrap_or(&random);
    let maker = person.as_ref().map(|person| (&person.host, person.id));
    let seed = serde_json::json!([kind, once, maker, fields.get("name"), fields.get("board")]);
    Ok(fingerprint(seed.to_string().as_bytes())[..random.len()].to_owned())
}

/// Takes `name` for a new board, or else `board`.
pub(super) async fn pin(
    name: Segment,
    request: RequestContext,
    fields: Fields,
) -> Result<Confirmed, Error> {
    let (figure, repo_ids) = chart_to_pin(name, &request).await?;
    let pin = Pin {
        id: new_id(&request, &fields, "pin")?,
        query: figure.query.to_string().trim_start_matches('?').to_owned(),
        chart: figure.chart.name,
        note: fields.text("note", LONGEST_NOTE)?.to_owned(),
        repo_ids,
    };
    let board = match (fields.get("name"), fields.get("board")) {
        ("", id) if !id.is_empty() => {
            if managed(&request, id).await?.charts.len() >= MOST_CHARTS {
                let cause = format!("is full: a board holds at most {MOST_CHARTS} charts");
                return Err(BadParam::new("board", cause).into());
            }
            id.to_owned()
        }
        _ => {
            let (id, name) =
                (new_id(&request, &fields, "board")?, fields.required("name", LONGEST_NAME)?);
            boards::create(&request.app.db, &id, name, request.viewer.person.as_ref()).await?;
            if let Viewer { person: Some(owner), visibility, is_admin, .. } = &request.viewer {
                let readable = visibility.repo_ids().unwrap_or_default();
                boards::follow_owner(&request.app.db, owner, readable, *is_admin).await?;
            }
            id
        }
    };
    boards::edit(&request.app.db, &board, Edit::Pin(&pin)).await?;
    Ok(Done::Pinned.then(&format!("/boards/{board}#chart-{}", pin.id)))
}

/// Takes an `action`, and for one on a chart, that `chart`'s id.
pub(super) async fn change(
    id: Segment,
    request: RequestContext,
    fields: Fields,
) -> Result<Response, Error> {
    let board = managed(&request, &id_in(id)?).await?;
    let mut order = Vec::from_iter(board.charts.iter().map(|pin| pin.id.as_str()));
    let place = order.iter().position(|id| *id == fields.get("chart"));
    let (pin, last) = (fields.get("chart"), order.len().saturating_sub(1));
    let (db, path) = (&request.app.db, format!("/boards/{}", board.id));
    // Every button of a chart sends its note, so that none of them loses what was typed.
    if place.is_some() && fields.all("note").next().is_some() {
        let note = fields.text("note", LONGEST_NOTE)?;
        boards::edit(db, &board.id, Edit::Note { pin, note }).await?;
    }
    let confirmed = match (fields.get("action"), place) {
        ("delete", _) => {
            return delete(&request, &board, !fields.get("confirmed").is_empty()).await;
        }
        ("update_links", _) => {
            shared::update_links(&request, &board).await?;
            Done::Saved.then(&path)
        }
        ("rename", _) => {
            let name = fields.required("name", LONGEST_NAME)?;
            boards::edit(db, &board.id, Edit::Rename(name)).await?;
            Done::Saved.then(&path)
        }
        ("note", Some(_)) => Done::Saved.then(&format!("{path}#chart-{pin}")),
        ("remove", Some(_)) => {
            withdrawn::add(db, pin).await?;
            Done::ChartRemoved.then(&path).undone_by(Some(pin))
        }
        (way @ ("up" | "down"), Some(place)) => {
            let other = if way == "up" { place.saturating_sub(1) } else { last.min(place + 1) };
            order.swap(place, other);
            boards::edit(db, &board.id, Edit::Order(order)).await?;
            Done::Moved.then(&format!("{path}#chart-{pin}"))
        }
        ("note" | "remove" | "up" | "down", None) => {
            return Err(Error::not_found("That chart is no longer on the board"));
        }
        _ => return Err(fields.unknown_action()),
    };
    Ok(confirmed.into_response())
}

/// Takes the id of a board, a pinned chart or a frozen link to `restore`.
pub(super) async fn restore(request: RequestContext, fields: Fields) -> Result<Confirmed, Error> {
    let (db, id) = (&request.app.db, fields.get("restore"));
    let kept = withdrawn::kept(db, id).await?.filter(|kept| request.viewer.manages(kept.made_by()));
    let kept = kept.ok_or_else(|| Error::not_found("That can no longer be undone"))?;
    withdrawn::restore(db, id).await?;
    Ok(Done::Undone.then(&kept.path))
}

#[derive(Template)]
#[template(path = "boards/delete.html")]
struct DeletePage<'a> {
    layout: Layout,
    board: &'a Board,
    /// The names of those that send it.
    schedules: Vec<String>,
}

/// Asks first if a schedule sends the board.
async fn delete(
    request: &RequestContext,
    board: &Board,
    is_confirmed: bool,
) -> Result<Response, Error> {
    let schedules = state::settings(request.app.db.primary()).await?.schedules.into_iter();
    let sending = schedules.filter(|schedule| schedule.board.as_ref() == Some(&board.id));
    let schedules = Vec::from_iter(sending.map(|schedule| format!("“{}”", schedule.name)));
    if !schedules.is_empty() && !is_confirmed {
        let layout = Layout::of_viewer(request, "Delete a scheduled board");
        let page = render(&DeletePage { layout, board, schedules })?;
        return Ok((StatusCode::CONFLICT, NO_STORE, page).into_response());
    }
    withdrawn::add(&request.app.db, &board.id).await?;
    Ok(Done::BoardDeleted.then("/boards").undone_by(Some(&board.id)).into_response())
}
