//! Where messages go, and when: destinations, schedules, nudges and alerts.

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::{OwnHours, Target, TimeOfDay, WorkingDays, values};
use crate::model::metrics::{self, Metric, MetricUnit};
use crate::model::{Filter, named_enum};

named_enum! {
    /// How a message is delivered.
    DestinationKind {
        SlackWebhook = "slack_webhook",
        /// Through a bot token.
        SlackChannel = "slack_channel",
        Teams = "teams",
        Email = "email",
        /// Signed JSON, for a program.
        Webhook = "webhook",
    }
}

/// A webhook's address is a secret, so it is not here.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Destination {
    pub name: String,
    /// What schedules, alerts and its variable call it, where that is not its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub kind: DestinationKind,
    /// A Slack channel, or email addresses with commas between them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub address: String,
}

impl Destination {
    pub(crate) const SECRET_PREFIX: &str = "TURNAROUND_DESTINATION_";

    pub(crate) fn is_webhook(&self) -> bool {
        !matches!(self.kind, DestinationKind::SlackChannel | DestinationKind::Email)
    }

    pub(crate) fn id(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.name)
    }

    /// The variable that holds its webhook's address.
    pub(crate) fn secret_name(&self) -> String {
        format!("{}{}", Self::SECRET_PREFIX, in_capitals(self.id()))
    }

    /// The id for a destination that is saved under `name`, in place of the one at `index` or as a
    /// new one. A renamed one keeps its id, and a new one never shares another's variable.
    pub(crate) fn id_for(name: &str, index: Option<usize>, all: &[Self]) -> Option<String> {
        let is_free = |id: &String| {
            all.iter().all(|other| other.name == name || in_capitals(other.id()) != in_capitals(id))
        };
        let numbered = (2..).map(|number| format!("{name} {number}"));
        let id = match index.and_then(|index| all.get(index)) {
            Some(old) => Some(old.id().to_owned()),
            None => [name.to_owned()].into_iter().chain(numbered).find(is_free),
        };
        id.filter(|id| id != name)
    }
}

