//! The weekly brief, as a page and as Markdown.

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;

use super::{Layout, Page, render};
use crate::digest::Digest;
use crate::reports::{View, retro};
use crate::web::Error;
use crate::web::request_context::RequestContext;

#[derive(Template)]
#[template(path = "brief.html")]
struct BriefPage {
    layout: Layout,
    digest: Digest,
    markdown: String,
}

async fn open(request: &RequestContext) -> Result<(View, Digest), Error> {
    let view = request.open_to_its_end(&retro::of_a_week(&request.filter)).await?;
    let digest = Digest::brief(&view)?;
    Ok((view, digest))
}

pub(super) async fn page(request: RequestContext) -> Page {
    let (mut view, digest) = open(&request).await?;
    // Its week is no choice of the viewer's, so navigation must not keep it.
    view.context.filter.asked.range = request.filter.range;
    render(&BriefPage {
        layout: Layout::undated(&request, &view, "Weekly brief"),
        markdown: digest.markdown(Some(&request.origin)),
        digest,
    })
}

pub(super) async fn markdown(request: RequestContext) -> Result<impl IntoResponse, Error> {
    let markdown = open(&request).await?.1.markdown(Some(&request.origin));
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], markdown))
}
