//! `as_of`: a copy of a snapshot, patched to how it stood at a past moment.
//!
//! Only the items that were still under way then are analysed again. Those that had settled keep
//! their facts, less the comments, labels and milestone moves that came later.

use std::collections::BTreeMap;
use std::sync::Arc;

use sqlx::Result;

use super::{Instant, Part, RepoFacts, Slice};
use crate::model::{ItemFacts, ItemKey, Second, Time};

impl Instant {
    pub(crate) async fn as_of(
        &mut self,
        present: &[Arc<RepoFacts>],
        as_of: Time,
    ) -> Result<Vec<Arc<RepoFacts>>> {
        let (moment, mut replayed) = (Second::from(as_of), Vec::new());
        let (mut patched, mut copies) = (BTreeMap::<ItemKey, ItemFacts>::new(), Vec::new());
        for repo in present {
            let has_new_rules = self.catalog.repos.get(&repo.id).is_some_and(|repo| {
                let changes =
                    self.catalog.rules.for_repo(&repo.spellings(), &repo.details).approval_changes;
                changes.last().is_some_and(|(at, _)| *at > as_of)
            });
            let mut slices = repo.slices.clone();
            for (copy, slice) in slices.iter_mut().zip(&repo.slices) {
                for entry in repo.entries_in(slice) {
                    let is_open = entry.open().is_some();
                    let mut late_labels = entry.rare.iter().flat_map(|rare| &rare.late_labels);
                    let changed_kind = late_labels
                        .any(|(at, label, _)| *at > moment && self.catalog.rules.tells_work(label));
                    let was_under_way =
                        entry.settled_at > moment || (is_open && has_new_rules) || changed_kind;
                    // The checks of an open pull request go on after its last event.
                    let has_running_checks = is_open && entry.checks.is_some();
                    let is_gone = was_under_way || has_running_checks || entry.changed_at > moment;
                    copy.is_gone.push(is_gone);
                    if is_gone && entry.opened_at <= moment {
                        if was_under_way || has_running_checks {
                            replayed.push(entry.key());
                        } else {
                            patched
                                .entry(entry.key())
                                .or_insert(entry.to_facts())
                                .undo_after(moment);
                        }
                    }
                }
            }
            copies.push((repo, slices));
        }
        for (key, mut facts, checks) in self.replay(&replayed, Some(as_of)).await? {
            checks.into_iter().for_each(|checks| facts.row.add_checks(checks, true));
            patched.insert(key, facts);
        }
        let mut patched = patched.into_iter().peekable();
        let copy = |(repo, mut slices): (&Arc<RepoFacts>, Vec<Slice>)| {
            let own = std::iter::from_fn(|| patched.next_if(|(key, _)| key.0 == repo.id));
            slices.push(Slice::whole(Part::new(own.map(|(_, facts)| facts).collect())));
            let copy =
                RepoFacts::new(repo.id, repo.stamps.clone(), slices, Arc::clone(&repo.milestones))
                    .with_shipping(Arc::clone(&repo.shipping), Some(as_of));
            // What items did later tells whose an old title was.
            copy.titles.get_or_init(|| Arc::clone(repo.titles()));
            Arc::new(copy)
        };
        Ok(copies.into_iter().map(copy).collect())
    }
}
