//! Reviewer load: who reviews, who is asked, and who is waited for.

mod load;
mod mergers;
mod requests;

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use rustc_hash::FxHashSet;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use mergers::{Merger, Merges};
pub(crate) use requests::Requests;

use self::load::{Load, Loads};
use self::requests::Tallies;
use super::{Bucket, Context, Depth, View};
use crate::analysis::stats::share;
use crate::model::dimensions::TEAM;
use crate::model::{ActorId, Asked, Period};
use crate::query::{Focus, Result};

/// The people of the heat map, and each side of who reviews whom.
pub(crate) const MOST_PEOPLE: usize = 15;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Reviewers {
    #[serde(flatten)]
    pub context: Context,
    /// Everyone who reviewed or was asked in the window, or has a request pending.
    pub reviewers: Vec<Reviewer>,
    /// The `cursor` of the next page of `reviewers`, or `null` on the last.
    pub next: Option<String>,
    /// Those who reviewed in the period to compare with, and are not among `reviewers`. Who did most comes first.
    pub absent: Vec<Absent>,
    #[serde(flatten)]
    pub merges: Merges,
    /// The requests to each team.
    pub teams: Vec<TeamRequests>,
    /// How many people reviewed in the window.
    pub active: usize,
    /// The sum of everyone's `pulls_reviewed`, in which a pull request counts once for each reviewer.
    pub pulls_reviewed: i64,
    /// Pull requests that any person reviewed in the window, each once, whichever reviewers the filter picks.
    pub distinct_pulls_reviewed: i64,
    /// The fewest people who together account for half of that sum.
    pub carry_half: Option<usize>,
    /// The same for the period to compare with.
    pub previous_carry_half: Option<usize>,
    /// Pull requests open in the window whose source has no review requests.
    pub requests_unknown: i64,
    /// Pull requests open in the window whose source has no reviews.
    pub reviews_unknown: i64,
    /// A person with this many pending requests is overloaded.
    pub overloaded_at: u32,
    /// The busiest reviewers' pull requests over time.
    pub heat_map: HeatMap,
    /// For the 15 busiest reviewers, the 15 authors whom they review most.
    pub pairs: Vec<Pair>,
    /// Approvals by passers-by in the window. They count as load, and approve nothing.
    pub discounted_approvals: i64,
    #[serde(skip)]
    pub(crate) totals: Totals,
}

/// Over all people and teams, whoever is shown.
#[derive(Debug)]
pub(crate) struct Totals {
    pub requests: Option<i64>,
    pub unanswered: Option<i64>,
    pub pending: Option<i64>,
    pub overloaded: i64,
    /// The most pull requests that one person reviewed.
    pub most_reviewed: i64,
}

