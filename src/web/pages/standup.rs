//! The standup, on one screen and as Markdown.

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;

use super::parts::Linked;
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::QUEUE;
use crate::digest::{Digest, MOST_LINES, Rest, Section};
use crate::model::{Paging, Query, Since};
use crate::reports::queue::Picks;
use crate::reports::{self, View};
use crate::web::Error;
use crate::web::request_context::RequestContext;
use crate::words;

#[derive(Template)]
#[template(path = "standup.html")]
struct StandupPage {
    layout: Layout,
    digest: Digest,
    query: Query,
    since: String,
    /// What the form that picks the first day must carry over.
    hidden: Vec<(String, String)>,
    markdown: String,
}

fn total(section: &Section) -> Linked {
    match section.rest {
        Rest::Uncounted => Linked::plain(words::DASH),
        _ => Linked::new(words::count(section.total as i64), section.link.clone()),
    }
}

async fn open(request: &mut RequestContext) -> Result<(View, Digest, Option<Since>), Error> {
    let since = request.params.one("since")?;
    let view = request.open_standup(since).await?;
    let digest = Digest::new(&reports::standup::with_rows(&view, MOST_LINES)?);
    Ok((view, digest, since))
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let (mut view, digest, since) = open(&mut request).await?;
    let markdown = digest.with_charts(&view.context.filter, Some(&request.origin));
    // The standup's own days are no choice of the viewer's, so navigation must not keep them.
    let given = &request.filter;
    let asked = &mut view.context.filter.asked;
    (asked.from, asked.to, asked.range, asked.tz) = (given.from, given.to, given.range, given.tz);
    let queue = reports::queue::report(&view, &Picks::whole(), &Paging::first(0))?;
    let [figure] = Figure::all(&request, &QUEUE, &queue, &view.context.filter, ["queue"])?;
    let mut layout =
        Layout::undated(&request, &view, "Standup").leading_with_finding(&view).previewing(&figure);
    if let Some(preview) = &mut layout.preview {
        let counts =
            digest.sections.iter().map(|section| format!("{}: {}", section.heading, section.total));
        preview.description =
            format!("{}. {}.", Vec::from_iter(counts).join(", "), digest.subtitle());
        preview.title.clone_from(&digest.title);
    }
    render(&StandupPage {
        query: layout.query.clone().join(&request.own),
        hidden: layout.query.pairs().to_vec(),
        since: since.map(String::from).unwrap_or_default(),
        markdown,
        layout,
        digest,
    })
}

pub(crate) async fn markdown(mut request: RequestContext) -> Result<impl IntoResponse, Error> {
    let (view, digest, _) = open(&mut request).await?;
    Ok((
        [(header::CONTENT_TYPE, "text/markdown; charset=utf-8")],
        digest.with_charts(&view.context.filter, Some(&request.origin)),
    ))
}
