//! A board's share links. Each counts the repositories of the day it was made, until its maker
//! adds more.

use axum::response::Redirect;

use super::{id_in, managed, view};
use crate::model::{Params, Query};
use crate::store::access::shares::{self, Link, Subject};
use crate::store::boards::{Board, Pin};
use crate::web::Error;
use crate::web::access::share;
use crate::web::request_context::{RequestContext, Segment};

pub(super) async fn make(
    id: Segment,
    request: RequestContext,
    form: String,
) -> Result<Redirect, Error> {
    let board = managed(&request, &id_in(id)?).await?;
    let lifetime = share::lifetime(&mut Params::parse(&form)?)?;
    let repo_ids = view::counted(&request, &board).await?;
    share::make(&request, Subject::Board(&board.id), &Query::default(), repo_ids, lifetime).await
}

/// The viewer's links to the board.
pub(super) async fn own_links(request: &RequestContext, board: &Board) -> Result<Vec<Link>, Error> {
    let Some(person) = &request.viewer.person else { return Ok(Vec::new()) };
    let mut links = shares::list(&request.app.db).await?;
    links.retain(|link| {
        person.made(link.made_by()) && link.chart == Subject::Board(&board.id).stored()
    });
    Ok(links)
}

/// Has the viewer's links show all that the viewer sees on the board.
pub(super) async fn update_links(request: &RequestContext, board: &Board) -> Result<(), Error> {
    let repo_ids = view::counted(request, board).await?;
    for link in own_links(request, board).await? {
        shares::widen(&request.app.db, &link.id, &repo_ids).await?;
    }
    Ok(())
}

/// How many of the board's charts the link does not show.
pub(super) fn lacking(link: &Link, board: &Board) -> usize {
    let is_beyond = |pin: &&Pin| pin.repo_ids.iter().any(|repo| !link.repo_ids.contains(repo));
    board.charts.iter().filter(is_beyond).count()
}
