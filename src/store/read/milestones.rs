//! Milestones and their items.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::sql::Binds;
use super::{Focus, Reader, Result};
use crate::dimensions::{self, CLOSED, ItemSet, PULL, STANDING, Value};
use crate::model::{Bots, ItemKey, MilestoneMembership, RepoId, Time};
use crate::store::items::split;
use crate::store::packs::milestone_counts::count_stays;
use crate::store::repos::StoredMilestone;

const STAYS: &str = "milestone_facts";

/// The items now in a milestone that is known by its number, or else by a title.
#[derive(Debug, sqlx::FromRow)]
pub struct MilestoneCount {
    pub repo_id: RepoId,
    pub milestone: Option<i32>,
    pub title: Option<String>,
    pub open: i64,
    pub closed: i64,
    pub pulls: i64,
    pub open_pulls: i64,
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct StayRow {
    pub repo_id: RepoId,
    pub number: i32,
    pub is_pull: bool,
    #[sqlx(flatten)]
    pub stay: MilestoneMembership,
}

/// The number of the milestone that has had each title. Events name a milestone by title alone.
#[derive(Debug, Default, Clone)]
pub(crate) struct Titles {
    numbers: FxHashMap<(RepoId, String), i32>,
    present: FxHashMap<ItemKey, String>,
}

impl Titles {
    pub(crate) fn of_stay(
        &self,
        repo: RepoId,
        number: Option<i32>,
        title: &Option<String>,
    ) -> Option<i32> {
        number.or_else(|| self.numbers.get(&(repo, title.clone()?)).copied())
    }

    /// `None` for a milestone that was deleted.
    pub(crate) fn title(&self, repo: RepoId, number: i32) -> Option<&str> {
        self.present.get(&(repo, number)).map(String::as_str)
    }
}

impl Reader {
    /// As known today, whatever the filter: what items did later tells whose an old title was.
    pub(crate) async fn milestone_titles(&mut self) -> Result<Titles> {
        if let Some(titles) = &self.titles {
            return Ok(titles.clone());
        }
        let mut binds = Binds::default();
        let in_repos = self.in_repos(&mut binds);
        let titles = self.titles_where(&in_repos, binds).await?;
        Ok(self.titles.insert(titles).clone())
    }

    pub(super) async fn milestone_titles_in(&mut self, repos: &[RepoId]) -> Result<Titles> {
        if repos == self.repos {
            return self.milestone_titles().await;
        }
        let mut binds = Binds::default();
        let in_repos = format!("repo_id = ANY({})", binds.add(repos));
        self.titles_where(&in_repos, binds).await
    }

    async fn titles_where(&mut self, in_repos: &str, binds: Binds) -> Result<Titles> {
        // A title's present holder comes first, then its earlier holders, then what stays tell.
        let sql = format!(
            "SELECT repo_id, number, title, joined_title, rank = 0 AND is_kept FROM (
                 SELECT repo_id, number, title, NULL AS joined_title,
                     (title <> newest->>'title')::int AS rank, newest->'is_deleted' IS NULL AS is_kept
                 FROM milestones, unnest(titles) AS title WHERE {in_repos}
                 UNION ALL SELECT repo_id, milestone, title, joined_title, 2, false FROM milestone_counts
                 WHERE {in_repos} AND title IS NOT NULL
                     AND (milestone IS NOT NULL OR joined_title IS NOT NULL)
             ) named ORDER BY rank, number DESC NULLS LAST, title, joined_title"
        );
        type Row = (RepoId, Option<i32>, String, Option<String>, bool);
        let rows: Vec<Row> = self.all(sql, binds).await?;
        let (mut titles, mut twins) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        let (mut known, mut present) = (VecDeque::new(), FxHashMap::default());
        for (repo, number, title, joined_title, is_present) in rows {
            present.extend(number.filter(|_| is_present).map(|it| ((repo, it), title.clone())));
            known.extend(number.map(|number| ((repo, title.clone()), number)));
            if let Some(joined_title) = joined_title {
                twins.entry((repo, joined_title.clone())).or_default().push(title.clone());
                twins.entry((repo, title)).or_default().push(joined_title);
            }
        }
        while let Some((key, number)) = known.pop_front() {
            let others = twins.remove(&key).unwrap_or_default().into_iter();
            known.extend(others.map(|other| ((key.0, other), number)));
            titles.entry(key).or_insert(number);
        }
        Ok(Titles { numbers: titles, present })
    }

    /// Whether the filter leaves some of a milestone's items out.
    pub(crate) fn narrows_milestones(&self) -> bool {
        self.bots() != Bots::Include || self.picks_in_milestones()
    }

    /// The items of milestones that pass the filter, with what it says of bots.
    pub(crate) async fn passing_in_milestones(&mut self) -> Result<ItemSet> {
        let picked = self.picked_in_milestones().unwrap_or(!ItemSet::default());
        Ok(self.passing(self.bots()).await?.and(&picked))
    }

    fn stay_conditions(&self, is_filtered: bool, binds: &mut Binds) -> Vec<String> {
        if is_filtered {
            self.conditions(STAYS, Focus::Authors, self.bots(), binds)
        } else {
            Vec::new()
        }
    }

    pub async fn milestones(&mut self) -> Result<Vec<StoredMilestone>> {
        let mut binds = Binds::default();
        let sql = format!("SELECT * FROM {} m", self.picked_milestones(&mut binds));
        self.all(sql, binds).await
    }

