//! Milestones: how far along each is, and when it will be done.

use std::cmp::{Ordering, Reverse};

use chrono::{NaiveDate, TimeDelta};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use utoipa::ToSchema;

use super::forecasts::Forecaster;
pub(crate) use super::forecasts::{Basis, Forecast};
use super::releases::{self, Release};
use super::{Context, View};
use crate::analysis::stats::share;
use crate::model::{
    ForgePage, ItemKey, MilestoneMembership, Paging, Time, named_enum, start_of_day,
};
use crate::query::StayRow;
use crate::store::repos::StoredMilestone;

/// Milestones that one reply gives an outlook for.
pub(crate) const PAGE: usize = 12;
/// The open milestones with the nearest due dates that get a forecast.
const MOST_FORECASTS: usize = 50;
const MOST_POINTS: i64 = 60;
/// What is left in a milestone is often moved on just before it is closed.
const CLEARING_OUT: TimeDelta = TimeDelta::hours(1);

named_enum! {
    /// `on_track` is an 85% chance or better of meeting the due date.
    Status {
        Done = "done",
        OnTrack = "on_track",
        AtRisk = "at_risk",
        Overdue = "overdue",
        NoDueDate = "no_due_date",
        NotEnoughHistory = "not_enough_history",
    }
}

named_enum! {
    /// A minus turns the order round. Milestones without the value come last.
    MilestoneOrder {
        Name = "name", NameReversed = "-name",
        MostDone = "done", LeastDone = "-done",
        EarliestDue = "due", LatestDue = "-due",
    }
}

named_enum! {
    /// A milestone is `closed` once the forge says so, or nothing stored is left to do.
    MilestoneState { Open = "open", Closed = "closed" }
}

/// Which milestones to list, and which of them get an outlook.
pub(crate) struct Wanted {
    pub state: Option<MilestoneState>,
    pub sort: Option<MilestoneOrder>,
    pub paging: Paging,
    /// Counted from 1, within the list as `paging` cuts it.
    pub page: usize,
    pub per_page: usize,
}

impl Wanted {
    pub(crate) fn page(page: usize) -> Self {
        Self { state: None, sort: None, paging: Paging::first(usize::MAX), page, per_page: PAGE }
    }
}

