//! What a team needs at its standup.

use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{self, Progress, Status};
use super::pulls::{self, Pull};
use super::queue::{Open, Picks, Waiting};
use super::{Context, View};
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
    let now = View::moment_of(filter);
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
    let stuck = Picks { overdue: Some(true), ..Picks::default() };
    let moved = Picks { moved_since: Some(view.window().start), ..Picks::default() };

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
        stuck: open.first_few(view, &stuck, ROWS).await?,
        target: view.reader.rules.settings.targets.review_wait.into(),
        moved: open.first_few(view, &moved, ROWS).await?,
        overloaded: overloaded(view).await?,
        milestones_at_risk: due,
    })
}

async fn overloaded(view: &mut View) -> Result<Vec<Overloaded>> {
    let most = i64::from(view.reader.rules.settings.targets.overloaded_at.get());
    let rows = view.reader.pending().await?.into_iter().filter(|row| row.pending >= most);
    let people = Vec::from_iter(rows.filter_map(|row| Some((row.actor_id?, row.pending))));
    let actors = view.reader.actors(people.iter().map(|(id, _)| *id)).await?;
    let named =
        people.into_iter().map(|(id, pending)| Overloaded { login: actors.login(id), pending });
    let mut overloaded = Vec::from_iter(named);
    overloaded.sort_by(|a, b| (b.pending, &a.login).cmp(&(a.pending, &b.login)));
    Ok(overloaded)
}

async fn latest(view: &mut View, dated: Dated) -> Result<Few<Pull>> {
    let narrowing = Narrowing { dated: Some(dated), ..Narrowing::default() };
    let list = pulls::report(view, &narrowing, &Paging::first(ROWS)).await?;
    Ok(Few { total: list.total as usize, pulls: list.pulls })
}
