//! Each report is registered once. Its page, API route, parameters, OpenAPI entry, charts and CSV
//! tables all follow from that.

mod parameters;
mod reports;
mod tables;
mod teams;

use std::sync::LazyLock;

use axum::Json;
use axum::response::Response;
use axum::routing::{MethodRouter, get};
use futures_util::future::BoxFuture;
use serde::Serialize;
use utoipa::ToSchema;

pub(super) use self::parameters::filter_parameters;
use self::parameters::{Parameters, item_parameters};
pub(super) use self::reports::open_list;
use self::tables::CsvTable;
pub(super) use self::tables::whole_list;
use super::openapi::Endpoint;
use super::request_context::{ItemPath, RequestContext};
use super::{App, Error};
use crate::charts::Chart;
use crate::charts::catalog::Family;
use crate::reports::View;
use crate::web::access::{Routes, Who};

static ALL: LazyLock<Vec<Registered>> = LazyLock::new(reports::all);

/// What a report is made for.
#[derive(Clone, Copy)]
enum Purpose<'a> {
    Json,
    /// Its lists are whole, whatever `limit` and `page` say.
    Csv,
    Chart(&'a str),
}

/// A request for a report, whose own parameters have been taken.
struct ReportRequest<'a> {
    request: &'a RequestContext,
    purpose: Purpose<'a>,
    /// For a report on one pull request or milestone.
    item: Option<ItemPath>,
}

trait Report: Serialize + ToSchema + Send + Sized + 'static {
    /// Of its page, and under `/api/v1`, of its JSON.
    const PATH: &str;
    const SUMMARY: &str;
    const EXAMPLE: &str = "";
    const CHARTS: Option<&Family<Self>> = None;
    /// The first is the one that the CSV address gives without `table`.
    const TABLES: &[CsvTable<Self>] = &[];
    /// Those that it takes beyond the filter, and those that only its JSON and CSV take.
    type Params: Parameters;
    type ListParams: Parameters;

    fn make(
        wanted: ReportRequest<'_>,
        params: Self::Params,
        list: Self::ListParams,
    ) -> impl Future<Output = Result<(View, Self), Error>> + Send;
}

type Draw =
    for<'a> fn(&'a mut RequestContext, &'a str) -> BoxFuture<'a, Result<(View, Chart), Error>>;

/// A report without its type.
pub(super) struct Registered {
    pub path: &'static str,
    routes: Vec<(String, MethodRouter<App>)>,
    endpoint: fn() -> Endpoint,
    charts: Vec<&'static str>,
    /// Takes a chart's parameters, makes the report and draws it.
    pub draw: Draw,
}

impl Registered {
    fn of<R: Report>() -> Self {
        let mut routes = vec![(format!("/api/v1{}", R::PATH), get(json::<R>))];
        routes.extend((!R::TABLES.is_empty()).then(|| (csv_path(R::PATH), get(csv::<R>))));
        Self {
            path: R::PATH,
            routes,
            endpoint: || {
                let own = R::Params::describe().into_iter().chain(R::ListParams::describe());
                let item = item_parameters().into_iter().filter(|_| R::PATH.contains('{'));
                let parameters = filter_parameters().into_iter().chain(item).chain(own).collect();
                Endpoint::new::<R>(R::PATH, R::SUMMARY, parameters, R::EXAMPLE)
            },
            charts: R::CHARTS.into_iter().flat_map(Family::names).collect(),
            draw: |request, name| Box::pin(draw::<R>(request, name)),
        }
    }

    fn with_page(mut self, page: MethodRouter<App>) -> Self {
        self.routes.push((self.path.to_owned(), page));
        self
    }

    /// Another address for its JSON.
    fn also_at(mut self, path: &str) -> Self {
        self.routes.push((path.to_owned(), self.routes[0].1.clone()));
        self
    }
}

/// The address at which the tables of the page at `path` download.
pub(super) fn csv_path(path: &str) -> String {
    if path.starts_with("/repos/") { format!("{path}/items.csv") } else { format!("{path}.csv") }
}

pub(super) fn routes() -> Routes {
    let routes = ALL.iter().flat_map(|report| &report.routes);
    routes.fold(Routes::new(), |routes, (path, handler)| {
        routes.route(Who::Readers, path, handler.clone())
    })
}

pub(super) fn endpoints() -> impl Iterator<Item = Endpoint> {
    ALL.iter().map(|report| (report.endpoint)())
}

pub(super) fn with_chart(name: &str) -> Option<&'static Registered> {
    ALL.iter().find(|report| report.charts.contains(&name))
}

async fn make<R: Report>(
    mut request: RequestContext,
    item: ItemPath,
    purpose: Purpose<'_>,
) -> Result<(View, R), Error> {
    let (params, list) =
        (R::Params::take(&mut request.params)?, R::ListParams::take(&mut request.params)?);
    request.wants_dimensions = true;
    R::make(ReportRequest { request: &request, purpose, item: Some(item) }, params, list).await
}

async fn json<R: Report>(item: ItemPath, request: RequestContext) -> Result<Json<R>, Error> {
    Ok(Json(make::<R>(request, item, Purpose::Json).await?.1))
}

async fn csv<R: Report>(item: ItemPath, mut request: RequestContext) -> Result<Response, Error> {
    let table = tables::take(&mut request.params, R::TABLES)?;
    let (view, report) = make::<R>(request, item, Purpose::Csv).await?;
    table.download(&report, view.context.data.generated)
}

async fn draw<R: Report>(request: &mut RequestContext, name: &str) -> Result<(View, Chart), Error> {
    let (params, list) =
        (R::Params::take(&mut request.params)?, R::ListParams::take(&mut Default::default())?);
    let (view, report) =
        R::make(ReportRequest { request, purpose: Purpose::Chart(name), item: None }, params, list)
            .await?;
    let chart = R::CHARTS.and_then(|charts| charts.draw(name, &report));
    Ok((view, chart.ok_or_else(|| Error::not_found("There is no such chart"))?))
}
