//! How a dimension's values are stored: for each part, each value with the items that have it.
//!
//! The bytes are stored, so any change to the types here needs a higher `ANALYSIS_VERSION`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Bits, Dimension, Part, Source, Subject, UNKNOWN};
use crate::model::{ActorId, Time};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Value<'a> {
    Unknown,
    Text(#[serde(borrow)] Cow<'a, str>),
    Account(ActorId),
    Number(i64),
    /// A milestone's number and its present title.
    Titled(i32, #[serde(borrow)] Cow<'a, str>),
}

impl<'a> Value<'a> {
    pub fn text(text: &'a str) -> Self {
        Self::Text(Cow::Borrowed(text))
    }

    /// `None` for a value that needs a name looked up.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Unknown => Some(UNKNOWN),
            Self::Text(text) | Self::Titled(_, text) => Some(text),
            Self::Account(_) | Self::Number(_) => None,
        }
    }

    pub fn into_owned(self) -> Value<'static> {
        // Postgres cannot store NUL, so rows and parameters never have one.
        let owned = |text: Cow<'_, str>| Cow::Owned(text.replace('\0', ""));
        match self {
            Self::Unknown => Value::Unknown,
            Self::Text(text) => Value::Text(owned(text)),
            Self::Account(id) => Value::Account(id),
            Self::Number(number) => Value::Number(number),
            Self::Titled(number, title) => Value::Titled(number, owned(title)),
        }
    }
}

/// When an item had a value, in seconds since 1970. The default is always.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct During {
    from: i64,
    until: Option<i64>,
}

impl During {
    fn holds(self, as_of: Option<i64>) -> bool {
        match as_of {
            None => self.until.is_none(),
            Some(at) => self.from <= at && self.until.is_none_or(|until| at < until),
        }
    }
}

/// One value, and the items of a part that have it.
#[derive(Serialize, Deserialize)]
struct Run<'a> {
    #[serde(borrow)]
    value: Value<'a>,
    always: &'a [u8],
    dated: Vec<(u8, During)>,
}

fn runs(mut bytes: &[u8]) -> impl Iterator<Item = postcard::Result<Run<'_>>> {
    std::iter::from_fn(move || {
        let rest = Some(std::mem::take(&mut bytes)).filter(|rest| !rest.is_empty())?;
        Some(postcard::take_from_bytes(rest).map(|(run, rest)| {
            bytes = rest;
            run
        }))
    })
}

/// Takes the values that a dimension finds for one item.
pub(crate) struct Found<'a> {
    dimension: &'static Dimension,
    settled_at: Time,
    values: &'a mut ItemValues,
}

impl Found<'_> {
    pub(super) fn add(&mut self, value: Value<'_>) {
        self.push(value, During::default());
    }

    /// For a value that came or went. `as_of` replays an item up to the time at which it settled,
    /// so only changes after that time are kept.
    pub(super) fn add_during(&mut self, value: Value<'_>, from: Time, until: Option<Time>) {
        if until.is_none_or(|until| until > self.settled_at) {
            let from = if from > self.settled_at { from.timestamp() } else { 0 };
            self.push(value, During { from, until: until.map(|until| until.timestamp()) });
        }
    }

    /// For a value whose time a derived dimension needs.
    pub(super) fn add_at(&mut self, value: Value<'_>, at: Time) {
        self.push(value, During { from: at.timestamp(), until: None });
    }

    fn push(&mut self, value: Value<'_>, during: During) {
        self.values.0.push((self.dimension, value.into_owned(), during));
    }
}

/// The values of every stored dimension for one item.
#[derive(Debug, Default)]
pub(crate) struct ItemValues(Vec<(&'static Dimension, Value<'static>, During)>);

impl ItemValues {
    pub fn of(subject: &Subject<'_>, settled_at: Time) -> Self {
        let mut values = Self::default();
        for dimension in super::with_columns() {
            if let Source::Stored(find) = dimension.source {
                find(subject, &mut Found { dimension, settled_at, values: &mut values });
            }
        }
        values
    }

    /// Today's values by dimension, for the SQL views. Accounts and helpers are left out.
    pub fn texts(&self) -> BTreeMap<&'static str, Vec<&str>> {
        let mut texts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (dimension, value, during) in &self.0 {
            let is_shown = during.holds(None) && super::ALL.contains(dimension);
            if let Some(text) = value.as_str().filter(|_| is_shown) {
                texts.entry(dimension.name).or_default().push(text);
            }
        }
        texts
    }
}

/// The items of one part whose values are replaced.
#[derive(Debug, Default)]
pub(crate) struct Change {
    replaced: Bits,
    added: Vec<(u8, ItemValues)>,
}

impl Change {
    pub fn put(&mut self, offset: u8, values: ItemValues) {
        self.replaced.insert(offset);
        self.added.push((offset, values));
    }

