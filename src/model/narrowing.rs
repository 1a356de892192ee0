//! What the list of pull requests takes beyond the filter, so that any figure can name its own.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::{BadParam, BotRole, Outcome, Params, PullState, Stage, Turn, named_enum};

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
    pub fn lines(self) -> std::ops::RangeInclusive<i32> {
        match self {
            Self::Xs => 0..=9,
            Self::S => 10..=49,
            Self::M => 50..=249,
            Self::L => 250..=999,
            Self::Xl => 1000..=i32::MAX,
        }
    }

    pub fn of(lines: i32) -> Option<Self> {
        Self::ALL.iter().copied().find(|class| class.lines().contains(&lines))
    }

    pub fn label(self) -> &'static str {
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

#[derive(Debug, Clone, Default)]
pub struct Narrowing {
    pub dated: Option<Dated>,
    pub state: Option<PullState>,
    pub stage: Option<Stage>,
    pub waiting_on: Option<Turn>,
    pub unreviewed: Option<bool>,
    pub responded: Option<bool>,
    pub bot_reviewed: Option<bool>,
    pub measure: Option<Measure>,
    /// Seconds, both included.
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub size: Option<SizeClass>,
    pub min_rounds: Option<u32>,
    pub max_rounds: Option<u32>,
    /// Has a request that ended so: one of the window's, unless it is pending.
    pub request: Option<Outcome>,
    pub asked_team: Option<String>,
    /// The bot that did what `dated` names, or else that opened it: by id, or by role.
    pub bot: Option<String>,
    pub role: Option<BotRole>,
    pub sort: Option<Sort>,
    pub sort_by: Option<Measure>,
}

impl Narrowing {
    /// Whether it lists people's load, so that `team` and `reviewer` pick reviewers.
    pub(crate) fn is_about_reviewers(&self) -> bool {
        let names_a_bot = self.bot.is_some() || self.role.is_some();
        (self.dated == Some(Dated::Reviewed) && !names_a_bot)
            || self.dated == Some(Dated::Requested)
            || self.request.is_some()
            || self.asked_team.is_some()
    }

    pub fn take(params: &mut Params) -> Result<Self, BadParam> {
        Ok(Self {
            dated: params.one("dated")?,
            state: params.one("state")?,
            stage: params.one("stage")?,
            waiting_on: params.one("waiting_on")?,
            unreviewed: params.flag("unreviewed")?,
            responded: params.flag("responded")?,
            bot_reviewed: params.flag("bot_reviewed")?,
            measure: params.one("measure")?,
            min: params.one_with("min", seconds)?,
            max: params.one_with("max", seconds)?,
            size: params.one("size")?,
            min_rounds: params.number("min_rounds", 0, 10_000)?,
            max_rounds: params.number("max_rounds", 0, 10_000)?,
            request: params.one("request")?,
            asked_team: params.one("asked_team")?,
            bot: params.one("bot")?,
            role: params.one("role")?,
            sort: params.one("sort")?,
            sort_by: params.one("sort_by")?,
        })
    }
}

fn seconds(text: &str) -> Result<i64, &'static str> {
    let units = [("d", 86_400), ("h", 3600), ("m", 60), ("s", 1), ("", 1)];
    let read = |(suffix, unit): (&str, i64)| {
        text.strip_suffix(suffix)?.parse::<u32>().ok().map(|count| i64::from(count) * unit)
    };
    units.into_iter().find_map(read).ok_or("expected seconds, or a duration like 90m, 4h or 3d")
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
        let limit = params.number("limit", 1, 1000)?.map_or(default_limit, |limit| limit as usize);
        Ok(Self { limit, cursor: params.one("cursor")? })
    }
}

/// The last row of the page before. Lists ascend by it, so new rows never shift a page.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub key: i64,
    pub number: i32,
    pub repo: String,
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
