//! The filter and the viewer's repositories as SQL. Queries name a table of facts only
//! through the functions here.

use std::ops::Range;

use super::sql::{Binds, all_of};
use super::{Reader, Result};
use crate::model::{ActorId, BadParam, Bots, Clock, Time};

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
    pub(super) fn with(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// In seconds since 1970, as packs have it.
    pub fn seconds(self) -> Range<i64> {
        self.start.timestamp()..self.end.timestamp()
    }
}

/// The accounts that the filter names; `None` where it names none.
#[derive(Debug, Default)]
pub(super) struct People {
    authors: Option<Vec<ActorId>>,
    reviewers: Option<Vec<ActorId>>,
    team: Option<Vec<ActorId>>,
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
        self.people.team.is_some() || self.people.reviewers.is_some()
    }

    pub(super) async fn picked_people(&mut self) -> Result<People> {
        let filter = self.filter.clone();
        let mut people = People::default();
        if !filter.author.is_empty() {
            people.authors = Some(self.accounts_named(&filter.author).await?);
        }
        if !filter.reviewer.is_empty() {
            people.reviewers = Some(self.accounts_named(&filter.reviewer).await?);
        }
        if !filter.team.is_empty() {
            let teams = self.teams();
            for slug in &filter.team {
                let unknown = || BadParam::new("team", format!("no team is called {slug:?}"));
                let members = teams.get(slug.to_lowercase().as_str()).ok_or_else(unknown)?;
                people.team.get_or_insert_default().extend(members);
            }
        }
        Ok(people)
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

    /// Whether what is stored for the picked repositories, packed or counted, is what is wanted.
    pub(super) fn takes_all_stored(&self, conditions: &[String]) -> bool {
        conditions.is_empty() && self.past.is_none()
    }

    /// What the filter asks of a table of facts, beyond repositories and the window.
    pub(super) fn conditions(
        &self,
        table: &str,
        focus: Focus,
        bots: Bots,
        binds: &mut Binds,
    ) -> Vec<String> {
        let mut conditions = self.on_authors(focus, bots, binds);
        let (on_labels, mut on_pulls) = (self.on_labels(binds), self.on_pulls(focus, binds));
        match table {
            "pull_facts" => {
                conditions.extend(on_labels.into_iter().chain(on_pulls));
                conditions.extend(self.on_milestones(binds));
            }
            // Issues have labels too, and the filter's milestones pick milestones, not stays.
            "milestone_facts" => {
                conditions.extend(on_labels.into_iter().chain(self.of_pulls(on_pulls, binds)));
            }
            _ => {
                on_pulls.extend(on_labels);
                conditions.extend(self.of_pulls(on_pulls, binds));
                conditions.extend(self.on_milestones(binds));
                if focus == Focus::Reviewers {
                    conditions.extend(self.on_reviewers(table, binds));
                }
            }
        }
        conditions
    }

    fn on_authors(&self, focus: Focus, bots: Bots, binds: &mut Binds) -> Vec<String> {
        let team = self.people.team.as_ref().filter(|_| focus == Focus::Authors);
        let is_by = |ids: &Vec<ActorId>| {
            let ids = binds.add(ids);
            format!("(author_id = ANY({ids}) OR owner_id = ANY({ids}))")
        };
        let mut conditions = Vec::from_iter(self.people.authors.iter().chain(team).map(is_by));
        match bots {
            Bots::Exclude => conditions.push("owner_id IS NOT NULL".to_owned()),
            Bots::Only => conditions.push("author_is_bot".to_owned()),
            Bots::Include => {}
        }
        conditions
    }

    fn on_labels(&self, binds: &mut Binds) -> Option<String> {
        let labels = &self.filter.label;
        // In any case, as on GitHub.
        (!labels.is_empty()).then(|| {
            format!(
                "EXISTS (SELECT FROM unnest(labels) AS label
                     WHERE lower(label) = ANY(ARRAY(SELECT lower(unnest({})))))",
                binds.add(labels)
            )
        })
    }

    /// Conditions that only a pull request can meet.
    fn on_pulls(&self, focus: Focus, binds: &mut Binds) -> Vec<String> {
        let mut conditions = Vec::new();
        if !self.filter.base.is_empty() {
            conditions.push(format!("base = ANY({})", binds.add(&self.filter.base)));
        }
        if let Some(reviewers) =
            self.people.reviewers.as_ref().filter(|_| focus != Focus::Reviewers)
        {
            let reviewers = binds.add(reviewers);
            conditions.push(format!(
                "(repo_id, number) IN (
                     SELECT repo_id, number FROM {} r WHERE actor_id = ANY({reviewers}) UNION ALL
                     SELECT repo_id, number FROM {} r
                     WHERE actor_id = ANY({reviewers}) AND outcome = 'pending')",
                self.facts("review_facts", binds),
                self.facts("request_facts", binds),
            ));
        }
        conditions
    }

    fn of_pulls(&self, conditions: Vec<String>, binds: &mut Binds) -> Option<String> {
        (!conditions.is_empty()).then(|| {
            let (pulls, conditions) = (self.facts("pull_facts", binds), all_of(conditions));
            format!(
                "(repo_id, number) IN (SELECT repo_id, number FROM {pulls} p WHERE {conditions})"
            )
        })
    }

    fn on_milestones(&self, binds: &mut Binds) -> Option<String> {
        (!self.filter.milestone.is_empty()).then(|| {
            let titles = self.milestone_titles.0.iter();
            let (repos, names, numbers): (Vec<_>, Vec<_>, Vec<_>) =
                titles.map(|((repo, title), number)| (*repo, title.as_str(), *number)).collect();
            format!(
                "(repo_id, number) IN (
                     SELECT s.repo_id, s.number FROM {} s
                     LEFT JOIN unnest({}, {}, {}) AS named (repo_id, title, number) USING (repo_id, title)
                     JOIN {} m ON m.repo_id = s.repo_id AND m.number = coalesce(s.milestone, named.number)
                     WHERE left_at IS NULL)",
                self.facts("milestone_facts", binds),
                binds.add(repos),
                binds.add(names),
                binds.add(numbers),
                self.picked_milestones(binds),
            )
        })
    }

    /// The filter names a milestone by any title it has had, or as `#7`. A bare number is a
    /// title where the repository has such a title.
    pub(super) fn picked_milestones(&self, binds: &mut Binds) -> String {
        let mut conditions = vec![self.in_repos(binds), "newest->'is_deleted' IS NULL".to_owned()];
        if !self.filter.milestone.is_empty() {
            let names = binds.add(&self.filter.milestone);
            conditions.push(format!(
                "('#' || number = ANY({names}) OR titles && {names} OR (number::text = ANY({names})
                     AND NOT EXISTS (SELECT FROM milestones titled
                         WHERE titled.repo_id = m.repo_id AND m.number::text = ANY(titled.titles))))"
            ));
        }
        format!("(SELECT * FROM milestones m WHERE {})", all_of(conditions))
    }

    fn on_reviewers(&self, table: &str, binds: &mut Binds) -> Vec<String> {
        let is_one_of =
            |ids: &Vec<ActorId>, binds: &mut Binds| format!("actor_id = ANY({})", binds.add(ids));
        let mut conditions =
            Vec::from_iter(self.people.reviewers.iter().map(|ids| is_one_of(ids, binds)));
        if let Some(members) = &self.people.team {
            let mut condition = is_one_of(members, binds);
            if table == "request_facts" {
                let slugs = Vec::from_iter(self.filter.team.iter().map(|slug| slug.to_lowercase()));
                condition = format!("({condition} OR team = ANY({}))", binds.add(slugs));
            }
            conditions.push(condition);
        }
        conditions
    }
}
