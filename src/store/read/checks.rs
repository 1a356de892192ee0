//! What is known of pull requests' checks, and the turns that failed ones change.

use rustc_hash::FxHashMap;
use sqlx::Row;

use super::sql::{Binds, is_among};
use super::{Focus, Reader, Result, Window};
use crate::dimensions::ItemSet;
use crate::model::{CheckSummary, ItemKey, Push, RepoId, Time};
use crate::store::packs::columns::undecodable;

/// The checks that have failed on an open pull request's head.
#[derive(Debug, Clone)]
pub(crate) struct Failing {
    pub checks: Vec<String>,
    /// Set where they pass it back to its author, which its stored facts do not show.
    pub blocked_since: Option<Time>,
}

impl Reader {
    /// For the picked repositories, whatever else the filter says.
    pub(crate) async fn failing(&mut self) -> Result<&FxHashMap<ItemKey, Failing>> {
        if self.failing.is_none() {
            let mut binds = Binds::default();
            let checks = self.facts("check_facts", &mut binds);
            self.failing = Some(self.failing_in(&checks, binds).await?);
        }
        Ok(self.failing.get_or_insert_default())
    }

    /// The same for some items only.
    pub(super) async fn failing_among(
        &mut self,
        items: &ItemSet,
    ) -> Result<FxHashMap<ItemKey, Failing>> {
        let mut binds = Binds::default();
        let checks = self.facts_where("check_facts", vec![is_among(items, &mut binds)], &mut binds);
        self.failing_in(&checks, binds).await
    }

    async fn failing_in(
        &mut self,
        checks: &str,
        binds: Binds,
    ) -> Result<FxHashMap<ItemKey, Failing>> {
        let sql = format!(
            "SELECT repo_id, number, failing, blocked_since FROM {checks} c WHERE is_open AND failing <> '{{}}'"
        );
        let rows = self.all::<(RepoId, i32, _, _)>(sql, binds).await?.into_iter();
        let entry = |(repo, number, checks, blocked_since)| {
            ((repo, number), Failing { checks, blocked_since })
        };
        Ok(rows.map(entry).collect())
    }

    pub(super) async fn blocked(&mut self) -> Result<ItemSet> {
        let failing = self.failing().await?.iter();
        Ok(failing.filter(|(_, it)| it.blocked_since.is_some()).map(|(key, _)| *key).collect())
    }

    /// Of the pull requests that were merged in the window.
    pub(crate) async fn check_summaries(
        &mut self,
        window: Window,
    ) -> Result<FxHashMap<ItemKey, CheckSummary>> {
        let (mut binds, mut found) = (Binds::default(), FxHashMap::default());
        let sql = format!(
            "SELECT repo_id, number, summary FROM {} c WHERE last_at >= {} AND {}",
            self.facts("check_facts", &mut binds),
            binds.add(window.start),
            window.holds("merged_at", &mut binds),
        );
        self.each(sql, binds, |row| {
            let summary = postcard::from_bytes(row.try_get(2)?).map_err(undecodable)?;
            found.insert((row.try_get(0)?, row.try_get(1)?), summary);
            Ok(())
        })
        .await?;
        Ok(found)
    }

    /// The pushes and the summary of each pull request that passes the filter, and whose checks or
    /// merge may lie in the window.
    pub(crate) async fn each_checked(
        &mut self,
        window: Window,
        mut take: impl FnMut(ItemKey, Option<Time>, CheckSummary, Vec<Push>),
    ) -> Result<()> {
        let picked = self.picked_pulls(Focus::Authors).unwrap_or(!ItemSet::default());
        let (items, mut binds) =
            (self.passing(self.merge_bots()).await?.and(&picked), Binds::default());
        let sql = format!(
            "SELECT repo_id, number, merged_at, summary, pushes FROM {} c WHERE last_at >= {} AND first_at < {}",
            self.facts("check_facts", &mut binds),
            binds.add(window.start),
            binds.add(window.end),
        );
        self.each(sql, binds, |row| {
            let key = (row.try_get(0)?, row.try_get(1)?);
            if items.contains(key) {
                let summary = postcard::from_bytes(row.try_get(3)?).map_err(undecodable)?;
                let pushes = postcard::from_bytes(row.try_get(4)?).map_err(undecodable)?;
                take(key, row.try_get(2)?, summary, pushes);
            }
            Ok(())
        })
        .await
    }

    pub(crate) async fn checks_of(
        &mut self,
        (repo, number): ItemKey,
    ) -> Result<(CheckSummary, Vec<Push>)> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT summary, pushes FROM {} c WHERE repo_id = {} AND number = {number}",
            self.facts("check_facts", &mut binds),
            binds.add(repo),
        );
        let row = self.all::<(Vec<u8>, Vec<u8>)>(sql, binds).await?.pop();
        let Some((summary, pushes)) = row else { return Ok(Default::default()) };
        let read = || Ok((postcard::from_bytes(&summary)?, postcard::from_bytes(&pushes)?));
        Ok(read().map_err(undecodable)?)
    }
}
