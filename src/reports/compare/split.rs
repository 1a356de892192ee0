//! Splits each row of a comparison by a second dimension.

use rustc_hash::FxHashMap;

use crate::query::{Groups, Key};
use crate::snapshot::Entry;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Whole {
    Group(usize),
    Ungrouped,
    Overall,
}

/// Numbers the parts as they are found.
pub(super) struct Splitter<'a> {
    values: Groups<'a>,
    /// By the whole and the value's place, if there is a value.
    places: FxHashMap<(Whole, Option<usize>), usize>,
    found: Vec<usize>,
}

/// For each row, its parts: their values and their own rows.
pub(super) type Parts = FxHashMap<usize, Vec<(Option<Key>, usize)>>;

impl<'a> Splitter<'a> {
    pub(super) fn new(values: Groups<'a>) -> Self {
        Self { values, places: FxHashMap::default(), found: Vec::new() }
    }

    /// The parts that have a pull request which is in these groups.
    pub(super) fn of(&mut self, pull: Entry<'a>, groups: &[usize]) -> &[usize] {
        self.found.clear();
        let values = self.values.of(pull);
        let wholes = groups.iter().copied().map(Whole::Group);
        for whole in
            wholes.chain(groups.is_empty().then_some(Whole::Ungrouped)).chain([Whole::Overall])
        {
            for value in values.iter().copied().map(Some).chain(values.is_empty().then_some(None)) {
                let next = self.places.len();
                self.found.push(*self.places.entry((whole, value)).or_insert(next));
            }
        }
        &self.found
    }

    pub(super) fn count(&self) -> usize {
        self.places.len()
    }

    /// The parts' rows follow those of the groups, of the ungrouped and of all together.
    pub(super) fn finish(self, groups: usize) -> Parts {
        let mut parts = Parts::default();
        for ((whole, value), place) in self.places {
            let row = match whole {
                Whole::Group(row) => row,
                Whole::Ungrouped => groups,
                Whole::Overall => groups + 1,
            };
            parts
                .entry(row)
                .or_default()
                .push((value.map(|value| self.values.keys[value].clone()), groups + 2 + place));
        }
        parts
    }
}
