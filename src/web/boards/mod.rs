//! Boards: charts with their filters and notes, under one link.

mod edit;
mod files;
mod list;
mod shared;
mod view;

use axum::extract::Path;
use axum::routing::{get, post};

pub(super) use self::list::endpoints;
pub(super) use self::view::{FROZEN_NAME, answer_frozen, answer_shared};
use super::Error;
use super::access::Viewer;
use super::request_context::{RequestContext, Segment};
use crate::store::boards::{self, Board};
use crate::web::access::{Routes, Who};

/// None of these is cached, since a board changes without the data changing.
pub(super) fn routes() -> Routes {
    Routes::new()
        .route(Who::Readers, "/boards", get(list::page).post(edit::restore))
        .route(Who::Readers, "/api/v1/boards", get(list::boards_as_json))
        .route(Who::Readers, "/api/v1/frozen", get(list::frozen_as_json))
        .route(Who::Readers, "/charts/{name}/pin", get(edit::pin_page).post(edit::pin))
        .route(Who::Readers, "/boards/{id}", get(view::page).post(edit::change))
        .route(Who::Readers, "/boards/{id}/freeze", post(view::freeze))
        .route(Who::Readers, "/boards/{id}/share", post(shared::make))
}

/// Its name and notes may speak of any repository that its charts count, so a viewer must be
/// able to read them all.
fn may_see(viewer: &Viewer, board: &Board) -> bool {
    viewer.manages(board.made_by())
        || (!board.charts.is_empty() && viewer.visibility.allows_all(&board.repo_ids()))
}

async fn all_visible(request: &RequestContext) -> Result<Vec<Board>, Error> {
    let mut all = boards::list(&request.app.db).await?;
    all.retain(|board| may_see(&request.viewer, board));
    Ok(all)
}

async fn visible(request: &RequestContext, id: &str) -> Result<Board, Error> {
    let board =
        boards::find(&request.app.db, id).await?.filter(|board| may_see(&request.viewer, board));
    let detail = "This board counts a repository that you may not read, or it does not exist";
    board.ok_or_else(|| Error::not_found(detail))
}

async fn managed(request: &RequestContext, id: &str) -> Result<Board, Error> {
    let board =
        Some(visible(request, id).await?).filter(|board| request.viewer.manages(board.made_by()));
    board.ok_or_else(|| Error::forbidden("Only its owner or an admin may change or share a board"))
}

fn id_in(segment: Segment) -> Result<String, Error> {
    let Path(id) = segment?;
    Ok(id)
}
