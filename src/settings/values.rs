//! Single values of the settings. Each checks itself as it is read, so a mistake has a line.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use chrono::{NaiveDate, Weekday};
use chrono_tz::Tz;
use regex::Regex;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Source, WorkingHours};
use crate::model::Clock;

/// Reads a list so that a mistake in an entry has the entry's line, not the list's.
pub(super) fn each<'de, D, T>(from: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    // TOML gives its position to whatever fails inside a newtype.
    #[derive(Deserialize)]
    struct Entry<T>(T);
    Ok(Vec::<Entry<T>>::deserialize(from)?.into_iter().map(|entry| entry.0).collect())
}

/// A login has no space and no comma, so a text that has one is a list.
pub(super) fn logins<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let written = Vec::<String>::deserialize(from)?;
    let words = written.iter().flat_map(|text| text.split(',').flat_map(str::split_whitespace));
    Ok(words.map(str::to_owned).collect())
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct RepoPattern(String);

impl TryFrom<String> for RepoPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.contains("://") {
            return text
                .parse::<Source>()
                .map(|source| Self(source.to_string()))
                .map_err(|error| error.to_string());
        }
        match Source::named(&text) {
            Some(_) => Ok(Self(text)),
            None => {
                Err(format!("{text:?} is not a repository: write \"owner/name\" or \"owner/*\""))
            }
        }
    }
}

pub(super) fn repositories<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(each::<D, RepoPattern>(from)?.into_iter().map(|repo| repo.0).collect())
}

pub(super) fn timezone<'de, D: Deserializer<'de>>(from: D) -> Result<Tz, D::Error> {
    let name = String::deserialize(from)?;
    name.parse().map_err(|_| {
        D::Error::custom(format!("{name:?} is not a time zone: use a name like \"Europe/Berlin\""))
    })
}

pub(super) fn optional_timezone<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Tz>, D::Error> {
    #[derive(Deserialize)]
    struct Zone(#[serde(deserialize_with = "timezone")] Tz);
    Ok(Option::<Zone>::deserialize(from)?.map(|zone| zone.0))
}

/// A regular expression.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(pub Regex);

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    /// The settings are read several times a second, so each pattern is compiled only once.
    fn try_from(text: String) -> Result<Self, String> {
        const MOST_KEPT: usize = 1000;
        static COMPILED: Mutex<BTreeMap<String, Pattern>> = Mutex::new(BTreeMap::new());
        let compiled = || COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = compiled().get(&text) {
            return Ok(known.clone());
        }
        let (pattern, mut compiled) = (Self::compile(&text)?, compiled());
        if compiled.len() >= MOST_KEPT {
            compiled.pop_first();
        }
        compiled.insert(text, pattern.clone());
        Ok(pattern)
    }
}

impl Pattern {
    fn compile(text: &str) -> Result<Self, String> {
        let pattern = Regex::new(text).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("{text:?} is not a regular expression: {cause}")
        })?;
        if pattern.is_match("") && pattern.is_match("Why?") {
            return Err(format!("{text:?} would make every comment an approval"));
        }
        Ok(Self(pattern))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().to_owned()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WorkingDays(pub Vec<Weekday>);

impl<'de> Deserialize<'de> for WorkingDays {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let days = each::<D, DayName>(from)?;
        if days.is_empty() {
            return Err(D::Error::custom("name at least one working day"));
        }
        Ok(Self(days.into_iter().map(|day| day.0).collect()))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct DayName(Weekday);

impl TryFrom<String> for DayName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
            .map(Self)
            .map_err(|_| format!("{name:?} is not a day of the week, like \"mon\""))
    }
}

/// A string, or a date or time that TOML lets one write without quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a date like \"2026-12-25\" or a time like \"09:00\"")]
pub enum Written {
    Quoted(String),
    Bare(toml::value::Datetime),
}

impl Written {
    fn text(self) -> String {
        match self {
            Self::Quoted(text) => text,
            Self::Bare(value) => value.to_string(),
        }
    }
}

/// Minutes after midnight.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct TimeOfDay(pub i64);

impl TryFrom<Written> for TimeOfDay {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let text = written.text();
        let parts: Option<Vec<i64>> = text.split(':').map(|part| part.parse().ok()).collect();
        match parts.as_deref() {
            Some(&[hour @ 0..24, minute @ 0..60] | &[hour @ 0..24, minute @ 0..60, 0]) => {
                Ok(Self(hour * 60 + minute))
            }
            Some([24, 0]) => Ok(Self(24 * 60)),
            _ => Err(format!("{text:?} is not a time of day, like \"09:00\" or \"17:30\"")),
        }
    }
}

impl From<TimeOfDay> for String {
    fn from(time: TimeOfDay) -> Self {
        format!("{:02}:{:02}", time.0 / 60, time.0 % 60)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Day(pub NaiveDate);

impl TryFrom<Written> for Day {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let text = written.text();
        crate::model::parse_day(&text)
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a date, like \"2026-12-25\""))
    }
}

/// A length of time to stay within: "4 hours", "1 business day".
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Target {
    amount: f64,
    unit: Unit,
    pub clock: Clock,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Unit {
    Minute,
    Hour,
    Day,
}

impl Target {
    pub const ONE_BUSINESS_DAY: Self =
        Self { amount: 1.0, unit: Unit::Day, clock: Clock::Business };

    pub(super) const THIRTY_DAYS: Self =
        Self { amount: 30.0, unit: Unit::Day, clock: Clock::Calendar };

    /// Its length on its own clock. A business day is as long as the working hours.
    pub fn seconds(self, hours: &WorkingHours) -> i64 {
        let unit = match (self.unit, self.clock) {
            (Unit::Minute, _) => 60,
            (Unit::Hour, _) => 3600,
            (Unit::Day, Clock::Calendar) => 86_400,
            (Unit::Day, Clock::Business) => hours.minutes_a_day() * 60,
        };
        (self.amount * unit as f64).round() as i64
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mistake =
            || format!("{text:?} is not a target, like \"4 hours\" or \"1 business day\"");
        let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').ok_or_else(mistake)?;
        let (amount, words) = text.split_at(digits);
        let amount = amount.parse().ok().filter(|n| *n > 0.0 && *n <= 10_000.0);
        let (clock, unit) = match words.trim().strip_prefix("business") {
            Some(unit) => (Clock::Business, unit.trim()),
            None => (Clock::Calendar, words.trim()),
        };
        let unit = match unit {
            "m" | "min" | "minute" | "minutes" => Unit::Minute,
            "h" | "hour" | "hours" => Unit::Hour,
            "d" | "day" | "days" => Unit::Day,
            _ => return Err(mistake()),
        };
        Ok(Self { amount: amount.ok_or_else(mistake)?, unit, clock })
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        let clock = if target.clock == Clock::Business { "business " } else { "" };
        let unit = match target.unit {
            Unit::Minute => "minute",
            Unit::Hour => "hour",
            Unit::Day => "day",
        };
        let plural = if target.amount == 1.0 { "" } else { "s" };
        format!("{} {clock}{unit}{plural}", target.amount)
    }
}

#[test]
fn a_pattern_that_is_read_again_is_not_compiled_again() {
    let read = || serde_json::from_str::<Pattern>("\"^Ship it\"").unwrap();
    let (first, second) = (read(), read());
    // Only copies of one compiled expression share their text.
    assert!(std::ptr::eq(first.0.as_str(), second.0.as_str()));
}