fn in_capitals(name: &str) -> String {
    name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

named_enum! {
    /// What a schedule sends.
    Content {
        Standup = "standup",
        Brief = "brief",
        Board = "board",
        /// What is late, and waits on nobody, on a team or on someone who is away.
        Nudges = "nudges",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub name: String,
    /// Default: the working days.
    pub days: Option<WorkingDays>,
    pub time: TimeOfDay,
    /// Default: that of the working hours.
    #[serde(default, deserialize_with = "values::optional_timezone")]
    pub timezone: Option<Tz>,
    #[serde(default)]
    pub filter: FilterText,
    pub destination: String,
    #[serde(default = "standup")]
    pub send: Content,
    /// The id in the board's address.
    pub board: Option<String>,
    /// The team's lead who made it. It sends only what they may read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lead: Option<String>,
}

fn standup() -> Content {
    Content::Standup
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Nudges {
    pub enabled: bool,
    pub filter: FilterText,
}

/// Which accounts are one person, how to reach them, and when they work.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Person {
    pub login: String,
    /// Their other accounts, which count as this one.
    #[serde(default, deserialize_with = "values::logins", skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// Their member id.
    pub slack: Option<String>,
    pub email: Option<String>,
    pub hours: Option<OwnHours>,
}

impl Person {
    /// Their own login first.
    pub(crate) fn logins(&self) -> impl Iterator<Item = &String> {
        [&self.login].into_iter().chain(&self.also)
    }
}

named_enum! {
    /// What an alert watches.
    Watched { Metric = "metric", MilestoneAtRisk = "milestone_at_risk", Finding = "finding" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alert {
    pub name: String,
    #[serde(default = "a_metric")]
    pub when: Watched,
    pub metric: Option<String>,
    /// With neither, the metric's target in the settings is the upper limit.
    pub above: Option<Limit>,
    pub below: Option<Limit>,
    #[serde(default)]
    pub filter: FilterText,
    pub destination: String,
}

fn a_metric() -> Watched {
    Watched::Metric
}

impl Alert {
    pub(crate) fn metric(&self) -> Result<&'static Metric, String> {
        let name = self.metric.as_deref().unwrap_or_default();
        metrics::named(name).map_err(|names| format!("{name:?} is not a metric: {names}"))
    }
}

/// A value of a metric, as it was written: "2 days", "20%" or 400.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "WrittenLimit")]
pub struct Limit(pub String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a limit like \"2 days\", \"20%\" or 400")]
enum WrittenLimit {
    Text(String),
    Number(f64),
}

impl From<WrittenLimit> for Limit {
    fn from(written: WrittenLimit) -> Self {
        match written {
            WrittenLimit::Text(text) => Self(text),
            WrittenLimit::Number(number) => Self(number.to_string()),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Threshold {
    Duration(Target),
    Number(f64),
}

impl Limit {
    pub(crate) fn read(&self, unit: MetricUnit) -> Result<Threshold, String> {
        let number = |text: &str| {
            text.trim().parse().ok().filter(|number: &f64| (0.0..1e12).contains(number))
        };
        let (number, expected) = match unit {
            MetricUnit::Seconds => return self.0.clone().try_into().map(Threshold::Duration),
            MetricUnit::Share => {
                let percent = self.0.strip_suffix('%').and_then(number);
                (
                    percent.filter(|percent| *percent <= 100.0).map(|percent| percent / 100.0),
                    "a share, like \"20%\"",
                )
            }
            _ => (number(&self.0), "a number"),
        };
        number.map(Threshold::Number).ok_or_else(|| format!("{:?} is not {expected}", self.0))
    }
}

/// A filter as it stands in a link: `team=web&label=bug`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct FilterText(String);

impl TryFrom<String> for FilterText {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let query = query_in(&text);
        match Filter::parse(&query).map_err(|bad| format!("in the filter, {bad}"))?.as_of {
            Some(_) => {
                Err("a message is about the present, so its filter takes no as_of".to_owned())
            }
            None => Ok(Self(query)),
        }
    }
}

/// The query string of a filter that was typed, or pasted as a link.
///
/// In a link, `+` stands for a space between two words. One that is not between two words is kept,
/// as in `label=c++`.
pub(crate) fn query_in(text: &str) -> String {
    let before_values = text.split('=').next().unwrap_or_default();
    let is_link = text.starts_with('/') || text.starts_with("http") || before_values.contains('?');
    let query = &if is_link { filter_of_link(text) } else { text.to_owned() };
    let is_word = |next_to: Option<char>| next_to.is_some_and(|mark| !"+&= ".contains(mark));
    let escaped = query.char_indices().map(|(at, mark)| {
        let (before, after) = (&query[..at], &query[at + mark.len_utf8()..]);
        let is_space = is_word(before.chars().next_back()) && is_word(after.chars().next());
        if mark == '+' && !is_space { "%2B" } else { &query[at..at + mark.len_utf8()] }
    });
    escaped.collect()
}

/// The parameters that only arrange a page.
const ARRANGING: [&str; 12] = [
    "sort",
    "sort_by",
    "group",
    "split",
    "metric",
    "chart",
    "over_time",
    "slowest_by",
    "page",
    "cursor",
    "limit",
    "back",
];
/// The pages that are about one value of a dimension, which their path names.
const PAGES_OF_ONE: [(&str, &str); 3] =
    [("/people/", "author"), ("/bots/", "author"), ("/teams/", "team")];

fn filter_of_link(link: &str) -> String {
    let link = link.split('#').next().unwrap_or_default();
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let subject = PAGES_OF_ONE
        .iter()
        .find_map(|(start, dimension)| Some(format!("{dimension}={}", path.split_once(start)?.1)));
    let narrows =
        |pair: &&str| pair.split_once('=').is_some_and(|(name, _)| !ARRANGING.contains(&name));
    Vec::from_iter(subject.as_deref().into_iter().chain(query.split('&').filter(narrows))).join("&")
}

impl FilterText {
    pub(crate) fn filter(&self) -> Filter {
        Filter { is_stored: true, ..Filter::parse(&self.0).unwrap_or_default() }
    }
}

#[test]
fn a_pasted_link_gives_the_filter_of_its_page() {
    for (link, filter) in [
        ("https://t.test/compare?team=web&group=size&sort=merged#chart", "team=web"),
        ("/people/ann?range=90d", "author=ann&range=90d"),
        ("http://t.test/teams/web", "team=web"),
        ("/pulls?state=open", "state=open"),
    ] {
        assert_eq!(query_in(link), filter);
    }
}
