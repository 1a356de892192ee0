//! The records of a window that pass the filter, handed over as they arrive so that none is kept.

use serde::Deserialize;
use sqlx::Row;

use super::scope::Focus;
use super::sql::Binds;
use super::{Reader, Result, Window};
use crate::model::{Bots, RepoId};
use crate::store::packs::records::{Comment, Merge, Opening, Request, Review};
use crate::store::packs::{COMMENTS, Kind, MERGES, OPENINGS, REQUESTS, REVIEWS, period_of};

/// A pack made for one query holds the records of this many items at most.
const ITEMS_IN_A_PACK: i32 = 1024;

impl Reader {
    pub async fn each_opening(
        &mut self,
        window: Window,
        bots: Bots,
        mut take: impl FnMut(RepoId, Opening),
    ) -> Result<()> {
        self.each_pack(OPENINGS, window, Focus::Authors, bots, |repo, pack| {
            unpack(pack, window, |opening: &Opening| opening.at, |opening| take(repo, opening))
        })
        .await
    }

    pub async fn each_merge(
        &mut self,
        window: Window,
        bots: Bots,
        mut take: impl FnMut(RepoId, Merge<'_>),
    ) -> Result<()> {
        self.each_pack(MERGES, window, Focus::Authors, bots, |repo, pack| {
            unpack(pack, window, |merge: &Merge<'_>| merge.at, |merge| take(repo, merge))
        })
        .await
    }

    pub async fn each_review(
        &mut self,
        window: Window,
        focus: Focus,
        mut take: impl FnMut(Review),
    ) -> Result<()> {
        self.each_pack(REVIEWS, window, focus, self.bots(), |_, pack| {
            unpack(pack, window, |review: &Review| review.when.at, &mut take)
        })
        .await
    }

    pub async fn each_comment(
        &mut self,
        window: Window,
        mut take: impl FnMut(Comment),
    ) -> Result<()> {
        self.each_pack(COMMENTS, window, Focus::Authors, self.bots(), |_, pack| {
            unpack(pack, window, |comment: &Comment| comment.when.at, &mut take)
        })
        .await
    }

    pub async fn each_request(
        &mut self,
        window: Window,
        mut take: impl FnMut(Request<'_>),
    ) -> Result<()> {
        self.each_pack(REQUESTS, window, Focus::Reviewers, self.bots(), |_, pack| {
            unpack(pack, window, |request: &Request<'_>| request.when.at, &mut take)
        })
        .await
    }

    /// Stored packs if the filter only picks repositories, and else packs of the rows that pass.
    async fn each_pack(
        &mut self,
        kind: Kind,
        window: Window,
        focus: Focus,
        bots: Bots,
        mut take: impl FnMut(RepoId, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut binds = Binds::default();
        let conditions = self.conditions(kind.table, focus, bots, &mut binds);
        let sql = if self.takes_all_stored(&conditions) {
            let periods = Window { start: period_of(window.start), ..window };
            format!(
                "SELECT repo_id, coalesce({}, {}) FROM packs WHERE {} AND {}",
                kind.pack,
                kind.afresh(),
                self.in_repos(&mut binds),
                periods.holds("starts_at", &mut binds),
            )
        } else {
            let Kind { table, record, time, .. } = kind;
            format!(
                "SELECT repo_id, string_agg({record}, '') FROM {} f WHERE {record} IS NOT NULL AND {}
                 GROUP BY repo_id, number / {ITEMS_IN_A_PACK}",
                self.facts_where(table, conditions, &mut binds),
                window.holds(time, &mut binds),
            )
        };
        self.each(sql, binds, |row| take(row.try_get(0)?, row.try_get(1)?)).await
    }
}

fn unpack<'p, R: Deserialize<'p>>(
    mut pack: &'p [u8],
    window: Window,
    time_of: impl Fn(&R) -> i64,
    mut take: impl FnMut(R),
) -> Result<()> {
    let window = window.seconds();
    while !pack.is_empty() {
        let (record, rest) =
            postcard::take_from_bytes(pack).map_err(|error| sqlx::Error::Decode(error.into()))?;
        if window.contains(&time_of(&record)) {
            take(record);
        }
        pack = rest;
    }
    Ok(())
}
