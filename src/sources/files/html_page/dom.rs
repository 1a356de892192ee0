//! Parses HTML within limits, and finds things in it.

use html5ever::tendril::TendrilSink;
use scraper::CaseSensitivity::CaseSensitive;
use scraper::{ElementRef, Html, HtmlTreeSink, Selector};

use crate::sources::files::page::squeezed;
use crate::sources::files::{Fault, Position, limits};

/// Small, because a few bytes of misnested tags can make hundreds of elements.
const STEP_BYTES: usize = 1024;

/// A CSS selector that is parsed once.
macro_rules! css {
    ($selector:literal) => {{
        static SELECTOR: std::sync::LazyLock<scraper::Selector> = std::sync::LazyLock::new(|| {
            scraper::Selector::parse($selector).expect("a valid selector")
        });
        &*SELECTOR
    }};
}
pub(super) use css;

/// Parsing slows with the square of the depth, so the limits are checked as it goes.
pub(super) fn parse(text: &str) -> Result<Html, Fault> {
    let sink = HtmlTreeSink::new(Html::new_document());
    let mut parser = html5ever::parse_document(sink, Default::default());
    let mut done = 0;
    while done < text.len() {
        let end = text.ceil_char_boundary(done + STEP_BYTES);
        parser.process(text[done..end].into());
        done = end;
        let html = parser.tokenizer.sink.sink.0.borrow();
        let depth = html.tree.nodes().next_back().map_or(0, |node| node.ancestors().count());
        let cause = match html.tree.values().len() {
            _ if depth > limits::NESTING => limits::too_deep(),
            parts if parts > limits::PAGE_PARTS => limits::too_many_parts(),
            _ => continue,
        };
        return Err(Fault::at(Position::START.after(&text.as_bytes()[..done]), cause));
    }
    Ok(parser.finish())
}

pub(super) fn first<'a>(scope: ElementRef<'a>, selector: &Selector) -> Option<ElementRef<'a>> {
    scope.select(selector).next()
}

pub(super) fn text(element: ElementRef<'_>) -> String {
    squeezed(element.text())
}

pub(super) fn has_class(element: ElementRef<'_>, class: &str) -> bool {
    element.value().has_class(class, CaseSensitive)
}

/// The elements around this one, nearest first.
pub(super) fn around(element: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    element.ancestors().filter_map(ElementRef::wrap)
}

/// Whether it is part of something that a user wrote, and so may say anything.
pub(super) fn is_in_comment(element: ElementRef<'_>) -> bool {
    around(element).any(|outer| has_class(outer, "comment-body"))
}

pub(super) fn meta<'a>(root: ElementRef<'a>, name: &str) -> Option<&'a str> {
    let is_it = |tag: &ElementRef<'_>| tag.attr("name").or(tag.attr("property")) == Some(name);
    root.select(css!("meta")).find(is_it)?.attr("content")
}
