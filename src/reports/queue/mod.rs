//! Every open pull request, and whose turn it is.

mod audience;
mod nudges;
mod open;
mod picks;
mod rows;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::nudges::{Late, Nudge, for_people, for_team};
pub(crate) use self::open::Listing;
pub(crate) use self::picks::{Picks, QueueOrder, QueueSection};
pub(super) use self::rows::name_holders;
use super::pulls::Pull;
pub(crate) use super::suggestions::Suggestion;
use super::{Context, View};
use crate::model::{Cursor, HoldReason, Paging, Turn};
use crate::query::Result;

/// Open pull requests whatever the window, in the order of their sections, longest wait first.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Queue {
    #[serde(flatten)]
    pub context: Context,
    pub person: Vec<String>,
    pub owed_by: Vec<String>,
    /// How long a pull request may wait on reviewers.
    pub target: String,
    /// These counts obey `person` and `owed_by` alone, and `total` obeys every parameter. The first
    /// three add up to all, the dormant ones included.
    pub on_reviewers: usize,
    pub on_author: usize,
    pub on_merge: usize,
    pub overdue: usize,
    pub stuck: usize,
    pub dormant: usize,
    /// Those of `on_reviewers` that are not dormant.
    #[serde(skip)]
    pub(crate) to_review: usize,
    pub people: Vec<Holder>,
    pub total: usize,
    pub pulls: Vec<Waiting>,
    pub next: Option<String>,
}

/// A person on whom something waits. Dormant pull requests count only under `dormant`.
#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Holder {
    pub login: String,
    pub to_review: usize,
    /// Their own: to answer, to finish or to merge.
    pub own: usize,
    pub overdue: usize,
    pub dormant: usize,
    /// Requests to them, in the picked repositories, whoever's turn it is.
    pub pending: usize,
    pub overloaded: bool,
}

/// Under `person` or `owed_by`, the wait is theirs. Otherwise it is the pull request's.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Waiting {
    #[serde(flatten)]
    pub pull: Pull,
    pub section: QueueSection,
    /// Why it is listed; `null` when it waits on nobody in particular.
    pub reason: Option<HoldReason>,
    pub since: DateTime<Utc>,
    /// The source gave no time for the request, so `since` is the earliest that it can be.
    pub since_is_rough: bool,
    /// Seconds from `since` to now, or to the end of the data.
    pub waited: i64,
    /// It has waited on reviewers for longer than the target.
    pub overdue: bool,
    /// It is past the target of its turn, whoever's that is, and is neither a draft nor dormant.
    pub stuck: bool,
    /// When it passed that target, if it has.
    pub past_target_since: Option<DateTime<Utc>>,
    /// No person has touched it for `dormant_after`.
    pub dormant: bool,
    pub last_active_at: DateTime<Utc>,
    /// Who must act.
    pub holders: Vec<NamedHold>,
    /// Every pending request, whoever's turn it is.
    pub asked: Vec<NamedHold>,
    /// The names in `holders`.
    pub people: Vec<Option<String>>,
    pub teams: Vec<Option<String>>,
    /// For one that waits on nobody, or on someone who is overloaded or away.
    pub suggestions: Vec<Suggestion>,
}

/// A person or a team, with why and since when a pull request waits on them. It has either `login`
/// or `team`, which is `null` where that name is hidden.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct NamedHold {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub login: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub team: Option<Option<String>>,
    pub since: DateTime<Utc>,
    pub reason: HoldReason,
    /// The person has marked themselves away. It is left out when it is false.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub away: bool,
}

pub(crate) fn report(view: &View, picks: &Picks, paging: &Paging) -> Result<Queue> {
    Ok(Listing::read(view, picks)?.report(view, picks, paging))
}

impl Listing<'_> {
    /// The cursor that skips the list's first rows.
    pub(crate) fn cursor_after(&self, view: &View, picks: &Picks, rows: usize) -> Option<Cursor> {
        self.in_order(view, picks).into_iter().take(rows).next_back().map(|(place, _)| place)
    }

    pub(crate) fn report(&self, view: &View, picks: &Picks, paging: &Paging) -> Queue {
        let mut listed = self.in_order(view, picks);
        let total = listed.len();
        listed.retain(|(place, _)| Some(place) > paging.cursor.as_ref());
        let has_more = listed.len() > paging.limit;
        listed.truncate(paging.limit);
        let page = Vec::from_iter(listed.iter().map(|(_, entry)| *entry));
        let count = |picks: Picks| self.count(&picks);
        let on = |turn| count(Picks { waiting_on: Some(turn), ..Picks::default() });
        Queue {
            context: view.context.clone(),
            person: picks.person.clone(),
            owed_by: picks.owed_by.clone(),
            target: view.terms().targets.review_wait.into(),
            on_reviewers: on(Turn::Reviewers),
            on_author: on(Turn::Author),
            on_merge: on(Turn::Merge),
            overdue: count(Picks { overdue: Some(true), ..Picks::default() }),
            stuck: count(Picks::stuck()),
            dormant: count(Picks { dormant: Some(true), ..Picks::default() }),
            to_review: count(Picks {
                waiting_on: Some(Turn::Reviewers),
                dormant: Some(false),
                ..Picks::default()
            }),
            people: self.people(view),
            total,
            pulls: self.rows(view, &page, false),
            next: listed.last().filter(|_| has_more).map(|(place, _)| place.to_string()),
        }
    }
}
