//! The filter and the viewer's repositories as SQL. Queries name a table of facts only
//! through the functions here.

use std::ops::Range;

use super::selection::People;
use super::sql::{Binds, all_of, is_among};
use super::{Reader, Result};
use crate::dimensions::MILESTONE;
use crate::model::{ActorId, Bots, Clock, Time};

/// From `start`, included, to `end`, not included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub start: Time,
    pub end: Time,
}

impl Window {
    pub(super) fn holds(self, column: &str, binds: &mut Binds) -> String {
        format!("{column} >= {} AND {column} < {}", binds.add(self.start), binds.add(self.end))
    }

    /// The pull request was open at some time in the window.
    pub(super) fn overlaps(self, binds: &mut Binds) -> String {
        let (start, end) = (binds.add(self.start), binds.add(self.end));
        format!("opened_at < {end} AND (ended_at >= {start} OR ended_at IS NULL)")
    }

    /// The shortest window that holds both.
    pub(crate) fn with(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// In seconds since 1970, as packs have it.
    pub fn seconds(self) -> Range<i64> {
        self.start.timestamp()..self.end.timestamp()
    }
}

/// Whom `team` and `reviewer` pick.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Focus {
    /// The team's pull requests, and those that the reviewer reviewed or is asked to.
    Authors,
    /// What the team's members and the reviewer did, on anyone's pull requests.
    Reviewers,
    /// As `Authors`, but `team` picks nothing. It is for what a team owes to others.
    AnyTeam,
}

impl Reader {
    pub fn clock(&self) -> Clock {
        self.filter.clock.unwrap_or(Clock::Calendar)
    }

    /// What the filter says of bots' pull requests, where a report would else take them all.
    pub fn bots(&self) -> Bots {
        self.filter.bots.unwrap_or(Bots::Include)
    }

    /// What merge figures do with bots' pull requests.
    pub fn merge_bots(&self) -> Bots {
        self.filter.bots.unwrap_or(Bots::Exclude)
    }

    /// Whether the filter picks other facts under one [`Focus`] than under the other.
    pub fn focus_matters(&self) -> bool {
        !self.selection.reviewers.is_empty()
    }

