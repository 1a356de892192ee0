//! Frozen links: a chart as it was, stored whole.

use axum::extract::Path;
use axum::http::{HeaderValue, header};
use axum::response::{Redirect, Response};

use super::{Form, answer, draw};
use crate::charts;
use crate::charts::svg::{self, Size};
use crate::model::{BadParam, Query};
use crate::store::frozen::{self, Frozen};
use crate::web::Error;
use crate::web::ask::{Ask, Segment};
use crate::web::cache::fingerprint;
use crate::web::pages::{Figure, Layout};

/// A frozen chart never changes, but it can be withdrawn.
const FROZEN: HeaderValue = HeaderValue::from_static("private, max-age=3600");

pub async fn make(name: Segment, mut ask: Ask) -> Result<Redirect, Error> {
    let (mut view, figure) = draw(&mut ask, &name?.0).await?;
    let repo_ids = view.reader().repos.clone();
    drop(view);
    let chart = figure.chart.without_links();
    let (svg, csv) = (svg::standalone(&chart), charts::csv(&chart)?);
    let (name, query) = (chart.name.clone(), figure.query.to_string());
    let chart = serde_json::to_value(chart).map_err(anyhow::Error::from)?;
    // Named by its content, so freezing the same chart twice stores it once.
    let id = fingerprint(format!("{repo_ids:?}{query}{chart}").as_bytes());
    let frozen =
        Frozen { id, created_at: chrono::Utc::now(), name, query, repo_ids, chart, svg, csv };
    frozen::insert(&ask.app.db, &frozen).await?;
    Ok(Redirect::to(&format!("/frozen/{}", frozen.id)))
}

pub async fn show(segment: Segment, ask: Ask) -> Result<Response, Error> {
    let Path(segment) = segment?;
    let (id, form) = Form::split(&segment);
    answer_frozen(ask, id, form).await
}

pub async fn embed(id: Segment, ask: Ask) -> Result<Response, Error> {
    answer_frozen(ask, &id?.0, Form::Embed).await
}

async fn answer_frozen(mut ask: Ask, id: &str, form: Form) -> Result<Response, Error> {
    ask.params.many("v")?;
    ask.params.finish()?;
    if let Some((name, _)) = ask.filter.to_query().pairs().first() {
        return Err(BadParam::new(name, "a frozen chart takes no filter").into());
    }
    let found = frozen::find(&ask.app.db, id, &ask.viewer.visibility).await?;
    let frozen =
        found.ok_or_else(|| Error::not_found("This frozen link is unknown, or was withdrawn"))?;
    let figure = Figure {
        chart: serde_json::from_value(frozen.chart.clone()).map_err(anyhow::Error::from)?,
        size: Size::Full,
        path: format!("/frozen/{}", frozen.id),
        query: Query::default(),
        origin: ask.origin.clone(),
        share: None,
        stands_alone: true,
        is_public: false,
    };
    let mut response = answer(figure, form, Layout::of_viewer(&ask, ""), Some(frozen)).await?;
    response.headers_mut().insert(header::CACHE_CONTROL, FROZEN);
    Ok(response)
}
