//! Merged pull requests, and what a report needs to settle its window.

use sqlx::Row;

use super::scope::Focus;
use super::sql::{Binds, Durations, durations, expression, prefix};
use super::{Reader, Result, Window};
use crate::model::{ActorId, Bots, Measure, PullState, RepoId, Time};

/// Durations are on the filter's clock.
#[derive(Debug)]
pub struct MergedPull<'a> {
    pub author_is_bot: bool,
    pub merged_at: Time,
    pub slack: i32,
    pub open_to_merge: i32,
    pub draft: i32,
    pub closed: i32,
    pub awaiting_review: Option<i32>,
    pub approved: Option<i32>,
    pub first_review: Option<i32>,
    pub first_response: Option<i32>,
    pub reviewed: Option<bool>,
    pub responded: Option<bool>,
    pub drafts_known: bool,
    pub detail: Option<MergeDetail<'a>>,
}

#[derive(Debug)]
pub struct MergeDetail<'a> {
    pub repo: RepoId,
    pub number: i32,
    pub author: ActorId,
    pub lines: Option<i32>,
    pub base: Option<&'a str>,
    /// Joined by line breaks, which no label holds.
    pub labels: &'a str,
    pub rounds: Option<i32>,
    pub on_reviewers: Option<i32>,
    pub on_author: Option<i32>,
    pub re_reviews: Option<Vec<i32>>,
    /// On the clocks of their targets.
    pub targeted_response: Option<i32>,
    pub targeted_merge: Option<i32>,
}

impl Reader {
    /// What merge figures do with bots' pull requests.
    pub fn merge_bots(&self) -> Bots {
        self.filter.bots.unwrap_or(Bots::Exclude)
    }

