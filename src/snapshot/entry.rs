//! One pull request or issue in a snapshot.

use std::ops::Deref;

use super::stacks::Parent;
use super::{Part, RepoFacts};
use crate::model::dimensions::{Stored, Value};
use crate::model::{Act, BotDeed, Clocks, ItemFacts, ItemKey, Request, Row, Stay};

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub repo: &'a RepoFacts,
    pub row: &'a Row,
    pub(super) part: &'a Part,
    /// Its place in its part.
    pub index: usize,
}

impl Deref for Entry<'_> {
    type Target = Row;

    fn deref(&self) -> &Row {
        self.row
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn key(self) -> ItemKey {
        (self.repo.id, self.number)
    }

    pub(crate) fn title(self) -> &'a str {
        self.part.titles.of(self.index)
    }

    #[inline]
    pub(crate) fn reviews(self) -> &'a [Act] {
        self.part.reviews.of(self.index)
    }

    #[inline]
    pub(crate) fn comments(self) -> &'a [Act] {
        self.part.comments.of(self.index)
    }

    #[inline]
    pub(crate) fn requests(self) -> &'a [Request] {
        self.part.requests.of(self.index)
    }

    #[inline]
    pub(crate) fn bot_deeds(self) -> &'a [BotDeed] {
        self.part.bot_deeds.of(self.index)
    }

    #[inline]
    pub(crate) fn re_reviews(self) -> &'a [Clocks<i32>] {
        self.part.re_reviews.of(self.index)
    }

    #[inline]
    pub(crate) fn stays(self) -> &'a [Stay] {
        self.part.stays.of(self.index)
    }

    /// The pull requests that have been below it in a stack, in order of time.
    pub(crate) fn parents(self) -> &'a [Parent] {
        if self.may_be_stacked() { self.repo.stacks().parents_of(self.number) } else { &[] }
    }

    pub(crate) fn marks(self) -> &'a [i64] {
        self.part.marks.of(self.index)
    }

    #[inline]
    pub(crate) fn stored(self, dimension: Stored) -> impl Iterator<Item = Value<'a>> {
        let column = self.part.column(dimension);
        column.places_of(self.index).iter().map(|place| column.value(*place))
    }

    /// Its values of the dimension, unless the source cannot tell.
    pub(crate) fn texts(self, dimension: Stored) -> impl Iterator<Item = &'a str> {
        self.stored(dimension).filter(|value| *value != Value::Unknown).filter_map(Value::as_str)
    }

    pub(super) fn to_facts(self) -> ItemFacts {
        let owned =
            |value: Value<'_>| value.as_str().filter(|_| value != Value::Unknown).map(String::from);
        let values = |dimension: &Stored| {
            let dimension = *dimension;
            self.stored(dimension).map(move |value| (dimension, owned(value)))
        };
        ItemFacts {
            row: self.row.clone(),
            title: self.title().to_owned(),
            reviews: self.reviews().to_vec(),
            comments: self.comments().to_vec(),
            requests: self.requests().to_vec(),
            bot_deeds: self.bot_deeds().to_vec(),
            re_reviews: self.re_reviews().to_vec(),
            stays: self.stays().to_vec(),
            marks: self.marks().to_vec(),
            values: Stored::ALL.iter().flat_map(values).collect(),
        }
    }
}
