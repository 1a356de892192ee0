//! Reviews by people, and requests for them.

use super::scope::Focus;
use super::sql::{Binds, Durations, durations, prefix};
use super::{Reader, Result, Window};
use crate::model::{ActorId, Time};

#[derive(Debug, sqlx::FromRow)]
pub struct Reviewed {
    pub actor_id: ActorId,
    pub reviews: i64,
    pub pulls: i64,
    pub lines: Option<i64>,
}

/// Requests to one person, or else to one team.
#[derive(Debug, sqlx::FromRow)]
pub struct Requested {
    pub actor_id: Option<ActorId>,
    pub team: Option<String>,
    pub requests: i64,
    pub pulls: i64,
    pub unanswered: i64,
    #[sqlx(flatten)]
    pub responses: Durations,
}

#[derive(Debug, sqlx::FromRow)]
pub struct Pending {
    pub actor_id: Option<ActorId>,
    pub team: Option<String>,
    pub pending: i64,
    pub oldest: Time,
}

impl Reader {
    fn reviews_by_people(&self, window: Window, binds: &mut Binds) -> String {
        let reviews = self.activity("review_facts", Focus::Reviewers, binds);
        format!("{reviews} r WHERE NOT is_bot AND {}", window.holds("at", binds))
    }

    pub async fn reviewed(&mut self, window: Window) -> Result<Vec<Reviewed>> {
        let mut binds = Binds::default();
        let is_first = window.is_first(&mut binds);
        let sql = format!(
            "SELECT actor_id, count(*) AS reviews, count(*) FILTER (WHERE {is_first}) AS pulls,
                 sum(lines) FILTER (WHERE {is_first}) AS lines
             FROM {} GROUP BY actor_id",
            self.reviews_by_people(window, &mut binds)
        );
        self.all(sql, binds).await
    }

    /// Pull requests reviewed by each of these people between each two edges, counted from 0.
    pub async fn reviewed_over_time(
        &mut self,
        people: &[ActorId],
        edges: &[Time],
    ) -> Result<Vec<(ActorId, i32, i64)>> {
        let (Some(&start), Some(&end)) = (edges.first(), edges.last()) else {
            return Ok(Vec::new());
        };
        let mut binds = Binds::default();
        let edges = binds.add(edges);
        let sql = format!(
            "SELECT actor_id, width_bucket(at, {edges}) - 1, count(*) FROM {} AND actor_id = ANY({})
             AND (previous_at IS NULL OR previous_at < ({edges})[width_bucket(at, {edges})])
             GROUP BY 1, 2",
            self.reviews_by_people(Window { start, end }, &mut binds),
            binds.add(people),
        );
        self.all(sql, binds).await
    }

    /// Reviewer, author and pull requests reviewed, for these reviewers.
    pub async fn reviewed_authors(
        &mut self,
        people: &[ActorId],
        window: Window,
    ) -> Result<Vec<(ActorId, ActorId, i64)>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT actor_id, author_id, count(*) FROM {} AND actor_id = ANY({}) AND {} GROUP BY 1, 2",
            self.reviews_by_people(window, &mut binds),
            binds.add(people),
            window.is_first(&mut binds),
        );
        self.all(sql, binds).await
    }

    pub async fn requested(&mut self, window: Window) -> Result<Vec<Requested>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT actor_id, team, count(*) AS requests, count(*) FILTER (WHERE {}) AS pulls,
                 count(*) FILTER (WHERE outcome = 'unanswered') AS unanswered,
                 {}
             FROM {} r WHERE {} GROUP BY 1, 2",
            window.is_first(&mut binds),
            durations(&format!("{}response", prefix(self.clock())), "true"),
            self.activity("request_facts", Focus::Reviewers, &mut binds),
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