    /// A column's bytes for this part after the change, and without the old values of the items
    /// that are `gone`. Equal contents give equal bytes.
    pub fn apply(
        &self,
        dimension: &Dimension,
        before: &[u8],
        gone: Bits,
    ) -> postcard::Result<Vec<u8>> {
        let (mut entries, removed) = (Vec::new(), self.replaced | gone);
        let stored = runs(before).collect::<postcard::Result<Vec<_>>>()?;
        for Run { value, always, dated } in &stored {
            let all = always.iter().map(|offset| (*offset, During::default()));
            let kept = all.chain(dated.iter().copied()).filter(|it| !removed.contains(it.0));
            entries.extend(kept.map(|entry| (value, entry)));
        }
        for (offset, values) in &self.added {
            let own = values.0.iter().filter(|(of, ..)| *of == dimension);
            entries.extend(own.map(|(_, value, during)| (value, (*offset, *during))));
        }
        entries.sort();
        entries.dedup();
        entries.chunk_by(|a, b| a.0 == b.0).try_fold(Vec::new(), |bytes, run| {
            let (always, dated): (Vec<_>, Vec<_>) =
                run.iter().map(|it| it.1).partition(|(_, during)| *during == During::default());
            let always = Vec::from_iter(always.into_iter().map(|(offset, _)| offset));
            postcard::to_extend(&Run { value: run[0].0.clone(), always: &always, dated }, bytes)
        })
    }
}

/// One stored dimension over some parts, now or at a past moment.
pub(crate) struct Column<'a> {
    runs: Vec<(Part, Run<'a>)>,
    as_of: Option<i64>,
}

impl<'a> Column<'a> {
    pub fn read(
        parts: impl Iterator<Item = (Part, &'a [u8])>,
        as_of: Option<Time>,
    ) -> postcard::Result<Self> {
        let all = parts.flat_map(|(part, bytes)| runs(bytes).map(move |run| Ok((part, run?))));
        let as_of = as_of.map(|time| time.timestamp());
        Ok(Self { runs: all.collect::<postcard::Result<_>>()?, as_of })
    }

    /// Each value in each part, with the items that have it.
    pub fn values(&self) -> impl Iterator<Item = (Part, &Value<'a>, Bits)> {
        let all = self.runs.iter().map(|(part, run)| {
            let dated = run.dated.iter().filter(|(_, during)| during.holds(self.as_of));
            (*part, &run.value, run.always.iter().copied().chain(dated.map(|it| it.0)).collect())
        });
        all.filter(|(_, _, bits): &(_, _, Bits)| !bits.is_empty())
    }

    /// The same for values that were added with their times: each item's offset and time.
    pub(super) fn timed_values(
        &self,
    ) -> impl Iterator<Item = (Part, &Value<'a>, impl Iterator<Item = (u8, i64)> + Clone)> {
        self.runs.iter().map(|(part, run)| {
            let dated = run.dated.iter().filter(|(_, during)| during.holds(self.as_of));
            let at_the_epoch = run.always.iter().map(|offset| (*offset, 0));
            (*part, &run.value, at_the_epoch.chain(dated.map(|(offset, it)| (*offset, it.from))))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dimensions::LABEL;
    use crate::model::RepoId;

    fn time(seconds: i64) -> Time {
        Time::from_timestamp(seconds, 0).unwrap()
    }

    fn put(before: &[u8], offset: u8, find: impl Fn(&mut Found<'_>)) -> Vec<u8> {
        let (mut values, mut change) = (ItemValues::default(), Change::default());
        find(&mut Found { dimension: &LABEL, settled_at: time(100), values: &mut values });
        change.put(offset, values);
        change.apply(&LABEL, before, Bits::NONE).unwrap()
    }

    fn held(bytes: &[u8], as_of: Option<i64>) -> String {
        let part = Part { repo: RepoId(1), index: 0 };
        let column = Column::read([(part, bytes)].into_iter(), as_of.map(time)).unwrap();
        String::from_iter(column.values().map(|(_, value, bits)| {
            format!("{}{:?}", value.as_str().unwrap(), Vec::from_iter(bits.offsets()))
        }))
    }

    #[test]
    fn an_items_new_values_replace_its_old_ones_whatever_the_order_of_writes() {
        let [a, b] =
            ["a", "b"].map(|name| move |found: &mut Found<'_>| found.add(Value::text(name)));
        let one_way = put(&put(&put(&[], 7, a), 9, b), 7, b);
        assert_eq!(held(&one_way, None), "b[7, 9]");
        assert_eq!(one_way, put(&put(&[], 9, b), 7, b));
    }

    #[test]
    fn only_changes_after_an_item_settled_keep_their_times() {
        let bytes = put(&[], 1, |found| {
            found.add_during(Value::text("early"), time(10), Some(time(100)));
            found.add_during(Value::text("gone"), time(10), Some(time(200)));
            found.add_during(Value::text("late"), time(200), None);
        });
        let moments = [Some(199), Some(200), None].map(|as_of| held(&bytes, as_of));
        assert_eq!(moments, ["gone[1]", "late[1]", "late[1]"]);
    }

    #[test]
    fn damaged_bytes_are_an_error() {
        assert!(Change::default().apply(&LABEL, &[1, 200], Bits::NONE).is_err());
    }

    /// If this fails, raise `ANALYSIS_VERSION` before you change the bytes here.
    #[test]
    fn the_stored_layout_stays_as_it_is() {
        let bytes = put(&[], 5, |found| {
            found.add(Value::Unknown);
            found.add(Value::text("a"));
            found.add(Value::Account(ActorId(1)));
            found.add_at(Value::Number(2), time(3));
        });
        assert_eq!(hex::encode(bytes), "00010500010161010500020201050003040001050600");
    }
}
