//! What the queue takes beyond the filter.

use chrono::DateTime;
use serde::Deserialize;
use utoipa::IntoParams;

use super::open::Listed;
use crate::model::{BadParam, Params, Time, Turn, named_enum, read_with};

named_enum! {
    /// By the length of the wait alone, whoever's turn it is.
    QueueOrder { Longest = "longest", Shortest = "shortest" }
}

named_enum! {
    /// The parts of a queue, in their order. Each pull request is in one.
    QueueSection {
        /// It waits on reviewers.
        Review = "review",
        /// It is back with its owner.
        Reply = "reply",
        Merge = "merge",
        /// They were asked to review it, but it is someone else's turn.
        AlsoAsked = "also_asked",
        /// They wrote it, and it waits on others.
        Elsewhere = "elsewhere",
        /// It waits on no person: see `blocked_by`.
        Blocked = "blocked",
        Draft = "draft",
        /// It is dormant, and never had a response or still has a pending request.
        Unanswered = "unanswered",
        Dormant = "dormant",
    }
}

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(crate) struct Picks {
    /// What waits on this person, and then the other requests to them.
    pub person: Vec<String>,
    /// What waits on this team or a member, whoever wrote it, and then the other requests to the team.
    pub owed_by: Vec<String>,
    /// `team` picks what the team owes too, as it does on the page.
    pub with_owed: Option<bool>,
    /// `person` also picks their own pull requests that wait on others, as it does on the page.
    pub with_own: Option<bool>,
    /// Only what waits on these.
    #[param(inline)]
    pub waiting_on: Option<Turn>,
    /// Only this part of the queue.
    #[param(inline)]
    pub section: Option<QueueSection>,
    /// It has waited on reviewers for longer than the target.
    pub overdue: Option<bool>,
    /// Past the target of its turn, and not dormant. The newest come first.
    pub stuck: Option<bool>,
    /// No person has touched it for 30 days, or as the settings say.
    pub dormant: Option<bool>,
    /// It waits on the person or team whose queue this is.
    pub owed: Option<bool>,
    /// By the wait alone. Default: by section, then longest first.
    #[param(inline)]
    pub sort: Option<QueueOrder>,
    /// Opened before this RFC 3339 moment, and in other hands since.
    #[serde(deserialize_with = "moment")]
    #[param(value_type = Option<String>)]
    pub moved_since: Option<Time>,
    /// With `stuck` or `dormant`: it has been so only since this RFC 3339 moment, or later.
    #[serde(deserialize_with = "moment")]
    #[param(value_type = Option<String>)]
    pub newly_since: Option<Time>,
}

fn moment<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Time>, D::Error> {
    read_with(from, |text| {
        let time = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
        time.map_err(|_| "expected a moment like 2026-03-31T09:00:00Z")
    })
}

impl Picks {
    pub(crate) fn take(params: &mut Params) -> Result<Self, BadParam> {
        params.take()
    }

    pub(crate) fn team_owes_too(&self) -> bool {
        self.with_owed == Some(true) && self.owed_by.is_empty()
    }

    /// Everything, which under `team` is what the team owes and what it wrote.
    pub(crate) fn whole() -> Self {
        Self { with_owed: Some(true), ..Self::default() }
    }

    pub(crate) fn stuck() -> Self {
        Self { stuck: Some(true), ..Self::default() }
    }

    pub(crate) fn section(section: QueueSection) -> Self {
        Self { section: Some(section), ..Self::default() }
    }

    pub(super) fn admit(&self, listed: &Listed) -> bool {
        let pull = &listed.pull;
        let fits = |wanted: Option<bool>, actual| wanted.is_none_or(|wanted| wanted == actual);
        self.waiting_on.is_none_or(|turn| turn == pull.waiting_on)
            && self.section.is_none_or(|section| section == listed.section)
            && fits(self.overdue, listed.is_overdue())
            && fits(self.stuck, listed.is_stuck())
            && fits(self.dormant, listed.is_dormant())
            && fits(self.owed, listed.is_owed)
            && self.moved_since.is_none_or(|at| {
                pull.pull.opened_at.time() < at && at <= pull.since && !listed.is_dormant()
            })
            && self
                .newly_since
                .is_none_or(|at| listed.dormant_since.or(listed.past_target_since) >= Some(at))
    }

    /// Lists ascend by this.
    pub(super) fn sort_key(&self, listed: &Listed) -> i64 {
        let since = listed.since.timestamp();
        match (self.sort, listed.past_target_since) {
            (Some(QueueOrder::Longest), _) => since,
            (Some(QueueOrder::Shortest), _) => -since,
            // What has been stuck for weeks is no news.
            (None, Some(passed)) if self.stuck == Some(true) => -passed.timestamp(),
            (None, _) => ((listed.section as i64) << 40) + since,
        }
    }
}
