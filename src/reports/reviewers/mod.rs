//! Reviewer load: who reviews, who is asked, and who is waited for.

mod load;
mod requests;

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use requests::Requests;

use self::load::{Load, Loads};
use self::requests::Tallies;
use super::{Bucket, Context, Depth, View};
use crate::analysis::stats::share;
use crate::model::dimensions::TEAM;
use crate::model::{ActorId, Asked};
use crate::query::{Focus, Result};

/// The people of the heat map, and each side of who reviews whom.
pub(crate) const MOST_PEOPLE: usize = 15;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Reviewers {
    #[serde(flatten)]
    pub context: Context,
    /// Everyone who reviewed or was asked in the window, or has a request pending.
    pub reviewers: Vec<Reviewer>,
    pub teams: Vec<TeamRequests>,
    /// How many reviewed at all, and the sum of their `pulls_reviewed`.
    pub active: usize,
    pub pulls_reviewed: i64,
    /// The fewest people who together account for half of that sum.
    pub carry_half: Option<usize>,
    /// The same for the period to compare with.
    pub previous_carry_half: Option<usize>,
    /// Pull requests open in the window whose source has no review requests.
    pub requests_unknown: i64,
    /// A person with this many pending requests is overloaded.
    pub overloaded_at: u32,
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
}

impl Reviewers {
    /// Those of `reviewers` who reviewed in the window.
    pub(crate) fn shown(&self) -> &[Reviewer] {
        &self.reviewers[..self.reviewers.partition_point(|person| person.pulls_reviewed > 0)]
    }
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Reviewer {
    pub login: String,
    pub pulls_reviewed: i64,
    /// Of the sum over everyone.
    pub share: Option<f64>,
    pub reviews: i64,
    /// Those of the reviews that were approvals given as a passer-by.
    pub discounted_approvals: i64,
    /// The size of the pull requests reviewed, where it is known.
    pub lines_reviewed: Option<i64>,
    #[serde(flatten)]
    pub asked: Requests,
    pub overloaded: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TeamRequests {
    pub team: String,
    #[serde(flatten)]
    pub asked: Requests,
}

/// Pull requests reviewed in the window's last 26 weeks of data, by their 15 busiest reviewers.
#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct HeatMap {
    pub weeks: Vec<Bucket>,
    pub rows: Vec<HeatRow>,
    /// How many people reviewed in these weeks.
    pub active: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct HeatRow {
    pub login: String,
    pub pulls_reviewed: Vec<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Pair {
    pub reviewer: String,
    pub author: String,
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
    let (mut requests_unknown, mut are_some_known) = (0, false);
    reader.pulls(picking, window).for_each(|pull| {
        let reviews =
            pull.reviews().iter().filter(|review| !review.is_bot && holds(review.when.at));
        reviews
            .filter(|review| reader.admits_act(picking, review))
            .for_each(|review| loads.add(&pull, review));
        if depth == Depth::Full {
            let made = pull.requests().iter().filter(|request| holds(request.when.at));
            made.filter(|request| reader.admits_request(picking, request))
                .for_each(|request| requests.add(request));
        }
        if overlaps(&pull) {
            requests_unknown += i64::from(!pull.requests_known);
            are_some_known |= pull.requests_known;
        }
    });

    let unasked = Requests::none(are_some_known || requests_unknown == 0);
    let mut asked = requests.finish(view, &unasked);
    let reviewed = loads.of.iter().filter(|(_, load)| load.reviews > 0).map(|(id, _)| *id);
    let ids = FxHashSet::from_iter(reviewed.chain(asked.keys().filter_map(Asked::person)));
    let actors = view.reader.accounts();
    let overloaded_at = view.terms().targets.overloaded_at.get();
    let pulls_reviewed = loads.of.values().map(|load| load.pulls).sum();
    let (idle, mut ids) = (Load::default(), Vec::from_iter(ids));
    let load_of = |id: &ActorId| loads.of.get(id).unwrap_or(&idle);
    ids.sort_by_cached_key(|id| {
        let pending = asked.get(&Asked::Person(*id)).unwrap_or(&unasked).pending;
        (Reverse((load_of(id).pulls, pending)), actors.get(*id).map(|actor| &actor.login), *id)
    });
    let person = |id: ActorId| {
        let asked = asked.remove(&Asked::Person(id)).unwrap_or_else(|| unasked.clone());
        let &Load { pulls, reviews, lines, discounted_approvals, .. } = load_of(&id);
        let reviewer = Reviewer {
            login: actors.login(id),
            pulls_reviewed: pulls,
            share: share(pulls, pulls_reviewed),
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
        requests: sum(|it| it.requests),
        unanswered: sum(|it| it.unanswered),
        pending: sum(|it| it.pending),
        overloaded: people.iter().filter(|(_, person)| person.overloaded).count() as i64,
    };
    people.retain(|(_, person)| view.shows(&person.login));
    teams.retain(|team| !view.hides(&TEAM, &team.team));
    let shown = people.partition_point(|(_, person)| person.pulls_reviewed > 0);
    let (heat_map, pairs) = match (depth, &people[..shown]) {
        (Depth::Headline, _) | (_, []) => Default::default(),
        // Each pair is a figure about its author too.
        (Depth::Full, active) if view.context.data.individuals_hidden => {
            (loads.heat_map(view, active), Vec::new())
        }
        (Depth::Full, active) => (loads.heat_map(view, active), loads.pairs(view, active)),
    };
    Ok(Reviewers {
        context: view.context.clone(),
        active,
        pulls_reviewed,
        carry_half: carry,
        totals,
        previous_carry_half: carry_half(loads.of.values().map(|load| load.pulls_before).collect()),
        reviewers: people.into_iter().map(|(_, person)| person).collect(),
        teams,
        requests_unknown,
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
