//! The open pull requests in someone's queue, read once, to be listed in several ways.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::audience::{Audience, Tie};
use super::{Holder, Picks, QueueSection, Waiting};
use crate::model::dimensions::TEAM;
use crate::model::{ActorId, Asked, Cursor, Hold, HoldReason, Stage, Time, Turn};
use crate::query::{Focus, OpenPull, Result};
use crate::reports::View;
use crate::reports::pulls::Few;

pub(crate) struct Listing<'a> {
    pub(super) listed: Vec<Listed<'a>>,
    /// Everyone on whom something waits, whomever the queue is for.
    holders: HashMap<ActorId, Holder>,
    pending: HashMap<ActorId, usize>,
    overloaded_at: usize,
}

/// An open pull request as the queue's audience sees it.
pub(super) struct Listed<'a> {
    pub pull: OpenPull<'a>,
    pub asked: Vec<Hold>,
    pub section: QueueSection,
    pub reason: Option<HoldReason>,
    pub since: Time,
    pub is_rough: bool,
    pub past_target_since: Option<Time>,
    pub dormant_since: Option<Time>,
    pub is_owed: bool,
    /// On whose hours the wait is timed. Without anyone, it is timed on the pull request's.
    pub timed_for: Option<Asked>,
}

impl<'a> Listed<'a> {
    fn new(view: &View, audience: &Audience, pull: OpenPull<'a>, asked: Vec<Hold>) -> Option<Self> {
        let tie = audience.tie(view, &pull, &asked)?;
        let (reason, since, is_rough) = match tie {
            Tie::Holds(hold) | Tie::AlsoAsked(hold) => {
                (Some(hold.reason), hold.since, hold.is_rough)
            }
            Tie::Any | Tie::Wrote => {
                (pull.holders.first().map(|hold| hold.reason), pull.since, false)
            }
        };
        let is_draft = pull.open.stage == Stage::Draft;
        let dormant_since = view.reader.dormant_since(&pull);
        let is_unanswered = !is_draft && (pull.pull.responded == Some(false) || !asked.is_empty());
        let section = match (&tie, pull.waiting_on) {
            _ if dormant_since.is_some() && is_unanswered => QueueSection::Unanswered,
            _ if dormant_since.is_some() => QueueSection::Dormant,
            _ if is_draft => QueueSection::Draft,
            (Tie::AlsoAsked(_), _) => QueueSection::AlsoAsked,
            _ if pull.blocked_by.is_some() => QueueSection::Blocked,
            (Tie::Wrote, _) => QueueSection::Elsewhere,
            (_, Turn::Reviewers) => QueueSection::Review,
            (_, Turn::Author) => QueueSection::Reply,
            (_, Turn::Merge) => QueueSection::Merge,
        };
        let has_target = !is_draft && !matches!(tie, Tie::AlsoAsked(_));
        let timed_for = match tie {
            Tie::Holds(hold) | Tie::AlsoAsked(hold) => Some(hold.who.clone()),
            Tie::Any | Tie::Wrote => None,
        };
        let past_target_since =
            view.reader.past_target_since(&pull, timed_for.as_ref(), since).filter(|_| has_target);
        let is_owed = matches!(tie, Tie::Holds(_));
        Some(Self {
            pull,
            asked,
            section,
            reason,
            since,
            is_rough,
            past_target_since,
            dormant_since,
            is_owed,
            timed_for,
        })
    }

    pub(super) fn is_dormant(&self) -> bool {
        self.section >= QueueSection::Unanswered
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.past_target_since.is_some() && self.pull.waiting_on == Turn::Reviewers
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.past_target_since.is_some() && !self.is_dormant()
    }
}

impl<'a> Listing<'a> {
    /// Reads the queue of the people or teams that `picks` names, or else everyone's.
    pub(crate) fn read(view: &'a View, picks: &Picks) -> Result<Self> {
        let audience = Audience::of(view, picks)?;
        let mut listing = Self {
            listed: Vec::new(),
            holders: HashMap::new(),
            pending: HashMap::new(),
            overloaded_at: view.terms().targets.overloaded_at.get() as usize,
        };
        for person in view.reader.all_pending().filter_map(|(_, request)| request.asked.person()) {
            *listing.pending.entry(person).or_default() += 1;
        }
        let focus = if picks.team_owes_too() { Focus::AnyTeam } else { Focus::Authors };
        for pull in view.reader.open_pulls(view.reader.picking(focus)) {
            let asked = pull.asked();
            // The filter's team was left out of the read, so it applies here.
            if !(picks.team_owes_too() && picks.person.is_empty())
                || audience.tie(view, &pull, &asked).is_some()
            {
                listing.count_for_holders(view, &pull);
            }
            listing.listed.extend(Listed::new(view, &audience, pull, asked));
        }
        Ok(listing)
    }

