//! Small pieces of pages: a figure that leads somewhere, and a headline with its notes.

use askama::Template;

use crate::model::{Measure, Query};
use crate::reports::merge::{Change, Trend};
use crate::reports::{Resolved, Summary};
use crate::words;
use crate::words::Link;

/// Text, which is a link where there is something behind it.
#[derive(Template, Clone, Default)]
#[template(path = "parts/linked.html")]
pub(super) struct Linked {
    pub text: String,
    pub link: Option<Link>,
    pub class: &'static str,
    /// What pointing at it shows.
    pub tip: String,
}

impl Linked {
    pub(super) fn new(text: impl Into<String>, link: Option<Link>) -> Self {
        Self { text: text.into(), link, ..Self::default() }
    }

    pub(super) fn plain(text: impl Into<String>) -> Self {
        Self::new(text, None)
    }

    /// A number of pull requests, leading to just those.
    pub(super) fn count(count: i64, list: Query) -> Self {
        Self::new(words::count(count), Link::list(list, count))
    }

    /// "3 without a review".
    pub(super) fn counted(count: i64, what: &str, list: Query) -> Self {
        Self::new(format!("{} {what}", words::count(count)), Link::list(list, count))
    }

    pub(super) fn median(summary: &Summary, filter: &Resolved, list: Query) -> Self {
        Self::new(words::median(summary, filter.clock), Link::list(list, summary.count))
    }

    pub(super) fn classed(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    /// A wait against the period before, where shorter is better.
    pub(super) fn change(change: &Change, filter: &Resolved, measure: Measure) -> Self {
        let class = match change.trend {
            Trend::Faster => "good",
            Trend::Slower if change.previous.count > 0 => "bad",
            _ => "",
        };
        let list = filter.merged_in(filter.against).and("measure", measure).and("sort", "slowest");
        Self::new(words::headlines::change(change, filter), Link::list(list, change.previous.count))
            .classed(class)
    }
}

/// A tile. Its first note, which is its change where it has one, shows at once, and the others after a click.
#[derive(Template)]
#[template(path = "parts/stat.html")]
pub(super) struct Stat {
    pub label: String,
    pub value: Linked,
    pub notes: Vec<Linked>,
}

impl Stat {
    pub(super) fn new(label: impl Into<String>, value: Linked) -> Self {
        Self { label: label.into(), value, notes: Vec::new() }
    }

    pub(super) fn noting(mut self, note: impl Into<Option<Linked>>) -> Self {
        self.notes.extend(note.into());
        self
    }

    pub(super) fn saying(self, text: impl Into<String>) -> Self {
        self.noting(Linked::plain(text))
    }
}
