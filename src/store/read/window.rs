//! What a report needs to settle its window, and the moment at which it judges waits.

use chrono::TimeDelta;

use super::scope::Focus;
use super::sql::{Binds, is_among};
use super::{Reader, Result, Window};
use crate::dimensions::ItemSet;
use crate::model::{GENERATED_HOST, RepoId, Time};
use crate::store::repos::Repo;

/// Data that is younger than this is taken to be of the present, as after a sync by cron.
const RECENT_ENOUGH: TimeDelta = TimeDelta::hours(1);
/// The sample is made anew only once a day.
const SAMPLE_LASTS: TimeDelta = TimeDelta::days(1);

impl Reader {
    /// Whether the repository's data ends before `now`.
    pub(crate) fn is_behind(&self, repo: &Repo, now: Time) -> bool {
        let lasts = if repo.host == GENERATED_HOST { SAMPLE_LASTS } else { RECENT_ENOUGH };
        now - repo.seen_at > lasts && !self.is_kept_in_sync(repo.id)
    }

    /// The moment at which a repository's waits, targets and due dates are judged.
    pub(crate) fn judged_at(&self, repo: RepoId) -> Time {
        // Whoever names a moment in the past asks about exactly that moment.
        let is_named = self.filter.as_of == Some(self.now);
        let behind = self.visible.get(&repo).filter(|it| !is_named && self.is_behind(it, self.now));
        behind.map_or(self.now, |repo| repo.seen_at)
    }

    /// How many pull requests that were open in the window, and pass the filter, the settings exclude.
    pub(crate) async fn count_excluded(&mut self, window: Window) -> Result<i64> {
        let excluded = self.selection.excluded.as_ref().filter(|_| self.filter.excluded.is_none());
        let Some(excluded) = excluded else { return Ok(0) };
        let passing = self.meeting_criteria(Focus::Authors).unwrap_or(!ItemSet::default());
        let mut binds = Binds::default();
        let conditions =
            vec![is_among(&passing.and(excluded), &mut binds), window.overlaps(&mut binds)];
        let sql = format!(
            "SELECT count(*) FROM {} p",
            self.facts_where("pull_facts", conditions, &mut binds)
        );
        Ok(self.one::<(i64,)>(sql, binds).await?.0)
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
