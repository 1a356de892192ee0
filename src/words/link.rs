//! Links from figures to what is behind them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::model::dimensions::{Dimension, TEAM};
use crate::model::metrics::{Counts, Metric, MetricUnit};
use crate::model::{Against, Dated, Measure, Query};
use crate::reports::delivery::ShipmentName;
use crate::reports::{Bucket, Marker, Resolved};

const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub href: String,
    /// How many pull requests the list holds, where it leads to a list.
    pub count: Option<i64>,
}

const LONGEST_ADDRESS: usize = 8000;

impl Link {
    /// To a list of `count` pull requests. An empty list gets no link.
    pub fn list(query: Query, count: i64) -> Option<Self> {
        let link = Self::page(format!("/pulls{query}")).filter(|_| count > 0)?;
        Some(Self { count: Some(count), ..link })
    }

    /// An address that is too long for a proxy gets no link. Each of a page's hundreds of links
    /// would repeat it.
    pub fn page(href: String) -> Option<Self> {
        (href.len() <= LONGEST_ADDRESS).then_some(Self { href, count: None })
    }

    pub fn pull_path(repo: &str, number: i32) -> String {
        format!("/repos/{}/pulls/{number}", path(repo))
    }

    pub fn milestone_path(repo: &str, number: i32) -> String {
        format!("/repos/{}/milestones/{number}", path(repo))
    }

    pub(crate) fn shipment_path(repo: &str, shipment: &ShipmentName) -> String {
        format!(
            "/repos/{}/{}s/{}",
            path(repo),
            shipment.kind,
            utf8_percent_encode(&shipment.id, IN_SEGMENT)
        )
    }

    pub fn bot_path(login: &str) -> String {
        format!("/bots/{}", utf8_percent_encode(login, IN_SEGMENT))
    }

    /// To a team's page, or else to time to merge for that value.
    pub(crate) fn of_group(dimension: &Dimension, value: &str, filter: &Resolved) -> Option<Self> {
        Self::page(match *dimension == TEAM {
            true => format!("{}{}", Self::team_path(value), filter.live().without(&["team"])),
            false => format!("/time-to-merge{}", filter.live().with(dimension.name, value)),
        })
    }

    /// Compares the days after it with those before.
    pub(crate) fn of_marker(marker: &Marker, filter: &Resolved) -> Option<Self> {
        let against = Against::Days(marker.before.from, marker.before.to);
        let query = filter.during(marker.after).with("against", against);
        let query = match marker.repos.is_empty() {
            true => query,
            false => query.without(&["repo"]).and_all("repo", &marker.repos),
        };
        Self::page(format!("/compare{query}"))
    }

    pub fn team_path(slug: &str) -> String {
        format!("/teams/{}", utf8_percent_encode(slug, IN_SEGMENT))
    }

    pub fn person_path(login: &str) -> String {
        format!("/people/{}", utf8_percent_encode(login, IN_SEGMENT))
    }
}

fn path(repo: &str) -> String {
    Vec::from_iter(repo.split('/').map(|part| utf8_percent_encode(part, IN_SEGMENT).to_string()))
        .join("/")
}

/// The lists that figures lead to.
impl Resolved {
    pub(crate) fn merged_in(&self, days: Bucket) -> Query {
        self.during(days).with("dated", "merged").with("bots", self.bots)
    }

    pub(crate) fn merged(&self) -> Query {
        self.merged_in(self.days())
    }

    /// The merges that have this measure, slowest first.
    pub(crate) fn measured(&self, measure: Measure) -> Query {
        self.merged().with("measure", measure).with("sort", "slowest")
    }

    /// The pull requests that a metric counts in this period.
    pub(crate) fn counted_by(&self, metric: &Metric, days: Bucket) -> Query {
        let dated = match metric.counts {
            Counts::Opened(_) => Dated::Opened,
            Counts::Merged(_) | Counts::Measured => Dated::Merged,
            Counts::Ready(_) => Dated::Active,
            Counts::Open(_) => Dated::Any,
        };
        let query = if metric.is_of_a_moment() { self.at_end_of(days) } else { self.during(days) };
        let query = query.with("bots", self.bots).and("dated", dated);
        match (metric.measure, metric.unit) {
            (Some(measure), _) => query.and("measure", measure).and("sort", "slowest"),
            (None, MetricUnit::Count) if !metric.is_of_a_moment() => query,
            (None, MetricUnit::Seconds) => {
                query.and("counted_by", metric.name).and("sort", "slowest")
            }
            (None, _) => query.and("counted_by", metric.name),
        }
    }

    /// These days, as things stood at their end.
    pub(crate) fn at_end_of(&self, days: Bucket) -> Query {
        if days.to < self.day_of(self.known_until) {
            self.during(days).with("as_of", days.to)
        } else {
            self.during(days)
        }
    }

    /// Both periods by their days, in the repositories that this parameter and its values leave.
    pub(super) fn compared(&self, repos: &Option<(&str, Vec<String>)>) -> Query {
        let query = self.dated().with("against", Against::Days(self.against.from, self.against.to));
        match repos {
            Some((parameter @ "repo", names)) => {
                query.without(&[parameter]).and_all(parameter, names)
            }
            Some((parameter, names)) => query.and_all(parameter, names),
            None => query,
        }
    }

    pub(crate) fn reviewed_by(&self, login: &str, days: Bucket) -> Query {
        self.during(days).with("dated", "reviewed").with("reviewer", login)
    }
}
