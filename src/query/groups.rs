//! Pull requests grouped by a dimension's values.

use rustc_hash::FxHashMap;

use super::matcher::Matcher;
use super::{Reader, Result};
use crate::model::dimensions::{Dimension, Value, Values};
use crate::snapshot::Entry;

/// A value as the filter takes it.
#[derive(Debug, Clone)]
pub(crate) struct Key {
    pub name: String,
    /// It stands for the pull requests whose source cannot tell.
    pub is_unknown: bool,
}

/// The groups of one dimension, which are found as items are asked about. An item may be in none, or
/// in several.
pub(crate) struct Groups<'a> {
    pub keys: Vec<Key>,
    reader: &'a Reader,
    dimension: &'static Dimension,
    picked: Option<Matcher>,
    /// Each value's place in `keys`, or `None` if the filter leaves it out.
    by_value: FxHashMap<Value<'a>, Option<usize>>,
    by_name: FxHashMap<String, usize>,
    places: Vec<usize>,
}

impl Reader {
    /// Where the filter picks values of the dimension, the others are left out, because no list
    /// could show just their part.
    pub(crate) fn groups(&self, dimension: &'static Dimension) -> Result<Groups<'_>> {
        let picked = Some(self.filter.picked(dimension)).filter(|values| !values.is_empty());
        let picked =
            picked.map(|values| Matcher::new(self, &self.facts, dimension, values)).transpose()?;
        Ok(Groups { picked, ..self.all_groups(dimension) })
    }

    pub(super) fn all_groups(&self, dimension: &'static Dimension) -> Groups<'_> {
        let (by_value, by_name) = Default::default();
        Groups {
            keys: Vec::new(),
            reader: self,
            dimension,
            picked: None,
            by_value,
            by_name,
            places: Vec::new(),
        }
    }
}

impl<'a> Groups<'a> {
    /// The places in `keys` of the item's groups.
    #[inline]
    pub(crate) fn of(&mut self, item: Entry<'a>) -> &[usize] {
        self.places.clear();
        let (reader, dimension) = (self.reader, self.dimension);
        reader.each_value(dimension, item, &mut |value| {
            let place =
                self.by_value.get(&value).copied().unwrap_or_else(|| self.meet(value, item));
            if let Some(place) = place.filter(|place| !self.places.contains(place)) {
                self.places.push(place);
            }
        });
        &self.places
    }

    /// Values that a filter cannot tell apart are one group, such as a label that repositories
    /// spell in different cases.
    #[cold]
    fn meet(&mut self, value: Value<'a>, item: Entry<'a>) -> Option<usize> {
        let place = self.picked.as_ref().is_none_or(|picked| picked.matches(value)).then(|| {
            let name = self.reader.name_of(value, item);
            let has_case = matches!(
                self.dimension.values,
                Values::Branches | Values::Paths | Values::Milestones
            );
            let identity = if has_case { name.to_owned() } else { name.to_lowercase() };
            let place = *self.by_name.entry(identity).or_insert(self.keys.len());
            match self.keys.get_mut(place) {
                Some(key) => key.name = name.max(&key.name).to_owned(),
                None => self
                    .keys
                    .push(Key { name: name.to_owned(), is_unknown: value == Value::Unknown }),
            }
            place
        });
        self.by_value.insert(value, place);
        place
    }
}

/// What is collected for the group at this place. Groups are found one by one, so it may be new.
#[inline]
pub(crate) fn at<T: Default>(collected: &mut Vec<T>, place: usize) -> &mut T {
    if place >= collected.len() {
        collected.resize_with(place + 1, T::default);
    }
    &mut collected[place]
}
