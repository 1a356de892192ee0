//! What the queue takes beyond the filter.

use chrono::DateTime;

use super::open::Listed;
use crate::model::{BadParam, Params, Time, Turn, named_enum};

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
        /// The team wrote it, and it waits on people outside the team.
        Elsewhere = "elsewhere",
        Draft = "draft",
        /// It is dormant, and never had a response or still has a pending request.
        Unanswered = "unanswered",
        Dormant = "dormant",
    }
}

#[derive(Debug, Clone, Default)]
pub struct Picks {
    /// Only what waits on these people, and the other requests to them.
    pub person: Vec<String>,
    /// Only what waits on these teams or their members, and the other requests to the teams.
    pub owed_by: Vec<String>,
    /// The filter's `team` picks what those teams owe as well as what they wrote.
    pub with_owed: Option<bool>,
    pub waiting_on: Option<Turn>,
    pub section: Option<QueueSection>,
    pub overdue: Option<bool>,
    pub stuck: Option<bool>,
    pub dormant: Option<bool>,
    /// Whether it waits on the people or teams that the queue is for.
    pub owed: Option<bool>,
    pub sort: Option<QueueOrder>,
    /// Only what was opened before this and has changed hands since.
    pub moved_since: Option<Time>,
}

impl Picks {
    pub fn take(params: &mut Params) -> Result<Self, BadParam> {
        let moment = |text: &str| {
            let time = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
            time.map_err(|_| "expected a moment like 2026-03-31T09:00:00Z")
        };
        Ok(Self {
            person: params.many("person")?,
            owed_by: params.many("owed_by")?,
            with_owed: params.flag("with_owed")?,
            waiting_on: params.one("waiting_on")?,
            section: params.one("section")?,
            overdue: params.flag("overdue")?,
            stuck: params.flag("stuck")?,
            dormant: params.flag("dormant")?,
            owed: params.flag("owed")?,
            sort: params.one("sort")?,
            moved_since: params.one_with("moved_since", moment)?,
        })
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
                pull.opened_at < at && at <= pull.waiting_since && !listed.is_dormant()
            })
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
