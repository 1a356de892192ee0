//! Every chart at its own address, live or frozen, in each of its forms.

pub(super) mod frozen;
mod frozen_privacy;

use askama::Template;
use axum::Json;
use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::access::Viewer;
use super::pages::{Figure, Layout, render};
use super::request_context::{RequestContext, Segment};
use super::{App, Error, registry};
use crate::base::own_thread::on_own_thread;
use crate::charts::{self, svg};
use crate::model::RepoId;
use crate::reports::View;
use crate::store::frozen::Frozen;
use crate::web::access::{Routes, Who};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Form {
    Page,
    Embed,
    Svg,
    Png,
    Csv,
    Json,
}

impl Form {
    /// A path's last segment, as a name and the form that its ending asks for.
    pub(super) fn split(segment: &str) -> (&str, Self) {
        let endings =
            [(".svg", Self::Svg), (".png", Self::Png), (".csv", Self::Csv), (".json", Self::Json)];
        let found = endings
            .into_iter()
            .find_map(|(ending, form)| Some((segment.strip_suffix(ending)?, form)));
        found.unwrap_or((segment, Self::Page))
    }
}

#[derive(Template)]
#[template(path = "chart.html")]
struct ChartPage {
    layout: Layout,
    figure: Figure,
    /// For a frozen chart: the day, and the address of the live view.
    frozen: Option<(String, String)>,
}

#[derive(Template)]
#[template(path = "embed.html")]
struct EmbedPage {
    layout: Layout,
    figure: Figure,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .route(Who::Readers, "/charts/{name}", get(live))
        .route(Who::Readers, "/charts/{name}/embed", get(live_embed))
        .route(Who::Readers, "/charts/{name}/freeze", post(frozen::make))
        .route(Who::Readers, "/frozen/{id}", get(frozen::show))
        .route(Who::Readers, "/frozen/{id}/embed", get(frozen::embed))
        .route(Who::Readers, "/frozen/{id}/withdraw", post(frozen::withdraw))
}

/// Makes the report that a chart is drawn from, and draws it.
pub(super) async fn draw(
    request: &mut RequestContext,
    name: &str,
) -> Result<(View, Figure), Error> {
    let report =
        registry::with_chart(name).ok_or_else(|| Error::not_found("There is no such chart"))?;
    // It only makes the address new.
    request.params.many("v")?;
    let own = request.params.to_query().without_value("page", "1");
    request.own = own.clone().without(&["page", "cursor"]);
    let (view, chart) = (report.draw)(request, name).await?;
    let figure = Figure::live(request, chart, view.context.filter.live().join(&own), report.path);
    Ok((view, Figure { stands_alone: true, ..figure }))
}

/// Draws one of several charts, for a board or a message. It waits in a lane as a request for it
/// would, so the caller must not be in one. Gives the repositories that it counted too.
pub(super) async fn draw_in_lane(
    app: &App,
    viewer: &Viewer,
    origin: &str,
    name: &str,
    query: &str,
) -> Result<(Figure, Vec<RepoId>), Error> {
    let slot = app.cache.lanes.slot(&app.snapshots, query, Some(viewer)).await?;
    let (mut request, name) =
        (RequestContext::new(app, viewer.clone(), "", origin.to_owned(), query)?, name.to_owned());
    request.filter.is_stored = true;
    on_own_thread(async move {
        let _slot = slot;
        let (view, figure) = draw(&mut request, &name).await?;
        Ok((figure, view.reader().repos.clone()))
    })
    .await
}

/// A chart in one of its forms. `layout` is for the page only. A frozen one's files are as stored.
pub(super) async fn answer(
    figure: Figure,
    form: Form,
    layout: Layout,
    frozen: Option<Frozen>,
) -> Result<Response, Error> {
    let chart = &figure.chart;
    let picture =
        || frozen.as_ref().map_or_else(|| svg::standalone(chart), |frozen| frozen.svg.clone());
    let typed = |media_type: &'static str| [(header::CONTENT_TYPE, media_type)];
    Ok(match form {
        Form::Page => {
            let layout =
                Layout { title: chart.title.clone(), is_generated: chart.generated, ..layout };
            let frozen = frozen.map(|frozen| {
                (
                    crate::words::day(frozen.created_at.date_naive()),
                    format!("/charts/{}{}", frozen.name, frozen.query),
                )
            });
            render(&ChartPage { layout: layout.previewing(&figure), figure, frozen })?
                .into_response()
        }
        Form::Embed => {
            let layout = Layout::plain(&chart.title);
            render(&EmbedPage { layout, figure: Figure { share: None, ..figure } })?.into_response()
        }
        Form::Svg => (typed("image/svg+xml; charset=utf-8"), picture()).into_response(),
        Form::Png => {
            let picture = picture();
            let png = tokio::task::spawn_blocking(move || charts::png(&picture)).await;
            (typed("image/png"), png.map_err(anyhow::Error::from)??).into_response()
        }
        Form::Csv => {
            let table = frozen.map_or_else(|| charts::csv(chart), |frozen| Ok(frozen.csv))?;
            let attachment = [(
                header::CONTENT_DISPOSITION,
                format!("attachment; filename=\"{}.csv\"", chart.name),
            )];
            (typed("text/csv; charset=utf-8"), attachment, table).into_response()
        }
        Form::Json => Json(charts::json(chart)).into_response(),
    })
}

async fn live(segment: Segment, request: RequestContext) -> Result<Response, Error> {
    let Path(segment) = segment?;
    let (name, form) = Form::split(&segment);
    answer_live(request, name, form).await
}

async fn live_embed(name: Segment, request: RequestContext) -> Result<Response, Error> {
    answer_live(request, &name?.0, Form::Embed).await
}

async fn answer_live(
    mut request: RequestContext,
    name: &str,
    form: Form,
) -> Result<Response, Error> {
    let (view, figure) = draw(&mut request, name).await?;
    let layout = match (form, &figure.share) {
        (Form::Page, Some(share)) => Layout::new(&request, &view, name).in_section(share.report),
        _ => Layout::default(),
    };
    answer(figure, form, layout, None).await
}
