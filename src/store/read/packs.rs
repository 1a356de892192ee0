//! The facts that pass the filter, handed over as they arrive so that none is kept.

use chrono::TimeDelta;
use sqlx::Row;

use super::scope::Focus;
use super::selection::People;
use super::sql::{Binds, all_of};
use super::{Reader, Result, Window};
use crate::dimensions::{Bits, ItemSet, Part};
use crate::model::{Bots, RepoId};
use crate::store::packs::columns::undecodable;
use crate::store::packs::facts::{Addressee, Comment, Fact, Request, Review};
use crate::store::packs::{Kind, missing_packs, period_of};

/// Whose facts are wanted.
#[derive(Debug, Clone, Copy)]
pub enum FactScope<'a> {
    Filtered(Focus, Bots),
    /// These of the picked repositories, whatever else the filter says.
    AllIn(&'a [RepoId]),
}

impl Reader {
    /// Each kind of fact in its own window, in no order.
    pub async fn each_fact(
        &mut self,
        wanted: &[(Kind, Window)],
        fact_scope: FactScope<'_>,
        mut take: impl FnMut(RepoId, Fact<'_>),
    ) -> Result<()> {
        self.each_fact_by_place(wanted, fact_scope, |_, repo, fact| take(repo, fact)).await
    }

    /// The same, with the place in `wanted` that each fact answers. Windows may overlap.
    pub(crate) async fn each_fact_by_place(
        &mut self,
        wanted: &[(Kind, Window)],
        fact_scope: FactScope<'_>,
        mut take: impl FnMut(usize, RepoId, Fact<'_>),
    ) -> Result<()> {
        let (mut items, mut reviewers) = (!ItemSet::default(), Vec::new());
        if let FactScope::Filtered(focus, bots) = fact_scope {
            items = self.passing(bots).await?.and(&self.picked_pulls(focus).unwrap_or(items));
            if focus == Focus::Reviewers {
                reviewers.clone_from(&self.selection.reviewers);
            }
        }
        let mut wanted = wanted.to_vec();
        if let Some(end) = self.past.as_ref().map(|past| past.as_of + TimeDelta::seconds(1)) {
            wanted.iter_mut().for_each(|(_, window)| window.end = window.end.min(end));
        }
        let mut unpack = |place: usize, repo, bits: Bits, pack: &[u8]| {
            let ((kind, window), pack) = (wanted[place], if bits.is_empty() { &[] } else { pack });
            let unpacked = kind.unpack(pack, window.seconds(), bits, |fact| {
                if reviewers.iter().all(|people| is_by(people, fact)) {
                    take(place, repo, fact);
                }
            });
            Ok(unpacked.map_err(undecodable)?)
        };
        if let Some(past) = &self.past {
            for (part, packs) in past.packs.iter().filter(|(part, _)| fact_scope.has(part.repo)) {
                for (place, (kind, _)) in wanted.iter().enumerate() {
                    unpack(place, part.repo, items.in_part(*part), &packs[*kind as usize])?;
                }
            }
            items = items.and(&!past.items.clone());
        }
        let unpack =
            |place, part: Part, pack: &[u8]| unpack(place, part.repo, items.in_part(part), pack);
        self.stored_packs(&wanted, fact_scope, unpack).await
    }

    /// Packs that a write has left missing are made from their facts, in a second query.
    async fn stored_packs(
        &mut self,
        wanted: &[(Kind, Window)],
        fact_scope: FactScope<'_>,
        mut unpack: impl FnMut(usize, Part, &[u8]) -> Result<()>,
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
                fact_scope.repos(&mut binds),
                all.holds("starts_at", &mut binds),
            ]);
            let packs = match from_rows {
                false => format!("packs WHERE {picked}"),
                true => format!("({}) packs", missing_packs(&picked)),
            };
            let sql = format!("SELECT repo_id, part, openings IS NULL, {columns} FROM {packs}");
            let mut some_are_missing = false;
            let rows = self.each(sql, binds, |row| {
                let part =
                    Part { repo: row.try_get_unchecked(0)?, index: row.try_get_unchecked(1)? };
                some_are_missing |= row.try_get_unchecked::<bool, _>(2)?;
                for place in 0..wanted.len() {
                    let pack: Option<&[u8]> = row.try_get_unchecked::<_, usize>(3 + place)?;
                    pack.map_or(Ok(()), |pack| unpack(place, part, pack))?;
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

/// Whether the one who reviewed, commented or was asked passes this test.
fn is_by(people: &People, fact: Fact<'_>) -> bool {
    match fact {
        Fact::Review(Review { actor, .. })
        | Fact::Comment(Comment { actor, .. })
        | Fact::Request(Request { to: Addressee::Person(actor), .. }) => {
            people.admits(*actor, fact.at())
        }
        Fact::Request(Request { to: Addressee::Team(slug), .. }) => people.admits_team(slug),
        Fact::Opening(_) | Fact::Merge(_) => true,
    }
}

impl FactScope<'_> {
    fn has(self, repo: RepoId) -> bool {
        !matches!(self, Self::AllIn(repos) if !repos.contains(&repo))
    }

    fn repos(self, binds: &mut Binds) -> String {
        match self {
            Self::Filtered(..) => "true".to_owned(),
            Self::AllIn(repos) => format!("repo_id = ANY({})", binds.add(repos)),
        }
    }
}
