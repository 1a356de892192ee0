//! Badges for a README: one metric under a filter, as a small picture.

use askama::Template;
use axum::Router;
use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};

use super::access::share;
use super::ask::{Ask, Segment};
use super::pages::{Layout, Page, render};
use super::{App, Error};
use crate::charts::svg::{self, Standing};
use crate::digest::markdown_text;
use crate::metrics::{self, Metric, MetricUnit};
use crate::model::{BadParam, Clock, Params, Query};
use crate::reports::compare;
use crate::store::access::shares::Subject;
use crate::words;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/badges", get(page))
        .route("/badges/{metric}", get(show))
        .route("/badges/{metric}/share", post(make_link))
}

fn metric_named(name: &str) -> Result<&'static Metric, BadParam> {
    metrics::named(name)
        .map_err(|names| BadParam::new("metric", format!("cannot use {name:?}: {names}")))
}

async fn show(segment: Segment, ask: Ask) -> Result<Response, Error> {
    let Path(segment) = segment?;
    let name = segment.strip_suffix(".svg");
    answer(ask, name.ok_or_else(|| Error::not_found("A badge's address ends in .svg"))?).await
}

pub async fn answer(mut ask: Ask, metric: &str) -> Result<Response, Error> {
    let metric = metric_named(metric)?;
    // It only makes the address new.
    ask.params.many("v")?;
    let mut view = ask.open().await?;
    let figure = compare::overall(&mut view, metric).await?;
    let terms = view.terms();
    let (context, filter) = (&view.context, &view.context.filter);
    // A target on the other clock says nothing about this value.
    let target = metric.target(terms.targets).filter(|it| it.clock == filter.clock);
    let value = figure.value.filter(|_| context.ends_before_window().is_none());
    let standing = match (value, target.map(|it| it.seconds(terms.hours))) {
        (None, _) => Standing::NoData,
        (Some(_), None) => Standing::NoTarget,
        (Some(value), Some(target)) if value <= target as f64 => Standing::OnTarget,
        (Some(_), Some(_)) => Standing::PastTarget,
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
        .map_or_else(|| words::days(filter.days()), |it| it.to_string().replace('-', " "));
    let generated = if context.data.generated { ", generated data" } else { "" };
    let label = format!("{} ({window}{generated})", metric.label.to_lowercase());
    let against = match (standing, target.map(String::from)) {
        (Standing::OnTarget, Some(target)) => format!(", within the target of {target}"),
        (Standing::PastTarget, Some(target)) => format!(", past the target of {target}"),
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
    Ok((media_type, svg::badge(&label, &value, standing, &description)).into_response())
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

async fn page(mut ask: Ask) -> Page {
    let metric =
        metric_named(ask.params.one::<String>("metric")?.as_deref().unwrap_or("time_to_merge"))?;
    let mut view = ask.open().await?;
    let (layout, query) = (Layout::new(&ask, &mut view, "Badges"), view.context.filter.live());
    let (origin, name, label) = (&ask.origin, metric.name, markdown_text(metric.label));
    let list = query.clone().and("metric", name);
    let markdown =
        format!("[![{label}]({origin}/badges/{name}.svg{query})]({origin}/compare{list})");
    render(&BadgesPage {
        layout,
        metric,
        query,
        markdown: Some(markdown).filter(|_| !ask.viewer.needs_credentials),
    })
}

async fn make_link(metric: Segment, ask: Ask, form: String) -> Result<Redirect, Error> {
    share::signed_in(&ask.viewer)?;
    let (metric, lifetime) =
        (metric_named(&metric?.0)?, share::lifetime(&mut Params::parse(&form)?)?);
    let mut view = ask.open().await?;
    let (repo_ids, query) = (view.reader().repos.clone(), view.context.filter.live());
    drop(view);
    share::make(&ask, Subject::Badge(metric.name), &query, repo_ids, lifetime).await
}