impl MilestoneOrder {
    fn compare(self, a: &Progress, b: &Progress) -> Ordering {
        let (lacking, order) = match self {
            Self::Name | Self::NameReversed => {
                (Ordering::Equal, a.title.to_lowercase().cmp(&b.title.to_lowercase()))
            }
            Self::MostDone | Self::LeastDone => (
                a.done.is_none().cmp(&b.done.is_none()),
                b.done.partial_cmp(&a.done).unwrap_or(Ordering::Equal),
            ),
            Self::EarliestDue | Self::LatestDue => {
                (a.due_on.is_none().cmp(&b.due_on.is_none()), a.due_on.cmp(&b.due_on))
            }
        };
        lacking.then(if self.as_str().starts_with('-') { order.reverse() } else { order })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Milestones {
    #[serde(flatten)]
    pub context: Context,
    /// The open ones by due date, then the closed ones, newest first. Without `limit`, it has them all.
    pub milestones: Vec<Progress>,
    /// The `cursor` of the next page of `milestones`, or `null` on the last.
    pub next: Option<String>,
    /// The titles that several repositories share.
    pub releases: Vec<Release>,
    /// Which twelve have their `outlook`.
    pub page: usize,
    /// The filter leaves some items out, and with them the milestones that have no other.
    #[serde(skip)]
    pub(crate) is_filtered: bool,
}

impl Milestones {
    pub(crate) fn on_page(&self) -> impl Iterator<Item = &Progress> {
        self.milestones.iter().filter(|milestone| milestone.outlook.is_some())
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Progress {
    /// The repository, as `owner/name`.
    pub repo: String,
    /// Its number in the repository.
    pub number: i32,
    /// Its title.
    pub title: String,
    /// Its address on its forge. Generated history has none.
    pub url: Option<String>,
    /// Whether the milestone itself is closed; `null` where the source does not say.
    pub is_closed: Option<bool>,
    /// The day on which it is due.
    pub due_on: Option<NaiveDate>,
    /// Its stored issues and pull requests that are open, and pass the filter.
    pub open: i64,
    /// Those that are closed or merged, dropped ones too.
    pub closed: i64,
    /// Those of `closed` that were not delivered: issues closed as not planned or as duplicates, and unmerged pull requests.
    pub dropped: i64,
    /// Those of `closed` that are issues whose source gives no reason for the close.
    pub close_reason_unknown: i64,
    /// Neither the forge's count nor a complete listing vouches for its items, so it may have more.
    pub is_partial: bool,
    /// `closed` over all these items, from 0 to 1.
    pub done: Option<f64>,
    /// How many of the items are pull requests.
    pub pulls: i64,
    /// How many of the open items are pull requests.
    pub open_pulls: i64,
    /// GitHub's own count of items, which may be more than are stored.
    pub github_items: Option<i64>,
    /// Its status, forecast and burn-up; `null` unless it is on the page that was asked for.
    pub outlook: Option<Outlook>,
    #[serde(skip)]
    pub(super) key: ItemKey,
    #[serde(skip)]
    pub(super) closed_at: Option<Time>,
    #[serde(skip)]
    pub(crate) created_at: Option<Time>,
    /// Its items whatever the filter, by which it is judged.
    #[serde(skip)]
    pub(crate) whole_open: i64,
    #[serde(skip)]
    whole_closed: i64,
    #[serde(skip)]
    pub(crate) is_filtered: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Outlook {
    /// How the whole milestone stands, whatever the filter.
    pub status: Status,
    /// When the whole milestone will be done; `null` when it is, or there is not enough history.
    pub forecast: Option<Forecast>,
    /// Items that joined it in the window.
    pub added: usize,
    /// Items that left it in the window.
    pub moved_out: usize,
    /// Its items that were closed in the window.
    pub finished: usize,
    /// Those of `finished` that were dropped.
    pub dropped: usize,
    /// Its items on up to 60 days.
    pub burn_up: Vec<BurnPoint>,
    /// How it stood when it was closed; `null` unless it is.
    pub at_close: Option<AtClose>,
}

/// How a milestone stood when it was closed.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub(crate) struct AtClose {
    /// Items that were closed by then.
    pub done: usize,
    /// Items that were still open, with those moved out open in the hour before.
    pub carried_over: usize,
}

/// At the end of a day.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub(crate) struct BurnPoint {
    /// The day.
    pub day: NaiveDate,
    /// Items in the milestone.
    pub scope: usize,
    /// Those of them that were closed, dropped ones too.
    pub done: usize,
}

/// Those that are overdue, or unlikely to meet their due date.
pub(crate) fn at_risk(view: &View) -> Vec<Progress> {
    let mut due = progress(view);
    due.retain(|milestone| {
        !milestone.is_finished()
            && milestone.due_on.is_some()
            && milestone.open > 0
            && !milestone.is_partial
    });
    due.truncate(MOST_FORECASTS);
    add_outlooks(view, &mut due);
    due.retain(|m| {
        m.outlook.as_ref().is_some_and(|o| matches!(o.status, Status::AtRisk | Status::Overdue))
    });
    due
}

/// The unfinished ones, and those closed in the window, to which something happened in it.
pub(super) fn moved(view: &View) -> Vec<Progress> {
    let (holds, mut moved) = (view.window().holds(), FxHashSet::default());
    view.reader.each_stay(&|_| true, |key, _, stay, passes_filter| {
        let times = || {
            [
                Some(stay.joined_at),
                stay.left_at,
                stay.toggles.last().copied().filter(|_| stay.left_at.is_none()),
            ]
        };
        moved.extend((passes_filter && times().into_iter().flatten().any(holds)).then_some(key));
    });
    let mut milestones = if moved.is_empty() { Vec::new() } else { progress(view) };
    milestones.retain(|milestone| {
        moved.contains(&milestone.key)
            && milestone.closed_at.is_none_or(|at| at >= view.window().start)
    });
    milestones.truncate(MOST_FORECASTS);
    add_outlooks(view, &mut milestones);
    milestones.retain(|milestone| {
        milestone
            .outlook
            .as_ref()
            .is_some_and(|outlook| outlook.added + outlook.moved_out + outlook.finished > 0)
    });
    milestones
}

pub(crate) fn report(view: &mut View, wanted: &Wanted) -> Milestones {
    // The settings exclude nothing from a milestone.
    view.context.data.excluded = 0;
    let (mut milestones, is_named) = (progress(view), !view.filter().milestone.is_empty());
    milestones.retain(|milestone| {
        (is_named || milestone.fits_filter())
            && wanted
                .state
                .is_none_or(|state| (state == MilestoneState::Closed) == milestone.is_finished())
    });
    if let Some(sort) = wanted.sort {
        milestones.sort_by(|a, b| sort.compare(a, b));
    }
    let next = wanted.paging.cut(&mut milestones);
    let start = ((wanted.page - 1) * wanted.per_page).min(milestones.len());
    let end = start.saturating_add(wanted.per_page).min(milestones.len());
    add_outlooks(view, &mut milestones[start..end]);
    let (is_filtered, releases) = (view.reader.narrows_milestones(), releases::of(&milestones));
    Milestones {
        context: view.context.clone(),
        milestones,
        next,
        releases,
        page: wanted.page,
        is_filtered,
    }
}

pub(super) fn progress(view: &View) -> Vec<Progress> {
    let as_of = view.filter().as_of;
    let existed = |stored: &&StoredMilestone| {
        as_of.zip(stored.newest.created_at).is_none_or(|(as_of, at)| at <= as_of)
    };
    let empty = |stored: &StoredMilestone| {
        ((stored.repo_id, stored.newest.number), without_items(view, stored))
    };
    let mut all = FxHashMap::from_iter(view.reader.milestones().filter(existed).map(empty));
    view.reader.each_stay(&|_| true, |key, item, stay, passes_filter| {
        let Some(milestone) = all.get_mut(&key).filter(|_| stay.left_at.is_none()) else { return };
        let (open, closed) = (i64::from(!stay.is_closed()), i64::from(stay.is_closed()));
        milestone.whole_open += open;
        milestone.whole_closed += closed;
        if passes_filter {
            milestone.open += open;
            milestone.closed += closed;
            milestone.dropped += closed * i64::from(item.is_dropped == Some(true));
            milestone.close_reason_unknown += closed * i64::from(item.is_dropped.is_none());
            milestone.pulls += i64::from(item.is_pull());
            milestone.open_pulls += i64::from(item.is_pull()) * open;
        }
    });
    for milestone in all.values_mut() {
        milestone.done = share(milestone.closed, milestone.open + milestone.closed);
    }
    let mut all = Vec::from_iter(all.into_values());
    all.sort_by_cached_key(|m| {
        let due = if m.is_finished() { None } else { m.due_on };
        let (is_closed, repo) = (m.is_closed == Some(true), view.reader.repo_name(m.key.0));
        (is_closed, m.is_finished(), due.is_none(), due, Reverse((m.closed_at, m.number)), repo)
    });
    all
}

fn without_items(view: &View, stored: &StoredMilestone) -> Progress {
    let (repo, milestone, as_of) = (stored.repo_id, &stored.newest, view.filter().as_of);
    let closed_later = as_of.zip(milestone.closed_at).is_some_and(|(as_of, at)| at > as_of);
    let counted = milestone.open_items.zip(milestone.closed_items).filter(|_| as_of.is_none());
    let due_on = as_of.map_or(milestone.due_on, |as_of| milestone.due_as_of(as_of));
    Progress {
        repo: view.reader.repo_name(repo).to_owned(),
        number: milestone.number,
        title: milestone.title.clone(),
        url: view.forge_link(repo, ForgePage::Milestone(milestone.number)),
        is_closed: milestone.is_closed.map(|is_closed| is_closed && !closed_later),
        due_on: due_on.map(|due| due.date_naive()),
        open: 0,
        closed: 0,
        dropped: 0,
        close_reason_unknown: 0,
        is_partial: view.reader.is_partial(stored),
        done: None,
        pulls: 0,
        open_pulls: 0,
        github_items: counted.map(|(open, closed)| i64::from(open) + i64::from(closed)),
        outlook: None,
        key: (repo, milestone.number),
        created_at: milestone.created_at,
        whole_open: 0,
        whole_closed: 0,
        is_filtered: view.reader.narrows_milestones(),
        closed_at: milestone
            .closed_at
            .filter(|_| !closed_later && milestone.is_closed == Some(true)),
    }
}

impl Progress {
    /// Closed on GitHub, or with nothing stored left to do.
    pub(crate) fn is_finished(&self) -> bool {
        self.is_closed == Some(true) || (self.whole_open == 0 && self.whole_closed > 0)
    }

    /// Closed, and not known to have been dropped.
    pub(crate) fn delivered(&self) -> i64 {
        self.closed - self.dropped
    }

    fn fits_filter(&self) -> bool {
        !self.is_filtered || self.open + self.closed > 0
    }
}

/// Works out each one's outlook, and gives the stays behind them.
pub(super) fn add_outlooks(
    view: &View,
    milestones: &mut [Progress],
) -> FxHashMap<ItemKey, Vec<StayRow>> {
    let mut stays =
        view.reader.stays_in(&Vec::from_iter(milestones.iter().map(|milestone| milestone.key)));
    let mut forecaster = Forecaster::default();
    for milestone in milestones {
        let rows = stays.entry(milestone.key).or_default();
        let forecast = forecaster.forecast(view, milestone, rows);
        rows.retain(|row| row.passes_filter);
        milestone.outlook = Some(outlook(view, milestone, rows, forecast));
    }
    stays
}

/// Whether the item was still open when its milestone was closed.
pub(super) fn is_carried_over(membership: &MilestoneMembership, closed_at: Time) -> bool {
    let last_moment = membership.left_at.map_or(closed_at, |left| left.min(closed_at));
    membership.joined_at <= closed_at
        && last_moment >= closed_at - CLEARING_OUT
        && !membership.is_closed_at(last_moment)
}

fn outlook(
    view: &View,
    milestone: &Progress,
    rows: &[StayRow],
    forecast: Option<Forecast>,
) -> Outlook {
    let (filter, window) = (view.filter(), view.window());
    let stays = |rows: &[StayRow]| Vec::from_iter(rows.iter().map(|row| row.stay.clone()));
    let status = match (milestone.due_on, forecast.as_ref().and_then(|forecast| forecast.chance)) {
        _ if milestone.is_finished() => Status::Done,
        (None, _) => Status::NoDueDate,
        (Some(due), _) if due < filter.day_of(view.judged_at(milestone.key.0)) => Status::Overdue,
        (_, None) => Status::NotEnoughHistory,
        (_, Some(0.85..)) => Status::OnTrack,
        _ => Status::AtRisk,
    };
    // An item that leaves and comes back has several stays, and counts once.
    let items = |fits: &dyn Fn(&MilestoneMembership) -> bool| {
        FxHashSet::from_iter(rows.iter().filter(|row| fits(&row.stay)).map(|row| row.number))
    };
    let in_window = |time: Time| (window.start..window.end).contains(&time);
    let left = items(&|membership| membership.left_at.is_some_and(in_window));
    let at_close = |at: Time| {
        let done = items(&|membership| membership.is_member_at(at) && membership.is_closed_at(at));
        let open = items(&|membership| is_carried_over(membership, at));
        AtClose { done: done.len(), carried_over: open.difference(&done).count() }
    };
    let is_finished = |stay: &MilestoneMembership| {
        stay.left_at.is_none() && stay.closed_at().is_some_and(in_window)
    };
    Outlook {
        dropped: rows
            .iter()
            .filter(|row| row.is_dropped == Some(true) && is_finished(&row.stay))
            .count(),
        status,
        forecast,
        added: items(&|membership| in_window(membership.joined_at)).len(),
        moved_out: left.difference(&items(&|membership| membership.left_at.is_none())).count(),
        finished: items(&is_finished).len(),
        burn_up: burn_up(view, milestone, &stays(rows)),
        at_close: milestone.closed_at.map(at_close),
    }
}

/// From the day before its first item to today, or to its last change once it is finished.
fn burn_up(view: &View, milestone: &Progress, stays: &[MilestoneMembership]) -> Vec<BurnPoint> {
    let filter = view.filter();
    let Some(first) = stays.iter().map(|membership| membership.joined_at).min() else {
        return Vec::new();
    };
    let changes = stays.iter().flat_map(|membership| {
        let as_member =
            membership.toggles.iter().copied().filter(|toggle| membership.is_member_at(*toggle));
        as_member.chain([membership.joined_at]).chain(membership.left_at)
    });
    let last_change = changes.max().unwrap_or(first);
    let until = if milestone.is_finished() { first } else { view.known_until(milestone.key.0) };
    let last = filter.day_of(last_change.max(until));
    let days = (last - filter.day_of(first)).num_days() + 1;
    let step = (days + MOST_POINTS - 1) / MOST_POINTS;
    let days = (0..=(days + step - 1) / step).rev().map(|back| last - TimeDelta::days(back * step));
    let days = Vec::from_iter(days);
    let end_of = |day: &NaiveDate| start_of_day(*day + TimeDelta::days(1), filter.tz);
    let ends = Vec::from_iter(days.iter().map(end_of));
    // Each stay adds to a run of points, so only where runs begin and end is noted.
    let first_after = |time: &Time| ends.partition_point(|end| end <= time);
    let (mut scope, mut done) = (vec![0; ends.len() + 1], vec![0; ends.len() + 1]);
    let add = |changes: &mut [isize], from: usize, to: usize| {
        if from < to {
            changes[from] += 1;
            changes[to] -= 1;
        }
    };
    for membership in stays {
        let joined = first_after(&membership.joined_at);
        let left = membership.left_at.as_ref().map_or(ends.len(), first_after);
        add(&mut scope, joined, left);
        let mut open_since = joined;
        for closed in membership.toggles.chunks(2) {
            let reopened = closed.get(1).map_or(left, first_after).min(left);
            add(&mut done, first_after(&closed[0]).max(open_since), reopened);
            open_since = open_since.max(reopened);
        }
    }
    let mut point = BurnPoint { day: last, scope: 0, done: 0 };
    let next = |(day, (scope, done)): (NaiveDate, (isize, isize))| {
        let (scope, done) =
            (point.scope.saturating_add_signed(scope), point.done.saturating_add_signed(done));
        point = BurnPoint { day, scope, done };
        point
    };
    days.into_iter().zip(scope.into_iter().zip(done)).map(next).collect()
}
