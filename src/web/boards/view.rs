//! A board as a page: live, frozen or shared.

use std::collections::BTreeSet;

use askama::Template;
use axum::Json;
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::edit::{LONGEST_NAME, LONGEST_NOTE};
use super::{files, id_in, shared, visible};
use crate::charts::{self, Chart};
use crate::model::RepoId;
use crate::store::access::shares::Link;
use crate::store::boards::{self, Board, Pin};
use crate::store::frozen::Frozen;
use crate::web::charts::{Form, draw_in_lane, frozen};
use crate::web::pages::{Figure, Layout, render};
use crate::web::request_context::{RequestContext, Segment};
use crate::web::{Error, NO_STORE};
use crate::words;

/// It stands where a frozen chart has its name.
pub(crate) const FROZEN_NAME: &str = "board";

#[derive(Template)]
#[template(path = "boards/board.html")]
struct BoardPage {
    layout: Layout,
    slides: Vec<Slide>,
    kind: Kind,
}

enum Kind {
    Live {
        id: String,
        owner: Option<String>,
        is_managed: bool,
        /// The viewer has made a share link that shows less than they see here.
        has_narrow_link: bool,
    },
    Frozen {
        day: String,
    },
    Shared {
        /// How many charts the link does not show, in words.
        lacking: Option<String>,
    },
}

pub(super) struct Slide {
    id: String,
    pub note: String,
    /// Without a chart, the reason.
    pub figure: Result<Figure, String>,
    repo_ids: Vec<RepoId>,
}

/// Frozen links store its JSON form. `title` and `scope` are where a frozen chart has them.
#[derive(Serialize, Deserialize)]
struct FrozenBoard {
    title: String,
    scope: String,
    charts: Vec<(Chart, String)>,
}

impl BoardPage {
    fn new(layout: Layout, slides: Vec<Slide>, kind: Kind) -> Self {
        let is_generated =
            slides.iter().flat_map(|slide| &slide.figure).any(|figure| figure.chart.generated);
        Self { layout: Layout { is_generated, ..layout }, slides, kind }
    }
}

/// One chart that cannot be drawn does not take the others with it.
async fn slides(request: &RequestContext, pins: &[Pin]) -> Result<Vec<Slide>, Error> {
    let mut slides = Vec::new();
    for pin in pins {
        let drawn =
            draw_in_lane(&request.app, &request.viewer, &request.origin, &pin.chart, &pin.query)
                .await;
        let (figure, repo_ids) = match drawn {
            Ok((figure, repos)) => {
                (Ok(Figure { stands_alone: false, is_on_board: true, ..figure }), repos)
            }
            Err(error) => {
                let cause = error.mistake().ok_or_else(|| error.clone())?;
                (
                    Err(format!(
                        "{} cannot be drawn: {cause}.",
                        charts::catalog::label(&pin.chart)
                    )),
                    Vec::new(),
                )
            }
        };
        slides.push(Slide { id: pin.id.clone(), note: pin.note.clone(), figure, repo_ids });
    }
    Ok(slides)
}

pub(super) async fn page(segment: Segment, mut request: RequestContext) -> Result<Response, Error> {
    // It only makes the address new.
    request.params.many("v")?;
    request.params.finish()?;
    let segment = id_in(segment)?;
    let (id, ending) = segment.split_once('.').unwrap_or((&segment, ""));
    let board = visible(&request, id).await?;
    let slides = slides(&request, &board.charts).await?;
    match ending {
        "" => {}
        "png" => return files::png(&slides).await,
        "md" => return Ok(files::markdown(&request, &board, &slides)),
        _ => return Err(Error::not_found("A board comes as a page, as .md and as .png")),
    }
    let layout = Layout {
        preview: files::preview(&request, &board.name, &slides),
        ..Layout::of_viewer(&request, &board.name)
    };
    let is_managed = request.viewer.manages(board.made_by());
    let (counted, links) =
        (counted_by(&request, &board, &slides), shared::own_links(&request, &board).await?);
    let is_narrow = |link: &Link| counted.iter().any(|repo| !link.repo_ids.contains(repo));
    let has_narrow_link = is_managed && links.iter().any(is_narrow);
    let kind = Kind::Live { id: board.id, owner: board.owner, is_managed, has_narrow_link };
    Ok((NO_STORE, render(&BoardPage::new(layout, slides, kind))?).into_response())
}

