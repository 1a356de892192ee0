//! Milestones and their items.

use rustc_hash::FxHashMap;

use super::Reader;
use crate::model::dimensions::MILESTONE;
use crate::model::{ItemKey, MilestoneMembership, RepoId, Stay};
use crate::snapshot::{Entry, RepoFacts, Slice};
use crate::store::repos::StoredMilestone;

/// One stay of an item in a milestone.
#[derive(Debug, Clone)]
pub(crate) struct StayRow {
    pub number: i32,
    pub is_pull: bool,
    pub passes_filter: bool,
    /// It is closed, and was not delivered. `None` where the source gives no reason for the close.
    pub is_dropped: Option<bool>,
    pub stay: MilestoneMembership,
}

/// The numbers of the milestones that have these names. A milestone is named by any title it has
/// had, or as `#7`. A bare number is a title where the repository has such a title.
pub(super) fn named_in<'a>(repo: &'a RepoFacts, names: &'a [String]) -> impl Iterator<Item = i32> {
    let is_named = |milestone: &&StoredMilestone| {
        let number = milestone.newest.number.to_string();
        let is_a_title = || repo.milestones.iter().any(|other| other.titles.contains(&number));
        names.iter().any(|name| {
            milestone.titles.contains(name)
                || name.strip_prefix('#') == Some(&number)
                || (*name == number && !is_a_title())
        })
    };
    repo.kept_milestones().filter(is_named).map(|milestone| milestone.newest.number)
}

impl Reader {
    /// Those that the filter picks.
    pub(crate) fn milestones(&self) -> impl Iterator<Item = &StoredMilestone> {
        self.picked().flat_map(|repo| {
            let [picked, left_out] = [&self.filter.milestone[..], self.filter.left_out(&MILESTONE)]
                .map(|names| (!names.is_empty()).then(|| Vec::from_iter(named_in(repo, names))));
            repo.kept_milestones().filter(move |milestone| {
                let has_it = |numbers: &Vec<i32>| numbers.contains(&milestone.newest.number);
                picked.as_ref().is_none_or(has_it) && !left_out.as_ref().is_some_and(has_it)
            })
        })
    }

    /// Whether nothing vouches that all the milestone's items are stored.
    pub(crate) fn is_partial(&self, stored: &StoredMilestone) -> bool {
        let Ok(place) = self.repos.binary_search(&stored.repo_id) else { return true };
        let (history, milestone) = (self.present[place].history(), &stored.newest);
        let seen = history.milestone_items.get(&milestone.number).copied().unwrap_or(0);
        let counted = milestone.open_items.zip(milestone.closed_items);
        let is_listed = history.is_whole
            || (self.is_kept_in_sync(stored.repo_id) && !self.visible[&stored.repo_id].backfilling);
        !is_listed
            && counted.is_none_or(|(open, closed)| seen < i64::from(open) + i64::from(closed))
    }

    /// Every stay in a milestone of these repositories, with the milestone, the item, and whether
    /// the item passes the filter.
    pub(crate) fn each_stay(
        &self,
        is_wanted: &dyn Fn(RepoId) -> bool,
        mut take: impl FnMut(ItemKey, Entry<'_>, &Stay, bool),
    ) {
        let has_stays =
            |repo: &RepoFacts, slice: &Slice| is_wanted(repo.id) && slice.part.has_stays();
        for (repo, slice, is_picked) in self.slices(self.picking_in_milestones(), has_stays) {
            let titles = repo.titles();
            repo.entries_in(slice).for_each(|item| {
                for stay in item.stays() {
                    if let Some(number) = titles.number_of(stay) {
                        take((repo.id, number), item, stay, is_picked(&item));
                    }
                }
            });
        }
    }

    /// The stays in each of these milestones, by the items' numbers.
    pub(crate) fn stays_in(&self, milestones: &[ItemKey]) -> FxHashMap<ItemKey, Vec<StayRow>> {
        let mut stays = FxHashMap::from_iter(milestones.iter().map(|key| (*key, Vec::new())));
        self.each_stay(
            &|repo| milestones.iter().any(|key| key.0 == repo),
            |key, item, stay, passes_filter| {
                if let Some(rows) = stays.get_mut(&key) {
                    rows.push(StayRow {
                        number: item.number,
                        is_pull: item.is_pull(),
                        passes_filter,
                        is_dropped: item.is_dropped,
                        stay: stay.membership(),
                    });
                }
            },
        );
        stays.values_mut().for_each(|rows| rows.sort_by_key(|row| row.number));
        stays
    }
}
