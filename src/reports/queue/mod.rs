//! Every open pull request, and whose turn it is.

mod audience;
mod nudges;
mod open;
mod picks;
mod rows;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

pub(super) use self::audience::between_teams;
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
    /// The people whose queue it is.
    pub person: Vec<String>,
    /// The teams whose debts it lists.
    pub owed_by: Vec<String>,
    /// How long a pull request may wait on reviewers.
    pub target: String,
    /// Pull requests that wait on reviewers, dormant ones too. This and the next five counts obey only the
    /// parameters that say whose queue it is.
    pub on_reviewers: usize,
    /// Pull requests that wait on their author, dormant ones too.
    pub on_author: usize,
    /// Pull requests that wait on a merge, dormant ones too.
    pub on_merge: usize,
    /// Pull requests that have waited on reviewers for longer than the target.
    pub overdue: usize,
    /// Pull requests that are past the target of their turn, and are neither drafts nor dormant.
    pub stuck: usize,
    /// Pull requests that no person has touched for long.
    pub dormant: usize,
    /// Those of `on_reviewers` that are not dormant.
    #[serde(skip)]
    pub(crate) to_review: usize,
    /// Everyone on whom something waits, the busiest first.
    pub people: Vec<Holder>,
    /// Pull requests that fit every parameter, on all pages.
    pub total: usize,
    /// Those on this page.
    pub pulls: Vec<Waiting>,
    /// The `cursor` of the next page, or `null` on the last.
    pub next: Option<String>,
}

/// A person on whom something waits. Dormant pull requests count only under `dormant`.
#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Holder {
    /// Their present login.
    pub login: String,
    /// Pull requests that wait for their review.
    pub to_review: usize,
    /// Pull requests that they must answer, finish or merge.
    pub own: usize,
    /// Those of `to_review` that are past the target.
    pub overdue: usize,
    /// Dormant pull requests that wait on them.
    pub dormant: usize,
    /// Requests to them, in the picked repositories, whoever's turn it is.
    pub pending: usize,
    /// They have as many requests pending as the settings allow, or more.
    pub overloaded: bool,
}

/// Under `person` or `owed_by`, the wait is theirs. Otherwise it is the pull request's.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Waiting {
    #[serde(flatten)]
    pub pull: Pull,
    /// The part of the queue that it is in.
    pub section: QueueSection,
    /// Why it is listed; `null` when it waits on nobody in particular.
    pub reason: Option<HoldReason>,
    /// When the wait began.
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
    /// When a person last pushed, commented, reviewed or asked for a review.
    pub last_active_at: DateTime<Utc>,
    /// Who must act.
    pub holders: Vec<NamedHold>,
    /// Every pending request, whoever's turn it is.
    pub asked: Vec<NamedHold>,
    /// The logins in `holders`.
    pub people: Vec<Option<String>>,
    /// The teams in `holders`.
    pub teams: Vec<Option<String>>,
    /// Who could review one that waits on nobody, or on someone who is overloaded or away.
    pub suggestions: Vec<Suggestion>,
}

/// A person or a team, with why and since when a pull request waits on them. It has either `login`
/// or `team`, which is `null` where that name is hidden.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct NamedHold {
    /// The person who holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub login: Option<Option<String>>,
    /// The team that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub team: Option<Option<String>>,
    /// When it began to wait on them.
    pub since: DateTime<Utc>,
    /// Seconds from their own `since` to now, or to the end of the data.
    pub waited: i64,
    /// Why it waits on them.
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
