//! Whose first pull request is which. Someone is new only once in an organisation, however many of
//! its repositories they work in.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::Scope;
use crate::model::{ActorId, ItemKey, RepoId};
use crate::snapshot::{Earliest, Entry, RepoFacts};

/// Every stored repository of the organisations that a filter picks from.
#[derive(Default)]
pub(crate) struct Organisations {
    of_repo: FxHashMap<RepoId, usize>,
    all: Vec<Organisation>,
}

#[derive(Default)]
struct Organisation {
    repos: Vec<Arc<RepoFacts>>,
    /// By the repositories that the viewer may see, and by all.
    firsts: [OnceLock<Firsts>; 2],
}

#[derive(Default)]
struct Firsts {
    by_owner: FxHashMap<ActorId, Earliest<ItemKey>>,
    /// A backfill may still bring earlier pull requests.
    is_incomplete: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contribution {
    First { came_back: bool },
    Returning,
    Unknown,
}

impl Scope {
    /// The picked repositories and all others of their organisations, in order.
    pub(super) fn repos_of_organisations(&self) -> Vec<RepoId> {
        let picked = rustc_hash::FxHashSet::from_iter(
            self.repos.iter().map(|id| self.visible[id].organisation()),
        );
        let all = self.catalog.repos.values().filter(|repo| picked.contains(&repo.organisation()));
        all.map(|repo| repo.id).collect()
    }

    pub(super) fn know_organisations(&mut self, facts: &[Arc<RepoFacts>]) {
        let (mut known, mut places) = (Organisations::default(), FxHashMap::default());
        for repo in facts {
            let count = places.len();
            let place = *places.entry(self.catalog.repos[&repo.id].organisation()).or_insert(count);
            super::at(&mut known.all, place).repos.push(Arc::clone(repo));
            known.of_repo.insert(repo.id, place);
        }
        self.organisations = known;
    }

    /// With `by_all`, it also goes by the repositories that the viewer may not see.
    pub(super) fn contribution(&self, pull: Entry<'_>, by_all: bool) -> Contribution {
        let Some(owner) = pull.owner() else { return Contribution::Returning };
        let Organisations { of_repo, all } = &self.organisations;
        // All deleted accounts are one ghost.
        let place = of_repo
            .get(&pull.repo.id)
            .filter(|_| owner != ActorId::GHOST && !self.catalog.repos[&pull.repo.id].backfilling);
        let Some(Organisation { repos, firsts }) = place.map(|place| &all[*place]) else {
            return Contribution::Unknown;
        };
        let by_all = by_all || self.judges_by_all;
        let firsts = firsts[usize::from(by_all)].get_or_init(|| {
            let mut firsts = Firsts::default();
            for repo in repos.iter().filter(|repo| by_all || self.visible.contains_key(&repo.id)) {
                firsts.is_incomplete |= self.catalog.repos[&repo.id].backfilling;
                for (owner, earliest) in &repo.history().earliest {
                    let all = firsts.by_owner.entry(*owner).or_default();
                    earliest
                        .0
                        .iter()
                        .flatten()
                        .for_each(|(at, number)| all.add((*at, (repo.id, *number))));
                }
            }
            firsts
        });
        match firsts.by_owner.get(&owner).copied().unwrap_or_default().0 {
            [Some((_, first)), _] if first != pull.key() => Contribution::Returning,
            _ if firsts.is_incomplete => Contribution::Unknown,
            [_, second] => {
                let has_come = |(at, _): (crate::model::Second, _)| {
                    self.filter.as_of.is_none_or(|as_of| at.time() <= as_of)
                };
                Contribution::First { came_back: second.is_some_and(has_come) }
            }
        }
    }
}
