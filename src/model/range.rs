//! Windows that move with the calendar, and the period to compare them with.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use utoipa::openapi::schema::{AnyOfBuilder, ObjectBuilder, Type};
use utoipa::openapi::{RefOr, Schema};

use super::{named_enum, parse_day};

const MOST_DAYS: u16 = 9999;

named_enum! {
    /// Weeks start on Monday, and sprints as the settings say.
    Cycle { Week = "week", Sprint = "sprint", Month = "month", Quarter = "quarter", Year = "year" }
}

/// A window that is relative to today, or a named part of the calendar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Range {
    Days28,
    Days90,
    Year,
    All,
    /// Any other number of days that end today.
    Days(u16),
    /// From the start of this one until today.
    This(Cycle),
    Last(Cycle),
    /// The month, quarter or year that starts on this day.
    Starting(Cycle, NaiveDate),
}

impl Range {
    /// The ranges that a default window is chosen from.
    pub const ALL: &'static [Self] = &[Self::Days28, Self::Days90, Self::Year, Self::All];

    pub(crate) fn calendar_ranges() -> impl Iterator<Item = Self> {
        Cycle::ALL.iter().flat_map(|cycle| [Self::This(*cycle), Self::Last(*cycle)])
    }

    fn named() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().chain(Self::calendar_ranges())
    }

    /// For a range that is a number of days.
    pub fn days(self) -> Option<i64> {
        match self {
            Self::Days28 => Some(28),
            Self::Days90 => Some(90),
            Self::Year => Some(365),
            Self::Days(days) => Some(days.into()),
            Self::All | Self::This(_) | Self::Last(_) | Self::Starting(..) => None,
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Year => "Last 12 months".to_owned(),
            Self::All => "All time".to_owned(),
            Self::Days(1) => "Last day".to_owned(),
            Self::This(cycle) => format!("This {cycle}"),
            Self::Last(cycle) => format!("Last {cycle}"),
            Self::Starting(..) => self.to_string(),
            Self::Days28 | Self::Days90 | Self::Days(_) => {
                format!("Last {} days", self.days().unwrap_or_default())
            }
        }
    }

    /// Reads `2026`, `2026-Q3` or `2026-07`.
    fn in_calendar(text: &str) -> Option<Self> {
        let (year, part) = text.split_once('-').unwrap_or((text, ""));
        let (cycle, month) = match part.strip_prefix(['Q', 'q']) {
            Some(quarter @ ("1" | "2" | "3" | "4")) => {
                (Cycle::Quarter, quarter.parse::<u32>().ok()? * 3 - 2)
            }
            None if year == text => (Cycle::Year, 1),
            _ => (Cycle::Month, part.parse().ok()?),
        };
        Some(Self::Starting(cycle, parse_day(&format!("{year}-{month}-1"))?))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Year => f.write_str("1y"),
            Self::All => f.write_str("all"),
            Self::This(cycle) => write!(f, "this-{cycle}"),
            Self::Last(cycle) => write!(f, "last-{cycle}"),
            Self::Starting(Cycle::Year, day) => write!(f, "{}", day.format("%Y")),
            Self::Starting(Cycle::Quarter, day) => write!(f, "{}", day.format("%Y-Q%q")),
            Self::Starting(_, day) => write!(f, "{}", day.format("%Y-%m")),
            Self::Days28 | Self::Days90 | Self::Days(_) => {
                write!(f, "{}d", self.days().unwrap_or_default())
            }
        }
    }
}

impl FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::named().find(|range| range.to_string() == text);
        named.or(number_of_days(text).map(Self::Days)).or(Self::in_calendar(text)).ok_or_else(|| {
            let names = Vec::from_iter(Self::named().map(String::from)).join(", ");
            format!("expected one of {names}, a number of days from 1d to {MOST_DAYS}d, or one like 2026, 2026-Q3 or 2026-07")
        })
    }
}

fn number_of_days(text: &str) -> Option<u16> {
    text.strip_suffix('d')?.parse().ok().filter(|days| (1..=MOST_DAYS).contains(days))
}

/// The first day of a standup.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Since {
    Day(NaiveDate),
    DaysAgo(u16),
}

impl FromStr for Since {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let since = parse_day(text).map(Self::Day).or(number_of_days(text).map(Self::DaysAgo));
        since
            .ok_or_else(|| "expected a day like 2026-03-31, or a number of days like 7d".to_owned())
    }
}

impl fmt::Display for Since {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(day) => write!(f, "{day}"),
            Self::DaysAgo(days) => write!(f, "{days}d"),
        }
    }
}

impl utoipa::PartialSchema for Range {
    fn schema() -> RefOr<Schema> {
        let text = || ObjectBuilder::new().schema_type(Type::String);
        let named = text().enum_values(Some(Self::named().map(String::from)));
        let days = text().pattern(Some("^[1-9][0-9]{0,3}d$"));
        let dated = text().pattern(Some("^(19[7-9][0-9]|2[0-9]{3})(-Q[1-4]|-0[1-9]|-1[0-2])?$"));
        Schema::AnyOf(AnyOfBuilder::new().item(named).item(days).item(dated).build()).into()
    }
}

impl utoipa::ToSchema for Range {
    fn name() -> Cow<'static, str> {
        "Range".into()
    }
}

/// The period to compare a window with.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Against {
    /// As many days just before it, or for a calendar range, the calendar period before.
    Previous,
    /// The same days a year earlier.
    Year,
    Days(NaiveDate, NaiveDate),
}

impl fmt::Display for Against {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Previous => f.write_str("previous"),
            Self::Year => f.write_str("year"),
            Self::Days(from, to) => write!(f, "{from}..{to}"),
        }
    }
}

impl FromStr for Against {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let days = text.split_once("..").and_then(|(from, to)| parse_day(from).zip(parse_day(to)));
        match (text, days) {
            ("previous", _) => Ok(Self::Previous),
            ("year", _) => Ok(Self::Year),
            (_, Some((from, to))) if from <= to => Ok(Self::Days(from, to)),
            (_, Some((from, to))) => Err(format!("{from} is after {to}")),
            _ => Err("expected previous, year, or days like 2026-01-01..2026-03-31".to_owned()),
        }
    }
}

super::written_as_text!(Range, Against, Since);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_reads_back_as_it_is_written() {
        for range in Range::named().chain([Range::Days(1), Range::Days(9999)]) {
            assert_eq!(range.to_string().parse(), Ok(range));
        }
        assert_eq!("last-quarter".parse(), Ok(Range::Last(Cycle::Quarter)));
        assert_eq!("28d".parse(), Ok(Range::Days28));
        for text in ["2026", "2026-Q3", "2026-07"] {
            assert_eq!(text.parse::<Range>().unwrap().to_string(), text);
        }
        for text in ["0d", "10000d", "d", "Nd", "next-week", "2026-Q5", "2026-13", "2026-", "1969"]
        {
            assert!(text.parse::<Range>().unwrap_err().contains("this-week"), "{text}");
        }
    }
}
