//! The facts of a run of items, as vectors. A part never changes: a write replaces it.

use rustc_hash::FxHashMap;

use crate::model::dimensions::{Stored, Value};
use crate::model::{Act, BotDeed, Clocks, ItemFacts, Request, Row, Second, Stay};

/// Each item's values of one kind, one item after another.
pub(super) struct Runs<T> {
    ends: Vec<u32>,
    all: Vec<T>,
}

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Self { ends: Vec::new(), all: Vec::new() }
    }
}

impl<T> Runs<T> {
    fn push(&mut self, values: impl IntoIterator<Item = T>) {
        self.all.extend(values);
        self.ends.push(self.all.len() as u32);
    }

    fn shrink(&mut self) {
        self.all.shrink_to_fit();
        self.ends.shrink_to_fit();
    }

    #[inline]
    pub(super) fn of(&self, index: usize) -> &[T] {
        &self.all[run(&self.ends, index)]
    }
}

#[inline]
fn run(ends: &[u32], index: usize) -> std::ops::Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize
}

#[derive(Default)]
pub(super) struct Texts {
    ends: Vec<u32>,
    all: String,
}

impl Texts {
    fn push(&mut self, text: &str) {
        self.all.push_str(text);
        self.ends.push(self.all.len() as u32);
    }

    fn shrink(&mut self) {
        self.all.shrink_to_fit();
        self.ends.shrink_to_fit();
    }

    #[inline]
    pub(super) fn of(&self, index: usize) -> &str {
        &self.all[run(&self.ends, index)]
    }
}

/// A stored dimension. Each distinct value stands once, and each item has the places of its own.
#[derive(Default)]
pub(crate) struct Column {
    /// The first place stands for the unknown value.
    texts: Texts,
    places: Runs<u32>,
    has_unknown: bool,
}

impl Column {
    pub(crate) fn distinct(&self) -> usize {
        self.texts.ends.len()
    }

    /// Those that some item has.
    pub(crate) fn values(&self) -> impl Iterator<Item = Value<'_>> {
        (u32::from(!self.has_unknown)..self.distinct() as u32).map(|place| self.value(place))
    }

    #[inline]
    pub(crate) fn value(&self, place: u32) -> Value<'_> {
        if place == 0 { Value::Unknown } else { Value::Text(self.texts.of(place as usize)) }
    }

    #[inline]
    pub(crate) fn places_of(&self, index: usize) -> &[u32] {
        self.places.of(index)
    }
}

#[derive(Default)]
pub(crate) struct Part {
    /// By number.
    pub(super) rows: Vec<Row>,
    pub(super) titles: Texts,
    pub(super) reviews: Runs<Act>,
    pub(super) comments: Runs<Act>,
    pub(super) requests: Runs<Request>,
    pub(super) bot_deeds: Runs<BotDeed>,
    pub(super) re_reviews: Runs<Clocks<i32>>,
    pub(super) stays: Runs<Stay>,
    pub(super) marks: Runs<i64>,
    columns: [Column; Stored::ALL.len()],
    /// The first and the last time in any of its facts.
    first: Second,
    last: Second,
    has_open_pulls: bool,
}

impl Part {
    /// The items must be in the order of their numbers.
    pub(crate) fn new(items: Vec<ItemFacts>) -> Self {
        let mut part = Self { rows: Vec::with_capacity(items.len()), ..Self::default() };
        for (dimension, column) in Stored::ALL.iter().zip(&mut part.columns) {
            let mut known = FxHashMap::default();
            column.texts.push("");
            for item in &items {
                let own = item.values.iter().filter(|(of, _)| of == dimension);
                column.places.push(own.map(|(_, value)| {
                    let Some(text) = value.as_deref() else { return 0 };
                    *known.entry(text).or_insert_with(|| {
                        column.texts.push(text);
                        column.texts.ends.len() as u32 - 1
                    })
                }));
            }
            column.has_unknown = column.places.all.contains(&0);
            column.texts.shrink();
            column.places.shrink();
        }
        part.first = items.iter().map(first_time).min().unwrap_or_default();
        for item in items {
            part.last = part.last.max(item.row.changed_at);
            part.has_open_pulls |= item.row.open().is_some();
            part.titles.push(&item.title);
            part.reviews.push(item.reviews);
            part.comments.push(item.comments);
            part.requests.push(item.requests);
            part.bot_deeds.push(item.bot_deeds);
            part.re_reviews.push(item.re_reviews);
            part.stays.push(item.stays);
            part.marks.push(item.marks);
            part.rows.push(item.row);
        }
        part.titles.shrink();
        part.reviews.shrink();
        part.comments.shrink();
        part.requests.shrink();
        part.bot_deeds.shrink();
        part.re_reviews.shrink();
        part.stays.shrink();
        part.marks.shrink();
        part
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// About how many of its items were opened in these seconds. Numbers mostly follow time.
    pub(super) fn likely_opened(&self, seconds: &std::ops::Range<i64>) -> usize {
        let before = |time: i64| self.rows.partition_point(|row| row.opened_at.get() < time);
        before(seconds.end).saturating_sub(before(seconds.start))
    }

    #[inline]
    pub(crate) fn column(&self, dimension: Stored) -> &Column {
        &self.columns[dimension as usize]
    }

    pub(crate) fn has_stays(&self) -> bool {
        !self.stays.all.is_empty()
    }

    /// Whether anything in it may have happened, or been open, in these seconds.
    pub(crate) fn concerns(&self, seconds: &std::ops::Range<i64>) -> bool {
        self.first.get() < seconds.end && (self.has_open_pulls || seconds.start <= self.last.get())
    }
}

/// A saved page may date a comment only roughly, and so before the opening.
fn first_time(item: &ItemFacts) -> Second {
    let acts = item.reviews.iter().chain(&item.comments).map(|act| act.when.at);
    let requests = item.requests.iter().map(|request| request.when.at);
    acts.chain(requests).chain(item.row.end()).fold(item.row.opened_at, Second::min)
}
