//! Values to offer in the filter bar, and the people and milestones that a search finds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Reader, at};
use crate::model::dimensions::{Dimension, Values};
use crate::model::{ActorId, Milestone, RepoId};
use crate::store::people::Named;

impl Reader {
    /// Up to `limit` values that hold `typed`: those that start with it first, then the most used.
    pub(crate) fn choices_of(
        &self,
        dimension: &'static Dimension,
        typed: &str,
        limit: usize,
    ) -> Vec<String> {
        let unused = |name: &str| (name.to_owned(), 0);
        let values: Vec<(String, usize)> = match dimension.values {
            Values::Fixed(values) => values.iter().map(|(name, _)| unused(name)).collect(),
            Values::Repositories => {
                self.visible.keys().map(|id| unused(self.repo_name(*id))).collect()
            }
            Values::Teams => self.teams().keys().map(|slug| unused(slug)).collect(),
            Values::Milestones => {
                let mut newest = BTreeMap::new();
                for Milestone { title, number, .. } in
                    self.milestones().map(|stored| &stored.newest)
                {
                    *newest.entry(title.clone()).or_default() += *number as usize;
                }
                newest.into_iter().collect()
            }
            Values::Text | Values::Branches | Values::Paths | Values::Owners | Values::People => {
                let (mut groups, mut uses) = (self.all_groups(dimension), Vec::new());
                for item in self.picked().flat_map(|repo| repo.entries()) {
                    groups.of(item).iter().for_each(|place| *at::<usize>(&mut uses, *place) += 1);
                }
                let known = groups.keys.into_iter().zip(uses).filter(|(key, _)| !key.is_unknown);
                known.map(|(key, uses)| (key.name, uses)).collect()
            }
        };
        let typed = typed.to_lowercase();
        let ranked = values.into_iter().filter_map(|(value, uses)| {
            Some((value.to_lowercase().find(&typed)? > 0, Reverse(uses), value))
        });
        let mut ranked = Vec::from_iter(ranked);
        ranked.sort_unstable();
        ranked.into_iter().take(limit).map(|(.., value)| value).collect()
    }

    /// Their present logins; those that start with the text come first.
    pub(crate) fn people_called(&self, text: &str, limit: usize) -> Vec<String> {
        let text = text.trim_start_matches('@').to_lowercase();
        let found =
            self.accounts().all().filter(|account| account.id != ActorId::GHOST).filter_map(
                |account| {
                    let place = account.login.to_lowercase().find(&text)?;
                    self.knows_of(account.id).then_some((
                        place > 0,
                        account.login.len(),
                        &account.login,
                    ))
                },
            );
        BTreeSet::from_iter(found)
            .into_iter()
            .take(limit)
            .map(|(.., login)| login.clone())
            .collect()
    }

    /// By its login, with or without `[bot]`.
    pub(crate) fn bot_called(&self, name: &str) -> Option<&Named> {
        let meant =
            [name, &format!("{name}[bot]")].map(|name| self.accounts().meant_by(name)).concat();
        meant
            .into_iter()
            .filter(|id| self.knows_of(*id))
            .filter_map(|id| self.accounts().get(id))
            .find(|account| account.role.is_some())
    }

    /// The repository, number and title of each; an exact title first, then the newest.
    pub(crate) fn milestones_called(&self, text: &str, limit: usize) -> Vec<(RepoId, i32, String)> {
        let text = text.to_lowercase();
        let mut found = Vec::from_iter(
            self.milestones().filter(|stored| stored.newest.title.to_lowercase().contains(&text)),
        );
        found.sort_by_cached_key(|stored| {
            (
                stored.newest.title.to_lowercase() != text,
                Reverse(stored.newest.number),
                stored.repo_id,
            )
        });
        let first = found.into_iter().take(limit);
        first
            .map(|stored| (stored.repo_id, stored.newest.number, stored.newest.title.clone()))
            .collect()
    }
}
