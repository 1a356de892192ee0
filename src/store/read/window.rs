//! What a report needs to settle its window.

use super::scope::Focus;
use super::sql::Binds;
use super::{Reader, Result, Window};
use crate::model::Time;

impl Reader {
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
