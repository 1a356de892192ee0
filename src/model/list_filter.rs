//! What the list of pull requests takes beyond the filter, so that any figure can name its own.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    BadParam, BotRole, DeedKind, Outcome, Params, PullState, Rule, Stage, Turn, named_enum,
    read_with,
};
use crate::model::dimensions::DimensionName;
use crate::model::metrics::{Metric, MetricName, MetricUnit};

named_enum! {
    /// What must have happened in the window.
    Dated {
        /// It was open at some time in it.
        Active = "active",
        Opened = "opened",
        Merged = "merged",
        /// Closed without a merge.
        Closed = "closed",
        Reviewed = "reviewed",
        Requested = "requested",
        Commented = "commented",
        /// A bot did something to it besides opening, reviewing and commenting.
        BotActed = "bot_acted",
        /// The window does not apply.
        Any = "any",
    }
}

named_enum! {
    /// A duration that each pull request may have.
    Measure {
        TimeToMerge = "time_to_merge",
        OpenToMerge = "open_to_merge",
        FirstReview = "first_review",
        FirstResponse = "first_response",
        Draft = "draft",
        AwaitingReview = "awaiting_review",
        InReview = "in_review",
        Approved = "approved",
        Closed = "closed",
        OnReviewers = "on_reviewers",
        OnAuthor = "on_author",
        /// The longest wait for a review after the first round.
        ReReview = "re_review",
        OnMerge = "on_merge",
    }
}

impl Measure {
    pub fn label(self) -> &'static str {
        match self {
            Self::TimeToMerge => "Time to merge",
            Self::OpenToMerge => "Open to merge",
            Self::FirstReview => "First review",
            Self::FirstResponse => "First response",
            Self::Draft => "Time as a draft",
            Self::AwaitingReview => "Time awaiting review",
            Self::InReview => "Time in review",
            Self::Approved => "Time approved",
            Self::Closed => "Time closed",
            Self::OnReviewers => "Waiting on reviewers",
            Self::OnAuthor => "Waiting on the author",
            Self::OnMerge => "Waiting on a merge",
            Self::ReReview => "Longest re-review",
        }
    }
}

impl From<Stage> for Measure {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Draft => Self::Draft,
            Stage::AwaitingReview => Self::AwaitingReview,
            Stage::InReview => Self::InReview,
            Stage::Approved => Self::Approved,
            Stage::Closed => Self::Closed,
        }
    }
}

named_enum! {
    /// Lines added and deleted: under 10, 50, 250, 1,000, and more.
    SizeClass { Xs = "xs", S = "s", M = "m", L = "l", Xl = "xl" }
}

impl SizeClass {
    pub(crate) fn lines(self) -> std::ops::RangeInclusive<i32> {
        match self {
            Self::Xs => 0..=9,
            Self::S => 10..=49,
            Self::M => 50..=249,
            Self::L => 250..=999,
            Self::Xl => 1000..=i32::MAX,
        }
    }

    pub(crate) fn of(lines: i32) -> Option<Self> {
        Self::ALL.iter().copied().find(|class| class.lines().contains(&lines))
    }

    pub(crate) const fn label(self) -> &'static str {
        match self {
            Self::Xs => "Under 10 lines",
            Self::S => "10 to 49 lines",
            Self::M => "50 to 249 lines",
            Self::L => "250 to 999 lines",
            Self::Xl => "1,000 lines or more",
        }
    }
}

named_enum! {
    /// The order of the list. `slowest` and `fastest` go by `sort_by`, or else by `measure`.
    Sort {
        Newest = "newest",
        Oldest = "oldest",
        Slowest = "slowest",
        Fastest = "fastest",
        Largest = "largest",
        Smallest = "smallest",
    }
}

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ListFilter {
    /// A number, a pull request's address, or the beginnings of words in its title. Without a window, it searches all time.
    pub q: Option<String>,
    /// What must have happened in the window. Default: `active`.
    #[param(inline)]
    pub dated: Option<Dated>,
    /// `closed` is closed without a merge.
    #[param(inline)]
    pub state: Option<PullState>,
    /// Open, and now in this stage.
    #[param(inline)]
    pub stage: Option<Stage>,
    /// Open, and waiting on these.
    #[param(inline)]
    pub waiting_on: Option<Turn>,
    /// No person reviewed it before it ended.
    pub unreviewed: Option<bool>,
    /// A person responded before it ended.
    pub responded: Option<bool>,
    /// A bot reviewed it before it ended.
    pub bot_reviewed: Option<bool>,
    /// The duration that `min`, `max` and `sort` go by, and that it must have.
    #[param(inline)]
    pub measure: Option<Measure>,
    /// Seconds, or like `4h` or `3d`; included.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,9}[dhms]?$")]
    #[serde(deserialize_with = "seconds")]
    pub min: Option<i64>,
    /// Seconds, or like `4h` or `3d`; included.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,9}[dhms]?$")]
    #[serde(deserialize_with = "seconds")]
    pub max: Option<i64>,
    /// The fewest rounds of review.
    #[param(maximum = 10_000)]
    pub min_rounds: Option<u32>,
    /// The most rounds of review.
    #[param(maximum = 10_000)]
    pub max_rounds: Option<u32>,
    /// Has a review request that stands so; `reviewer` says whose. It must be one of the window's, unless it is pending.
    #[param(inline)]
    pub request: Option<Outcome>,
    /// Has a request to this team.
    pub asked_team: Option<String>,
    /// The id or login of the bot that reviewed, commented or acted, with that `dated`; else of its author.
    pub bot: Option<String>,
    /// With `dated=bot_acted`: what the bot did.
    #[param(inline)]
    pub bot_did: Option<DeedKind>,
    /// `team` also picks the open ones that wait on the team.
    pub with_owed: Option<bool>,
    /// The login of an account that commented on it.
    pub commenter: Option<String>,
    /// As `bot`, for every bot with this role.
    #[param(inline)]
    pub role: Option<BotRole>,
    /// Only those that this metric counts in the window.
    #[param(inline)]
    pub counted_by: Option<MetricName>,
    /// Only those that their team's agreement with this rule counts.
    #[param(inline)]
    pub agreement: Option<Rule>,
    /// With `counted_by` and a share: only those that make up the share, or only the others. With `agreement`: those that kept it, or the exceptions.
    pub in_share: Option<bool>,
    /// Only those that have no value of this dimension, such as no label.
    #[param(inline)]
    pub without: Option<DimensionName>,
    /// Default: `newest`.
    #[param(inline)]
    pub sort: Option<Sort>,
    /// The duration to sort by, if not `measure`.
    #[param(inline)]
    pub sort_by: Option<Measure>,
}