pub(super) async fn freeze(id: Segment, request: RequestContext) -> Result<Redirect, Error> {
    if !request.viewer.can_make_boards() {
        return Err(Error::forbidden("A board is frozen by someone who has signed in"));
    }
    let board = visible(&request, &id_in(id)?).await?;
    // The notes were written about the repositories of that time.
    let (mut charts, mut repo_ids) = (Vec::new(), BTreeSet::from_iter(board.repo_ids()));
    for slide in slides(&request, &board.charts).await? {
        let advice = |cause| format!("{cause} Remove it, and then freeze the board");
        let figure = slide
            .figure
            .map_err(|cause| Error::new(axum::http::StatusCode::CONFLICT, advice(cause)))?;
        charts.push((figure.chart.without_links(), slide.note));
        repo_ids.extend(slide.repo_ids);
    }
    let scope = format!("A board of {}", words::plural(charts.len() as i64, "chart"));
    let frozen = Frozen {
        id: String::new(),
        created_at: chrono::Utc::now(),
        name: FROZEN_NAME.to_owned(),
        query: String::from_iter(
            board.charts.iter().map(|pin| format!("&chart={}&{}", pin.chart, pin.query)),
        )
        .replacen('&', "?", 1),
        repo_ids: repo_ids.into_iter().collect(),
        chart: json!(FrozenBoard { title: board.name, scope, charts }),
        svg: String::new(),
        csv: String::new(),
    };
    frozen::store(&request, frozen).await
}

pub(crate) fn answer_frozen(
    request: &RequestContext,
    frozen: Frozen,
    form: Form,
) -> Result<Response, Error> {
    let board: FrozenBoard = serde_json::from_value(frozen.chart).map_err(anyhow::Error::from)?;
    match form {
        Form::Page => {
            let slide = |(place, (chart, note)): (usize, _)| Slide {
                id: place.to_string(),
                note,
                figure: Ok(Figure::unlinked(request, chart)),
                repo_ids: Vec::new(),
            };
            let slides = board.charts.into_iter().enumerate().map(slide).collect();
            let kind = Kind::Frozen { day: words::day(frozen.created_at.date_naive()) };
            Ok(render(&BoardPage::new(Layout::of_viewer(request, &board.title), slides, kind))?
                .into_response())
        }
        Form::Json => {
            let charts = board
                .charts
                .iter()
                .map(|(chart, note)| json!({"chart": charts::json(chart), "note": note}));
            Ok(Json(json!({"name": board.title, "charts": Vec::from_iter(charts)})).into_response())
        }
        _ => Err(Error::not_found("A frozen board comes as a page and as JSON")),
    }
}

/// A chart that was pinned later, and counts other repositories than the link, is only counted.
pub(crate) async fn answer_shared(
    request: &RequestContext,
    id: &str,
    form: Form,
) -> Result<Response, Error> {
    let board = boards::find(&request.app.db, id).await?;
    let mut board = board.ok_or_else(|| Error::not_found("its board was deleted"))?;
    let pinned = board.charts.len();
    board.charts.retain(|pin| request.viewer.visibility.allows_all(&pin.repo_ids));
    let lacking = (pinned - board.charts.len()) as i64;
    let without_links = |slide: Slide| Slide {
        figure: slide.figure.map(|figure| Figure::unlinked(request, figure.chart)),
        ..slide
    };
    let slides =
        Vec::from_iter(slides(request, &board.charts).await?.into_iter().map(without_links));
    if form == Form::Png {
        return files::png(&slides).await;
    }
    let page = BoardPage::new(
        Layout {
            is_bare: true,
            preview: files::preview(request, &board.name, &slides),
            ..Layout::plain(&board.name)
        },
        slides,
        Kind::Shared { lacking: (lacking > 0).then(|| words::plural(lacking, "chart")) },
    );
    Ok((NO_STORE, render(&page)?).into_response())
}

/// The repositories that the board's charts count for this viewer now, or that its notes may
/// speak of.
pub(super) async fn counted(request: &RequestContext, board: &Board) -> Result<Vec<RepoId>, Error> {
    Ok(counted_by(request, board, &slides(request, &board.charts).await?))
}

fn counted_by(request: &RequestContext, board: &Board, slides: &[Slide]) -> Vec<RepoId> {
    let mut repo_ids = BTreeSet::from_iter(board.repo_ids());
    repo_ids.extend(slides.iter().flat_map(|slide| &slide.repo_ids));
    repo_ids.into_iter().filter(|repo| request.viewer.visibility.allows(*repo)).collect()
}
