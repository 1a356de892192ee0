//! What bots did, beside what people did.

use super::scope::Focus;
use super::sql::{Binds, Durations, durations, expression};
use super::{Reader, Result, Window};
use crate::model::{ActorId, Measure, Time};

/// How often one bot, or all people together, did one kind of thing in one bucket.
#[derive(Debug, sqlx::FromRow)]
pub struct Activity {
    /// Counted from 0.
    pub bucket: i32,
    pub bot: Option<ActorId>,
    pub count: i64,
    /// Those that were the first in the window on their pull request.
    pub pulls: i64,
}

#[derive(Debug, sqlx::FromRow)]
pub struct BotPulls {
    pub author_id: ActorId,
    /// Of those opened in the window.
    pub merged: i64,
    pub closed: i64,
    /// Of those merged in the window.
    #[sqlx(flatten)]
    pub times_to_merge: Durations,
}

/// A person's account whose name or speed is a bot's.
#[derive(Debug, sqlx::FromRow)]
pub struct Suspect {
    pub login: String,
    pub pulls_commented: i64,
    pub instant: i64,
}

impl Reader {
    /// Openings, reviews and comments between the edges.
    pub async fn activity_by_bot(
        &mut self,
        edges: &[Time],
        window: Window,
    ) -> Result<[Vec<Activity>; 3]> {
        let whole = Window { start: edges.first().copied().unwrap_or(window.start), ..window };
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT width_bucket(opened_at, {}) - 1 AS bucket,
                 CASE WHEN author_is_bot THEN author_id END AS bot, count(*), count(*) AS pulls
             FROM {} p WHERE {} GROUP BY 1, 2",
            binds.add(edges),
            self.pulls(Focus::Authors, self.bots(), &mut binds),
            whole.holds("opened_at", &mut binds),
        );
        let mut found = [self.all(sql, binds).await?, Vec::new(), Vec::new()];
        for (rows, table) in found[1..].iter_mut().zip(["review_facts", "comment_facts"]) {
            let mut binds = Binds::default();
            let sql = format!(
                "SELECT width_bucket(at, {}) - 1 AS bucket, CASE WHEN is_bot THEN actor_id END AS bot,
                     count(*), count(*) FILTER (WHERE {}) AS pulls
                 FROM {} a WHERE {} GROUP BY 1, 2",
                binds.add(edges),
                window.is_first(&mut binds),
                self.activity(table, Focus::Authors, &mut binds),
                whole.holds("at", &mut binds),
            );
            *rows = self.all(sql, binds).await?;
        }
        Ok(found)
    }

    pub async fn bot_pulls(&mut self, window: Window) -> Result<Vec<BotPulls>> {
        let mut binds = Binds::default();
        let opened = window.holds("opened_at", &mut binds);
        let sql = format!(
            "SELECT author_id, count(*) FILTER (WHERE {opened} AND state = 'merged') AS merged,
                 count(*) FILTER (WHERE {opened} AND state = 'closed') AS closed,
                 {}
             FROM {} p WHERE author_is_bot AND {} GROUP BY 1",
            durations(
                &expression(Measure::TimeToMerge, self.clock()),
                &window.holds("ended_at", &mut binds)
            ),
            self.pulls(Focus::Authors, self.bots(), &mut binds),
            window.overlaps(&mut binds),
        );
        self.all(sql, binds).await
    }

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

    pub async fn merged_on_bot_review(&mut self, window: Window) -> Result<i64> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT count(*) FROM {} p WHERE state = 'merged' AND bot_reviewed AND NOT reviewed AND {}",
            self.pulls(Focus::Authors, self.bots(), &mut binds),
            window.holds("ended_at", &mut binds),
        );
        Ok(self.one::<(i64,)>(sql, binds).await?.0)
    }

    /// A first sieve: people who commented or opened something in the window, and
    /// answered at once or have "bot" or "ci" in their login.
    pub async fn suspects(&mut self, window: Window) -> Result<Vec<Suspect>> {
        let mut binds = Binds::default();
        let is_first = window.is_first(&mut binds);
        let sql = format!(
            "SELECT login, sum(pulls)::bigint AS pulls_commented, sum(instant)::bigint AS instant FROM (
                 SELECT actor_id, count(*) AS pulls, count(*) FILTER (WHERE is_instant) AS instant
                 FROM {} c WHERE NOT is_bot AND actor_id <> author_id AND {is_first} AND {} GROUP BY 1
                 UNION ALL SELECT DISTINCT author_id, 0, 0 FROM {} p WHERE NOT author_is_bot AND {}
             ) seen JOIN actors ON id = actor_id
             GROUP BY login HAVING sum(instant) > 0 OR login ~* 'bot|ci' ORDER BY 2 DESC, 1",
            self.activity("comment_facts", Focus::Authors, &mut binds),
            window.holds("at", &mut binds),
            self.pulls(Focus::Authors, self.bots(), &mut binds),
            window.holds("opened_at", &mut binds),
        );
        self.all(sql, binds).await
    }
}