    fn count_for_holders(&mut self, view: &View, pull: &OpenPull) {
        let mut people = Vec::new();
        for hold in &pull.holders {
            match &hold.who {
                Asked::Person(person) => people.push((*person, hold.since)),
                Asked::Team(slug) => {
                    let members = view.reader.teams().get(slug).into_iter().flatten();
                    let others = members.filter(|member| Some(**member) != pull.pull.owner());
                    people.extend(others.map(|member| (*member, hold.since)));
                }
            }
        }
        people.sort();
        people.dedup_by_key(|(person, _)| *person);
        let is_dormant = view.reader.dormant_since(pull).is_some();
        for (person, since) in people {
            let holder = self.holders.entry(person).or_default();
            match pull.waiting_on {
                _ if is_dormant => holder.dormant += 1,
                Turn::Reviewers => {
                    holder.to_review += 1;
                    holder.overdue += usize::from(
                        view.reader
                            .past_target_since(pull, Some(&Asked::Person(person)), since)
                            .is_some(),
                    );
                }
                Turn::Author | Turn::Merge => holder.own += 1,
            }
        }
    }

    pub(crate) fn count(&self, picks: &Picks) -> usize {
        self.listed.iter().filter(|listed| picks.admit(listed)).count()
    }

    /// Each team with how many of its pull requests are open and how many are stuck, the most stuck first.
    pub(crate) fn by_team(&self, view: &View) -> Vec<(String, usize, usize)> {
        let (mut counts, stuck) = (HashMap::<String, [usize; 2]>::new(), Picks::stuck());
        for listed in &self.listed {
            for team in view.reader.names_of(&TEAM, listed.pull.pull) {
                let counts = counts.entry(team).or_default();
                *counts = [counts[0] + 1, counts[1] + usize::from(stuck.admit(listed))];
            }
        }
        counts.retain(|team, _| view.reader.picks_team(team) && !view.hides(&TEAM, team));
        let mut teams =
            Vec::from_iter(counts.into_iter().map(|(team, [open, stuck])| (team, open, stuck)));
        teams.sort_by_cached_key(|(team, open, stuck)| (Reverse((*stuck, *open)), team.clone()));
        teams
    }

    /// Those that the picks admit, each with its place.
    pub(super) fn in_order(&self, view: &View, picks: &Picks) -> Vec<(Cursor, &Listed<'a>)> {
        let place = |listed: &Listed| Cursor {
            key: picks.sort_key(listed),
            number: listed.pull.pull.number,
            repo: view.reader.repo_name(listed.pull.pull.repo.id).to_owned(),
        };
        let admitted = self.listed.iter().filter(|listed| picks.admit(listed));
        let mut placed = Vec::from_iter(admitted.map(|listed| (place(listed), listed)));
        placed.sort_by(|a, b| a.0.cmp(&b.0));
        placed
    }

    /// The first few of each of several lists, read together.
    pub(crate) fn first_few(&self, view: &View, lists: &[(Picks, usize)]) -> Vec<Few<Waiting>> {
        let (mut firsts, mut sizes) = (Vec::new(), Vec::new());
        for (picks, most) in lists {
            let all = self.in_order(view, picks);
            firsts.extend(all.iter().take(*most).map(|(_, listed)| *listed));
            sizes.push((all.len(), all.len().min(*most)));
        }
        let mut rows = self.rows(view, &firsts, false).into_iter();
        let few = |(total, shown)| Few { total, pulls: rows.by_ref().take(shown).collect() };
        sizes.into_iter().map(few).collect()
    }

    pub(super) fn pending_of(&self, person: ActorId) -> usize {
        self.pending.get(&person).copied().unwrap_or(0)
    }

    pub(super) fn is_overloaded(&self, person: ActorId) -> bool {
        self.pending_of(person) >= self.overloaded_at
    }

    pub(super) fn overloaded(&self) -> impl Iterator<Item = ActorId> {
        self.pending.keys().copied().filter(|person| self.is_overloaded(*person))
    }

    /// The busiest first.
    pub(super) fn people(&self, view: &View) -> Vec<Holder> {
        let actors = view.reader.accounts();
        let is_person = |id: &ActorId| {
            actors.get(*id).is_some_and(|actor| actor.role.is_none() && view.shows(&actor.login))
        };
        let named =
            self.holders.iter().filter(|(id, _)| is_person(id)).map(|(&id, holder)| Holder {
                login: actors.login(id),
                pending: self.pending_of(id),
                overloaded: self.is_overloaded(id),
                ..*holder
            });
        let mut holders = Vec::from_iter(named);
        holders
            .sort_by_cached_key(|h| (Reverse((h.to_review + h.own, h.to_review)), h.login.clone()));
        holders
    }
}
