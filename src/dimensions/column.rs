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
    /// Figures of one item, in a helper's column.
    Record(#[serde(borrow)] Cow<'a, [u8]>),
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
            Self::Account(_) | Self::Number(_) | Self::Record(_) => None,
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
            Self::Record(bytes) => Value::Record(bytes.into_owned().into()),
        }
    }
}

/// When an item had a value, in seconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct During {
    from: u32,
    until: u32,
}

impl During {
    const NO_END: u32 = u32::MAX;
    const ALWAYS: Self = Self { from: 0, until: Self::NO_END };

    fn new(from: Time, until: Option<Time>) -> Self {
        let seconds = |at: Time| at.timestamp().clamp(0, i64::from(Self::NO_END) - 1) as u32;
        Self { from: seconds(from), until: until.map_or(Self::NO_END, seconds) }
    }

    fn holds(self, as_of: Option<i64>) -> bool {
        as_of.is_none_or(|at| i64::from(self.from) <= at)
            && (self.until == Self::NO_END || as_of.is_some_and(|at| at < i64::from(self.until)))
    }
}

/// One value, and the items of a part that have it.
#[derive(Serialize)]
struct Run<'a> {
    value: Value<'a>,
    always: &'a [u8],
    /// An offset and the two ends of a [`During`] for each item. Fixed widths are read in place.
    dated: &'a [u8],
}

impl<'a> Run<'a> {
    fn dated(&self) -> impl Iterator<Item = (u8, During)> + use<'a> {
        self.dated.as_chunks::<9>().0.iter().map(|&[offset, a, b, c, d, until @ ..]| {
            (
                offset,
                During { from: u32::from_le_bytes([a, b, c, d]), until: u32::from_le_bytes(until) },
            )
        })
    }
}

/// Hands over the runs in these bytes.
#[inline]
fn each_run<'a>(mut bytes: &'a [u8], mut take: impl FnMut(Run<'a>)) -> postcard::Result<()> {
    while !bytes.is_empty() {
        // Field by field is a third faster than a whole run at once.
        let (value, always, dated);
        (value, bytes) = postcard::take_from_bytes(bytes)?;
        (always, bytes) = postcard::take_from_bytes(bytes)?;
        (dated, bytes) = postcard::take_from_bytes(bytes)?;
        take(Run { value, always, dated });
    }
    Ok(())
}

/// Takes the values that a dimension finds for one item.
pub(crate) struct Found<'a> {
    dimension: &'static Dimension,
    settled_at: Time,
    values: &'a mut ItemValues,
}

impl Found<'_> {
    pub(super) fn add(&mut self, value: Value<'_>) {
        self.push(value, During::ALWAYS);
    }

    /// For a value that came or went. `as_of` replays an item up to the time at which it settled,
    /// so only changes after that time are kept.
    pub(super) fn add_during(&mut self, value: Value<'_>, from: Time, until: Option<Time>) {
        if until.is_none_or(|until| until > self.settled_at) {
            let from = if from > self.settled_at { from } else { Time::UNIX_EPOCH };
            self.push(value, During::new(from, until));
        }
    }

    /// For a value whose time a derived dimension needs.
    pub(super) fn add_at(&mut self, value: Value<'_>, at: Time) {
        self.push(value, During::new(at, None));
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
        let mut stored = Vec::new();
        each_run(before, |run| stored.push(run))?;
        for run in &stored {
            let all = run.always.iter().map(|offset| (*offset, During::ALWAYS));
            let kept = all.chain(run.dated()).filter(|it| !removed.contains(it.0));
            entries.extend(kept.map(|entry| (&run.value, entry)));
        }
        for (offset, values) in &self.added {
            let own = values.0.iter().filter(|(of, ..)| *of == dimension);
            entries.extend(own.map(|(_, value, during)| (value, (*offset, *during))));
        }
        entries.sort();
        entries.dedup();
        entries.chunk_by(|a, b| a.0 == b.0).try_fold(Vec::new(), |bytes, run| {
            let (mut always, mut dated) = (Vec::new(), Vec::new());
            for &(_, (offset, during)) in run {
                if during == During::ALWAYS {
                    always.push(offset);
                } else {
                    dated.push(offset);
                    dated
                        .extend([during.from, during.until].into_iter().flat_map(u32::to_le_bytes));
                }
            }
            let run = Run { value: run[0].0.clone(), always: &always, dated: &dated };
            postcard::to_extend(&run, bytes)
        })
    }
}

/// One stored dimension over some parts, now or at a past moment.
pub(crate) struct Column<'a> {
    parts: Vec<(Part, &'a [u8])>,
    as_of: Option<i64>,
}

impl<'a> Column<'a> {
    pub fn new(parts: impl IntoIterator<Item = (Part, &'a [u8])>, as_of: Option<Time>) -> Self {
        Self { parts: Vec::from_iter(parts), as_of: as_of.map(|time| time.timestamp()) }
    }

    #[inline]
    fn each_run(&self, mut take: impl FnMut(Part, Run<'a>)) -> postcard::Result<()> {
        self.parts.iter().try_for_each(|(part, bytes)| each_run(bytes, |run| take(*part, run)))
    }

    /// Hands over each value in each part, with the items that have it.
    pub fn each(&self, mut take: impl FnMut(Part, Value<'a>, Bits)) -> postcard::Result<()> {
        self.each_run(|part, run| {
            let mut bits = Bits::from_iter(run.always.iter().copied());
            run.dated().filter(|it| it.1.holds(self.as_of)).for_each(|it| bits.insert(it.0));
            if !bits.is_empty() {
                take(part, run.value, bits);
            }
        })
    }

    /// The same for accounts that were added with their times: each item's offset and time.
    pub(super) fn each_timed(
        &self,
        mut take: impl FnMut(Part, ActorId, &[(u8, i64)]),
    ) -> postcard::Result<()> {
        let mut items = Vec::new();
        self.each_run(|part, run| {
            if let Value::Account(account) = run.value {
                items.clear();
                items.extend(run.always.iter().map(|offset| (*offset, 0)));
                let dated = run.dated().filter(|it| it.1.holds(self.as_of));
                dated.for_each(|(offset, during)| items.push((offset, during.from.into())));
                take(part, account, &items);
            }
        })
    }

    /// Hands over each item's offset with its [`Value::Record`].
    pub fn each_record(&self, mut take: impl FnMut(u8, &[u8])) -> postcard::Result<()> {
        self.each_run(|_, run| {
            if let Value::Record(bytes) = &run.value {
                run.always.iter().for_each(|offset| take(*offset, bytes));
            }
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
        let (column, mut text) = (Column::new([(part, bytes)], as_of.map(time)), String::new());
        let write = |_, value: Value<'_>, bits: Bits| {
            text += &format!("{}{:?}", value.as_str().unwrap(), Vec::from_iter(bits.offsets()));
        };
        column.each(write).unwrap();
        text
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
        assert_eq!(hex::encode(bytes), "000105000101610105000202010500030400090503000000ffffffff");
    }
}
