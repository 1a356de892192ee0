//! One dimension in one repository, turned round for memory: each value once, with its items.

use rustc_hash::FxHashMap;

use super::{Bits, Part, Value};
use crate::model::RepoId;

/// A repository may have a head branch for each pull request, so no value has its own allocation.
pub(crate) struct Index {
    repo: RepoId,
    /// The values are the texts, one after the other, and then the others.
    texts: Box<str>,
    text_ends: Box<[u32]>,
    others: Box<[Value<'static>]>,
    /// Each value's items are a run of `words`.
    word_ends: Box<[u32]>,
    words: Box<[Word]>,
}

/// Some of the items in an eighth of a part. Most values have few, so a whole part would waste room.
#[derive(Clone, Copy)]
struct Word {
    place: i32,
    bits: u32,
}

impl Word {
    const IN_A_PART: i32 = 8;

    fn part(self) -> i32 {
        self.place.div_euclid(Self::IN_A_PART)
    }
}

impl Index {
    /// Whether some value may have this text in it. It is far quicker than a look at each.
    pub fn may_have(&self, text: &str) -> bool {
        let others = self.others.iter().filter_map(Value::as_str);
        others.chain([&*self.texts]).any(|values| values.contains(text))
    }

    pub fn values(&self) -> impl Iterator<Item = Value<'_>> {
        let texts = spans(&self.text_ends).map(|span| Value::text(&self.texts[span]));
        texts.chain(self.others.iter().cloned())
    }

    /// Hands over the items of each value that `fits`, which is asked once for each.
    pub fn each(
        &self,
        mut fits: impl FnMut(&Value<'_>) -> bool,
        mut take: impl FnMut(Part, &Value<'_>, Bits),
    ) {
        let mut runs = spans(&self.word_ends);
        self.values().for_each(|value| {
            let Some(run) = runs.next().filter(|_| fits(&value)) else { return };
            for words in self.words[run].chunk_by(|a, b| a.part() == b.part()) {
                let mut bits = Bits::NONE;
                for word in words {
                    bits.add_word(word.place.rem_euclid(Word::IN_A_PART) as usize, word.bits);
                }
                take(Part { repo: self.repo, index: words[0].part() }, &value, bits);
            }
        });
    }
}

fn spans(ends: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    ends.iter().scan(0, |start, end| Some(std::mem::replace(start, *end as usize)..*end as usize))
}

/// Collects one repository's values in any order, and with repeats.
#[derive(Default)]
pub(crate) struct IndexBuilder {
    values: Distinct,
    words: Vec<(u32, Word)>,
}

impl IndexBuilder {
    pub fn add(&mut self, part: Part, value: &Value<'_>, bits: Bits) {
        let value = self.values.place_of(value);
        let words = (part.index * Word::IN_A_PART..).zip(bits.words()).filter(|it| it.1 != 0);
        self.words.extend(words.map(|(place, bits)| (value, Word { place, bits })));
    }

    pub fn finish(mut self, repo: RepoId) -> Index {
        let values = self.values.all;
        let is_other = |value: u32| !matches!(values[value as usize], Value::Text(_));
        self.words.sort_unstable_by_key(|(value, word)| (is_other(*value), *value, word.place));
        let (mut texts, mut text_ends, mut others) = (String::new(), Vec::new(), Vec::new());
        let (mut words, mut word_ends) = (Vec::new(), Vec::new());
        for run in self.words.chunk_by(|a, b| a.0 == b.0) {
            match &values[run[0].0 as usize] {
                Value::Text(text) => {
                    texts += text;
                    text_ends.push(texts.len() as u32);
                }
                other => others.push(other.clone()),
            }
            words.extend(run.chunk_by(|a, b| a.1.place == b.1.place).map(|same| Word {
                bits: same.iter().fold(0, |bits, (_, word)| bits | word.bits),
                ..same[0].1
            }));
            word_ends.push(words.len() as u32);
        }
        Index {
            repo,
            texts: texts.into(),
            text_ends: text_ends.into(),
            others: others.into(),
            word_ends: word_ends.into(),
            words: words.into(),
        }
    }
}

/// Numbers values in the order in which they first come.
#[derive(Default)]
pub(crate) struct Distinct {
    pub all: Vec<Value<'static>>,
    texts: FxHashMap<String, u32>,
    others: FxHashMap<Value<'static>, u32>,
}

impl Distinct {
    pub fn place_of(&mut self, value: &Value<'_>) -> u32 {
        let next = self.all.len() as u32;
        let place = match value {
            Value::Text(text) | Value::Titled(_, text) => match self.texts.get(&**text) {
                Some(place) => *place,
                None => *self.texts.entry(text.to_string()).or_insert(next),
            },
            other => *self.others.entry(other.clone().into_owned()).or_insert(next),
        };
        self.all.extend((place == next).then(|| value.clone().into_owned()));
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ActorId;

    #[test]
    fn each_value_comes_back_once_with_all_its_items() {
        let (repo, mut builder) = (RepoId(7), IndexBuilder::default());
        for (value, number) in [
            (Value::Account(ActorId(5)), 64),
            (Value::text("né"), i32::MAX),
            (Value::Unknown, 256),
            (Value::text(""), 3),
            (Value::text("né"), 255),
            (Value::Account(ActorId(5)), 63),
            (Value::text("né"), 254),
            (Value::text("né"), 254),
            (Value::text("passed over"), 9),
        ] {
            let (part, offset) = Part::of((repo, number));
            builder.add(part, &value, Bits::from_iter([offset]));
        }
        let (mut asked, mut found) = (0, Vec::new());
        let fits = |value: &Value<'_>| {
            asked += 1;
            value.as_str() != Some("passed over")
        };
        builder.finish(repo).each(fits, |part, value, bits| {
            let numbers = Vec::from_iter(bits.offsets().map(|offset| part.key(offset).1));
            found.push(format!("{} {numbers:?}", value.as_str().unwrap_or("account")));
        });
        assert_eq!(asked, 5);
        assert_eq!(
            found,
            ["né [254, 255]", "né [2147483647]", " [3]", "account [63, 64]", "unknown [256]"]
        );
    }
}
