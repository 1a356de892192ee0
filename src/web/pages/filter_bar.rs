//! The filter bar: links and plain forms, so that it works without JavaScript.

use crate::model::dimensions::{self, Dimension, REPO, TEAM};
use crate::model::{Against, Bots, Clock, Cycle, Period, Query, Range};
use crate::reports::{Resolved, View};
use crate::web::request_context::RequestContext;
use crate::words;

/// Values offered as links. The rest are found by typing.
const MOST_OFFERED: usize = 8;
/// More values of one parameter share one chip.
const MOST_CHIPS: usize = 12;
const WINDOW: &[&str] = &["range", "from", "to"];

pub(crate) struct FilterBar {
    pub path: String,
    /// The filter and the page's own parameters.
    query: Query,
    /// Whether the page has a window to choose.
    pub has_window: bool,
    pub filter: Resolved,
    pub menus: Vec<Menu>,
    /// The working hours that the business clock counts.
    pub hours: String,
    has_sprints: bool,
}

pub(crate) struct Menu {
    pub dimension: &'static Dimension,
    pub is_set: bool,
    pub offers: Vec<Choice>,
}

pub(crate) struct Choice {
    pub text: String,
    pub href: String,
    pub is_current: bool,
}

impl FilterBar {
    pub(crate) fn new(request: &RequestContext, view: &View) -> Self {
        let filter = view.context.filter.clone();
        let query = filter.live().chosen().join(&request.own);
        let others = if view.terms_vary() { "; some teams have their own" } else { "" };
        let hours = words::hours(view.terms().hours) + others;
        let reader = view.reader();
        let has_sprints = reader.rules.settings.sprints.is_some();
        let mut bar = Self {
            path: request.path.clone(),
            query,
            has_window: true,
            filter,
            menus: Vec::new(),
            hours,
            has_sprints,
        };
        let mut repos = Vec::from_iter(reader.visible.keys().map(|id| reader.repo_name(*id)));
        if repos.len() > MOST_OFFERED {
            repos.select_nth_unstable(MOST_OFFERED);
            repos.truncate(MOST_OFFERED);
        }
        repos.sort_unstable();
        let teams = Vec::from_iter(reader.teams().keys().map(String::as_str));
        let has_teams = !teams.is_empty();
        bar.menus = vec![bar.menu(&REPO, repos)];
        bar.menus.extend(has_teams.then_some(bar.menu(&TEAM, teams)));
        bar
    }

    fn menu(&self, dimension: &'static Dimension, values: Vec<&str>) -> Menu {
        let name = dimension.name;
        let given = || self.query.pairs().iter().filter(|pair| pair.0 == name);
        let offer = |value: &str| {
            let is_current = given().any(|pair| pair.1 == value);
            let query = self.query.clone().without_value(name, value);
            self.choice(value, if is_current { query } else { query.and(name, value) }, is_current)
        };
        Menu {
            dimension,
            is_set: given().count() + self.filter.asked.left_out(dimension).len() > 0,
            offers: values.into_iter().take(MOST_OFFERED).map(offer).collect(),
        }
    }

    fn choice(&self, text: &str, query: Query, is_current: bool) -> Choice {
        Choice { text: text.to_owned(), href: format!("{}{query}", self.path), is_current }
    }

    /// The dimensions that have no menu of their own.
    /// Each dimension's form repeats the filter, so a very long one would make a huge page.
    pub(crate) fn can_grow(&self) -> bool {
        crate::words::Link::page(self.query.to_string()).is_some()
    }

