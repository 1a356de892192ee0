//! Badges for a README: one metric under a filter, as a small picture.

use askama::Template;
use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};

use super::Error;
use super::access::share;
use super::pages::{Layout, Page, render};
use super::request_context::{RequestContext, Segment};
use crate::charts::svg::{self, BadgeStatus};
use crate::digest::markdown_text;
use crate::model::metrics::{self, Metric, MetricUnit};
use crate::model::{BadParam, Clock, Params, Query};
use crate::reports::compare;
use crate::store::access::shares::Subject;
use crate::web::access::{Routes, Who};
use crate::words;

pub(super) fn routes() -> Routes {
    Routes::new()
        .route(Who::Readers, "/badges", get(page))
        .route(Who::Readers, "/badges/{metric}", get(show))
        .route(Who::Readers, "/badges/{metric}/share", post(make_link))
}

fn metric_named(name: &str) -> Result<&'static Metric, BadParam> {
    metrics::named(name)
        .map_err(|names| BadParam::new("metric", format!("cannot use {name:?}: {names}")))
}

async fn show(segment: Segment, request: RequestContext) -> Result<Response, Error> {
    let Path(segment) = segment?;
    let name = segment.strip_suffix(".svg");
    answer(request, name.ok_or_else(|| Error::not_found("A badge's address ends in .svg"))?).await
}

pub(super) async fn answer(mut request: RequestContext, metric: &str) -> Result<Response, Error> {
    let metric = metric_named(metric)?;
    // It only makes the address new.
    request.params.many("v")?;
    let mut view = request.open().await?;
    view.prepare_for(&request.app.snapshots, &[metric]).await?;
    let figure = compare::overall(&view, metric)?;
    let terms = view.terms();
    let (context, filter) = (&view.context, &view.context.filter);
    // A target on the other clock says nothing about this value.
    let target = metric
        .measure
        .and_then(|measure| terms.targets.of(measure))
        .filter(|target| target.clock == filter.clock);
    let value = figure.value.filter(|_| context.ends_before_window().is_none());
    let status = match (value, target.map(|target| target.seconds(terms.hours))) {
        (None, _) => BadgeStatus::NoData,
        (Some(_), None) => BadgeStatus::NoTarget,
        (Some(value), Some(target)) if value <= target as f64 => BadgeStatus::OnTarget,
        (Some(_), Some(_)) => BadgeStatus::PastTarget,
    };
    let is_business = metric.unit == MetricUnit::Seconds && filter.clock == Clock::Business;
    let value = match value {
        None => "no data".to_owned(),
        some => {
            words::figure(some, metric.unit, figure.approximate, filter.clock)
                + if is_business { " at work" } else { "" }
        }
    };
    let window = filter
        .range
        .map_or_else(|| words::days(filter.days()), |range| range.to_string().replace('-', " "));
    let generated = if context.data.generated { ", generated data" } else { "" };
    let label = format!("{} ({window}{generated})", metric.label.to_lowercase());
    let against = match (status, target.map(String::from)) {
        (BadgeStatus::OnTarget, Some(target)) => format!(", within the target of {target}"),
        (BadgeStatus::PastTarget, Some(target)) => format!(", past the target of {target}"),
        _ => String::new(),
    };
    let description = format!(
        "{}: {value}{against} · {} · {} · {}{generated}",
        metric.label,
        words::plural(figure.count, "pull request"),
        words::scope(context),
        words::days(filter.days()),
    );
    let media_type = [(header::CONTENT_TYPE, "image/svg+xml; charset=utf-8")];
    Ok((media_type, svg::badge(&label, &value, status, &description)).into_response())
}

#[derive(Template)]
#[template(path = "badges.html")]
struct BadgesPage {
    layout: Layout,
    metric: &'static Metric,
    query: Query,
    /// `None` where GitHub could not fetch the picture without a share link.
    markdown: Option<String>,
}

async fn page(mut request: RequestContext) -> Page {
    let metric = metric_named(
        request.params.one::<String>("metric")?.as_deref().unwrap_or("time_to_merge"),
    )?;
    let view = request.open().await?;
    let (layout, query) = (Layout::new(&request, &view, "Badges"), view.context.filter.live());
    let (origin, name, label) = (&request.origin, metric.name, markdown_text(metric.label));
    let list = query.clone().and("metric", name);
    let markdown =
        format!("[![{label}]({origin}/badges/{name}.svg{query})]({origin}/compare{list})");
    render(&BadgesPage {
        layout,
        metric,
        query,
        markdown: Some(markdown).filter(|_| !request.viewer.needs_credentials),
    })
}

async fn make_link(
    metric: Segment,
    request: RequestContext,
    form: String,
) -> Result<Redirect, Error> {
    share::signed_in(&request.viewer)?;
    let (metric, lifetime) =
        (metric_named(&metric?.0)?, share::lifetime(&mut Params::parse(&form)?)?);
    let view = request.open().await?;
    let (repo_ids, query) = (view.reader().repos.clone(), view.context.filter.live());
    share::make(&request, Subject::Badge(metric.name), &query, repo_ids, lifetime).await
}
