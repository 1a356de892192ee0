//! The list of pull requests that every figure links to.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Context, View};
use crate::base::own_thread::stop_if_abandoned;
use crate::model::dimensions::{self, AUTHOR, Dimension, Stored, TEAM};
use crate::model::{
    Blocker, Cursor, Forge, ForgePage, ItemKey, ListFilter, Measure, Paging, PullState, Stage,
    Turn, is_rough,
};
use crate::query::{MOST_COUNTED, Page, Place, Result};
use crate::snapshot::Entry;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Pulls {
    #[serde(flatten)]
    pub context: Context,
    /// Pull requests that fit, on all pages.
    pub total: i64,
    /// There may be more than `total`, because a search stops counting at 1,000.
    pub total_is_capped: bool,
    /// Bots' pull requests that fit, and that a list of merges leaves out unless `bots` is given.
    pub bots_left_out: i64,
    /// Those on this page.
    pub pulls: Vec<Pull>,
    /// The `cursor` of the next page, or `null` on the last.
    pub next: Option<String>,
}

/// Durations are seconds. Where individuals are hidden, `null` stands in the place of each name
/// that the viewer may not see, except in the queue and for one pull request by itself.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Pull {
    /// The repository, as `owner/name`.
    pub repo: String,
    /// Its number in the repository.
    pub number: i32,
    /// Its title.
    pub title: String,
    /// On GitHub. Generated history has none.
    pub url: Option<String>,
    #[serde(skip)]
    pub forge: Forge,
    /// The login of whoever opened it.
    pub author: Option<String>,
    /// A bot opened it.
    pub author_is_bot: bool,
    /// The author if that is a person, else the first person assigned to a coding agent's.
    pub owner: Option<String>,
    /// Whether it is open, merged or closed.
    pub state: PullState,
    /// The stage that an open one is in.
    pub stage: Option<Stage>,
    /// Whose turn an open one is.
    pub waiting_on: Option<Turn>,
    /// When that turn began.
    pub waiting_since: Option<DateTime<Utc>>,
    /// What holds an open one up, where no person does.
    pub blocked_by: Option<Blocker>,
    /// When it was opened.
    pub opened_at: DateTime<Utc>,
    /// When it was merged.
    pub merged_at: Option<DateTime<Utc>>,
    /// The merge, or the close that was never undone.
    pub closed_at: Option<DateTime<Utc>>,
    /// The branch that it goes into.
    pub base: Option<String>,
    /// Its labels.
    pub labels: Vec<String>,
    /// Lines added and deleted, without generated files.
    pub lines: Option<i32>,
    /// How many times it waited on reviewers, once it has ended.
    pub rounds: Option<i32>,
    /// Seconds from opening to merge, less time as a draft or closed.
    pub time_to_merge: Option<i32>,
    /// Seconds from opening to merge.
    pub open_to_merge: Option<i32>,
    /// Seconds until a person's first review, less time as a draft or closed.
    pub first_review: Option<i32>,
    /// Seconds until a person's first review or comment, less time as a draft or closed.
    pub first_response: Option<i32>,
    /// Seconds by which a duration may be off, where the source gave only days or minutes.
    pub uncertainty: i32,
    /// Whether a person reviewed it before it ended; `null` where the source cannot tell.
    pub reviewed: Option<bool>,
    /// Whether a person responded before it ended; `null` where the source cannot tell.
    pub responded: Option<bool>,
    /// Its time in each stage and in each turn.
    pub stage_times: StageTimes,
    /// It is open, and its branch conflicts with its base.
    pub has_conflict: bool,
    /// The checks that have failed on an open one's newest commit.
    pub failing_checks: Vec<String>,
    /// Its owner's teams when it was opened.
    pub team: Vec<Option<String>>,
    /// Its values of every dimension, by the dimension's name.
    #[schema(value_type = BTreeMap<String, Vec<Option<String>>>)]
    pub dimensions: BTreeMap<&'static str, Vec<Option<String>>>,
    /// The value of the list's `measure`.
    #[serde(skip)]
    pub measured: Option<i32>,
}

/// Seconds in each stage and in each turn. They are `null` while it is open, and where the source
/// lacks reviews or comments.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct StageTimes {
    /// Seconds as a draft.
    pub draft: Option<i32>,
    /// Seconds until a first response.
    pub awaiting_review: Option<i32>,
    /// Seconds in review.
    pub in_review: Option<i32>,
    /// Seconds approved.
    pub approved: Option<i32>,
    /// Seconds closed before it was reopened.
    pub closed: Option<i32>,
    /// Seconds waiting on reviewers.
    pub on_reviewers: Option<i32>,
    /// Seconds waiting on its author.
    pub on_author: Option<i32>,
    /// Seconds waiting on a merge.
    pub on_merge: Option<i32>,
}

/// The first few of a list.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Few<T> {
    /// How many pull requests there are in all.
    pub total: usize,
    /// The first of them.
    pub pulls: Vec<T>,
}

