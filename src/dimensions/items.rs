//! Sets of pull requests and issues, as one bit for each number.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use rustc_hash::FxHashMap;

use crate::model::{ItemKey, RepoId};

pub(crate) const NUMBERS_IN_A_PART: i32 = 256;

/// A run of 256 item numbers in one repository. Packs and columns are stored by part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Part {
    pub repo: RepoId,
    pub index: i32,
}

impl Part {
    /// An item's part, and its offset in that part.
    pub fn of((repo, number): ItemKey) -> (Self, u8) {
        (Self { repo, index: number.div_euclid(NUMBERS_IN_A_PART) }, number as u8)
    }

    pub fn key(self, offset: u8) -> ItemKey {
        (self.repo, self.index * NUMBERS_IN_A_PART + i32::from(offset))
    }
}

/// Some of the items of one part, by their offsets.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Bits([u64; 4]);

impl Bits {
    pub const NONE: Self = Self([0; 4]);

    pub fn insert(&mut self, offset: u8) {
        self.0[usize::from(offset / 64)] |= 1 << (offset % 64);
    }

    pub fn contains(self, offset: u8) -> bool {
        self.0[usize::from(offset / 64)] >> (offset % 64) & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn offsets(mut self) -> impl Iterator<Item = u8> {
        std::iter::from_fn(move || {
            let (index, word) = (0..).zip(&mut self.0).find(|(_, word)| **word != 0)?;
            let offset = index * 64 + word.trailing_zeros() as u8;
            *word &= *word - 1;
            Some(offset)
        })
    }

    /// 32 offsets at a time, in order.
    pub(super) fn words(self) -> impl Iterator<Item = u32> {
        self.0.into_iter().flat_map(|pair| [pair as u32, (pair >> 32) as u32])
    }

    /// Adds the items of one of those words.
    pub(super) fn add_word(&mut self, place: usize, word: u32) {
        self.0[place / 2] |= u64::from(word) << (place % 2 * 32);
    }

    /// In the order in which Postgres's `get_bit` counts.
    pub fn bytes(self) -> impl Iterator<Item = u8> {
        self.0.into_iter().flat_map(u64::to_le_bytes)
    }
}

impl FromIterator<u8> for Bits {
    fn from_iter<I: IntoIterator<Item = u8>>(offsets: I) -> Self {
        let mut bits = Self::NONE;
        offsets.into_iter().for_each(|offset| bits.insert(offset));
        bits
    }
}

impl BitAnd for Bits {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for Bits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl BitOrAssign for Bits {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Not for Bits {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

/// The default is the empty set.
#[derive(Debug, Clone, Default)]
pub(crate) struct ItemSet {
    parts: FxHashMap<Part, Bits>,
    /// What it holds of each part that is not listed: all or none.
    rest: Bits,
}

impl ItemSet {
    pub fn add(&mut self, part: Part, bits: Bits) {
        if !bits.is_empty() {
            *self.parts.entry(part).or_insert(self.rest) |= bits;
        }
    }

    pub fn insert(&mut self, key: ItemKey) {
        let (part, offset) = Part::of(key);
        self.parts.entry(part).or_insert(self.rest).insert(offset);
    }

    pub fn in_part(&self, part: Part) -> Bits {
        self.parts.get(&part).copied().unwrap_or(self.rest)
    }

    pub fn contains(&self, key: ItemKey) -> bool {
        let (part, offset) = Part::of(key);
        self.in_part(part).contains(offset)
    }

    /// The parts that may differ from [`Self::rest`], in no order.
    pub fn parts(&self) -> impl Iterator<Item = (Part, Bits)> {
        self.parts.iter().map(|(part, bits)| (*part, *bits))
    }

    pub fn rest(&self) -> Bits {
        self.rest
    }

    pub fn and(&self, other: &Self) -> Self {
        let mut parts = self.parts.clone();
        parts.iter_mut().for_each(|(part, bits)| *bits = *bits & other.in_part(*part));
        if !self.rest.is_empty() {
            for (part, bits) in other.parts() {
                parts.entry(part).or_insert(self.rest & bits);
            }
        }
        Self { parts, rest: self.rest & other.rest }
    }

    pub fn or(self, other: Self) -> Self {
        !(!self).and(&!other)
    }
}

impl Not for ItemSet {
    type Output = Self;

    fn not(mut self) -> Self {
        self.parts.values_mut().for_each(|bits| *bits = !*bits);
        Self { rest: !self.rest, ..self }
    }
}

impl FromIterator<ItemKey> for ItemSet {
    fn from_iter<I: IntoIterator<Item = ItemKey>>(keys: I) -> Self {
        let mut set = Self::default();
        keys.into_iter().for_each(|key| set.insert(key));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_come_back_in_order() {
        let offsets = [0, 1, 63, 64, 200, 255];
        assert_eq!(Vec::from_iter(Bits::from_iter(offsets).offsets()), offsets);
        assert_eq!((!Bits::NONE).offsets().count(), 256);
    }

    #[test]
    fn sets_combine_also_where_neither_lists_a_part() {
        let set = |numbers: &[i32]| ItemSet::from_iter(numbers.iter().map(|n| (RepoId(1), *n)));
        let held = |set: ItemSet| {
            let numbers = [1, 255, 256, 9000, i32::MAX].into_iter();
            Vec::from_iter(numbers.filter(|number| set.contains((RepoId(1), *number))))
        };
        let (a, b) = (set(&[1, 256, i32::MAX]), set(&[255, 256]));
        assert_eq!(held(a.and(&b)), [256]);
        assert_eq!(held(a.and(&!b.clone())), [1, i32::MAX]);
        assert_eq!(held((!a.clone()).and(&!b.clone())), [9000]);
        assert_eq!(held(a.or(b)), [1, 255, 256, i32::MAX]);
    }
}
