//! JSON values that are checked as they are read, so that an error has a position.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use chrono::{DateTime, Datelike, SubsecRound};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use super::limits;
use crate::model::{Moment, Time};

/// Text without NUL, which Postgres cannot store.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Text<'a>(Cow<'a, str>);

impl<'a> Text<'a> {
    /// An escape such as `\ud83d` alone, from text that was cut inside an emoji, becomes U+FFFD.
    pub(super) fn decode(bytes: &'a [u8]) -> Self {
        Self::clean(String::from_utf8_lossy(bytes))
    }

    fn clean(text: Cow<'a, str>) -> Self {
        Self(if text.contains('\0') { Cow::Owned(text.replace('\0', "")) } else { text })
    }

    fn into_static(self) -> Text<'static> {
        Text(Cow::Owned(self.0.into_owned()))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextVisitor;
        impl<'de> Visitor<'de> for TextVisitor {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Text::decode(bytes))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Text::decode(bytes).into_static())
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Text::clean(Cow::Borrowed(text)).into_static())
            }
        }
        deserializer.deserialize_bytes(TextVisitor)
    }
}

/// A time in which something can have happened on GitHub, in whole seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp(pub Time);

impl Stamp {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let shown = || text.chars().take(40).collect::<String>();
        let time = DateTime::parse_from_rfc3339(text.trim())
            .or_else(|_| DateTime::parse_from_str(text.trim(), "%Y-%m-%dT%H:%M:%S%.f%z"))
            .map_err(|_| format!("`{}` is not a time like 2026-01-31T09:30:00Z", shown()))?;
        Self::checked(time.to_utc())
    }

    /// Issues moved from other trackers keep their dates, so these start before GitHub did.
    pub(crate) fn checked(time: Time) -> Result<Self, String> {
        match time.year() {
            1990..2100 => Ok(Self(time.trunc_subsecs(0))),
            _ => Err(format!("the date {} is not between 1990 and 2099", time.date_naive())),
        }
    }

    pub(crate) fn moment(self) -> Moment {
        Moment::exact(self.0)
    }
}

impl<'de> Deserialize<'de> for Stamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Text::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// A positive whole number, which tools that wrap JSON sometimes quote or write as `7.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Whole<T>(pub T);

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct WholeVisitor;
        impl Visitor<'_> for WholeVisitor {
            type Value = u64;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number that is not negative")
            }

            fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
                Ok(number)
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<u64, E> {
                const EXACT_BELOW: f64 = (1u64 << 53) as f64;
                if number.fract() == 0.0 && (0.0..EXACT_BELOW).contains(&number) {
                    return Ok(number as u64);
                }
                Err(E::invalid_value(de::Unexpected::Float(number), &self))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
                text.trim().parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
            }
        }
        let number = deserializer.deserialize_any(WholeVisitor)?;
        let too_large = |_| de::Error::custom(format_args!("the number {number} is too large"));
        T::try_from(number).map(Self).map_err(too_large)
    }
}

/// A list that stops being read at [`limits::EVENTS`], before it can fill the memory.
#[derive(Debug)]
pub(super) struct List<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ListVisitor<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
            type Value = List<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<List<T>, A::Error> {
                let mut list = Vec::new();
                while let Some(entry) = entries.next_element()? {
                    if list.len() == limits::EVENTS {
                        return Err(de::Error::custom(limits::too_many_events()));
                    }
                    list.push(entry);
                }
                Ok(List(list))
            }
        }
        deserializer.deserialize_seq(ListVisitor(PhantomData))
    }
}
