//! The one filter of pages, charts and the API.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, SubsecRound, TimeDelta};
use chrono_tz::Tz;
use serde::Deserialize;
use utoipa::IntoParams;

use super::params::{day, read_with};
use super::{
    Against, BadParam, Clock, Params, Query, Range, Time, named_enum, parse_day, start_of_day,
};
use crate::model::dimensions::{self, Dimension};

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

named_enum! {
    /// What to do with the pull requests that the settings exclude.
    Excluded { Include = "include", Only = "only" }
}

named_enum! {
    /// Whom `team` picks where people's load is counted.
    TeamPicks { Reviewers = "reviewers", Authors = "authors" }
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
    /// The values picked of any other dimension, by its name.
    pub others: BTreeMap<&'static str, Vec<String>>,
    /// The values left out, by the dimension's name.
    pub not: BTreeMap<&'static str, Vec<String>>,
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    pub range: Option<Range>,
    pub against: Option<Against>,
    pub tz: Option<Tz>,
    pub by: Option<Period>,
    pub bots: Option<Bots>,
    pub excluded: Option<Excluded>,
    pub team_picks: Option<TeamPicks>,
    pub clock: Option<Clock>,
    pub as_of: Option<Time>,
    /// Set when `as_of` was given as a day, whose end depends on the time zone.
    pub as_of_day: Option<NaiveDate>,
    /// The filter that the reader had chosen before a link narrowed it to one figure.
    pub back: Option<Query>,
    /// It comes from a board or the settings, where a name may be older than its namesake on
    /// another host. Such a name stays with the repository that was here first.
    pub(crate) is_stored: bool,
}

/// The parameters of the filter that are not dimensions.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(crate) struct FilterParams {
    /// The first day of the window.
    #[serde(deserialize_with = "day")]
    from: Option<NaiveDate>,
    /// The last day of the window.
    #[serde(deserialize_with = "day")]
    to: Option<NaiveDate>,
    /// A window relative to today, in place of `from` and `to`. It may be any number of days, like `14d`. It also names a year, a quarter or a month: `2026`, `2026-Q3`, `2026-07`.
    #[param(inline)]
    range: Option<Range>,
    /// The period to compare with: `previous`, `year`, or days like `2026-01-01..2026-03-31`. Default: `previous`.
    #[param(value_type = Option<String>)]
    against: Option<Against>,
    /// The time zone of the days, like `Europe/Berlin`. Default: UTC.
    #[param(value_type = Option<String>)]
    #[serde(deserialize_with = "zone")]
    tz: Option<Tz>,
    /// The length of a series' buckets.
    #[param(inline)]
    by: Option<Period>,
    /// Bots' pull requests. Default: left out of merge figures and comparisons only.
    #[param(inline)]
    bots: Option<Bots>,
    /// The pull requests that the settings exclude. Default: left out.
    #[param(inline)]
    excluded: Option<Excluded>,
    /// On reviewer load, `authors` has `team` pick whose pull requests are counted. Default: `reviewers`.
    #[param(inline)]
    team_picks: Option<TeamPicks>,
    /// `business` counts only the working hours of the settings.
    #[param(inline)]
    clock: Option<Clock>,
    /// As it stood at this RFC 3339 moment, or at the end of this day.
    as_of: Option<String>,
    /// A filter, as a query string, that a page's navigation returns to. It changes no figure.
    back: Option<String>,
}

/// One dimension's part of a filter. An item passes if it has one of the values, or with
/// `is_wanted` false, if it has none.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Criterion<'a> {
    pub dimension: &'static Dimension,
    pub values: &'a [String],
    pub is_wanted: bool,
}

impl Criterion<'_> {
    pub(crate) fn parameter(&self) -> String {
        if self.is_wanted { self.dimension.name.to_owned() } else { self.dimension.not() }
    }
}

impl Filter {
    /// Reads a query string that holds a filter and nothing else.
    pub fn parse(query: &str) -> Result<Self, BadParam> {
        let mut params = Params::parse(query)?;
        let filter = Self::take(&mut params)?;
        params.finish().map(|()| filter)
    }

