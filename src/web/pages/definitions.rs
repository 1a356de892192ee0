//! The definitions of the numbers: the manual's page, served from the binary.

use askama::Template;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use super::{Layout, Page, render};
use crate::web::request_context::RequestContext;

const METRICS: &str = include_str!("../../../docs/metrics.md");

#[derive(Template)]
#[template(path = "definitions.html")]
struct Definitions {
    layout: Layout,
    body: String,
}

pub(super) async fn page(request: RequestContext) -> Page {
    let layout =
        Layout { bar: None, ..Layout::new(&request, &request.open().await?, "Definitions") };
    let mut events = Vec::from_iter(Parser::new_ext(METRICS, Options::ENABLE_TABLES));
    for index in 1..events.len() {
        // The anchors that GitHub gives the same headings.
        if let [Event::Start(Tag::Heading { id, .. }), Event::Text(text)] =
            &mut events[index - 1..=index]
        {
            *id = Some(text.to_lowercase().replace(' ', "-").into());
        }
    }
    // The manual's other pages are not served, so links to them become plain text.
    events.retain(|event| {
        !matches!(event, Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link))
    });
    let mut body = String::new();
    html::push_html(&mut body, events.into_iter());
    render(&Definitions { layout, body })
}