impl Reviewers {
    /// Those of `reviewers` who reviewed in the window.
    pub(crate) fn shown(&self) -> &[Reviewer] {
        &self.reviewers[..self.reviewers.partition_point(|person| person.pulls_reviewed > 0)]
    }
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Reviewer {
    /// Their present login.
    pub login: String,
    /// Pull requests that they reviewed in the window.
    pub pulls_reviewed: i64,
    /// Their share of all reviewing, from 0 to 1. Everyone's add up to 1.
    pub share: Option<f64>,
    /// The share of `distinct_pulls_reviewed` that they reviewed, from 0 to 1.
    pub share_of_pulls: Option<f64>,
    /// Pull requests that they reviewed in the period to compare with.
    pub previous_pulls_reviewed: i64,
    /// Pull requests that they reviewed in each of the heat map's periods.
    pub series: Vec<i64>,
    /// Their latest review in the picked repositories, whatever the window.
    pub last_review_at: Option<DateTime<Utc>>,
    /// Reviews that they gave in the window.
    pub reviews: i64,
    /// Those of the reviews that were approvals given as a passer-by.
    pub discounted_approvals: i64,
    /// The lines of the pull requests that they reviewed, where those are known.
    pub lines_reviewed: Option<i64>,
    #[serde(flatten)]
    pub asked: Requests,
    /// They have `overloaded_at` or more requests pending.
    pub overloaded: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Absent {
    /// Their present login.
    pub login: String,
    /// Pull requests that they reviewed in the period to compare with.
    pub previous_pulls_reviewed: i64,
    /// Their latest review in the picked repositories, whatever the window.
    pub last_review_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TeamRequests {
    /// The team that was asked.
    pub team: String,
    #[serde(flatten)]
    pub asked: Requests,
}

/// Pull requests reviewed over the window, by its 15 busiest reviewers.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct HeatMap {
    /// The length of its periods: weeks, or longer ones where there would be over 60.
    pub by: Period,
    /// Its periods, up to the end of the data.
    pub weeks: Vec<Bucket>,
    /// Each of those reviewers, the busiest first.
    pub rows: Vec<HeatRow>,
    /// How many people reviewed in the window.
    pub active: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct HeatRow {
    /// Their present login.
    pub login: String,
    /// Pull requests that they reviewed in each period.
    pub pulls_reviewed: Vec<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Pair {
    /// The reviewer's login.
    pub reviewer: String,
    /// The login of the pull requests' owner.
    pub author: String,
    /// That owner's pull requests which they reviewed in the window.
    pub pulls_reviewed: i64,
}

pub(crate) fn report(view: &View, depth: Depth) -> Result<Reviewers> {
    let window = view.window();
    let (mut loads, mut requests) = (Loads::new(view, depth)?, Tallies::new(view));
    let (reader, holds, overlaps) = (&view.reader, window.holds(), window.overlaps());
    let picking = reader.picking(Focus::Reviewers);
    let earlier =
        reader.reviews(picking, view.window_before()).filter(|(_, review)| !review.is_bot);
    earlier.for_each(|(_, review)| loads.add_before(review));
    let (mut requests_unknown, mut are_some_known, mut distinct_pulls_reviewed) = (0, false, 0);
    let mut reviews_unknown = 0;
    reader.pulls(picking, window).for_each(|pull| {
        let reviews =
            pull.reviews().iter().filter(|review| !review.is_bot && holds(review.when.at));
        distinct_pulls_reviewed += i64::from(reviews.clone().next().is_some());
        reviews
            .filter(|review| reader.admits_act(picking, review))
            .for_each(|review| loads.add(&pull, review));
        if depth == Depth::Full {
            let made = pull
                .requests()
                .iter()
                .filter(|request| !request.is_assignment && holds(request.when.at));
            made.filter(|request| reader.admits_request(picking, request))
                .for_each(|request| requests.add(request));
        }
        if overlaps(&pull) {
            requests_unknown += i64::from(!pull.requests_known);
            are_some_known |= pull.requests_known;
            reviews_unknown += i64::from(pull.reviewed.is_none());
        }
    });

    let unasked = Requests::none(are_some_known || requests_unknown == 0);
    let mut asked = requests.finish(view, &unasked);
    let reviewed = loads.of.iter().filter(|(_, load)| load.reviews > 0).map(|(id, _)| *id);
    let ids = FxHashSet::from_iter(reviewed.chain(asked.keys().filter_map(Asked::person)));
    let actors = view.reader.accounts();
    let overloaded_at = view.terms().targets.overloaded_at.get();
    let pulls_reviewed = loads.of.values().map(|load| load.pulls).sum();
    let last_reviews = reader.last_reviews();
    let gone = loads.of.iter().filter(|(id, load)| load.pulls_before > 0 && !ids.contains(id));
    let mut absent = Vec::from_iter(gone.map(|(id, load)| Absent {
        login: actors.login(*id),
        previous_pulls_reviewed: load.pulls_before,
        last_review_at: last_reviews.get(id).copied(),
    }));
    absent.retain(|person| view.shows(&person.login));
    absent.sort_by_cached_key(|person| {
        (Reverse(person.previous_pulls_reviewed), person.login.clone())
    });
    let (idle, mut ids) = (Load::default(), Vec::from_iter(ids));
    let load_of = |id: &ActorId| loads.of.get(id).unwrap_or(&idle);
    ids.sort_by_cached_key(|id| {
        let pending = asked.get(&Asked::Person(*id)).unwrap_or(&unasked).pending;
        (Reverse((load_of(id).pulls, pending)), actors.get(*id).map(|actor| &actor.login), *id)
    });
    let person = |id: ActorId| {
        let asked = asked.remove(&Asked::Person(id)).unwrap_or_else(|| unasked.clone());
        let &Load { pulls, reviews, lines, discounted_approvals, pulls_before, .. } = load_of(&id);
        let reviewer = Reviewer {
            login: actors.login(id),
            pulls_reviewed: pulls,
            share: share(pulls, pulls_reviewed),
            share_of_pulls: share(pulls, distinct_pulls_reviewed),
            previous_pulls_reviewed: pulls_before,
            series: loads.series(load_of(&id)),
            last_review_at: last_reviews.get(&id).copied(),
            reviews,
            discounted_approvals,
            lines_reviewed: lines,
            overloaded: asked.pending >= Some(overloaded_at.into()),
            asked,
        };
        (id, reviewer)
    };
    let mut people = Vec::from_iter(ids.into_iter().map(person));
    let team = |(whom, asked)| match whom {
        Asked::Team(team) => Some(TeamRequests { team, asked }),
        Asked::Person(_) => None,
    };
    let mut teams = Vec::from_iter(asked.into_iter().filter_map(team));
    teams.sort_by_cached_key(|team| (Reverse(team.asked.requests), team.team.clone()));

    let active = people.iter().take_while(|(_, person)| person.pulls_reviewed > 0).count();
    let carry = carry_half(people.iter().map(|(_, person)| person.pulls_reviewed).collect());
    let all_requests =
        people.iter().map(|(_, person)| &person.asked).chain(teams.iter().map(|team| &team.asked));
    let sum = |count: fn(&Requests) -> Option<i64>| all_requests.clone().map(count).sum();
    let totals = Totals {
        requests: sum(|person| person.requests),
        unanswered: sum(|person| person.unanswered),
        pending: sum(|person| person.pending),
        overloaded: people.iter().filter(|(_, person)| person.overloaded).count() as i64,
        most_reviewed: people.first().map_or(0, |(_, person)| person.pulls_reviewed),
    };
    people.retain(|(_, person)| view.shows(&person.login));
    teams.retain(|team| !view.hides(&TEAM, &team.team));
    let shown = people.partition_point(|(_, person)| person.pulls_reviewed > 0);
    // Each pair is a figure about its author too.
    let has_pairs = depth == Depth::Full && !view.context.data.individuals_hidden;
    let pairs = if has_pairs { loads.pairs(view, &people[..shown]) } else { Vec::new() };
    let heat_map = loads.heat_map(&people[..shown]);
    Ok(Reviewers {
        context: view.context.clone(),
        active,
        pulls_reviewed,
        distinct_pulls_reviewed,
        next: None,
        absent,
        merges: if depth == Depth::Full { mergers::count(view) } else { Merges::default() },
        carry_half: carry,
        totals,
        previous_carry_half: carry_half(loads.of.values().map(|load| load.pulls_before).collect()),
        reviewers: people.into_iter().map(|(_, person)| person).collect(),
        teams,
        requests_unknown,
        reviews_unknown,
        overloaded_at,
        heat_map,
        pairs,
        discounted_approvals: loads.of.values().map(|load| load.discounted_approvals).sum(),
    })
}

fn carry_half(mut counts: Vec<i64>) -> Option<usize> {
    counts.sort_by_key(|count| Reverse(*count));
    let (total, mut carried) = (counts.iter().sum::<i64>(), 0);
    let reaches_half = |count: &i64| {
        carried += count;
        total > 0 && carried * 2 >= total
    };
    counts.iter().position(reaches_half).map(|index| index + 1)
}
