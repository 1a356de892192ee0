//! One page for boards, frozen links and share links, and the same lists in the API.

use askama::Template;
use axum::Json;
use axum::extract::RawQuery;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::all_visible;
use super::shared::lacking;
use crate::charts::catalog;
use crate::digest::markdown_text;
use crate::model::{Filter, Params, Time, metrics};
use crate::store::access::Secret;
use crate::store::access::shares::{Link, Subject};
use crate::store::boards::{Board, Pin};
use crate::store::frozen;
use crate::web::access::share;
use crate::web::openapi::Endpoint;
use crate::web::pages::{Layout, embed_height, iframe, render};
use crate::web::request_context::RequestContext;
use crate::web::{Error, NO_STORE, charts};
use crate::words;

const FROZEN_ON_A_PAGE: usize = 50;
const BOARD_FRAME_HEIGHT: u32 = 900;

#[derive(Template)]
#[template(path = "boards/list.html")]
struct ListPage<'a> {
    layout: Layout,
    request: &'a RequestContext,
    boards: Vec<Board>,
    frozen: Vec<frozen::Listed>,
    /// The number of the page with older frozen links.
    next_page: Option<usize>,
    shares: Vec<ShareRow>,
    /// The secret of the share link that was just made, and the ways to use it.
    new_secret: String,
    snippets: Vec<(&'static str, String)>,
}

struct ShareRow {
    link: Link,
    title: String,
    scope: String,
    /// The same thing inside the dashboard.
    href: String,
    /// How many of its board's charts it does not show.
    lacking: usize,
}

fn day(time: &Time) -> String {
    words::day(time.date_naive())
}

impl ShareRow {
    fn new(link: Link, boards: &[Board]) -> Self {
        let filter = Params::parse(&link.query).and_then(|mut params| Filter::take(&mut params));
        let scope = filter.map(|filter| words::filter(&filter)).unwrap_or_default();
        let (title, scope, href) = match link.subject() {
            Subject::Chart(name) => {
                (catalog::label(name), scope, format!("/charts/{name}?{}", link.query))
            }
            Subject::Badge(name) => {
                let label = metrics::named(name).map_or(name, |metric| metric.label);
                (format!("Badge: {label}"), scope, format!("/badges?metric={name}&{}", link.query))
            }
            Subject::Board(id) => {
                let name =
                    boards.iter().find(|board| board.id == id).map_or("Board", |board| &board.name);
                (name.to_owned(), "A board".to_owned(), format!("/boards/{id}"))
            }
        };
        let is_its_board = |board: &&Board| link.chart == Subject::Board(&board.id).stored();
        let lacking = boards.iter().find(is_its_board).map_or(0, |board| lacking(&link, board));
        Self { link, title, scope, href, lacking }
    }

    async fn snippets(
        &self,
        request: &RequestContext,
        secret: &Secret,
    ) -> Vec<(&'static str, String)> {
        let (url, title) =
            (format!("{}/shared/{}", request.origin, secret.reveal()), markdown_text(&self.title));
        let embed = |height| ("In a wiki", iframe(&format!("{url}/embed"), height));
        match self.link.subject() {
            Subject::Badge(_) => vec![
                ("Markdown", format!("![{title}]({url}.svg)")),
                ("Image", format!("{url}.svg")),
            ],
            Subject::Board(_) => vec![("Link", url.clone()), embed(BOARD_FRAME_HEIGHT)],
            Subject::Chart(name) => {
                let drawn =
                    charts::draw_in_lane(&request.app, &request.viewer, "", name, &self.link.query)
                        .await;
                let mut snippets = vec![
                    ("Link", url.clone()),
                    ("Markdown", format!("[![{title}]({url}.png)]({url})")),
                ];
                snippets.extend(drawn.ok().map(|(figure, _)| embed(embed_height(&figure.chart))));
                snippets
            }
        }
    }
}