impl ListFilter {
    /// The metric in `counted_by`, if it is a wait and no `measure` is asked for.
    pub(crate) fn counted_wait(&self) -> Option<&'static Metric> {
        let metric = self.counted_by.filter(|_| self.measure.is_none()).map(|name| name.0);
        metric.filter(|metric| metric.unit == MetricUnit::Seconds)
    }

    /// Whether it lists people's load, so that `team` and `reviewer` pick reviewers.
    pub(crate) fn is_about_reviewers(&self) -> bool {
        let names_a_bot = self.bot.is_some() || self.role.is_some();
        (self.dated == Some(Dated::Reviewed) && !names_a_bot)
            || self.dated == Some(Dated::Requested)
            || self.request.is_some()
            || self.asked_team.is_some()
    }
}

fn seconds<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    read_with(from, |text| {
        let units = [("d", 86_400), ("h", 3600), ("m", 60), ("s", 1), ("", 1)];
        let read = |(suffix, unit): (&str, i64)| {
            text.strip_suffix(suffix)?.parse::<u32>().ok().map(|count| i64::from(count) * unit)
        };
        units.into_iter().find_map(read).ok_or("expected seconds, or a duration like 90m, 4h or 3d")
    })
}

/// One page of a list.
#[derive(Debug, Clone)]
pub struct Paging {
    pub limit: usize,
    pub cursor: Option<Cursor>,
}

impl Paging {
    pub fn first(limit: usize) -> Self {
        Self { limit, cursor: None }
    }

    pub fn take(params: &mut Params, default_limit: usize) -> Result<Self, BadParam> {
        Ok(params.take::<PagingParams>()?.or_limit(default_limit))
    }

    /// Cuts a whole list down to this page. Gives the cursor of the next, if there is one.
    pub(crate) fn cut<T>(&self, list: &mut Vec<T>) -> Option<String> {
        let start = self
            .cursor
            .as_ref()
            .map_or(0, |cursor| cursor.key.clamp(0, list.len() as i64) as usize);
        let end = start.saturating_add(self.limit);
        let next = (end < list.len()).then(|| Cursor::after_rows(end).to_string());
        list.truncate(end);
        list.drain(..start);
        next
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(crate) struct PagingParams {
    /// Rows on a page. Default: 100.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
}

impl PagingParams {
    pub(crate) fn or_limit(self, default_limit: usize) -> Paging {
        Paging { limit: self.limit.unwrap_or(default_limit), cursor: self.cursor }
    }
}

/// For a list that is whole unless a page is asked for.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(crate) struct PartOfList {
    /// Rows on a page. Default: all.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
}

impl From<PartOfList> for Paging {
    fn from(part: PartOfList) -> Self {
        Self { limit: part.limit.unwrap_or(usize::MAX), cursor: part.cursor }
    }
}

/// The last row of the page before. Lists ascend by it, so new rows never shift a page.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Cursor {
    pub key: i64,
    pub number: i32,
    pub repo: String,
}

super::written_as_text!(Cursor);

impl Cursor {
    /// For a list whose rows have no key that lasts.
    pub(crate) fn after_rows(rows: usize) -> Self {
        Self { key: rows as i64, number: 0, repo: String::new() }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode(format!("{} {} {}", self.key, self.number, self.repo)))
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let text = String::from_utf8(URL_SAFE_NO_PAD.decode(text).ok()?).ok()?;
            let mut parts = text.splitn(3, ' ');
            let (key, number) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            Some(Self { key, number, repo: parts.next()?.replace('\0', "") })
        };
        read().ok_or("expected the `next` of an earlier reply")
    }
}
