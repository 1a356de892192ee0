//! The facts of a run of items, as vectors. A part never changes: a write replaces it.

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::model::dimensions::{Stored, Value};
use crate::model::{Act, BotDeed, Clocks, ItemFacts, Request, Row, Second, Stay};

/// Runs of values, one after another. Each vector is allocated at its final size, since the allocator
/// does not take back what a vector has reserved and not used.
pub(super) struct Runs<T> {
    ends: Vec<u32>,
    all: Vec<T>,
}

impl<T> Runs<T> {
    fn new(runs: impl Iterator<Item = Vec<T>>) -> Self {
        let runs = Vec::from_iter(runs);
        let ends = ends_of(runs.iter().map(Vec::len));
        let mut all = Vec::with_capacity(ends.last().map_or(0, |end| *end as usize));
        runs.into_iter().for_each(|run| all.extend(run));
        Self { ends, all }
    }

    #[inline]
    pub(super) fn of(&self, index: usize) -> &[T] {
        &self.all[run(&self.ends, index)]
    }
}

fn ends_of(lengths: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut end = 0;
    Vec::from_iter(lengths.map(|length| {
        end += length as u32;
        end
    }))
}

#[inline]
fn run(ends: &[u32], index: usize) -> std::ops::Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize
}

pub(super) struct Texts {
    ends: Vec<u32>,
    all: String,
}

impl Texts {
    fn new(texts: &[&str]) -> Self {
        Self { ends: ends_of(texts.iter().map(|text| text.len())), all: texts.concat() }
    }

    #[inline]
    pub(super) fn of(&self, index: usize) -> &str {
        &self.all[run(&self.ends, index)]
    }
}

/// A stored dimension. Each distinct value stands once, and so does each set of them that an item has.
pub(crate) struct Column {
    /// The first place stands for the unknown value.
    texts: Texts,
    /// The places of each set's values.
    sets: Runs<u32>,
    /// Each item's set. A part has too few items to need more bits.
    set_of: Vec<u16>,
    has_unknown: bool,
}

impl Column {
    fn new(items: &[ItemFacts], dimension: Stored) -> Self {
        let (mut texts, mut places) = (vec![""], FxHashMap::default());
        let (mut sets, mut numbers, mut set) = (Vec::new(), FxHashMap::default(), Vec::new());
        let set_of = Vec::from_iter(items.iter().map(|item| {
            set.clear();
            set.extend(item.values.iter().filter(|(of, _)| *of == dimension).map(|(_, value)| {
                let Some(text) = value.as_deref() else { return 0 };
                *places.entry(text).or_insert_with(|| {
                    texts.push(text);
                    texts.len() as u32 - 1
                })
            }));
            numbers.get(&set).copied().unwrap_or_else(|| {
                sets.push(set.clone());
                *numbers.entry(set.clone()).or_insert(sets.len() as u16 - 1)
            })
        }));
        let sets = Runs::new(sets.into_iter());
        Self { texts: Texts::new(&texts), has_unknown: sets.all.contains(&0), sets, set_of }
    }

    fn distinct(&self) -> usize {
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

    /// Tells whether an item has a value that fits. Each value is tried once, and each set looked at once.
    pub(crate) fn any(&self, fits: impl Fn(Value<'_>) -> bool) -> impl FnMut(usize) -> bool {
        let (mut values, mut sets) =
            (vec![None; self.distinct()], vec![None; self.sets.ends.len()]);
        move |index| {
            let set = usize::from(self.set_of[index]);
            *sets[set].get_or_insert_with(|| {
                let mut places = self.sets.of(set).iter();
                places.any(|place| {
                    *values[*place as usize].get_or_insert_with(|| fits(self.value(*place)))
                })
            })
        }
    }

    #[inline]
    pub(crate) fn places_of(&self, index: usize) -> &[u32] {
        self.sets.of(self.set_of[index].into())
    }
}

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
    pub(crate) fn new(mut items: Vec<ItemFacts>) -> Self {
        Self {
            columns: std::array::from_fn(|index| Column::new(&items, Stored::ALL[index])),
            first: items.iter().map(first_time).min().unwrap_or_default(),
            last: items.iter().map(|item| item.row.changed_at).max().unwrap_or_default(),
            has_open_pulls: items.iter().any(|item| item.row.open().is_some()),
            titles: Texts::new(&Vec::from_iter(items.iter().map(|item| item.title.as_str()))),
            reviews: Runs::new(items.iter_mut().map(|item| take(&mut item.reviews))),
            comments: Runs::new(items.iter_mut().map(|item| take(&mut item.comments))),
            requests: Runs::new(items.iter_mut().map(|item| take(&mut item.requests))),
            bot_deeds: Runs::new(items.iter_mut().map(|item| take(&mut item.bot_deeds))),
            re_reviews: Runs::new(items.iter_mut().map(|item| take(&mut item.re_reviews))),
            stays: Runs::new(items.iter_mut().map(|item| take(&mut item.stays))),
            marks: Runs::new(items.iter_mut().map(|item| take(&mut item.marks))),
            rows: Vec::from_iter(items.iter_mut().map(|item| take(&mut item.row))),
        }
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
