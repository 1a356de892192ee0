//! The facts that pass the filter, handed over as they arrive so that none is kept.

use sqlx::Row;

use super::scope::Focus;
use super::sql::{Binds, all_of};
use super::{Reader, Result, Window};
use crate::model::{Bots, RepoId};
use crate::store::packs::facts::Fact;
use crate::store::packs::{Kind, missing_packs, period_of};

/// A pack made for one query holds the facts of this many items at most.
const ITEMS_IN_A_PACK: i32 = 1024;

/// Whose facts are wanted.
#[derive(Debug, Clone, Copy)]
pub enum Among<'a> {
    Filtered(Focus, Bots),
    /// These of the picked repositories, whatever else the filter says.
    AllIn(&'a [RepoId]),
}

impl Reader {
    /// Each kind of fact in its own window, in no order.
    pub async fn each_fact(
        &mut self,
        wanted: &[(Kind, Window)],
        among: Among<'_>,
        mut take: impl FnMut(RepoId, Fact<'_>),
    ) -> Result<()> {
        let mut unpack = |(kind, window): (Kind, Window), repo, pack: &[u8]| {
            let unpacked = kind.unpack(pack, window.seconds(), |fact| take(repo, fact));
            Ok(unpacked.map_err(|error| sqlx::Error::Decode(error.into()))?)
        };
        let is_stored = |(kind, _): &(Kind, Window)| {
            self.takes_all_stored(&self.asked_of(*kind, among, &mut Binds::default()))
        };
        if wanted.iter().all(is_stored) {
            return self.stored_packs(wanted, among, unpack).await;
        }
        for &(kind, window) in wanted {
            let mut binds = Binds::default();
            let mut conditions = self.asked_of(kind, among, &mut binds);
            conditions.extend([among.repos(&mut binds), window.holds(kind.time(), &mut binds)]);
            let (fact, rows) =
                (kind.packed(), self.facts_where(kind.table(), conditions, &mut binds));
            let sql = format!(
                "SELECT repo_id, coalesce(string_agg({fact}, ''), '') FROM {rows} f
                 GROUP BY repo_id, number / {ITEMS_IN_A_PACK}"
            );
            self.each(sql, binds, |row| unpack((kind, window), row.try_get(0)?, row.try_get(1)?))
                .await?;
        }
        Ok(())
    }

    fn asked_of(&self, kind: Kind, among: Among<'_>, binds: &mut Binds) -> Vec<String> {
        match among {
            Among::Filtered(focus, bots) => self.conditions(kind.table(), focus, bots, binds),
            Among::AllIn(_) => Vec::new(),
        }
    }

    /// Packs that a write has left missing are made from their facts, in a second query.
    async fn stored_packs(
        &mut self,
        wanted: &[(Kind, Window)],
        among: Among<'_>,
        mut unpack: impl FnMut((Kind, Window), RepoId, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let periods = |window: Window| Window { start: period_of(window.start), ..window };
        let Some(all) = wanted.iter().map(|(_, window)| periods(*window)).reduce(Window::with)
        else {
            return Ok(());
        };
        for from_rows in [false, true] {
            let mut binds = Binds::default();
            let columns = wanted.iter().map(|(kind, window)| {
                let is_wanted = periods(*window).holds("starts_at", &mut binds);
                format!("CASE WHEN {is_wanted} THEN {} END", kind.column())
            });
            let columns = Vec::from_iter(columns).join(", ");
            let picked = all_of(vec![
                self.in_repos(&mut binds),
                among.repos(&mut binds),
                all.holds("starts_at", &mut binds),
            ]);
            let packs = match from_rows {
                false => format!("packs WHERE {picked}"),
                true => format!("({}) packs", missing_packs(&picked)),
            };
            let sql = format!("SELECT repo_id, openings IS NULL, {columns} FROM {packs}");
            let mut some_are_missing = false;
            let rows = self.each(sql, binds, |row| {
                let repo = row.try_get_unchecked(0)?;
                some_are_missing |= row.try_get_unchecked::<bool, _>(1)?;
                for (column, which) in (2..).zip(wanted) {
                    let pack: Option<&[u8]> = row.try_get_unchecked::<_, usize>(column)?;
                    unpack(*which, repo, pack.unwrap_or_default())?;
                }
                Ok(())
            });
            rows.await?;
            if !some_are_missing {
                break;
            }
        }
        Ok(())
    }
}

impl Among<'_> {
    fn repos(self, binds: &mut Binds) -> String {
        match self {
            Self::Filtered(..) => "true".to_owned(),
            Self::AllIn(repos) => format!("repo_id = ANY({})", binds.add(repos)),
        }
    }
}
