//! What a team needs at its standup.

use std::collections::HashMap;

use chrono::{Datelike, TimeDelta};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{self, Progress};
use super::pulls::{self, Few, Pull};
use super::queue::{Listing, Picks, QueueSection, Waiting};
use super::{Bucket, Context, View};
use crate::model::{BadParam, Dated, Filter, ListFilter, Paging, Range, Since, Visibility};
use crate::query::{Focus, OpenPull, Result};
use crate::snapshot::Snapshots;

/// Rows in each list, unless a number is asked for.
pub(crate) const ROWS: usize = 100;

/// Its window runs from the last working day to today.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Standup {
    #[serde(flatten)]
    pub context: Context,
    /// What was merged in the window.
    pub merged: Few<Pull>,
    /// What was opened in the window.
    pub opened: Few<Pull>,
    /// What was closed without a merge in the window.
    pub closed: Few<Pull>,
    /// Past the target of a wait on reviewers, on the author or on a merge. What passed it last
    /// comes first. Under `team`, it has both what the team owes and what it wrote.
    pub stuck: Few<Waiting>,
    /// How many of `stuck` passed their target in the window.
    pub newly_stuck: usize,
    /// Stuck when the window began, and since then merged or moving again.
    pub unstuck: Few<Pull>,
    /// Those of the dormant ones that became so in the window.
    pub newly_dormant: Few<Waiting>,
    /// The two parts of `stuck`; `null` without `team`.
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
    /// People with too many requests pending.
    pub overloaded: Vec<Overloaded>,
    /// Overdue, or with less than an 85% chance of meeting the due date.
    pub milestones_at_risk: Vec<Progress>,
    /// Those that gained, lost or closed items in the window.
    pub milestones_moved: Vec<Progress>,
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
    /// Their present login.
    pub login: String,
    /// Requests that are pending for them.
    pub pending: i64,
}

/// Opens the filter with the standup's own window: from `since`, or the last working day.
pub(crate) async fn open(
    snapshots: &Snapshots,
    visibility: &Visibility,
    filter: &Filter,
    since: Option<Since>,
) -> Result<View> {
    let filter = self::filter(snapshots, filter, since).await?;
    with_its_start(snapshots, View::open(snapshots, visibility, &filter).await?).await
}

/// A standup says what changed, so it needs how things stood when its window began.
pub(crate) async fn with_its_start(snapshots: &Snapshots, mut view: View) -> Result<View> {
    view.look_back(snapshots, view.window().start).await?;
    Ok(view)
}

/// The filter with that window. A team's standup goes by the team's working hours.
pub(crate) async fn filter(
    snapshots: &Snapshots,
    filter: &Filter,
    since: Option<Since>,
) -> Result<Filter> {
    let rules = snapshots.now().await?.catalog.rules.clone();
    let terms = rules.terms_of_teams(&filter.team);
    let tz = filter.tz.unwrap_or(terms.hours.timezone);
    let filter = &filter.in_zone(filter.tz.or(Some(tz).filter(|tz| *tz != chrono_tz::UTC)));
    let now = filter.moment();
    let today = now.with_timezone(&tz).date_naive();
    // Navigation carries the dashboards' usual ranges here, which nobody means for a standup.
    let range = filter.range.filter(|range| !Range::ALL.contains(range));
    let since = match (since, range) {
        (Some(Since::Day(day)), _) => Some(day),
        (Some(Since::DaysAgo(days)), _) | (None, Some(Range::Days(days))) => {
            Some(today - TimeDelta::days(days.into()))
        }
        (None, Some(range)) => {
            Bucket::of_range(range, today, rules.settings.sprints)?.map(|days| days.from)
        }
        (None, None) => None,
    };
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
    let newly = |picks| Picks { newly_since: Some(view.window().start), ..picks };
    let dormant = Picks { dormant: Some(true), ..Picks::default() };
    let mut lists = vec![(stuck(None), rows), (moved, rows), (newly(dormant.clone()), rows)];
    lists.extend(starts_week.then(|| (Picks::section(QueueSection::Unanswered), rows)));
    lists.extend(
        [true, false].iter().filter(|_| is_for_team).map(|owed| (stuck(Some(*owed)), rows)),
    );
    let mut lists = listing.first_few(view, &lists).into_iter();
    let mut next = || lists.next().unwrap_or(Few { total: 0, pulls: Vec::new() });
    let (stuck, moved, newly_dormant, unanswered) =
        (next(), next(), next(), starts_week.then(&mut next));
    let team_stuck = is_for_team.then(|| TeamStuck { owed: next(), elsewhere: next() });

    Ok(Standup {
        context: view.context.clone(),
        merged: latest(view, Dated::Merged, rows)?,
        opened: latest(view, Dated::Opened, rows)?,
        stuck,
        team_stuck,
        closed: latest(view, Dated::Closed, rows)?,
        newly_stuck: listing.count(&newly(Picks::stuck())),
        unstuck: unstuck(view, rows),
        newly_dormant,
        milestones_moved: milestones::moved(view),
        dormant: listing.count(&dormant),
        unanswered,
        target: view.terms().targets.review_wait.into(),
        moved,
        overloaded: overloaded(view),
        milestones_at_risk: milestones::at_risk(view),
    })
}

/// Those that had waited longest come first.
fn unstuck(view: &View, rows: usize) -> Few<Pull> {
    let (start, mut freed) = (view.window().start, Vec::new());
    let then = view.reader_before(start).into_iter();
    for (then, earlier) in then.flat_map(|then| {
        then.open_pulls(then.picking(Focus::WithOwed)).map(move |pull| (then, pull))
    }) {
        let Some(pull) = view.reader.entry(earlier.pull.key()).filter(|_| then.is_stuck(&earlier))
        else {
            continue;
        };
        let is_moving = |open: OpenPull<'_>| {
            view.reader.is_active(&open) && !view.reader.is_stuck(&open) && open.since >= start
        };
        freed.extend(
            (pull.is_merged() || view.reader.open_pull(pull).is_some_and(is_moving))
                .then_some((earlier.since, pull.key())),
        );
    }
    freed.sort();
    Few {
        total: freed.len(),
        pulls: pulls::by_keys(view, freed.iter().take(rows).map(|(_, key)| *key)).collect(),
    }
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
