//! Frozen links: a chart as it was, stored whole.

use axum::extract::Path;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Redirect, Response};

use super::frozen_privacy::{Privacy, groups_in};
use super::{Form, answer, draw};
use crate::charts;
use crate::charts::svg;
use crate::model::BadParam;
use crate::store::frozen::{self, Frozen, Listed, Maker, Quota};
use crate::store::withdrawn;
use crate::web::access::Viewer;
use crate::web::confirmation::{Confirmed, Done};
use crate::web::pages::{Figure, Layout};
use crate::web::reply::fingerprint;
use crate::web::request_context::{RequestContext, Segment};
use crate::web::{Error, boards};

/// A frozen chart never changes, but it can be withdrawn.
const FROZEN: HeaderValue = HeaderValue::from_static("private, max-age=3600");

/// The same for both causes, so that it does not tell which repositories exist.
const NOT_SHOWN: &str = "This frozen link counts a repository that you may not read, or its \
    address is wrong. Ask whoever sent it to freeze it again for the repositories that you share";

pub(crate) async fn make(name: Segment, mut request: RequestContext) -> Result<Redirect, Error> {
    let (view, figure) = draw(&mut request, &name?.0).await?;
    let repo_ids = view.reader().repos.clone();
    let chart = figure.chart.without_links();
    let (svg, csv) = (svg::standalone(&chart), charts::csv(&chart)?);
    let (name, query) = (chart.name.clone(), figure.query.to_string());
    let chart = serde_json::to_value(chart).map_err(anyhow::Error::from)?;
    let (id, created_at) = (String::new(), chrono::Utc::now());
    store(&request, Frozen { id, created_at, name, query, repo_ids, chart, svg, csv }).await
}

/// Gives it an id, and leads to it.
pub(crate) async fn store(request: &RequestContext, mut frozen: Frozen) -> Result<Redirect, Error> {
    check_privacy(request, &frozen).await?;
    let (Frozen { repo_ids, query, chart, .. }, maker) = (&frozen, maker_of(&request.viewer));
    let who = match maker {
        Maker::Person(person) => format!("{}/{}", person.host, person.id),
        Maker::Trusted => String::new(),
        Maker::Anonymous => "anonymous".to_owned(),
    };
    // Named by its content, so that one person who freezes the same chart twice stores it once.
    frozen.id = fingerprint(format!("{repo_ids:?}{query}{chart}{who}").as_bytes());
    while withdrawn::has(request.app.db.primary(), &frozen.id).await? {
        frozen.id = fingerprint(format!("{}{}", frozen.id, frozen.chart).as_bytes());
    }
    let Some(quota) = frozen::insert(&request.app.db, &frozen, maker).await? else {
        return Ok(Redirect::to(&format!("/frozen/{}", frozen.id)));
    };
    let (period, advice) = match quota {
        Quota::Daily => ("a day", "Try again tomorrow"),
        Quota::Total => ("in all", "Ask whoever runs this server to withdraw some"),
    };
    let detail = format!(
        "Visitors may freeze {} MB of charts {period}, and this chart does not fit. {advice}, or \
         download the chart, or link to it with fixed dates",
        quota as i64
    );
    Err(Error::new(StatusCode::TOO_MANY_REQUESTS, detail))
}

fn maker_of(viewer: &Viewer) -> Maker<'_> {
    match &viewer.person {
        Some(person) => Maker::Person(person),
        None if viewer.is_anonymous => Maker::Anonymous,
        None => Maker::Trusted,
    }
}

/// The links to list for a viewer, newest first.
pub(crate) async fn listed(request: &RequestContext) -> Result<Vec<Listed>, Error> {
    let (db, viewer) = (&request.app.db, &request.viewer);
    let (privacy, mut links) = (Privacy::of(request).await?, Vec::new());
    for link in frozen::list(db, &viewer.visibility).await? {
        // On a public server, an older link without a maker is probably a visitor's.
        let may_be_a_visitors =
            link.is_anonymous.is_none() && link.maker_id.is_none() && viewer.is_anonymous;
        let words = link.title.split([' ', '(', ')', ',']).collect();
        if !may_be_a_visitors && !privacy.hides((&link.name, &link.query, link.created_at), words) {
            links.push(link);
        }
    }
    Ok(links)
}

async fn check_privacy(request: &RequestContext, frozen: &Frozen) -> Result<(), Error> {
    let link = (&*frozen.name, &*frozen.query, frozen.created_at);
    let is_hidden = Privacy::of(request).await?.hides(link, groups_in(&frozen.chart));
    let detail = "Figures about individuals are hidden on this server, so a chart about people or small teams cannot be frozen or shown frozen";
    if is_hidden { Err(Error::forbidden(detail)) } else { Ok(()) }
}

pub(crate) async fn withdraw(id: Segment, request: RequestContext) -> Result<Confirmed, Error> {
    let (Path(id), db) = (id?, &request.app.db);
    let link =
        frozen::list(db, &request.viewer.visibility).await?.into_iter().find(|link| link.id == id);
    if !request.viewer.manages(link.ok_or_else(|| Error::not_found(NOT_SHOWN))?.made_by()) {
        return Err(Error::forbidden("Only its maker or an admin may withdraw a frozen link"));
    }
    withdrawn::add(db, &id).await?;
    Ok(Done::Withdrawn.then("/boards#frozen").undone_by(Some(id)))
}

pub(crate) async fn show(segment: Segment, request: RequestContext) -> Result<Response, Error> {
    let Path(segment) = segment?;
    let (id, form) = Form::split(&segment);
    answer_frozen(request, id, form).await
}

pub(crate) async fn embed(id: Segment, request: RequestContext) -> Result<Response, Error> {
    answer_frozen(request, &id?.0, Form::Embed).await
}

async fn answer_frozen(
    mut request: RequestContext,
    id: &str,
    form: Form,
) -> Result<Response, Error> {
    request.params.many("v")?;
    request.params.finish()?;
    if let Some((name, _)) = request.filter.to_query().pairs().first() {
        return Err(BadParam::new(name, "a frozen chart takes no filter").into());
    }
    let Some(frozen) = frozen::find(&request.app.db, id, &request.viewer.visibility).await? else {
        let is_withdrawn =
            !id.contains('\0') && withdrawn::has(request.app.db.primary(), id).await?;
        return Err(Error::not_found(if is_withdrawn {
            "This frozen link was withdrawn"
        } else {
            NOT_SHOWN
        }));
    };
    check_privacy(&request, &frozen).await?;
    let mut response = match frozen.name == boards::FROZEN_NAME {
        true => boards::answer_frozen(&request, frozen, form)?,
        false => {
            let chart =
                serde_json::from_value(frozen.chart.clone()).map_err(anyhow::Error::from)?;
            let figure = Figure::fixed(&request, chart, format!("/frozen/{}", frozen.id));
            answer(figure, form, Layout::of_viewer(&request, ""), Some(frozen)).await?
        }
    };
    response.headers_mut().insert(header::CACHE_CONTROL, FROZEN);
    Ok(response)
}
