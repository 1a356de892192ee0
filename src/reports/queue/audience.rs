//! Whom a queue is for, and what each open pull request is to them.

use std::collections::HashSet;

use super::Picks;
use crate::model::dimensions::{AUTHOR, TEAM};
use crate::model::{ActorId, Asked, BadParam, Hold};
use crate::query::{OpenPull, Result};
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
    /// The members of the teams whose own pull requests are listed too.
    authors: Option<HashSet<ActorId>>,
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
        let mut audience = Self { people: None, teams: None, authors: None };
        view.refuse_hidden("person", &AUTHOR, &picks.person)?;
        view.refuse_hidden("owed_by", &TEAM, &picks.owed_by)?;
        if !picks.person.is_empty() {
            audience.people =
                Some(Group::of_people(view, view.reader.accounts().meant_by_any(&picks.person)));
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
            let teams = Group::of_teams(view, own_teams);
            (audience.authors, audience.teams) = (Some(teams.people.clone()), Some(teams));
        }
        Ok(audience)
    }

    /// `None` if the pull request is not in their queue. `asked` are its pending requests.
    pub(super) fn tie<'a>(&self, pull: &'a OpenPull<'_>, asked: &'a [Hold]) -> Option<Tie<'a>> {
        let of_teams = match &self.teams {
            None => Some(Tie::Any),
            // A member's other requests are their own business, and no debt of the team.
            Some(teams) => teams.tie(pull, asked.iter().filter(|it| it.who.person().is_none())),
        };
        let wrote =
            |authors: &HashSet<_>| pull.pull.owner().is_some_and(|id| authors.contains(&id));
        let tie = of_teams.or(self.authors.as_ref().is_some_and(wrote).then_some(Tie::Wrote))?;
        self.people.as_ref().map_or(Some(tie), |people| people.tie(pull, asked.iter()))
    }
}

impl Group {
    fn of_people(view: &View, people: Vec<ActorId>) -> Self {
        let people = HashSet::from_iter(people);
        let teams = view.reader.teams().iter().filter_map(|(slug, members)| {
            let theirs = Vec::from_iter(members.iter().copied().filter(|id| people.contains(id)));
            (!theirs.is_empty()).then(|| (slug.clone(), Some(theirs)))
        });
        Self { teams: teams.collect(), people }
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