    pub(crate) fn other_dimensions(&self) -> Vec<&'static Dimension> {
        let has_menu =
            |dimension: &Dimension| self.menus.iter().any(|menu| menu.dimension == dimension);
        dimensions::filters().filter(|dimension| !has_menu(dimension)).collect()
    }

    fn range(&self, range: Range, text: &str) -> Choice {
        let query = self.query.clone().without(WINDOW).without(&["by"]).and("range", range);
        self.choice(text, query, self.filter.range == Some(range))
    }

    pub(crate) fn ranges(&self) -> Vec<Choice> {
        let ranges = Range::ALL.iter().zip(["28 days", "90 days", "1 year", "All"]);
        ranges.map(|(range, text)| self.range(*range, text)).collect()
    }

    /// This week, month and so on, and then the last of each.
    pub(crate) fn calendar_ranges(&self) -> [(&'static str, Vec<Choice>); 2] {
        let each = |range: fn(Cycle) -> Range| {
            let cycles =
                Cycle::ALL.iter().filter(|cycle| **cycle != Cycle::Sprint || self.has_sprints);
            cycles.map(|cycle| self.range(range(*cycle), cycle.as_str())).collect()
        };
        [("This", each(Range::This)), ("Last", each(Range::Last))]
    }

    pub(crate) fn comparisons(&self) -> Vec<Choice> {
        let asked = self.filter.asked.against.filter(|against| *against != Against::Previous);
        let choice = |(against, text): (Option<Against>, &str)| {
            let query = self.query.clone().without(&["against"]).and_all("against", against);
            self.choice(text, query, asked == against)
        };
        [(None, "The period before"), (Some(Against::Year), "A year earlier")].map(choice).into()
    }

    /// The period to compare with, as the parameter takes it.
    pub(crate) fn against(&self) -> Against {
        Against::Days(self.filter.against.from, self.filter.against.to)
    }

    pub(crate) fn has_own_dates(&self) -> bool {
        self.filter.range.is_none_or(|range| !Range::ALL.contains(&range))
    }

    pub(crate) fn periods(&self) -> Vec<Choice> {
        let period = |by: &Period| {
            self.choice(by.as_str(), self.query.clone().with("by", by), self.filter.by == *by)
        };
        Period::ALL.iter().map(period).collect()
    }

    pub(crate) fn bots(&self) -> Vec<Choice> {
        let choices = [
            (None, "Leave out of merge figures only"),
            (Some(Bots::Include), "Include everywhere"),
            (Some(Bots::Exclude), "Leave out everywhere"),
            (Some(Bots::Only), "Only bots' pull requests"),
        ];
        let choice = |(bots, text): (Option<Bots>, &str)| {
            let query = self.query.clone().without(&["bots"]).and_all("bots", bots);
            self.choice(text, query, self.filter.asked.bots == bots)
        };
        choices.into_iter().map(choice).collect()
    }

    pub(crate) fn clocks(&self) -> Vec<Choice> {
        let choice = |(clock, text): (Option<Clock>, &str)| {
            let query = self.query.clone().without(&["clock"]).and_all("clock", clock);
            self.choice(text, query, self.filter.clock == clock.unwrap_or(Clock::Calendar))
        };
        [(None, "Calendar time"), (Some(Clock::Business), "Business hours")]
            .into_iter()
            .map(choice)
            .collect()
    }

    /// Each part of the filter, as a link that removes it.
    pub(crate) fn chips(&self) -> Vec<Choice> {
        let filter = self.filter.live().chosen().without(WINDOW).without(&["by"]);
        let chips = |pairs: &[(String, String)]| {
            let name = &pairs[0].0;
            let chip = |value: &str, query| self.choice(&words::chip(name, value), query, true);
            if pairs.len() > MOST_CHIPS {
                let count = words::plural(pairs.len() as i64, "value");
                return vec![chip(&count, self.query.clone().without(&[name]))];
            }
            let without = |value| self.query.clone().without_value(name, value);
            pairs.iter().map(|(_, value)| chip(value, without(value))).collect()
        };
        filter.pairs().chunk_by(|a, b| a.0 == b.0).flat_map(chips).collect()
    }

    /// What a form must carry over, besides the fields that it has.
    pub(crate) fn hidden(&self, fields: &[&str]) -> Vec<(String, String)> {
        self.query.clone().without(fields).pairs().to_vec()
    }

    pub(crate) fn has_options(&self) -> bool {
        let asked = &self.filter.asked;
        asked.bots.is_some() || asked.clock.is_some() || asked.tz.is_some() || asked.as_of.is_some()
    }

    pub(crate) fn dates(&self) -> String {
        words::days(self.filter.days())
    }

    pub(crate) fn as_of(&self) -> String {
        self.filter.as_of.map(|time| time.format("%FT%TZ").to_string()).unwrap_or_default()
    }

    pub(crate) fn tz(&self) -> &'static str {
        self.filter.asked.tz.map_or("", |tz| tz.name())
    }
}
