//! Pull requests grouped by a dimension's values, and the values of single pull requests.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::columns::Parts;
use super::{Reader, Result, Window};
use crate::dimensions::{
    Dimension, Distinct, ItemSet, NUMBERS_IN_A_PART, PATH, Part, Value, Values,
};
use crate::model::ItemKey;

/// A value as the filter takes it.
#[derive(Debug, Clone)]
pub(crate) struct Key {
    pub name: String,
    /// It stands for the pull requests whose source cannot tell.
    pub is_unknown: bool,
}

/// The groups of one dimension. A pull request may be in none, or in several.
pub(crate) struct Groups {
    pub keys: Vec<Key>,
    members: FxHashMap<Part, Members>,
}

/// The groups of each item in a part: item `n` has `groups[starts[n]..starts[n + 1]]`.
struct Members {
    starts: Vec<u32>,
    groups: Vec<u32>,
}

impl Members {
    /// From each item's offset with each of its values. Several values may be in one group.
    fn of(values: &[(u8, u32)], group_of: &[u32]) -> Self {
        let mut starts = vec![0; NUMBERS_IN_A_PART as usize + 1];
        values.iter().for_each(|(offset, _)| starts[usize::from(*offset)] += 1);
        (1..starts.len()).for_each(|offset| starts[offset] += starts[offset - 1]);
        let mut groups = vec![0; values.len()];
        for &(offset, value) in values {
            let start = &mut starts[usize::from(offset)];
            *start -= 1;
            groups[*start as usize] = group_of[value as usize];
        }
        Self { starts, groups }.without_repeats()
    }

    fn without_repeats(self) -> Self {
        let (Self { mut starts, mut groups }, mut kept) = (self, 0);
        for offset in 0..NUMBERS_IN_A_PART as usize {
            let own = starts[offset] as usize..starts[offset + 1] as usize;
            starts[offset] = kept as u32;
            groups[own.clone()].sort_unstable();
            for place in own.clone() {
                if place == own.start || groups[place] != groups[kept - 1] {
                    groups[kept] = groups[place];
                    kept += 1;
                }
            }
        }
        starts[NUMBERS_IN_A_PART as usize] = kept as u32;
        groups.truncate(kept);
        Self { starts, groups }
    }
}

impl Groups {
    /// Places in `keys`.
    pub fn of(&self, key: ItemKey) -> impl Iterator<Item = usize> {
        self.places_of(key).iter().map(|group| *group as usize)
    }

    #[inline]
    pub fn places_of(&self, key: ItemKey) -> &[u32] {
        let (part, offset) = Part::of(key);
        let offset = usize::from(offset);
        self.members.get(&part).map_or(&[], |Members { starts, groups }| {
            &groups[starts[offset] as usize..starts[offset + 1] as usize]
        })
    }

    /// How many items each group has.
    pub(super) fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.keys.len()];
        self.members.values().flat_map(|it| &it.groups).for_each(|it| sizes[*it as usize] += 1);
        sizes
    }
}

impl Reader {
    /// The groups of the pull requests that were opened or merged in the window. Where the filter
    /// picks values of the dimension, the others are left out: no list could show just their part.
    pub(crate) async fn groups(
        &mut self,
        dimension: &'static Dimension,
        window: Window,
    ) -> Result<Groups> {
        let picked = self.filter.picked(dimension).to_vec();
        self.groups_in(dimension, Parts::During(window), &picked).await
    }

    /// The files of these pull requests.
    pub(crate) async fn paths_of(&mut self, items: &ItemSet) -> Result<Groups> {
        self.groups_in(&PATH, Parts::Items(items), &[]).await
    }

    pub(super) async fn groups_in(
        &mut self,
        dimension: &'static Dimension,
        parts: Parts<'_>,
        picked: &[String],
    ) -> Result<Groups> {
        let matcher =
            if picked.is_empty() { None } else { Some(self.matcher(dimension, picked).await?) };
        let mut values = Distinct::default();
        let mut held: FxHashMap<Part, Vec<(u8, u32)>> = FxHashMap::default();
        self.each_value(dimension, parts, |part, value, bits| {
            let bits = match parts {
                Parts::Items(items) => bits & items.in_part(part),
                _ => bits,
            };
            if !bits.is_empty() && matcher.as_ref().is_none_or(|it| it.matches(part.repo, value)) {
                let (place, held) = (values.place_of(value), held.entry(part).or_default());
                bits.offsets().for_each(|offset| held.push((offset, place)));
            }
        })
        .await?;
        let (keys, group_of) = self.name(dimension, values.all).await?;
        let members = held.into_iter().map(|(part, held)| (part, Members::of(&held, &group_of)));
        Ok(Groups { keys, members: members.collect() })
    }

    /// The groups that these values make, and the group of each. Values that a filter cannot tell
    /// apart are one group, such as a label that repositories spell in different cases.
    async fn name(
        &mut self,
        dimension: &Dimension,
        values: Vec<Value<'static>>,
    ) -> Result<(Vec<Key>, Vec<u32>)> {
        let accounts = values.iter().filter_map(|value| match value {
            Value::Account(id) => Some(*id),
            _ => None,
        });
        let actors = self.actors(Vec::from_iter(accounts)).await?;
        let has_case =
            matches!(dimension.values, Values::Branches | Values::Paths | Values::Milestones);
        let (mut keys, mut places) = (Vec::<Key>::new(), FxHashMap::default());
        let group_of = |value: Value<'_>| {
            let name = match &value {
                Value::Account(id) => actors.login(*id),
                other => other.as_str().unwrap_or_default().to_owned(),
            };
            let identity = if has_case { name.clone() } else { name.to_lowercase() };
            let place = *places.entry(identity).or_insert(keys.len());
            match keys.get_mut(place) {
                Some(key) => key.name = name.max(std::mem::take(&mut key.name)),
                None => keys.push(Key { name, is_unknown: value == Value::Unknown }),
            }
            place as u32
        };
        let group_of = values.into_iter().map(group_of).collect();
        Ok((keys, group_of))
    }

    /// The values of these dimensions for each of these pull requests, in order.
    pub(crate) async fn values_of(
        &mut self,
        keys: &[ItemKey],
        dimensions: &[&'static Dimension],
    ) -> Result<Vec<BTreeMap<&'static str, Vec<String>>>> {
        let (items, mut found) =
            (keys.iter().copied().collect(), vec![BTreeMap::new(); keys.len()]);
        for dimension in dimensions.iter().filter(|_| !keys.is_empty()) {
            let groups = self.groups_in(dimension, Parts::Items(&items), &[]).await?;
            for (key, values) in keys.iter().zip(&mut found) {
                let names = groups.of(*key).map(|group| groups.keys[group].name.clone());
                values.insert(dimension.name, Vec::from_iter(BTreeSet::from_iter(names)));
            }
        }
        Ok(found)
    }
}
