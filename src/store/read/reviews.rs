//! What records do not tell of reviews and requests.

use super::scope::Focus;
use super::sql::Binds;
use super::{Reader, Result, Window};
use crate::model::{ActorId, Time};

/// Requests to one person, or else to one team.
#[derive(Debug, sqlx::FromRow)]
pub struct Pending {
    pub actor_id: Option<ActorId>,
    pub team: Option<String>,
    pub pending: i64,
    pub oldest: Time,
}

impl Reader {
    /// For each bot, the reviews that people gave its pull requests, and on how many.
    pub async fn reviews_of_bots(&mut self, window: Window) -> Result<Vec<(ActorId, i64, i64)>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT author_id, sum(reviews)::bigint, count(*) FROM (
                 SELECT author_id, count(*) AS reviews FROM {} r
                 WHERE author_is_bot AND NOT is_bot AND {} GROUP BY author_id, repo_id, number
             ) each_pull GROUP BY 1",
            self.activity("review_facts", Focus::Reviewers, &mut binds),
            window.holds("at", &mut binds),
        );
        self.all(sql, binds).await
    }

    /// Requests that are pending now, whatever the window.
    pub async fn pending(&mut self) -> Result<Vec<Pending>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT actor_id, team, count(*) AS pending, min(at) AS oldest FROM {} r
             WHERE outcome = 'pending' GROUP BY 1, 2",
            self.activity("request_facts", Focus::Reviewers, &mut binds),
        );
        self.all(sql, binds).await
    }

    /// How many pull requests open in the window have unknown requests, and whether that is all.
    pub async fn requests_unknown(&mut self, window: Window) -> Result<(i64, bool)> {
        let mut binds = Binds::default();
        let pulls = self.pulls(Focus::Reviewers, self.bots(), &mut binds);
        let pulls = format!("{pulls} p WHERE {}", window.overlaps(&mut binds));
        let sql = format!(
            "SELECT count(*), count(*) > 0 AND NOT EXISTS (SELECT FROM {pulls} AND requests_known)
             FROM {pulls} AND NOT requests_known"
        );
        self.one(sql, binds).await
    }
}