    /// Every merge in the window, bots' too, since a report says how many it leaves out.
    pub async fn each_merge(
        &mut self,
        window: Window,
        in_detail: bool,
        mut take: impl FnMut(MergedPull<'_>),
    ) -> Result<()> {
        let mut binds = Binds::default();
        let (b, targets) = (prefix(self.clock()), &self.rules.settings.targets);
        let mut columns = format!(
            "author_is_bot, ended_at, slack, {b}lifetime, {b}draft, {b}closed, {b}awaiting_review,
             {b}approved, {b}first_review, {b}first_response, reviewed, responded, drafts_known"
        );
        if in_detail {
            columns += &format!(
                r", repo_id, number, author_id, lines, base, array_to_string(labels, E'\n'), rounds,
                  {b}on_reviewers, {b}on_author, CASE WHEN rounds > 1 THEN {b}re_reviews END, {}, {}",
                expression(Measure::FirstResponse, targets.first_response.clock),
                targets.time_to_merge.map_or("NULL::int".to_owned(), |target| {
                    expression(Measure::TimeToMerge, target.clock)
                }),
            );
        }
        let sql = format!(
            "SELECT {columns} FROM {} p WHERE state = 'merged' AND {}",
            self.pulls(Focus::Authors, Bots::Include, &mut binds),
            window.holds("ended_at", &mut binds),
        );
        self.each(sql, binds, |row| {
            let detail = || {
                Ok::<_, sqlx::Error>(MergeDetail {
                    repo: row.try_get_unchecked(13)?,
                    number: row.try_get_unchecked(14)?,
                    author: row.try_get_unchecked(15)?,
                    lines: row.try_get_unchecked(16)?,
                    base: row.try_get_unchecked(17)?,
                    labels: row.try_get_unchecked(18)?,
                    rounds: row.try_get_unchecked(19)?,
                    on_reviewers: row.try_get_unchecked(20)?,
                    on_author: row.try_get_unchecked(21)?,
                    re_reviews: row.try_get_unchecked(22)?,
                    targeted_response: row.try_get_unchecked(23)?,
                    targeted_merge: row.try_get_unchecked(24)?,
                })
            };
            take(MergedPull {
                author_is_bot: row.try_get_unchecked(0)?,
                merged_at: row.try_get_unchecked(1)?,
                slack: row.try_get_unchecked(2)?,
                open_to_merge: row.try_get_unchecked(3)?,
                draft: row.try_get_unchecked(4)?,
                closed: row.try_get_unchecked(5)?,
                awaiting_review: row.try_get_unchecked(6)?,
                approved: row.try_get_unchecked(7)?,
                first_review: row.try_get_unchecked(8)?,
                first_response: row.try_get_unchecked(9)?,
                reviewed: row.try_get_unchecked(10)?,
                responded: row.try_get_unchecked(11)?,
                drafts_known: row.try_get_unchecked(12)?,
                detail: in_detail.then(detail).transpose()?,
            });
            Ok(())
        })
        .await
    }

    /// Time to merge, first review and first response of the merges in a window.
    pub async fn merge_samples(&mut self, window: Window) -> Result<[Durations; 3]> {
        let mut binds = Binds::default();
        let measures = [Measure::TimeToMerge, Measure::FirstReview, Measure::FirstResponse];
        let columns = measures.map(|measure| durations(&expression(measure, self.clock()), "true"));
        let sql = format!(
            "SELECT {} FROM {} p WHERE state = 'merged' AND {}",
            columns.join(", "),
            self.pulls(Focus::Authors, self.merge_bots(), &mut binds),
            window.holds("ended_at", &mut binds),
        );
        let row: (_, _, _, _, _, _) = self.one(sql, binds).await?;
        Ok([(row.0, row.1), (row.2, row.3), (row.4, row.5)]
            .map(|(values, rough)| Durations { values, rough }))
    }

    /// The lifetimes of the pull requests opened in the window that ended so.
    pub async fn lifetimes(&mut self, window: Window) -> Result<[(PullState, Vec<i32>); 2]> {
        let mut binds = Binds::default();
        let of = |state| {
            let b = prefix(self.clock());
            format!("coalesce(array_agg({b}lifetime) FILTER (WHERE state = '{state}'), '{{}}')")
        };
        let sql = format!(
            "SELECT {}, {} FROM {} p WHERE {} AND ended_at >= {}",
            of(PullState::Merged),
            of(PullState::Closed),
            self.pulls(Focus::Authors, self.merge_bots(), &mut binds),
            window.holds("opened_at", &mut binds),
            binds.add(window.start),
        );
        let (merged, closed) = self.one(sql, binds).await?;
        Ok([(PullState::Merged, merged), (PullState::Closed, closed)])
    }

    /// When each of those that are still open was opened.
    pub async fn still_open(&mut self, window: Window) -> Result<Vec<(RepoId, Time)>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT repo_id, opened_at FROM {} p WHERE ended_at IS NULL AND {}",
            self.pulls(Focus::Authors, self.merge_bots(), &mut binds),
            window.holds("opened_at", &mut binds),
        );
        self.all(sql, binds).await
    }

    /// The time of the `nth` latest merge in the window.
    pub async fn nth_latest_merge(&mut self, nth: i64, window: Window) -> Result<Option<Time>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT ended_at FROM {} p WHERE state = 'merged' AND {}
             ORDER BY ended_at DESC OFFSET {} LIMIT 1",
            self.pulls(Focus::Authors, self.merge_bots(), &mut binds),
            window.holds("ended_at", &mut binds),
            binds.add(nth - 1),
        );
        Ok(self.all::<(Time,)>(sql, binds).await?.pop().map(|row| row.0))
    }

    /// The first opening in the picked repositories.
    pub async fn first_opening(&mut self) -> Result<Option<Time>> {
        let mut binds = Binds::default();
        let pulls = self.facts("pull_facts", &mut binds);
        let sql = format!("SELECT min(opened_at) FROM {pulls} p");
        Ok(self.one::<(Option<Time>,)>(sql, binds).await?.0)
    }
}
