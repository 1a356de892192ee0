//! Open pull requests, and who could review them.

use super::scope::Focus;
use super::sql::Binds;
use super::{Reader, Result};
use crate::model::{ActorId, ItemKey, RepoId, Time, Turn};

#[derive(Debug, sqlx::FromRow)]
pub struct OpenPull {
    pub repo_id: RepoId,
    pub number: i32,
    pub author_id: ActorId,
    pub opened_at: Time,
    pub waiting_on: Turn,
    pub waiting_since: Time,
    /// Who has reviewed it so far.
    pub reviewers: Vec<ActorId>,
}

#[derive(Debug, sqlx::FromRow)]
pub struct PendingRequest {
    pub repo_id: RepoId,
    pub number: i32,
    pub actor_id: Option<ActorId>,
    pub team: Option<String>,
}

/// How many pull requests of one author, or with one label, a person has reviewed.
#[derive(Debug, sqlx::FromRow)]
pub struct Experience {
    pub repo_id: RepoId,
    pub actor_id: ActorId,
    pub author_id: Option<ActorId>,
    pub label: Option<String>,
    pub pulls: i64,
}

impl Reader {
    pub async fn open_pulls(&mut self) -> Result<Vec<OpenPull>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT repo_id, number, author_id, opened_at, waiting_on, waiting_since,
                 array_remove(array_agg(actor_id), NULL) AS reviewers
             FROM {} p LEFT JOIN (
                 SELECT repo_id, number, actor_id FROM {} r WHERE NOT is_bot AND previous_at IS NULL
             ) r USING (repo_id, number)
             WHERE ended_at IS NULL GROUP BY 1, 2, 3, 4, 5, 6",
            self.pulls(Focus::Authors, self.bots(), &mut binds),
            self.facts("review_facts", &mut binds),
        );
        self.all(sql, binds).await
    }

    /// In the picked repositories, whatever else the filter says: a person's load is all of it.
    pub async fn pending_requests(&mut self) -> Result<Vec<PendingRequest>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT repo_id, number, actor_id, team FROM {} r WHERE outcome = 'pending'",
            self.facts("request_facts", &mut binds)
        );
        self.all(sql, binds).await
    }

    /// Who has reviewed the authors and the labels of these pull requests since `since`.
    pub async fn experience(&mut self, pulls: &[ItemKey], since: Time) -> Result<Vec<Experience>> {
        if pulls.is_empty() {
            return Ok(Vec::new());
        }
        let mut binds = Binds::default();
        let (repos, numbers) = crate::store::items::split(pulls.iter().copied());
        let (repos, numbers, since) = (binds.add(repos), binds.add(numbers), binds.add(since));
        let pulls = self.facts("pull_facts", &mut binds);
        let reviews = self.facts("review_facts", &mut binds);
        let sql = format!(
            "WITH wanted AS (
                 SELECT repo_id, author_id, labels FROM {pulls} p
                 JOIN unnest({repos}, {numbers}) AS key (repo_id, number) USING (repo_id, number)
             ), reviewed AS (
                 SELECT repo_id, actor_id, p.author_id, labels FROM {reviews} r
                 JOIN {pulls} p USING (repo_id, number)
                 WHERE repo_id = ANY({repos}) AND at >= {since} AND previous_at IS NULL AND NOT is_bot
                 AND (ended_at >= {since} OR ended_at IS NULL)
             )
             SELECT repo_id, actor_id, author_id, NULL AS label, count(*) AS pulls FROM reviewed
             WHERE (repo_id, author_id) IN (SELECT repo_id, author_id FROM wanted) GROUP BY 1, 2, 3
             UNION ALL
             SELECT repo_id, actor_id, NULL, label, count(*) FROM reviewed, unnest(labels) label
             WHERE (repo_id, label) IN (SELECT repo_id, unnest(labels) FROM wanted) GROUP BY 1, 2, 4"
        );
        self.all(sql, binds).await
    }
}
