//! Open pull requests, and those like them.

use super::scope::Focus;
use super::sql::Binds;
use super::{Reader, Result};
use crate::model::{ActorId, Hold, RepoId, Stage, Time, Turn};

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
    pub owner_id: Option<ActorId>,
    pub stage: Stage,
    pub responded: Option<bool>,
    pub last_active_at: Time,
    #[sqlx(json)]
    pub holders: Vec<Hold>,
}

#[derive(Debug, sqlx::FromRow)]
pub struct PendingRequest {
    pub repo_id: RepoId,
    pub number: i32,
    pub actor_id: Option<ActorId>,
    pub team: Option<String>,
    pub at: Time,
    pub is_inferred: bool,
}

impl Reader {
    pub async fn open_pulls(&mut self) -> Result<Vec<OpenPull>> {
        self.open_pulls_under(Focus::Authors).await
    }

    pub(crate) async fn open_pulls_under(&mut self, focus: Focus) -> Result<Vec<OpenPull>> {
        let mut binds = Binds::default();
        let sql = format!(
            "WITH open AS (
                 SELECT repo_id, number, author_id, opened_at, waiting_on, waiting_since, owner_id,
                     stage, responded, last_active_at, holders
                 FROM {} p WHERE ended_at IS NULL)
             SELECT open.*, coalesce(reviewers, '{{}}') AS reviewers FROM open LEFT JOIN (
                 SELECT repo_id, number, array_agg(actor_id) AS reviewers
                 FROM open JOIN {} r USING (repo_id, number)
                 WHERE NOT is_bot AND previous_at IS NULL GROUP BY 1, 2
             ) reviewed USING (repo_id, number)",
            self.pulls(focus, self.bots(), &mut binds),
            self.facts_for("review_facts", "SELECT repo_id, number FROM open", &mut binds),
        );
        let mut pulls: Vec<OpenPull> = self.all(sql, binds).await?;
        let failing = self.failing().await?;
        for pull in &mut pulls {
            if let Some(since) =
                failing.get(&(pull.repo_id, pull.number)).and_then(|it| it.blocked_since)
            {
                (pull.waiting_on, pull.waiting_since) = (Turn::Author, since);
                pull.holders =
                    vec![Hold::by_failed_check(pull.owner_id.unwrap_or(pull.author_id), since)];
            }
        }
        Ok(pulls)
    }

    /// In the picked repositories, whatever else the filter says: a person's load is all of it.
    pub async fn pending_requests(&mut self) -> Result<Vec<PendingRequest>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT repo_id, number, actor_id, team, at, is_inferred FROM {} r
             WHERE outcome = 'pending'",
            self.facts("request_facts", &mut binds)
        );
        self.all(sql, binds).await
    }

    /// For each of these labels, by its place, the pull requests with it that were open since.
    pub async fn labelled_since(
        &mut self,
        labels: &[(RepoId, &str)],
        since: Time,
    ) -> Result<Vec<(usize, Vec<i32>)>> {
        if labels.is_empty() {
            return Ok(Vec::new());
        }
        let mut binds = Binds::default();
        let (repos, names): (Vec<_>, Vec<_>) = labels.iter().copied().unzip();
        let (repos, names, since) = (binds.add(repos), binds.add(names), binds.add(since));
        let pulls = self.facts("pull_facts", &mut binds);
        // One scan of each repository, and one more for its open pull requests.
        let of_repo = |when: &str| {
            format!(
                "SELECT number, unnest(labels) AS label FROM {pulls} p
                 WHERE repo_id = wanted.repo_id AND {when} AND labels && wanted.names"
            )
        };
        let sql = format!(
            "SELECT places[array_position(names, label)], numbers FROM (
                 SELECT repo_id, array_agg(name) AS names, array_agg(place - 1) AS places
                 FROM unnest({repos}, {names}) WITH ORDINALITY AS key (repo_id, name, place) GROUP BY 1
             ) wanted, LATERAL (
                 SELECT label, array_agg(number) AS numbers FROM ({} UNION ALL {}) found GROUP BY 1
             ) each_label WHERE label = ANY(names)",
            of_repo(&format!("ended_at >= {since}")),
            of_repo("ended_at IS NULL"),
        );
        let rows = self.all::<(i64, _)>(sql, binds).await?.into_iter();
        Ok(rows.map(|(place, numbers)| (place as usize, numbers)).collect())
    }
}