    pub fn take(params: &mut Params) -> Result<Self, BadParam> {
        let FilterParams {
            from,
            to,
            range,
            against,
            tz,
            by,
            bots,
            excluded,
            team_picks,
            clock,
            as_of,
            back,
        } = params.take()?;
        let read_moment = |text: &str| {
            moment(text, tz.unwrap_or(Tz::UTC))
                .map_err(|cause| BadParam::new("as_of", format!("cannot use {text:?}: {cause}")))
        };
        let (mut others, mut not) = (BTreeMap::new(), BTreeMap::new());
        for dimension in dimensions::filters() {
            for (name, lists) in [(dimension.name, &mut others), (&dimension.not(), &mut not)] {
                let values = params.many(name)?;
                let checked = values.iter().try_for_each(|value| dimension.check(value));
                checked.map_err(|cause| BadParam::new(name, cause))?;
                lists.extend((!values.is_empty()).then_some((dimension.name, values)));
            }
        }
        let mut own_field = |name: &str| others.remove(name).unwrap_or_default();
        let filter = Self {
            repo: own_field("repo"),
            team: own_field("team"),
            author: own_field("author"),
            reviewer: own_field("reviewer"),
            label: own_field("label"),
            base: own_field("base"),
            milestone: own_field("milestone"),
            others,
            not,
            from,
            to,
            range,
            against,
            tz,
            by,
            bots,
            excluded,
            team_picks,
            clock,
            as_of: as_of.as_deref().map(read_moment).transpose()?,
            as_of_day: as_of.as_deref().and_then(parse_day),
            back: back.as_deref().map(read_back).transpose()?,
            is_stored: false,
        };
        if range.is_some() && from.or(to).is_some() {
            return Err(BadParam::new("range", "give either `range` or `from` and `to`, not both"));
        }
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| from > to) {
            return Err(BadParam::new("from", format!("{from} is after `to`, {to}")));
        }
        Ok(filter)
    }

    /// The present, or an earlier `as_of`.
    pub(crate) fn moment(&self) -> Time {
        let present = super::present();
        self.as_of.map_or(present, |as_of| as_of.min(present))
    }

    /// The same filter in another time zone.
    pub(crate) fn in_zone(&self, tz: Option<Tz>) -> Self {
        let day_end = self.as_of_day.map(|day| end_of_day(day, tz.unwrap_or(Tz::UTC)));
        Self { tz, as_of: day_end.or(self.as_of), ..self.clone() }
    }

    /// The dimensions that have fields of their own, by name.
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

    pub(crate) fn picked(&self, dimension: &Dimension) -> &[String] {
        let own_field = self.lists().into_iter().find(|(name, _)| *name == dimension.name);
        own_field
            .map(|field| field.1)
            .or(self.others.get(dimension.name))
            .map_or(&[], Vec::as_slice)
    }

    pub(crate) fn left_out(&self, dimension: &Dimension) -> &[String] {
        self.not.get(dimension.name).map_or(&[], Vec::as_slice)
    }

    /// In the order of the dimensions.
    pub(crate) fn criteria(&self) -> impl Iterator<Item = Criterion<'_>> {
        let both = |dimension: &'static Dimension| {
            [(self.picked(dimension), true), (self.left_out(dimension), false)]
                .map(|(values, is_wanted)| Criterion { dimension, values, is_wanted })
        };
        dimensions::filters().flat_map(both).filter(|criterion| !criterion.values.is_empty())
    }

    /// Whether it leaves out some of a repository's pull requests.
    pub(crate) fn narrows_repos(&self) -> bool {
        self.criteria().any(|criterion| *criterion.dimension != dimensions::REPO)
    }

    /// What the header, the tabs and the footer keep.
    pub(crate) fn for_navigation(&self) -> Query {
        self.back.clone().unwrap_or_else(|| self.to_query())
    }

    pub fn to_query(&self) -> Query {
        let query = self
            .criteria()
            .fold(Query::default(), |query, it| query.and_all(&it.parameter(), it.values))
            .and_all("range", self.range)
            .and_all("from", self.from)
            .and_all("to", self.to)
            .and_all("against", self.against)
            .and_all("tz", self.tz)
            .and_all("by", self.by)
            .and_all("bots", self.bots)
            .and_all("excluded", self.excluded)
            .and_all("team_picks", self.team_picks)
            .and_all("clock", self.clock)
            .and_all("as_of", self.as_of.map(|time| time.format("%FT%TZ")));
        self.back.iter().fold(query, Query::returning_to)
    }
}

fn read_back(text: &str) -> Result<Query, BadParam> {
    let filter = Filter::parse(text).map_err(|bad| BadParam::new("back", bad))?;
    Ok(Filter { back: None, ..filter }.to_query())
}

fn zone<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Tz>, D::Error> {
    read_with(from, |name| {
        name.replace(' ', "+").parse().map_err(|_| "expected a time zone like Europe/Berlin")
    })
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