pub(crate) fn report(view: &View, list_filter: &ListFilter, paging: &Paging) -> Result<Pulls> {
    let Page { places, has_more, total, bots_left_out } = page(view, list_filter, paging)?;
    let entries = places.iter().filter_map(|place| view.reader.entry((place.repo, place.number)));
    Ok(Pulls {
        context: view.context_with(view.reader.list_bots(list_filter)),
        total,
        total_is_capped: list_filter.q.is_some() && total == MOST_COUNTED,
        bots_left_out,
        pulls: entries
            .map(|entry| Pull {
                measured: view.reader.listed_wait(entry, list_filter, view.window()),
                ..Pull::of(view, entry)
            })
            .collect(),
        next: places.last().filter(|_| has_more).map(|place| place.cursor().to_string()),
    })
}

fn page<'a>(view: &'a View, list_filter: &ListFilter, paging: &Paging) -> Result<Page<'a>> {
    view.refuse_hidden("commenter", &AUTHOR, list_filter.commenter.as_slice())?;
    Ok(view.reader.page(view.window(), list_filter, paging))
}

/// The cursor that skips the list's first rows.
pub(crate) fn cursor_after(
    view: &View,
    list_filter: &ListFilter,
    rows: usize,
) -> Result<Option<Cursor>> {
    Ok(page(view, list_filter, &Paging::first(rows))?.places.pop().map(Place::cursor))
}

/// Every pull request of the list, in its order.
pub(crate) fn all<'a>(
    view: &'a View,
    list_filter: &ListFilter,
) -> Result<impl Iterator<Item = Pull> + use<'a>> {
    let places = page(view, list_filter, &Paging::first(usize::MAX))?.places;
    Ok(by_keys(view, places.into_iter().map(|place| (place.repo, place.number))))
}

/// Those of these pull requests that are stored, in this order.
pub(crate) fn by_keys(
    view: &View,
    keys: impl Iterator<Item = ItemKey>,
) -> impl Iterator<Item = Pull> {
    keys.filter_map(|key| view.reader.entry(key)).filter(|entry| entry.is_pull()).map(|entry| {
        stop_if_abandoned();
        Pull::of(view, entry)
    })
}

impl Pull {
    /// `#12`, or `!12` on GitLab.
    pub(crate) fn reference(&self) -> String {
        self.forge.reference(self.number)
    }

    pub(super) fn of(view: &View, pull: Entry<'_>) -> Self {
        let mut row = Self::with_all_names(view, pull);
        view.hide_in_pull(&mut row);
        row
    }

    /// For the queue and for one pull request, which name people even where individuals are hidden.
    pub(super) fn with_all_names(view: &View, pull: Entry<'_>) -> Self {
        let (reader, open) = (&view.reader, view.reader.open_pull(pull));
        let open = open.as_ref();
        let measure = |measure| pull.measure(measure, view.filter().clock);
        let wanted = if view.gives_dimensions { dimensions::ALL } else { &[] };
        let values = |dimension: &&Dimension| {
            (dimension.name, Vec::from_iter(reader.names_of(dimension, pull).into_iter().map(Some)))
        };
        let dimensions = BTreeMap::from_iter(wanted.iter().map(values));
        Self {
            repo: reader.repo_name(pull.repo.id).to_owned(),
            number: pull.number,
            title: pull.title().to_owned(),
            url: view.forge_link(pull.repo.id, ForgePage::Pull(pull.number)),
            forge: reader.visible[&pull.repo.id].forge(),
            author: Some(reader.accounts().login(pull.author)),
            author_is_bot: pull.author_is_bot,
            owner: pull.owner().map(|owner| reader.accounts().login(owner)),
            state: pull.state.unwrap_or(PullState::Open),
            stage: open.map(|open| open.open.stage),
            waiting_on: open.map(|open| open.waiting_on),
            waiting_since: open.map(|open| open.since),
            blocked_by: open.and_then(|open| open.blocked_by),
            opened_at: pull.opened_at.time(),
            merged_at: pull.is_merged().then(|| pull.ended_at.time()),
            closed_at: pull.end().map(|end| end.time()),
            base: pull.texts(Stored::Base).next().map(str::to_owned),
            labels: pull.texts(Stored::Label).map(str::to_owned).collect(),
            lines: pull.lines.get(),
            rounds: pull.rounds.get(),
            time_to_merge: measure(Measure::TimeToMerge),
            open_to_merge: measure(Measure::OpenToMerge),
            first_review: measure(Measure::FirstReview),
            first_response: measure(Measure::FirstResponse),
            uncertainty: pull.slack,
            reviewed: pull.reviewed,
            responded: pull.responded,
            stage_times: StageTimes {
                draft: measure(Measure::Draft),
                awaiting_review: measure(Measure::AwaitingReview),
                in_review: measure(Measure::InReview),
                approved: measure(Measure::Approved),
                closed: measure(Measure::Closed),
                on_reviewers: measure(Measure::OnReviewers),
                on_author: measure(Measure::OnAuthor),
                on_merge: measure(Measure::OnMerge),
            },
            has_conflict: pull.has_conflict,
            failing_checks: open.map_or(Vec::new(), |open| open.open.checks.failing.clone()),
            team: dimensions.get(TEAM.name).cloned().unwrap_or_default(),
            dimensions,
            measured: measure(Measure::TimeToMerge),
        }
    }

    pub(crate) fn is_rough(&self, seconds: i32) -> bool {
        is_rough(seconds.into(), self.uncertainty.into())
    }
}
