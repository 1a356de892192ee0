//! Links from figures to what is behind them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::model::metrics::{Counts, Metric, MetricUnit};
use crate::model::{Dated, Measure, Query};
use crate::reports::{Bucket, Resolved};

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

    /// The pull requests that a metric counts in these days.
    pub(crate) fn counted_by(&self, metric: &Metric, days: Bucket) -> Query {
        let dated = match metric.counts {
            Counts::Opened(_) => Dated::Opened,
            Counts::Merged(_) | Counts::Measured => Dated::Merged,
        };
        let query = self.during(days).with("bots", self.bots).and("dated", dated);
        match (metric.measure, metric.unit) {
            (Some(measure), _) => query.and("measure", measure).and("sort", "slowest"),
            (None, MetricUnit::Count) => query,
            (None, _) => query.and("counted_by", metric.name),
        }
    }

    pub(crate) fn reviewed_by(&self, login: &str, days: Bucket) -> Query {
        self.during(days).with("dated", "reviewed").with("reviewer", login)
    }
}
