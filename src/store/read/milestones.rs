//! Milestones and their items.

use super::sql::Binds;
use super::{Focus, Reader, Result};
use crate::model::{ItemKey, RepoId, Stay};
use crate::store::items::split;
use crate::store::packs::count_stays;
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
    pub stay: Stay,
}

impl Reader {
    pub async fn milestones(&mut self) -> Result<Vec<StoredMilestone>> {
        let mut binds = Binds::default();
        let sql = format!("SELECT * FROM {} m", self.picked_milestones(&mut binds));
        self.all(sql, binds).await
    }

    pub async fn milestone_counts(&mut self) -> Result<Vec<MilestoneCount>> {
        let mut binds = Binds::default();
        let conditions = self.conditions(STAYS, Focus::Authors, self.bots(), &mut binds);
        let sql = if self.takes_all_stored(&conditions) {
            format!("SELECT * FROM milestone_counts WHERE {}", self.in_repos(&mut binds))
        } else {
            count_stays(&self.facts_where(STAYS, conditions, &mut binds))
        };
        self.all(sql, binds).await
    }

    /// The stays in these milestones, and those in their repositories that have only a title.
    pub async fn stays_in(&mut self, milestones: &[(RepoId, i32)]) -> Result<Vec<StayRow>> {
        let mut binds = Binds::default();
        let (repos, numbers) = split(milestones.iter().copied());
        let (repos, numbers) = (binds.add(repos), binds.add(numbers));
        let stays = self.activity(STAYS, Focus::Authors, &mut binds);
        let columns = "repo_id, number, is_pull, milestone, title, joined_at, left_at, toggles";
        let sql = format!(
            "SELECT {columns} FROM {stays} s
             JOIN unnest({repos}, {numbers}) AS key (repo_id, milestone) USING (repo_id, milestone)
             UNION ALL SELECT {columns} FROM {stays} s WHERE repo_id = ANY({repos}) AND milestone IS NULL"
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
