//! The standup, on one screen and as Markdown.

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;

use super::parts::Linked;
use super::{Layout, Page, render};
use crate::digest::{Digest, MOST_LINES, Section};
use crate::model::Query;
use crate::web::Error;
use crate::web::request_context::RequestContext;
use crate::{reports, words};

#[derive(Template)]
#[template(path = "standup.html")]
struct StandupPage {
    layout: Layout,
    digest: Digest,
    query: Query,
    markdown: String,
}

fn total(section: &Section) -> Linked {
    Linked::new(words::count(section.total as i64), section.link.clone())
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let since = request.params.day("since")?;
    let mut view = request.open_standup(since).await?;
    let digest = Digest::new(&reports::standup::with_rows(&view, MOST_LINES)?);
    // The standup's own days are no choice of the viewer's, so navigation must not keep them.
    let given = &request.filter;
    let asked = &mut view.context.filter.asked;
    (asked.from, asked.to, asked.range, asked.tz) = (given.from, given.to, given.range, given.tz);
    let layout = Layout::undated(&request, &view, "Standup");
    let query = layout.query.clone().join(&request.own);
    render(&StandupPage { markdown: digest.markdown(Some(&request.origin)), layout, digest, query })
}

pub(crate) async fn markdown(mut request: RequestContext) -> Result<impl IntoResponse, Error> {
    let since = request.params.day("since")?;
    let standup = reports::standup::with_rows(&request.open_standup(since).await?, MOST_LINES)?;
    let text = Digest::new(&standup).markdown(Some(&request.origin));
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], text))
}
