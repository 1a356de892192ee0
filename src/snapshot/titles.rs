//! Which milestone a title means. Events name a milestone by its title alone.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use super::RepoFacts;
use crate::model::Stay;

#[derive(Default)]
pub(crate) struct Titles {
    numbers: FxHashMap<String, i32>,
    present: FxHashMap<i32, String>,
}

impl Titles {
    pub(super) fn of(repo: &RepoFacts) -> Self {
        // A title's present holder comes first, then its earlier holders, then what stays tell.
        let mut clues = BTreeSet::new();
        for milestone in repo.milestones.iter() {
            for title in &milestone.titles {
                let rank = u8::from(*title != milestone.newest.title);
                clues.insert((rank, Reverse(Some(milestone.newest.number)), title.as_str(), None));
            }
        }
        for stay in repo.entries().flat_map(|entry| entry.stays()) {
            if let Some(title) = stay.title.as_deref() {
                clues.insert((
                    2,
                    Reverse(stay.milestone.get()),
                    title,
                    stay.joined_title.as_deref(),
                ));
            }
        }
        let (mut known, mut twins) = (VecDeque::new(), FxHashMap::<_, Vec<_>>::default());
        for (_, Reverse(number), title, joined_title) in clues {
            known.extend(number.map(|number| (title, number)));
            // An item that joined under one title and left under another shows a renaming.
            if let Some(joined_title) = joined_title {
                twins.entry(joined_title).or_default().push(title);
                twins.entry(title).or_default().push(joined_title);
            }
        }
        let mut titles = Self::default();
        while let Some((title, number)) = known.pop_front() {
            known.extend(twins.remove(title).into_iter().flatten().map(|twin| (twin, number)));
            titles.numbers.entry(title.to_owned()).or_insert(number);
        }
        let kept = repo.kept_milestones().map(|milestone| &milestone.newest);
        titles.present.extend(kept.map(|milestone| (milestone.number, milestone.title.clone())));
        titles
    }

    /// The number of the stay's milestone.
    #[inline]
    pub(crate) fn number_of(&self, stay: &Stay) -> Option<i32> {
        stay.milestone.get().or_else(|| self.numbers.get(stay.title.as_deref()?).copied())
    }

    /// `None` for a milestone that was deleted.
    pub(crate) fn title(&self, number: i32) -> Option<&str> {
        self.present.get(&number).map(String::as_str)
    }
}