    /// By any login they have had; a login's present holders come before earlier ones.
    pub async fn accounts_named(&mut self, logins: &[String]) -> Result<Vec<ActorId>> {
        let mut binds = Binds::default();
        let logins = logins.iter().map(|login| login.trim_start_matches('@').to_lowercase());
        let sql = format!(
            "SELECT found.id FROM unnest({}::text[]) AS wanted, LATERAL (
                 SELECT id FROM actor_logins held JOIN actors ON id = actor_id
                 WHERE held.login IN (wanted, wanted || '[bot]')
                 ORDER BY lower(actors.login) = wanted DESC FETCH FIRST 1 ROW WITH TIES) found",
            binds.add(Vec::from_iter(logins))
        );
        Ok(self.all::<(ActorId,)>(sql, binds).await?.into_iter().map(|row| row.0).collect())
    }

    pub(super) fn in_repos(&self, binds: &mut Binds) -> String {
        match self.repos.as_slice() {
            _ if self.is_everything => "true".to_owned(),
            [only] => format!("repo_id = {}", binds.add(*only)),
            repos => format!("repo_id = ANY({})", binds.add(repos)),
        }
    }

    /// A table of facts for the picked repositories as of the filter's moment, and otherwise
    /// unfiltered.
    pub(super) fn facts(&self, table: &'static str, binds: &mut Binds) -> String {
        let in_repos = self.in_repos(binds);
        match &self.past {
            Some(past) => past.facts(table, &in_repos, binds),
            None => format!("(SELECT * FROM {table} WHERE {in_repos})"),
        }
    }

    /// The same, to be joined with the items that the query `keys` gives. Postgres cannot push such
    /// a join into the facts of a past moment, and would read them all.
    pub(super) fn facts_for(&self, table: &'static str, keys: &str, binds: &mut Binds) -> String {
        let Some(past) = &self.past else { return self.facts(table, binds) };
        let picked = format!("{} AND (repo_id, number) IN ({keys})", self.in_repos(binds));
        past.facts(table, &picked, binds)
    }

    /// The pull requests that pass the filter, whatever its window.
    pub(super) fn pulls(&self, focus: Focus, bots: Bots, binds: &mut Binds) -> String {
        let conditions = self.conditions("pull_facts", focus, bots, binds);
        self.facts_where("pull_facts", conditions, binds)
    }

    /// The reviews, comments, requests or stays that pass the filter, whatever its window.
    pub(super) fn activity(&self, table: &'static str, focus: Focus, binds: &mut Binds) -> String {
        let conditions = self.conditions(table, focus, self.bots(), binds);
        self.facts_where(table, conditions, binds)
    }

    pub(super) fn facts_where(
        &self,
        table: &'static str,
        conditions: Vec<String>,
        binds: &mut Binds,
    ) -> String {
        format!("(SELECT * FROM {} f WHERE {})", self.facts(table, binds), all_of(conditions))
    }

    /// What the filter asks of a table of facts, beyond repositories and the window.
    pub(super) fn conditions(
        &self,
        table: &str,
        focus: Focus,
        bots: Bots,
        binds: &mut Binds,
    ) -> Vec<String> {
        let items = match table {
            "milestone_facts" => self.picked_in_milestones(),
            _ => self.picked_pulls(focus),
        };
        let mut conditions = Vec::from_iter(items.map(|items| is_among(&items, binds)));
        match bots {
            Bots::Exclude => conditions.push("owner_id IS NOT NULL".to_owned()),
            Bots::Only => conditions.push("author_is_bot".to_owned()),
            Bots::Include => {}
        }
        if focus == Focus::Reviewers && table != "pull_facts" {
            conditions.extend(self.on_reviewers(table, "at", binds));
        }
        conditions
    }

    /// The pending requests that pass the filter. They go with a person to their present team.
    pub(super) fn pending_now(&self, binds: &mut Binds) -> String {
        let mut conditions = self.conditions("pull_facts", Focus::Reviewers, self.bots(), binds);
        let now = binds.add(self.now);
        conditions.extend(self.on_reviewers("request_facts", &now, binds));
        conditions.push("outcome = 'pending'".to_owned());
        self.facts_where("request_facts", conditions, binds)
    }

    fn on_reviewers(&self, table: &str, at: &str, binds: &mut Binds) -> Vec<String> {
        let people = self.selection.reviewers.iter();
        people.map(|people| Self::is_one_of(people, table == "request_facts", at, binds)).collect()
    }

    /// A condition on who reviewed, commented or was asked, by their teams at the time `at`.
    fn is_one_of(people: &People, is_request: bool, at: &str, binds: &mut Binds) -> String {
        let (ids, starts, ends): (Vec<_>, Vec<_>, Vec<_>) =
            people.members.iter().map(|(id, it)| (*id, it.since, it.until)).collect();
        let ids = binds.add(ids);
        let mut condition = format!("actor_id = ANY({ids})");
        if starts.iter().chain(&ends).any(Option::is_some) {
            condition += &format!(
                " AND EXISTS (SELECT FROM unnest({ids}, {}, {}) AS member (id, since, until)
                      WHERE id = actor_id AND tstzrange(since, until) @> {at})",
                binds.add(starts),
                binds.add(ends),
            );
        }
        if is_request {
            condition += &format!(" OR team = ANY({})", binds.add(&people.teams));
        }
        format!("({condition}){}", if people.is_wanted { "" } else { " IS NOT TRUE" })
    }

    pub(super) fn picked_milestones(&self, binds: &mut Binds) -> String {
        self.milestones_named(&self.filter.milestone, self.filter.left_out(&MILESTONE), binds)
    }

    /// A milestone is named by any title it has had, or as `#7`. A bare number is a title where the
    /// repository has such a title. With no `picked`, all are.
    pub(super) fn milestones_named(
        &self,
        picked: &[String],
        left_out: &[String],
        binds: &mut Binds,
    ) -> String {
        let mut conditions = vec![self.in_repos(binds), "newest->'is_deleted' IS NULL".to_owned()];
        for (names, not) in
            [(picked, ""), (left_out, "NOT")].into_iter().filter(|it| !it.0.is_empty())
        {
            let names = binds.add(names);
            conditions.push(format!(
                "{not} ('#' || number = ANY({names}) OR titles && {names} OR (number::text = ANY({names})
                     AND NOT EXISTS (SELECT FROM milestones titled
                         WHERE titled.repo_id = m.repo_id AND m.number::text = ANY(titled.titles))))"
            ));
        }
        format!("(SELECT * FROM milestones m WHERE {})", all_of(conditions))
    }
}
