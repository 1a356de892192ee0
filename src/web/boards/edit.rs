//! Pinning a chart, and changing a board.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};

use super::{all_visible, id_in, managed, shared};
use crate::model::{BadParam, RepoId};
use crate::store::access::Secret;
use crate::store::boards::{self, Board, Edit, Pin};
use crate::store::state;
use crate::web::access::Viewer;
use crate::web::fields::Fields;
use crate::web::pages::{Figure, Layout, render};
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
    let page = PinPage { layout: Layout::of_viewer(&request, "Pin to a board"), figure, boards };
    Ok((NO_STORE, render(&page)?).into_response())
}

/// Takes `name` for a new board, or else `board`.
pub(super) async fn pin(
    name: Segment,
    request: RequestContext,
    fields: Fields,
) -> Result<Redirect, Error> {
    let (figure, repo_ids) = chart_to_pin(name, &request).await?;
    let pin = Pin {
        id: Secret::new()?.id(),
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
            let (id, name) = (Secret::new()?.id(), fields.required("name", LONGEST_NAME)?);
            boards::create(&request.app.db, &id, name, request.viewer.person.as_ref()).await?;
            if let Viewer { person: Some(owner), visibility, is_admin, .. } = &request.viewer {
                let readable = visibility.repo_ids().unwrap_or_default();
                boards::follow_owner(&request.app.db, owner, readable, *is_admin).await?;
            }
            id
        }
    };
    boards::edit(&request.app.db, &board, Edit::Pin(&pin)).await?;
    Ok(Redirect::to(&format!("/boards/{board}#chart-{}", pin.id)))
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
    let edit = match (fields.get("action"), place) {
        ("delete", _) => {
            return delete(&request, &board, !fields.get("confirmed").is_empty()).await;
        }
        ("update_links", _) => {
            shared::update_links(&request, &board).await?;
            return Ok(Redirect::to(&format!("/boards/{}", board.id)).into_response());
        }
        ("rename", _) => Edit::Rename(fields.required("name", LONGEST_NAME)?),
        ("note", Some(_)) => Edit::Note { pin, note: fields.text("note", LONGEST_NOTE)? },
        ("remove", Some(_)) => Edit::Remove { pin },
        (way @ ("up" | "down"), Some(place)) => {
            order.swap(
                place,
                if way == "up" { place.saturating_sub(1) } else { last.min(place + 1) },
            );
            Edit::Order(order)
        }
        ("note" | "remove" | "up" | "down", None) => {
            return Err(Error::not_found("That chart is no longer on the board"));
        }
        _ => return Err(fields.unknown_action()),
    };
    boards::edit(&request.app.db, &board.id, edit).await?;
    let anchor = place.map(|_| format!("#chart-{pin}")).unwrap_or_default();
    Ok(Redirect::to(&format!("/boards/{}{anchor}", board.id)).into_response())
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
    boards::delete(&request.app.db, &board.id).await?;
    Ok(Redirect::to("/boards").into_response())
}
