//! The standup, on one screen and as Markdown.

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;

use super::parts::Linked;
use super::{Layout, Page, render};
use crate::digest::{Digest, MOST_LINES, Section};
use crate::model::Query;
use crate::reports;
use crate::web::Error;
use crate::web::ask::Ask;
use crate::words;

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

pub async fn page(mut ask: Ask) -> Page {
    let since = ask.params.day("since")?;
    let mut view = ask.open_standup(since).await?;
    let digest = Digest::new(&reports::standup::with_rows(&mut view, MOST_LINES).await?);
    // The standup's own days are no choice of the viewer's, so navigation must not keep them.
    let given = &ask.filter;
    let asked = &mut view.context.filter.asked;
    (asked.from, asked.to, asked.range, asked.tz) = (given.from, given.to, given.range, given.tz);
    let layout = Layout::undated(&ask, &mut view, "Standup");
    let query = layout.query.clone().join(&ask.own);
    render(&StandupPage { markdown: digest.markdown(Some(&ask.origin)), layout, digest, query })
}

pub async fn markdown(mut ask: Ask) -> Result<impl IntoResponse, Error> {
    let since = ask.params.day("since")?;
    let standup =
        reports::standup::with_rows(&mut ask.open_standup(since).await?, MOST_LINES).await?;
    let text = Digest::new(&standup).markdown(Some(&ask.origin));
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], text))
}
