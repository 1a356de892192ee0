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

/// A window that is relative to today.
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
            Self::All | Self::This(_) | Self::Last(_) => None,
        }
    }

    /// `Nd` stands for any number of days; `to_string` gives the number.
    pub fn as_str(self) -> &'static str {
        const THIS: [&str; 5] =
            ["this-week", "this-sprint", "this-month", "this-quarter", "this-year"];
        const LAST: [&str; 5] =
            ["last-week", "last-sprint", "last-month", "last-quarter", "last-year"];
        match self {
            Self::Days28 => "28d",
            Self::Days90 => "90d",
            Self::Year => "1y",
            Self::All => "all",
            Self::Days(_) => "Nd",
            Self::This(cycle) => THIS[cycle as usize],
            Self::Last(cycle) => LAST[cycle as usize],
        }
    }

    pub fn label(self) -> &'static str {
        const THIS: [&str; 5] =
            ["This week", "This sprint", "This month", "This quarter", "This year"];
        const LAST: [&str; 5] =
            ["Last week", "Last sprint", "Last month", "Last quarter", "Last year"];
        match self {
            Self::Days28 => "Last 28 days",
            Self::Days90 => "Last 90 days",
            Self::Year => "Last 12 months",
            Self::All => "All time",
            Self::Days(_) => "Recent days",
            Self::This(cycle) => THIS[cycle as usize],
            Self::Last(cycle) => LAST[cycle as usize],
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Days(days) => write!(f, "{days}d"),
            named => f.write_str(named.as_str()),
        }
    }
}

impl FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let days = text.strip_suffix('d').and_then(|days| days.parse().ok());
        let days = days.filter(|days| (1..=MOST_DAYS).contains(days)).map(Self::Days);
        Self::named().find(|range| range.as_str() == text).or(days).ok_or_else(|| {
            let names = Vec::from_iter(Self::named().map(Self::as_str)).join(", ");
            format!("expected one of {names}, or a number of days from 1d to {MOST_DAYS}d")
        })
    }
}

impl utoipa::PartialSchema for Range {
    fn schema() -> RefOr<Schema> {
        let text = || ObjectBuilder::new().schema_type(Type::String);
        let named = text().enum_values(Some(Self::named().map(Self::as_str)));
        let days = text().pattern(Some("^[1-9][0-9]{0,3}d$"));
        Schema::AnyOf(AnyOfBuilder::new().item(named).item(days).build()).into()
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

super::written_as_text!(Range, Against);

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
        for text in ["0d", "10000d", "d", "Nd", "next-week"] {
            assert!(text.parse::<Range>().unwrap_err().contains("this-week"), "{text}");
        }
    }
}
