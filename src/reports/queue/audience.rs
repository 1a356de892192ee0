//! Whom a queue is for, and what each open pull request is to them.

use std::collections::{BTreeMap, HashSet};

use super::Picks;
use crate::model::dimensions::{AUTHOR, TEAM};
use crate::model::{ActorId, Asked, BadParam, Hold};
use crate::query::{Focus, OpenPull, Result};
use crate::reports::View;

/// Why a pull request is in someone's queue.
pub(super) enum Tie<'a> {
    /// The queue is everyone's.
    Any,
    Holds(&'a Hold),
    AlsoAsked(&'a Hold),
    Wrote,
}

pub(super) struct Audience {
    people: Option<Group>,
    teams: Option<Group>,
    /// What the filter's team wrote is listed too, or what the people wrote.
    has_teams_own: bool,
    has_peoples_own: bool,
}

/// People, and teams by their slugs, who share a queue.
#[derive(Default)]
struct Group {
    people: HashSet<ActorId>,
    /// Each with those of `people` who answer for it, or `None` if it is in the group itself.
    teams: Vec<(String, Option<Vec<ActorId>>)>,
}

impl Audience {
    pub(super) fn of(view: &View, picks: &Picks) -> Result<Self> {
        let mut audience = Self {
            people: None,
            teams: None,
            has_teams_own: false,
            has_peoples_own: picks.with_own == Some(true),
        };
        view.refuse_hidden("person", &AUTHOR, &picks.person)?;
        view.refuse_hidden("owed_by", &TEAM, &picks.owed_by)?;
        if !picks.person.is_empty() {
            audience.people = Some(Group::of_people(view, &picks.person));
        }
        let own_teams = &view.filter().team;
        if !picks.owed_by.is_empty() {
            let is_known = |slug: &str| {
                view.reader.teams().contains_key(slug)
                    || view.reader.all_pending().any(
                        |(_, request)| matches!(&request.asked, Asked::Team(team) if team == slug),
                    )
            };
            if let Some(slug) = picks.owed_by.iter().find(|slug| !is_known(&slug.to_lowercase())) {
                return Err(BadParam::new("owed_by", format!("no team is called {slug:?}")).into());
            }
            audience.teams = Some(Group::of_teams(view, &picks.owed_by));
        } else if picks.team_owes_too() && picks.person.is_empty() && !own_teams.is_empty() {
            (audience.has_teams_own, audience.teams) =
                (true, Some(Group::of_teams(view, own_teams)));
        }
        Ok(audience)
    }

    /// `None` if the pull request is not in their queue. `asked` are its pending requests.
    pub(super) fn tie<'a>(
        &self,
        view: &View,
        pull: &'a OpenPull<'_>,
        asked: &'a [Hold],
    ) -> Option<Tie<'a>> {
        let of_teams = match &self.teams {
            None => Some(Tie::Any),
            // A member's other requests are their own business, and no debt of the team.
            Some(teams) => teams.tie(pull, asked.iter().filter(|hold| hold.who.person().is_none())),
        };
        let tie = of_teams.or_else(|| {
            (self.has_teams_own && view.reader.is_teams_own(pull.pull)).then_some(Tie::Wrote)
        })?;
        let Some(people) = &self.people else { return Some(tie) };
        let is_own = self.has_peoples_own
            && pull.pull.owner().is_some_and(|owner| people.people.contains(&owner));
        people.tie(pull, asked.iter()).or(is_own.then_some(Tie::Wrote))
    }
}

/// By other team: how many of this team's pull requests wait on it, and how many of its own wait on
/// this team. Dormant ones are left out, and so are the teams inside and around this one.
pub(in crate::reports) fn between_teams(view: &View, team: &str) -> [BTreeMap<String, usize>; 2] {
    let reader = &view.reader;
    let group = |slug: &str| Group::of_teams(view, &[slug.to_owned()]);
    let (own, mut others) =
        (group(team), BTreeMap::from_iter(reader.teams().keys().map(|slug| (slug, group(slug)))));
    let contains = |group: &Group, slug: &str| group.teams.iter().any(|(known, _)| known == slug);
    others.retain(|slug, other| !contains(&own, slug) && !contains(other, team));
    let [mut waits_on, mut waited_on_by] = <[BTreeMap<String, usize>; 2]>::default();
    for pull in reader
        .open_pulls(reader.picking(Focus::AnyTeam))
        .filter(|pull| reader.dormant_since(pull).is_none())
    {
        let holds = |group: &Group| group.tie(&pull, std::iter::empty()).is_some();
        if reader.is_teams_own(pull.pull) {
            for (slug, _) in others.iter().filter(|(_, other)| holds(other)) {
                *waits_on.entry((*slug).clone()).or_default() += 1;
            }
        }
        if holds(&own) {
            for slug in reader
                .names_of(&TEAM, pull.pull)
                .into_iter()
                .filter(|slug| others.contains_key(slug))
            {
                *waited_on_by.entry(slug).or_default() += 1;
            }
        }
    }
    [waits_on, waited_on_by]
}

impl Group {
    fn of_people(view: &View, logins: &[String]) -> Self {
        let people = HashSet::from_iter(view.reader.accounts().meant_by_any(logins));
        let teams = view.reader.teams().iter().filter_map(|(slug, members)| {
            let theirs = Vec::from_iter(members.iter().copied().filter(|id| people.contains(id)));
            (!theirs.is_empty()).then(|| (slug.clone(), Some(theirs)))
        });
        // Someone who has done nothing yet has no account here, but is asked through their teams.
        let idle = logins.iter().filter(|login| view.reader.accounts().meant_by(login).is_empty());
        let listing = idle.flat_map(|login| view.reader.known_teams.listing(login, view.now()));
        Self { teams: teams.chain(listing.map(|slug| (slug.clone(), None))).collect(), people }
    }

    fn of_teams(view: &View, slugs: &[String]) -> Self {
        let mut group = Self::default();
        for slug in view.reader.with_subteams(slugs) {
            group.people.extend(view.reader.teams().get(&slug).into_iter().flatten());
            group.teams.push((slug, None));
        }
        group
    }

    fn tie<'a>(
        &self,
        pull: &'a OpenPull<'_>,
        asked: impl Iterator<Item = &'a Hold>,
    ) -> Option<Tie<'a>> {
        let is_theirs = |hold: &&Hold| match &hold.who {
            Asked::Person(person) => self.people.contains(person),
            Asked::Team(asked) => self.teams.iter().any(|(slug, members)| {
                // Nobody answers for their team on a pull request of their own.
                let may_review = |member: &ActorId| Some(*member) != pull.pull.owner();
                slug == asked && members.as_ref().is_none_or(|all| all.iter().any(may_review))
            }),
        };
        let held = pull.holders.iter().filter(is_theirs).min_by_key(|hold| hold.since);
        let also = || asked.filter(is_theirs).min_by_key(|hold| hold.since).map(Tie::AlsoAsked);
        held.map(Tie::Holds).or_else(also)
    }
}
