//! What a team needs at its standup.

use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{self, Progress, Status};
use super::pulls::{self, Pull};
use super::queue::{Open, Picks, Waiting};
use super::{Context, Depth, View, reviewers};
use crate::analysis::Rules;
use crate::model::{BadParam, Dated, Filter, Narrowing, Paging};
use crate::store::db::Db;
use crate::store::read::{Result, Visibility};
use crate::store::state;

/// Rows in each list: what fits on one screen.
const ROWS: usize = 6;
/// The open milestones with the nearest due dates that get a forecast.
const MOST_FORECASTS: usize = 50;

/// Its window runs from the last working day to today.
#[derive(Debug, Serialize, ToSchema)]
pub struct Standup {
    #[serde(flatten)]
    pub context: Context,
    pub merged: Few<Pull>,
    pub opened: Few<Pull>,
    /// Waiting on reviewers for longer than `target`.
    pub stuck: Few<Waiting>,
    pub target: String,
    /// Opened earlier, and in other hands than before the window.
    pub moved: Few<Waiting>,
    pub overloaded: Vec<Overloaded>,
    /// Overdue, or with less than an 85% chance of meeting the due date.
    pub milestones_at_risk: Vec<Progress>,
}

/// The first few of a list.
#[derive(Debug, Serialize, ToSchema)]
pub struct Few<T> {
    pub total: usize,
    pub pulls: Vec<T>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Overloaded {
    pub login: String,
    pub pending: i64,
}

/// Opens the filter with the standup's own window: from `since`, or the last working day.
pub async fn open(
    db: &Db,
    visibility: &Visibility,
    filter: &Filter,
    since: Option<NaiveDate>,
) -> Result<View> {
    let rules = Rules::of(state::settings(db.replica()).await?);
    let tz = filter.tz.unwrap_or(rules.settings.working_hours.timezone);
    let now = filter.as_of.map_or(View::present(), |as_of| as_of.min(View::present()));
    let today = now.with_timezone(&tz).date_naive();
    if since.is_some_and(|since| since > today) {
        return Err(BadParam::new("since", format!("is after {today}")).into());
    }
    let from =
        since.or(rules.calendar.working_day_before(today)).or(Some(today - TimeDelta::days(1)));
    let tz = filter.tz.or(Some(tz).filter(|tz| *tz != chrono_tz::UTC));
    let filter = Filter { from, to: Some(today), range: None, tz, ..filter.clone() };
    View::open(db, visibility, &filter).await
}

pub async fn report(view: &mut View) -> Result<Standup> {
    let open = Open::read(view).await?;
    let paging = Paging::first(ROWS);
    let stuck =
        open.list(view, &Picks { overdue: Some(true), ..Picks::default() }, &paging).await?;
    let moved = Picks { moved_since: Some(view.window().start), ..Picks::default() };
    let moved = open.list(view, &moved, &paging).await?;

    let people = reviewers::report(view, Depth::Headline).await?.reviewers.into_iter();
    let mut overloaded = Vec::from_iter(people.filter(|person| person.overloaded).map(|person| {
        Overloaded { login: person.login, pending: person.asked.pending.unwrap_or_default() }
    }));
    overloaded.sort_by_key(|person| std::cmp::Reverse(person.pending));

    let (mut due, titles) = milestones::progress(view).await?;
    due.retain(|milestone| {
        !milestone.is_finished() && milestone.due_on.is_some() && milestone.open > 0
    });
    due.truncate(MOST_FORECASTS);
    milestones::add_outlooks(view, &mut due, &titles).await?;
    due.retain(|m| {
        m.outlook.as_ref().is_some_and(|o| matches!(o.status, Status::AtRisk | Status::Overdue))
    });

    Ok(Standup {
        context: view.context.clone(),
        merged: latest(view, Dated::Merged).await?,
        opened: latest(view, Dated::Opened).await?,
        stuck: Few { total: stuck.total, pulls: stuck.pulls },
        target: stuck.target,
        moved: Few { total: moved.total, pulls: moved.pulls },
        overloaded,
        milestones_at_risk: due,
    })
}

async fn latest(view: &mut View, dated: Dated) -> Result<Few<Pull>> {
    let narrowing = Narrowing { dated: Some(dated), ..Narrowing::default() };
    let list = pulls::report(view, &narrowing, &Paging::first(ROWS)).await?;
    Ok(Few { total: list.total as usize, pulls: list.pulls })
}
