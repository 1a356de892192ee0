//! What a team needs at its standup.

use std::collections::HashMap;

use chrono::{Datelike, NaiveDate, TimeDelta};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{self, Progress};
use super::pulls::{self, Few, Pull};
use super::queue::{Listing, Picks, QueueSection, Waiting};
use super::{Context, View};
use crate::model::{BadParam, Dated, Filter, ListFilter, Paging, Visibility};
use crate::query::Result;
use crate::snapshot::Snapshots;

/// Rows in each list, unless a number is asked for.
pub(crate) const ROWS: usize = 100;

/// Its window runs from the last working day to today.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Standup {
    #[serde(flatten)]
    pub context: Context,
    pub merged: Few<Pull>,
    pub opened: Few<Pull>,
    /// Past the target of a wait on reviewers, on the author or on a merge. What passed it last
    /// comes first. Under `team`, it has both what the team owes and what it wrote.
    pub stuck: Few<Waiting>,
    /// `null` without `team`.
    pub team_stuck: Option<TeamStuck>,
    /// How long a pull request may wait on reviewers.
    pub target: String,
    /// Open pull requests that no person has touched for long. They are not in `stuck`.
    pub dormant: usize,
    /// The dormant ones that never had a response, or still have a pending request. They are
    /// listed only in the first standup of a week, and `null` in the others.
    pub unanswered: Option<Few<Waiting>>,
    /// Opened earlier, and in other hands than before the window.
    pub moved: Few<Waiting>,
    pub overloaded: Vec<Overloaded>,
    /// Overdue, or with less than an 85% chance of meeting the due date.
    pub milestones_at_risk: Vec<Progress>,
}

/// The two parts of `stuck` in a team's standup.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TeamStuck {
    /// It waits on the team or on a member, whoever wrote it.
    pub owed: Few<Waiting>,
    /// The team wrote it, and it waits on others.
    pub elsewhere: Few<Waiting>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Overloaded {
    pub login: String,
    pub pending: i64,
}

/// Opens the filter with the standup's own window: from `since`, or the last working day.
pub(crate) async fn open(
    snapshots: &Snapshots,
    visibility: &Visibility,
    filter: &Filter,
    since: Option<NaiveDate>,
) -> Result<View> {
    View::open(snapshots, visibility, &self::filter(snapshots, filter, since).await?).await
}

/// The filter with that window. A team's standup goes by the team's working hours.
pub(crate) async fn filter(
    snapshots: &Snapshots,
    filter: &Filter,
    since: Option<NaiveDate>,
) -> Result<Filter> {
    let rules = snapshots.now().await?.catalog.rules.clone();
    let terms = rules.terms_of_teams(&filter.team);
    let tz = filter.tz.unwrap_or(terms.hours.timezone);
    let filter = &filter.in_zone(filter.tz.or(Some(tz).filter(|tz| *tz != chrono_tz::UTC)));
    let now = filter.moment();
    let today = now.with_timezone(&tz).date_naive();
    if since.is_some_and(|since| since > today) {
        return Err(BadParam::new("since", format!("is after {today}")).into());
    }
    let from =
        since.or(terms.calendar.working_day_before(today)).or(Some(today - TimeDelta::days(1)));
    Ok(Filter { from, to: Some(today), range: None, ..filter.clone() })
}

pub(crate) fn report(view: &View) -> Result<Standup> {
    with_rows(view, ROWS)
}

/// Each list has at most `rows` pull requests.
pub(crate) fn with_rows(view: &View, rows: usize) -> Result<Standup> {
    let listing = Listing::read(view, &Picks::whole())?;
    let (is_for_team, days) = (!view.filter().team.is_empty(), view.filter().days());
    let starts_week = days.from.iso_week() != days.to.iso_week();
    let stuck = |owed| Picks { owed, ..Picks::stuck() };
    let moved = Picks { moved_since: Some(view.window().start), ..Picks::default() };
    let mut lists = vec![(stuck(None), rows), (moved, rows)];
    lists.extend(starts_week.then(|| (Picks::section(QueueSection::Unanswered), rows)));
    lists.extend(
        [true, false].iter().filter(|_| is_for_team).map(|owed| (stuck(Some(*owed)), rows)),
    );
    let mut lists = listing.first_few(view, &lists).into_iter();
    let mut next = || lists.next().unwrap_or(Few { total: 0, pulls: Vec::new() });
    let (stuck, moved, unanswered) = (next(), next(), starts_week.then(&mut next));
    let team_stuck = is_for_team.then(|| TeamStuck { owed: next(), elsewhere: next() });

    Ok(Standup {
        context: view.context.clone(),
        merged: latest(view, Dated::Merged, rows)?,
        opened: latest(view, Dated::Opened, rows)?,
        stuck,
        team_stuck,
        dormant: listing.count(&Picks { dormant: Some(true), ..Picks::default() }),
        unanswered,
        target: view.terms().targets.review_wait.into(),
        moved,
        overloaded: overloaded(view),
        milestones_at_risk: milestones::at_risk(view),
    })
}

fn overloaded(view: &View) -> Vec<Overloaded> {
    let most = i64::from(view.terms().targets.overloaded_at.get());
    let (mut people, actors) = (HashMap::<_, i64>::new(), view.reader.accounts());
    for person in view.reader.pending().filter_map(|(_, request)| request.asked.person()) {
        *people.entry(person).or_default() += 1;
    }
    people.retain(|_, pending| *pending >= most);
    let named =
        people.into_iter().map(|(id, pending)| Overloaded { login: actors.login(id), pending });
    let mut overloaded = Vec::from_iter(named.filter(|person| view.shows(&person.login)));
    overloaded.sort_by(|a, b| (b.pending, &a.login).cmp(&(a.pending, &b.login)));
    overloaded
}

fn latest(view: &View, dated: Dated, rows: usize) -> Result<Few<Pull>> {
    let list_filter = ListFilter { dated: Some(dated), ..ListFilter::default() };
    let list = pulls::report(view, &list_filter, &Paging::first(rows))?;
    Ok(Few { total: list.total as usize, pulls: list.pulls })
}
