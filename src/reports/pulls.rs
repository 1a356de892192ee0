//! The list of pull requests that every figure links to.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Context, View};
use crate::dimensions::{self, AUTHOR, TEAM};
use crate::model::{
    Cursor, ItemKey, ListFilter, Measure, Paging, PullState, RepoId, Stage, Turn, is_rough,
};
use crate::store::read::{MOST_COUNTED, PullRow, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct Pulls {
    #[serde(flatten)]
    pub context: Context,
    pub total: i64,
    /// There may be more than `total`, because a search stops counting at 1,000.
    pub total_is_capped: bool,
    /// Bots' pull requests that fit, and that a list of merges leaves out unless `bots` is given.
    pub bots_left_out: i64,
    pub pulls: Vec<Pull>,
    /// The `cursor` of the next page, or `null` on the last.
    pub next: Option<String>,
}

/// Durations are seconds. Where individuals are hidden, `null` stands in the place of each name
/// that the viewer may not see, except in the queue and for one pull request by itself.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Pull {
    pub repo: String,
    pub number: i32,
    pub title: String,
    /// On GitHub. Generated history has none.
    pub url: Option<String>,
    pub author: Option<String>,
    pub author_is_bot: bool,
    /// The author if that is a person, else the first person assigned to a coding agent's.
    pub owner: Option<String>,
    pub state: PullState,
    /// While it is open.
    pub stage: Option<Stage>,
    pub waiting_on: Option<Turn>,
    pub waiting_since: Option<DateTime<Utc>>,
    pub opened_at: DateTime<Utc>,
    pub merged_at: Option<DateTime<Utc>>,
    /// The merge, or the close that was never undone.
    pub closed_at: Option<DateTime<Utc>>,
    pub base: Option<String>,
    pub labels: Vec<String>,
    /// Added and deleted.
    pub lines: Option<i32>,
    pub rounds: Option<i32>,
    pub time_to_merge: Option<i32>,
    pub open_to_merge: Option<i32>,
    pub first_review: Option<i32>,
    pub first_response: Option<i32>,
    /// How far a duration may be off, where the source gave only days or minutes.
    pub uncertainty: i32,
    /// Whether a person reviewed it, or responded to it, before it ended.
    pub reviewed: Option<bool>,
    pub responded: Option<bool>,
    pub stage_times: StageTimes,
    /// While it is open: whether its branch conflicts with its base, and the checks that have failed on its head.
    pub has_conflict: bool,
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
pub struct StageTimes {
    pub draft: Option<i32>,
    pub awaiting_review: Option<i32>,
    pub in_review: Option<i32>,
    pub approved: Option<i32>,
    pub closed: Option<i32>,
    pub on_reviewers: Option<i32>,
    pub on_author: Option<i32>,
    pub on_merge: Option<i32>,
}

/// The first few of a list.
#[derive(Debug, Serialize, ToSchema)]
pub struct Few<T> {
    pub total: usize,
    pub pulls: Vec<T>,
}

impl Pull {
    pub fn is_rough(&self, seconds: i32) -> bool {
        is_rough(seconds.into(), self.uncertainty.into())
    }
}

pub async fn report(view: &mut View, list_filter: &ListFilter, paging: &Paging) -> Result<Pulls> {
    view.refuse_hidden("commenter", &AUTHOR, list_filter.commenter.as_slice()).await?;
    let window = view.window();
    let (mut page, counted) = view.reader.counted_page(window, list_filter, paging).await?;
    let has_more = page.len() > paging.limit;
    page.truncate(paging.limit);
    let total = match counted {
        _ if !has_more && paging.cursor.is_none() => page.len() as i64,
        Some(total) => total,
        None => view.reader.count_pulls(window, list_filter).await?,
    };
    let next = page.last().filter(|_| has_more).map(|row| cursor(view, *row).to_string());
    let keys = Vec::from_iter(page.iter().map(|&(_, repo, number)| (repo, number)));
    let pulls = measured(view, &keys, list_filter.measure.unwrap_or(Measure::TimeToMerge)).await?;
    let context = view.context_with(view.reader.list_bots(list_filter));
    let bots_left_out = view.reader.count_left_out(window, list_filter).await?;
    let total_is_capped = list_filter.q.is_some() && total == MOST_COUNTED;
    Ok(Pulls { context, total, total_is_capped, bots_left_out, pulls, next })
}

/// The cursor that skips the list's first rows.
pub(crate) async fn cursor_after(
    view: &mut View,
    list_filter: &ListFilter,
    rows: usize,
) -> Result<Option<Cursor>> {
    let window = view.window();
    let mut first = view.reader.page_of_pulls(window, list_filter, &Paging::first(rows)).await?;
    first.truncate(rows);
    Ok(first.pop().map(|row| cursor(view, row)))
}

fn cursor(view: &View, (key, repo, number): (i64, RepoId, i32)) -> Cursor {
    Cursor { key, number, repo: view.reader.repo_name(repo).to_owned() }
}

/// Every pull request of the list, in its order.
pub(crate) async fn all_keys(view: &mut View, list_filter: &ListFilter) -> Result<Vec<ItemKey>> {
    view.refuse_hidden("commenter", &AUTHOR, list_filter.commenter.as_slice()).await?;
    let window = view.window();
    let all = view.reader.page_of_pulls(window, list_filter, &Paging::first(usize::MAX)).await?;
    Ok(all.into_iter().map(|(_, repo, number)| (repo, number)).collect())
}

/// These pull requests, in this order.
pub(crate) async fn by_keys(view: &mut View, keys: &[ItemKey]) -> Result<Vec<Pull>> {
    measured(view, keys, Measure::TimeToMerge).await
}

async fn measured(view: &mut View, keys: &[ItemKey], measure: Measure) -> Result<Vec<Pull>> {
    let mut pulls = with_all_names(view, keys, measure).await?;
    view.hide_in_pulls(pulls.iter_mut().collect()).await?;
    Ok(pulls)
}

/// For the queue and for one pull request, which name people even where individuals are hidden.
pub(super) async fn with_all_names(
    view: &mut View,
    keys: &[ItemKey],
    measure: Measure,
) -> Result<Vec<Pull>> {
    let rows = view.reader.pull_rows(keys, measure).await?;
    let keys = Vec::from_iter(rows.iter().map(|row| (row.repo_id, row.number)));
    let wanted = if view.gives_dimensions { dimensions::ALL } else { &[] };
    let values = view.reader.values_of(&keys, wanted).await?;
    Ok(rows.into_iter().zip(values).map(|(row, values)| pull(view, row, values)).collect())
}

fn pull(view: &View, row: PullRow, dimensions: BTreeMap<&'static str, Vec<String>>) -> Pull {
    let [draft, awaiting_review, in_review, approved, closed, on_reviewers, on_author, on_merge] =
        row.times.try_into().unwrap_or_default();
    let named =
        |(name, values): (_, Vec<String>)| (name, Vec::from_iter(values.into_iter().map(Some)));
    let dimensions = BTreeMap::from_iter(dimensions.into_iter().map(named));
    Pull {
        reviewed: row.reviewed,
        responded: row.responded,
        has_conflict: row.has_conflict == Some(true),
        failing_checks: row.failing_checks,
        stage_times: StageTimes {
            draft,
            awaiting_review,
            in_review,
            approved,
            closed,
            on_reviewers,
            on_author,
            on_merge,
        },
        team: dimensions.get(TEAM.name).cloned().unwrap_or_default(),
        dimensions,
        repo: view.reader.repo_name(row.repo_id).to_owned(),
        number: row.number,
        title: row.title,
        url: view.github_url(row.repo_id, "pull", row.number),
        author: Some(row.author),
        author_is_bot: row.author_is_bot,
        owner: row.owner,
        state: row.state,
        stage: row.stage,
        waiting_on: row.waiting_on,
        waiting_since: row.waiting_since,
        opened_at: row.opened_at,
        merged_at: row.ended_at.filter(|_| row.state == PullState::Merged),
        closed_at: row.ended_at,
        base: row.base,
        labels: row.labels,
        lines: row.lines,
        rounds: row.rounds,
        time_to_merge: row.time_to_merge,
        open_to_merge: row.open_to_merge,
        first_review: row.first_review,
        first_response: row.first_response,
        uncertainty: row.slack,
        measured: row.measured,
    }
}
