//! What a pull request's values need to know of the others in its repository. It is worked out from
//! the whole repository, so it never depends on the order of import.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, RepoFacts};
use crate::model::{ActorId, ApprovalWord, Second, shown_number};

#[derive(Default)]
pub(crate) struct History {
    /// When each owner opened their first two pull requests, with their numbers.
    pub earliest: FxHashMap<ActorId, Earliest<i32>>,
    mergers: FxHashSet<ActorId>,
    /// Everyone who opened, owned, reviewed, commented, merged or was asked, and each bot that acted.
    pub participants: FxHashSet<ActorId>,
    /// In order.
    pub links: Vec<Repeat>,
    reverted: FxHashSet<i32>,
    pub first_opening: Option<Second>,
    pub last_reviews: FxHashMap<ActorId, Second>,
    /// Nearly all numbers up to the highest are stored, as after a sync or from a backup.
    pub is_whole: bool,
    /// How many items each milestone has now.
    pub milestone_items: FxHashMap<i32, i64>,
    pub merged: i64,
    /// The merges in which a reviewer wrote each word, and no approval counted.
    pub uncounted_approvals: BTreeMap<ApprovalWord, i64>,
}

/// The first and the second of some openings, each with what tells it from others at that time.
#[derive(Clone, Copy)]
pub(crate) struct Earliest<T>(pub [Option<(Second, T)>; 2]);

impl<T> Default for Earliest<T> {
    fn default() -> Self {
        Self([None, None])
    }
}

impl<T: Ord + Copy> Earliest<T> {
    pub(crate) fn add(&mut self, opening: (Second, T)) {
        let mut later = Some(opening);
        for place in &mut self.0 {
            if place.is_none() || later < *place {
                std::mem::swap(place, &mut later);
            }
        }
    }
}

/// A revert or a backport, and the pull request that it undoes or repeats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Repeat {
    pub number: i32,
    pub original: i32,
    pub is_revert: bool,
    pub is_open: bool,
}

impl History {
    pub(super) fn of(repo: &RepoFacts) -> Self {
        let (mut history, mut naming) = (Self::default(), Vec::new());
        for pull in repo.entries().filter(|entry| entry.is_pull()) {
            history.add(pull);
            naming.extend(
                pull.row.rare.iter().flat_map(|rare| &rare.targets).map(|mark| (pull, *mark)),
            );
        }
        let (mut stored, mut highest) = (0, 0);
        for item in repo.entries() {
            (stored, highest) = (stored + 1, highest.max(i64::from(shown_number(item.number))));
            let stays = item.stays().iter().filter(|stay| stay.left_at.is_none());
            for milestone in stays.filter_map(|stay| repo.titles().number_of(stay)) {
                *history.milestone_items.entry(milestone).or_default() += 1;
            }
        }
        history.is_whole = stored * 10 >= highest * 9;
        let mut holders = FxHashMap::from_iter(naming.iter().map(|(_, mark)| (*mark, Vec::new())));
        for pull in repo.entries().filter(|_| !naming.is_empty()) {
            for mark in pull.marks() {
                holders.entry(*mark).and_modify(|all| all.push(pull));
            }
        }
        for (pull, mark) in naming {
            // A title or a commit means the latest earlier pull request that has it, and a merged one before any other.
            let earlier = holders[&mark].iter().copied().filter(|other| other.number < pull.number);
            let original = match i32::try_from(-mark) {
                Ok(number @ 1..) => repo.entry(number).filter(|other| other.is_pull()),
                _ => earlier.max_by_key(|other| (other.is_merged(), other.number)),
            };
            let Some(original) = original.filter(|other| other.number != pull.number) else {
                continue;
            };
            let (number, is_revert, is_open) = (pull.number, pull.is_revert, pull.open().is_some());
            history.links.push(Repeat { number, original: original.number, is_revert, is_open });
            history.reverted.extend((is_revert && pull.is_merged()).then_some(original.number));
        }
        history.links.sort();
        history.links.dedup();
        history
    }

    fn add(&mut self, pull: Entry<'_>) {
        self.first_opening =
            Some(self.first_opening.map_or(pull.opened_at, |at| at.min(pull.opened_at)));
        if let Some(owner) = pull.owner() {
            self.earliest.entry(owner).or_default().add((pull.opened_at, pull.number));
        }
        if pull.is_merged() {
            self.merged += 1;
            self.mergers.insert(pull.merger);
            pull.uncounted_approval
                .inspect(|word| *self.uncounted_approvals.entry(*word).or_default() += 1);
        }
        for review in pull.reviews() {
            let last = self.last_reviews.entry(review.actor).or_default();
            *last = review.when.at.max(*last);
        }
        let actors = pull.reviews().iter().chain(pull.comments()).map(|act| act.actor);
        let asked = pull.requests().iter().filter_map(|request| request.asked.person());
        let others = pull
            .bot_deeds()
            .iter()
            .map(|done| done.bot)
            .chain(pull.is_merged().then_some(pull.merger));
        for person in pull.authors().chain(actors).chain(asked).chain(others) {
            self.participants.insert(person);
        }
    }

    pub(crate) fn has_merged(&self, person: ActorId) -> bool {
        self.mergers.contains(&person)
    }

    /// The pull requests that this one is a backport of.
    pub(crate) fn originals_of(&self, number: i32) -> impl Iterator<Item = i32> {
        let own = self.links[self.links.partition_point(|link| link.number < number)..].iter();
        let own = own.take_while(move |link| link.number == number);
        own.filter(|link| !link.is_revert).map(|link| link.original)
    }

    pub(crate) fn was_reverted(&self, number: i32) -> bool {
        self.reverted.contains(&number)
    }
}
