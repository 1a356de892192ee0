//! How a period went, for one team or for all.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;
use utoipa::ToSchema;

use super::compare::{Figure, Figures, MetricInfo, Tally};
use super::pulls::{self, Few, Pull};
use super::queue::{self, Listing, Picks, Waiting};
use super::teams::named;
use super::{Bucket, Context, View};
use crate::model::dimensions::{REPO, TEAM};
use crate::model::{ActorId, Dated, Filter, ListFilter, Measure, Paging, Range, Second, Sort};
use crate::query::{Focus, Result};

const METRICS: [&str; 7] = [
    "opened",
    "merged",
    "time_to_merge",
    "first_response",
    "rounds",
    "response_on_target",
    "merge_on_target",
];
const ROWS: usize = 5;
/// Someone is new for this long after joining the team, or after their first pull request.
const NEW_FOR: TimeDelta = TimeDelta::days(90);

/// Its findings are at `/attention`, and its agreements at `/agreements`.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Retro {
    #[serde(flatten)]
    pub context: Context,
    /// What each metric in the figures means.
    pub metrics: Vec<MetricInfo>,
    /// The days of each point in the figures' series.
    pub periods: Vec<Bucket>,
    /// Each metric's figure, by the metric's name.
    #[schema(value_type = BTreeMap<String, Figure>)]
    pub figures: Figures,
    /// What the team wrote that is past its target now, the longest wait first.
    pub stuck: Few<Waiting>,
    /// The slowest merges in the window.
    pub slowest: Vec<Pull>,
    /// The other teams on which its open pull requests wait now, the most first. It is empty unless the filter has one team.
    pub waits_on: Vec<Debt>,
    /// The other teams whose open pull requests wait on it now.
    pub waited_on_by: Vec<Debt>,
    /// Members who joined, or opened their first pull request, in the 90 days before the window's end. Hidden people are left out.
    pub new_members: Vec<NewMember>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Debt {
    /// The other team's slug.
    pub team: String,
    /// Open pull requests that are not dormant.
    pub pulls: usize,
}

/// What they have done since they came.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct NewMember {
    /// Their present login.
    pub login: String,
    /// The day on which they came.
    pub since: NaiveDate,
    /// Pull requests that they have opened.
    pub opened: i64,
    /// Those of them that were merged.
    pub merged: i64,
    /// The day of the first of those merges.
    pub first_merge: Option<NaiveDate>,
    /// Others' pull requests that they have reviewed.
    pub reviewed: i64,
}

/// The filter of a weekly brief: the last seven days, unless it has a window that is not a dashboard's usual one.
pub(crate) fn of_a_week(filter: &Filter) -> Filter {
    let has_own = filter.from.or(filter.to).is_some()
        || filter.range.is_some_and(|range| !Range::ALL.contains(&range));
    if has_own { filter.clone() } else { Filter { range: Some(Range::Days(7)), ..filter.clone() } }
}

pub(crate) fn report(view: &View) -> Result<Retro> {
    let metrics = named(&METRICS);
    let tally = Tally::read(view, &REPO, &metrics)?;
    let slowest = ListFilter {
        dated: Some(Dated::Merged),
        measure: Some(Measure::TimeToMerge),
        sort: Some(Sort::Slowest),
        ..ListFilter::default()
    };
    let longest = Picks { sort: Some(queue::QueueOrder::Longest), ..Picks::stuck() };
    let stuck = Listing::read(view, &Picks::default())?.first_few(view, &[(longest, ROWS)]).pop();
    let mut stuck = stuck.unwrap_or(Few { total: 0, pulls: Vec::new() });
    view.hide_in_waiting(&mut stuck.pulls);
    let team = if let [team] = &view.filter().team[..] {
        Some(view.reader.rules.settings.present_team(team))
    } else {
        None
    };
    let [waits_on, waited_on_by] =
        team.as_deref().map(|team| queue::between_teams(view, team)).unwrap_or_default().map(
            |counts| {
                let shown = counts.into_iter().filter(|(team, _)| !view.hides(&TEAM, team));
                let mut debts = Vec::from_iter(shown.map(|(team, pulls)| Debt { team, pulls }));
                debts.sort_by_key(|debt| Reverse(debt.pulls));
                debts
            },
        );
    Ok(Retro {
        context: view.merge_context(),
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        figures: tally.figures(tally.overall()),
        periods: tally.into_periods(),
        stuck,
        slowest: pulls::report(view, &slowest, &Paging::first(ROWS))?.pulls,
        waits_on,
        waited_on_by,
        new_members: team.map(|team| new_members(view, &team)).unwrap_or_default(),
    })
}

/// The newest first.
fn new_members(view: &View, team: &str) -> Vec<NewMember> {
    let (reader, filter) = (&view.reader, view.filter());
    let end = view.window().end.min(view.now());
    // Where the data itself is new, everyone's first pull request is.
    let data_start = reader.first_opening().map_or(end, |first| first + NEW_FOR);
    let first_pull = |person: ActorId| {
        let firsts = reader.picked().filter_map(|repo| repo.history().earliest.get(&person)?.0[0]);
        firsts.map(|(at, _)| at.time()).min().filter(|first| *first >= data_start)
    };
    let mut members = BTreeMap::new();
    for (person, _, tenure) in reader
        .known_teams
        .roster
        .memberships()
        .filter(|(_, slug, tenure)| *slug == team && tenure.holds(end.timestamp() - 1))
    {
        let Some(since) = tenure
            .since
            .or_else(|| first_pull(person))
            .filter(|since| (end - NEW_FOR..end).contains(since))
        else {
            continue;
        };
        let login = reader.accounts().login(person);
        let member = NewMember {
            since: filter.day_of(since),
            login,
            opened: 0,
            merged: 0,
            first_merge: None,
            reviewed: 0,
        };
        members.extend(view.shows(&member.login).then_some((person, member)));
    }
    let lately = Bucket { from: filter.day_of(end - NEW_FOR), to: filter.to }.window(filter.tz);
    let is_since = |member: &NewMember, at: Second| {
        lately.holds()(at) && filter.day_of(at.time()) >= member.since
    };
    for pull in (!members.is_empty())
        .then(|| reader.pulls(reader.picking(Focus::AnyTeam), lately))
        .into_iter()
        .flatten()
    {
        for (person, member) in &mut members {
            member.reviewed += i64::from(
                pull.reviews()
                    .iter()
                    .any(|review| review.actor == *person && is_since(member, review.when.at)),
            );
            if pull.owner() == Some(*person) && is_since(member, pull.opened_at) {
                let merge =
                    Some(pull.ended_at).filter(|at| pull.is_merged() && is_since(member, *at));
                member.opened += 1;
                member.merged += i64::from(merge.is_some());
                member.first_merge = member
                    .first_merge
                    .into_iter()
                    .chain(merge.map(|at| filter.day_of(at.time())))
                    .min();
            }
        }
    }
    let mut members = Vec::from_iter(members.into_values());
    members.sort_by_cached_key(|member| (Reverse(member.since), member.login.clone()));
    members
}
