//! What a pull request's values need to know of the others in its repository. It is worked out from
//! the whole repository, so it never depends on the order of import.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, RepoFacts};
use crate::model::{ActorId, ApprovalWord, Second};

#[derive(Default)]
pub(crate) struct History {
    /// Each owner's earliest pull request, and how many they have.
    firsts: FxHashMap<ActorId, ((Second, i32), usize)>,
    mergers: FxHashSet<ActorId>,
    /// Everyone who opened, owned, reviewed, commented or was asked.
    pub participants: FxHashSet<ActorId>,
    /// In order.
    pub links: Vec<Link>,
    reverted: FxHashSet<i32>,
    pub first_opening: Option<Second>,
    pub merged: i64,
    /// The merges in which a reviewer wrote each word, and no approval counted.
    pub uncounted_approvals: BTreeMap<ApprovalWord, i64>,
}

/// A revert or a backport, and the pull request that it undoes or repeats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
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
            history.links.push(Link { number, original: original.number, is_revert, is_open });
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
            let own = (pull.opened_at, pull.number);
            let (first, count) = self.firsts.entry(owner).or_insert((own, 0));
            (*first, *count) = (own.min(*first), *count + 1);
        }
        if pull.is_merged() {
            self.merged += 1;
            self.mergers.insert(pull.merger);
            pull.uncounted_approval
                .inspect(|word| *self.uncounted_approvals.entry(*word).or_default() += 1);
        }
        let actors = pull.reviews().iter().chain(pull.comments()).map(|act| act.actor);
        let asked = pull.requests().iter().filter_map(|request| request.asked.person());
        for person in pull.authors().chain(actors).chain(asked) {
            self.participants.insert(person);
        }
    }

    /// For its owner's earliest pull request: whether they have opened another.
    pub(crate) fn came_back_after(&self, pull: Entry<'_>) -> Option<bool> {
        let ((_, first), count) = self.firsts.get(&pull.owner()?)?;
        (*first == pull.number).then_some(*count > 1)
    }

    pub(crate) fn has_merged(&self, person: ActorId) -> bool {
        self.mergers.contains(&person)
    }

    pub(crate) fn was_reverted(&self, number: i32) -> bool {
        self.reverted.contains(&number)
    }
}