pub(super) async fn page(mut request: RequestContext) -> Result<Response, Error> {
    let (new, page) = (
        request.params.one::<String>("new")?.and_then(|text| Secret::parse(&text)),
        request.page()?,
    );
    request.params.finish()?;
    let boards = all_visible(&request).await?;
    let frozen = charts::frozen::listed(&request).await?;
    let next_page = (frozen.len() > page * FROZEN_ON_A_PAGE).then_some(page + 1);
    let frozen =
        frozen.into_iter().skip((page - 1) * FROZEN_ON_A_PAGE).take(FROZEN_ON_A_PAGE).collect();
    let shares =
        share::managed(&request).await?.into_iter().map(|link| ShareRow::new(link, &boards));
    let shares = Vec::from_iter(shares);
    let made = new
        .and_then(|secret| Some((shares.iter().find(|row| row.link.id == secret.id())?, secret)));
    let (new_secret, snippets) = match made {
        Some((row, secret)) => (secret.reveal(), row.snippets(&request, &secret).await),
        None => Default::default(),
    };
    let layout = Layout::of_viewer(&request, "Boards and links");
    let page = ListPage {
        layout,
        request: &request,
        boards,
        frozen,
        next_page,
        shares,
        new_secret,
        snippets,
    };
    Ok((NO_STORE, render(&page)?).into_response())
}

/// The boards that the viewer may see, by name.
#[derive(Serialize, ToSchema)]
struct Boards {
    /// The boards that the viewer may see.
    boards: Vec<BoardEntry>,
}

#[derive(Serialize, ToSchema)]
struct BoardEntry {
    /// The last part of its address.
    id: String,
    /// Its name.
    name: String,
    /// Its address.
    url: String,
    /// The login of whoever made it.
    owner: Option<String>,
    /// When it was last changed.
    updated_at: DateTime<Utc>,
    /// Its charts, in order.
    charts: Vec<PinnedChart>,
}

#[derive(Serialize, ToSchema)]
struct PinnedChart {
    /// What tells it from the board's other charts.
    id: String,
    /// Its name under `/charts`.
    chart: String,
    /// Its filter, as a query string.
    query: String,
    /// The note under it.
    note: String,
}

/// The frozen charts and boards that the viewer may see, newest first.
#[derive(Serialize, ToSchema)]
struct FrozenLinks {
    /// The frozen links that the viewer may see, the newest first.
    frozen: Vec<FrozenEntry>,
}

#[derive(Serialize, ToSchema)]
struct FrozenEntry {
    /// The last part of its address.
    id: String,
    /// Its title.
    title: String,
    /// Its filter and dates, in words.
    scope: String,
    /// Its address.
    url: String,
    /// Its name under `/charts`, or `board`.
    chart: String,
    /// The filter that it was frozen with, as a query string.
    query: String,
    /// The login of whoever froze it.
    maker: Option<String>,
    /// When it was frozen.
    created_at: DateTime<Utc>,
}

pub(crate) fn endpoints() -> [Endpoint; 2] {
    [
        Endpoint::new::<Boards>("/boards", "Boards", Vec::new(), ""),
        Endpoint::new::<FrozenLinks>("/frozen", "Frozen links", Vec::new(), ""),
    ]
}

pub(super) async fn boards_as_json(
    request: RequestContext,
    RawQuery(query): RawQuery,
) -> Result<Response, Error> {
    Params::parse(&query.unwrap_or_default())?.finish()?;
    let chart = |Pin { id, chart, query, note, .. }| PinnedChart { id, chart, query, note };
    let entry = |Board { id, name, owner, updated_at, charts, .. }| BoardEntry {
        url: format!("{}/boards/{id}", request.origin),
        charts: charts.0.into_iter().map(chart).collect(),
        id,
        name,
        owner,
        updated_at,
    };
    let boards = all_visible(&request).await?.into_iter().map(entry).collect();
    Ok((NO_STORE, Json(Boards { boards })).into_response())
}

pub(super) async fn frozen_as_json(
    request: RequestContext,
    RawQuery(query): RawQuery,
) -> Result<Response, Error> {
    Params::parse(&query.unwrap_or_default())?.finish()?;
    let entry =
        |frozen::Listed { id, created_at, name, query, title, scope, maker, .. }| FrozenEntry {
            url: format!("{}/frozen/{id}", request.origin),
            chart: name,
            query: query.trim_start_matches('?').to_owned(),
            id,
            title,
            scope,
            maker,
            created_at,
        };
    let frozen = charts::frozen::listed(&request).await?.into_iter().map(entry).collect();
    Ok((NO_STORE, Json(FrozenLinks { frozen })).into_response())
}