    pub async fn milestone_counts(&mut self) -> Result<Vec<MilestoneCount>> {
        self.count_items(true).await
    }

    pub(crate) async fn count_items(&mut self, is_filtered: bool) -> Result<Vec<MilestoneCount>> {
        let mut binds = Binds::default();
        let sql = if self.past.is_some() {
            let conditions = self.stay_conditions(is_filtered, &mut binds);
            count_stays(&self.facts_where(STAYS, conditions, &mut binds))
        } else if is_filtered && self.narrows_milestones() {
            return self.count_from_columns().await;
        } else {
            let in_repos = self.in_repos(&mut binds);
            format!("SELECT * FROM milestone_counts WHERE {in_repos} AND open + closed > 0")
        };
        self.all(sql, binds).await
    }

    /// Today's counts under the filter, without reading a row for each item.
    async fn count_from_columns(&mut self) -> Result<Vec<MilestoneCount>> {
        let passing = self.passing_in_milestones().await?;
        let (mut closed, mut pulls) = (ItemSet::default(), ItemSet::default());
        let repos = self.repos.clone();
        self.each_fitting(
            &STANDING,
            &repos,
            |_, _| true,
            |part, value, bits| match value.as_str() {
                Some(CLOSED) => closed.add(part, bits),
                Some(PULL) => pulls.add(part, bits),
                _ => {}
            },
        )
        .await?;
        let mut counts: FxHashMap<_, [i64; 4]> = FxHashMap::default();
        self.each_fitting(
            &dimensions::STAYS,
            &repos,
            |_, _| true,
            |part, named, bits| {
                let items = bits & passing.in_part(part);
                if !items.is_empty() {
                    let (open, pulls) =
                        (items & !closed.in_part(part), items & pulls.in_part(part));
                    let sums = counts.entry((part.repo, named.clone().into_owned())).or_default();
                    let sets = [open, items & !open, pulls, open & pulls];
                    sums.iter_mut().zip(sets).for_each(|(sum, set)| *sum += set.len() as i64);
                }
            },
        )
        .await?;
        let count =
            |((repo_id, named), [open, closed, pulls, open_pulls]): ((_, Value<'_>), [_; 4])| {
                let milestone =
                    if let Value::Number(number) = named { Some(number as i32) } else { None };
                let title = named.as_str().map(str::to_owned);
                MilestoneCount { repo_id, milestone, title, open, closed, pulls, open_pulls }
            };
        Ok(counts.into_iter().map(count).collect())
    }

    /// The stays in these milestones, and those in their repositories that have only a title.
    pub async fn stays_in(&mut self, milestones: &[(RepoId, i32)]) -> Result<Vec<StayRow>> {
        self.stays(milestones, true).await
    }

    pub(crate) async fn stays(
        &mut self,
        milestones: &[(RepoId, i32)],
        is_filtered: bool,
    ) -> Result<Vec<StayRow>> {
        let mut binds = Binds::default();
        let (repos, numbers) = split(milestones.iter().copied());
        let (repos, numbers) = (binds.add(repos), binds.add(numbers));
        let conditions = self.stay_conditions(is_filtered, &mut binds);
        let stays = self.facts_where(STAYS, conditions, &mut binds);
        let columns = "repo_id, number, is_pull, milestone, title, joined_at, left_at, toggles";
        let sql = format!(
            "SELECT {columns} FROM {stays} s
             JOIN unnest({repos}, {numbers}) AS key (repo_id, milestone) USING (repo_id, milestone)
             UNION ALL SELECT {columns} FROM {stays} s WHERE repo_id = ANY({repos}) AND milestone IS NULL"
        );
        self.all(sql, binds).await
    }

    /// The stays that began since then in a repository's milestones, whatever the filter.
    pub(crate) async fn stays_since(&mut self, repo: RepoId, since: Time) -> Result<Vec<StayRow>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT repo_id, number, is_pull, milestone, title, joined_at, left_at, toggles
             FROM {} s WHERE repo_id = {} AND joined_at >= {}",
            self.facts(STAYS, &mut binds),
            binds.add(repo),
            binds.add(since),
        );
        self.all(sql, binds).await
    }

    /// The logins of those who are assigned to each of these issues of a repository.
    pub(crate) async fn assignees(
        &mut self,
        repo: RepoId,
        numbers: &[i32],
    ) -> Result<Vec<(i32, Vec<String>)>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT number, array_agg(login ORDER BY login)
             FROM items, jsonb_array_elements_text(header#>'{{assignees,value}}') AS assignee
             JOIN actors ON id = assignee::bigint
             WHERE repo_id = {} AND number = ANY({}) AND {} GROUP BY 1",
            binds.add(repo),
            binds.add(numbers),
            self.in_repos(&mut binds),
        );
        self.all(sql, binds).await
    }

    /// The titles of pull requests or issues.
    pub async fn titles(&mut self, keys: &[ItemKey]) -> Result<Vec<(RepoId, i32, String)>> {
        let mut binds = Binds::default();
        let (repos, numbers) = split(keys.iter().copied());
        let sql = format!(
            "SELECT repo_id, number, header->'title'->>'value' FROM items
             JOIN unnest({}, {}) AS key (repo_id, number) USING (repo_id, number)
             WHERE header IS NOT NULL AND {}",
            binds.add(repos),
            binds.add(numbers),
            self.in_repos(&mut binds),
        );
        self.all(sql, binds).await
    }
}
