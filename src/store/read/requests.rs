//! What packs do not tell of requests for review.

use super::scope::Focus;
use super::sql::Binds;
use super::{Reader, Result, Window};
use crate::model::{ActorId, RepoId, Time};

/// Requests to one person, or else to one team.
#[derive(Debug, sqlx::FromRow)]
pub struct Pending {
    pub actor_id: Option<ActorId>,
    pub team: Option<String>,
    pub pending: i64,
    pub oldest: Time,
    /// The data of each repository may end at another time, so each has its own oldest.
    pub repos: Vec<RepoId>,
    pub oldest_by_repo: Vec<Time>,
}

impl Reader {
    /// Requests that are pending now, whatever the window.
    pub async fn pending(&mut self) -> Result<Vec<Pending>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT actor_id, team, sum(pending)::bigint AS pending, min(oldest) AS oldest,
                 array_agg(repo_id) AS repos, array_agg(oldest) AS oldest_by_repo
             FROM (SELECT actor_id, team, repo_id, count(*) AS pending, min(at) AS oldest FROM {} r
                   GROUP BY 1, 2, 3) by_repo GROUP BY 1, 2",
            self.pending_now(&mut binds),
        );
        self.all(sql, binds).await
    }

    /// How many pull requests open in the window have unknown requests, and whether that is all.
    pub async fn requests_unknown(&mut self, window: Window) -> Result<(i64, bool)> {
        let unknown = self.count_requests_known(window, false, "ALL").await?;
        Ok((unknown, unknown > 0 && self.count_requests_known(window, true, "1").await? == 0))
    }

    async fn count_requests_known(
        &mut self,
        window: Window,
        known: bool,
        limit: &str,
    ) -> Result<i64> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT count(*) FROM (SELECT FROM {} p WHERE requests_known = {known} AND {} LIMIT {limit}) found",
            self.pulls(Focus::Reviewers, self.bots(), &mut binds),
            window.overlaps(&mut binds),
        );
        Ok(self.one::<(i64,)>(sql, binds).await?.0)
    }
}
