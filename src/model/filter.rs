//! The one filter of pages, charts and the API.

use chrono::{DateTime, NaiveDate, SubsecRound, TimeDelta};
use chrono_tz::Tz;

use super::{BadParam, Clock, Params, Query, Time, named_enum, parse_day, start_of_day};

named_enum! {
    /// A window that ends today.
    Range { Days28 = "28d", Days90 = "90d", Year = "1y", All = "all" }
}

impl Range {
    pub fn days(self) -> Option<i64> {
        match self {
            Self::Days28 => Some(28),
            Self::Days90 => Some(90),
            Self::Year => Some(365),
            Self::All => None,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Days28 => "Last 28 days",
            Self::Days90 => "Last 90 days",
            Self::Year => "Last year",
            Self::All => "All time",
        }
    }
}

named_enum! {
    /// The length of a chart's buckets. Weeks start on Monday.
    Period { Day = "day", Week = "week", Month = "month", Quarter = "quarter" }
}

named_enum! {
    /// What to do with pull requests that bots opened.
    Bots { Exclude = "exclude", Include = "include", Only = "only" }
}

impl Bots {
    pub fn admits(self, author_is_bot: bool) -> bool {
        self.admits_pull(author_is_bot, !author_is_bot)
    }

    /// A coding agent's pull request that has an owner is both a bot's and a person's.
    pub(crate) fn admits_pull(self, author_is_bot: bool, has_owner: bool) -> bool {
        match self {
            Self::Exclude => has_owner,
            Self::Include => true,
            Self::Only => author_is_bot,
        }
    }
}

/// A filter as it was asked for, before defaults.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub repo: Vec<String>,
    pub team: Vec<String>,
    pub author: Vec<String>,
    pub reviewer: Vec<String>,
    pub label: Vec<String>,
    pub base: Vec<String>,
    pub milestone: Vec<String>,
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    pub range: Option<Range>,
    pub tz: Option<Tz>,
    pub by: Option<Period>,
    pub bots: Option<Bots>,
    pub clock: Option<Clock>,
    pub as_of: Option<Time>,
    /// Set when `as_of` was given as a day, whose end depends on the time zone.
    pub as_of_day: Option<NaiveDate>,
}

impl Filter {
    /// Reads a query string that holds a filter and nothing else.
    pub fn parse(query: &str) -> Result<Self, BadParam> {
        let mut params = Params::parse(query)?;
        let filter = Self::take(&mut params)?;
        params.finish().map(|()| filter)
    }

    pub fn take(params: &mut Params) -> Result<Self, BadParam> {
        let tz = params.one_with("tz", |name| {
            name.replace(' ', "+").parse().map_err(|_| "expected a time zone like Europe/Berlin")
        })?;
        let as_of = params.one_with("as_of", |text| {
            moment(text, tz.unwrap_or(Tz::UTC)).map(|time| (time, parse_day(text)))
        })?;
        let filter = Self {
            repo: params.many("repo")?,
            team: params.many("team")?,
            author: params.many("author")?,
            reviewer: params.many("reviewer")?,
            label: params.many("label")?,
            base: params.many("base")?,
            milestone: params.many("milestone")?,
            from: params.day("from")?,
            to: params.day("to")?,
            range: params.one("range")?,
            tz,
            by: params.one("by")?,
            bots: params.one("bots")?,
            clock: params.one("clock")?,
            as_of: as_of.map(|(time, _)| time),
            as_of_day: as_of.and_then(|(_, day)| day),
        };
        if filter.range.is_some() && filter.from.or(filter.to).is_some() {
            return Err(BadParam::new("range", "give either `range` or `from` and `to`, not both"));
        }
        if let Some((from, to)) = filter.from.zip(filter.to).filter(|(from, to)| from > to) {
            return Err(BadParam::new("from", format!("{from} is after `to`, {to}")));
        }
        Ok(filter)
    }

    /// The same filter in another time zone.
    pub(crate) fn in_zone(&self, tz: Option<Tz>) -> Self {
        let day_end = self.as_of_day.map(|day| end_of_day(day, tz.unwrap_or(Tz::UTC)));
        Self { tz, as_of: day_end.or(self.as_of), ..self.clone() }
    }

    /// The parameters that take several values, by name.
    pub fn lists(&self) -> [(&'static str, &Vec<String>); 7] {
        [
            ("repo", &self.repo),
            ("team", &self.team),
            ("author", &self.author),
            ("reviewer", &self.reviewer),
            ("label", &self.label),
            ("base", &self.base),
            ("milestone", &self.milestone),
        ]
    }

    pub fn to_query(&self) -> Query {
        let lists = self.lists().into_iter();
        lists
            .fold(Query::default(), |query, (name, values)| query.and_all(name, values))
            .and_all("range", self.range)
            .and_all("from", self.from)
            .and_all("to", self.to)
            .and_all("tz", self.tz)
            .and_all("by", self.by)
            .and_all("bots", self.bots)
            .and_all("clock", self.clock)
            .and_all("as_of", self.as_of.map(|time| time.format("%FT%TZ")))
    }
}

impl Params {
    pub fn day(&mut self, name: &str) -> Result<Option<NaiveDate>, BadParam> {
        self.one_with(name, |text| {
            parse_day(text).ok_or("expected a day like 2026-03-31, from 1970 to 2999")
        })
    }
}

fn end_of_day(day: NaiveDate, tz: Tz) -> Time {
    start_of_day(day + TimeDelta::days(1), tz) - TimeDelta::seconds(1)
}

/// A day stands for its last second.
fn moment(text: &str, tz: Tz) -> Result<Time, &'static str> {
    if let Some(day) = parse_day(text) {
        return Ok(end_of_day(day, tz));
    }
    // The `+` of an offset arrives as a space unless it was escaped.
    let time = DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_rfc3339(&text.replace(' ', "+")));
    let time = time.ok().map(|time| time.to_utc().trunc_subsecs(0));
    time.filter(|time| parse_day(&time.date_naive().to_string()).is_some())
        .ok_or("expected a day or a moment like 2026-03-31T09:00:00Z, from 1970 to 2999")
}
