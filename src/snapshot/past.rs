//! `as_of`: a copy of a snapshot, patched to how it stood at a past moment.
//!
//! Only the items that were still under way then are analysed again. Those that had settled keep
//! their facts, less the comments, labels and milestone moves that came later.

use std::collections::BTreeMap;
use std::sync::Arc;

use sqlx::Result;

use super::{Entry, Instant, Part, RepoFacts, Slice};
use crate::model::{ItemFacts, ItemKey, Second, Time};

/// How an item's facts at a past moment are found.
#[derive(Clone, Copy, PartialEq)]
enum Then {
    Same,
    NotOpened,
    Undone,
    Replayed,
}

impl Instant {
    pub(crate) async fn as_of(
        &mut self,
        present: &[Arc<RepoFacts>],
        as_of: Time,
    ) -> Result<Vec<Arc<RepoFacts>>> {
        let (mut plans, mut under_way) = (Vec::new(), Vec::new());
        for repo in present {
            let judge = self.judge(repo, as_of);
            let plan = Vec::from_iter(repo.entries().map(&judge));
            let replayed = repo.entries().zip(&plan).filter(|(_, then)| **then == Then::Replayed);
            under_way.extend(replayed.map(|(entry, _)| entry.key()));
            plans.push(plan);
        }
        let mut replayed = BTreeMap::new();
        for (key, mut facts, checks) in self.replay(&under_way, Some(as_of)).await? {
            checks.into_iter().for_each(|checks| facts.row.add_checks(checks, true));
            replayed.insert(key, facts);
        }
        let copies = present.iter().zip(plans);
        Ok(copies.map(|(repo, plan)| Arc::new(patch(repo, &plan, &mut replayed, as_of))).collect())
    }

    fn judge(&self, repo: &RepoFacts, as_of: Time) -> impl Fn(Entry<'_>) -> Then {
        let (rules, moment) = (&self.catalog.rules, Second::from(as_of));
        let has_new_rules = self.catalog.repos.get(&repo.id).is_some_and(|repo| {
            let changes = rules.for_repo(&repo.spellings(), &repo.details).approval_changes;
            changes.last().is_some_and(|(at, _)| *at > as_of)
        });
        move |entry| {
            let mut late_labels = entry.rare.iter().flat_map(|rare| &rare.late_labels);
            let changed_kind =
                late_labels.any(|(at, label, _)| *at > moment && rules.tells_work(label));
            // The checks of an open pull request go on after its last event.
            let may_differ = entry.open().is_some() && (has_new_rules || entry.checks.is_some());
            let then = match entry.settled_at > moment || may_differ || changed_kind {
                true => Then::Replayed,
                false if entry.changed_at > moment => Then::Undone,
                false => return Then::Same,
            };
            if entry.opened_at > moment { Then::NotOpened } else { then }
        }
    }
}

/// `plan` has an entry for each of the repository's items. They are copied one part at a time, which
/// keeps the memory low after a bulk edit.
fn patch(
    repo: &RepoFacts,
    plan: &[Then],
    replayed: &mut BTreeMap<ItemKey, ItemFacts>,
    as_of: Time,
) -> RepoFacts {
    let (mut slices, mut patches, mut plan) = (Vec::new(), Vec::new(), plan.iter().copied());
    for slice in &repo.slices {
        let (mut is_gone, mut items) = (Vec::new(), Vec::new());
        for (entry, then) in repo.entries_in(slice).zip(&mut plan) {
            is_gone.push(then != Then::Same);
            match then {
                Then::Same | Then::NotOpened => {}
                Then::Undone => {
                    let mut facts = entry.to_facts();
                    facts.undo_after(as_of.into());
                    items.push(facts);
                }
                Then::Replayed => items.extend(replayed.remove(&entry.key())),
            }
        }
        slices.push(Slice { part: Arc::clone(&slice.part), is_gone });
        patches.push(Slice::whole(Part::new(items)));
    }
    slices.append(&mut patches);
    let copy = RepoFacts::new(repo.id, repo.stamps.clone(), slices, Arc::clone(&repo.milestones))
        .with_shipping(Arc::clone(&repo.shipping), Some(as_of));
    // What items did later tells whose an old title was.
    copy.titles.get_or_init(|| Arc::clone(repo.titles()));
    copy
}
