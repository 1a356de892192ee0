//! Which pull request each stacked one goes into. Branches' names are used again, so the two must have
//! been open at the same time.

use rustc_hash::FxHashMap;

use super::{Entry, RepoFacts};
use crate::model::dimensions::Stored;
use crate::model::{Base, Second};

/// The forge moves a child within this many seconds of its parent's merge.
const RETARGETED_WITHIN: i64 = 60;

/// For each stacked pull request, its parents in order of time.
#[derive(Default)]
pub(crate) struct Stacks(FxHashMap<i32, Vec<Parent>>);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Parent {
    /// `None` where the source shows that there was one, but not which.
    pub number: Option<i32>,
    /// While it was open below its child. It still is, where there is no end.
    pub since: Second,
    pub until: Option<Second>,
}

impl Stacks {
    pub(super) fn of(repo: &RepoFacts) -> Self {
        let stacked = Vec::from_iter(repo.entries().filter(|pull| pull.may_be_stacked()));
        let (mut by_head, mut merged) = (FxHashMap::<&str, Vec<Entry<'_>>>::default(), Vec::new());
        for pull in repo.entries().filter(|pull| pull.can_be_parent && !stacked.is_empty()) {
            pull.texts(Stored::Head).for_each(|head| by_head.entry(head).or_default().push(pull));
            merged.extend(pull.is_merged().then_some(pull));
        }
        merged.sort_by_key(|pull| pull.ended_at);
        let by_place = FxHashMap::from_iter(
            stacked.iter().filter_map(|pull| Some((pull.rare.as_ref()?.stack?, *pull))),
        );
        let mut stacks = Self::default();
        for child in &stacked {
            let Some(rare) = &child.rare else { continue };
            let (mut parents, mut since) = (Vec::new(), child.opened_at);
            for Base { branch, until } in &rare.bases {
                let link = |parent: &Entry<'_>| Parent::between(*parent, *child, since, *until);
                let parent = match (branch, until) {
                    (Some(branch), _) => by_head
                        .get(branch.as_str())
                        .into_iter()
                        .flatten()
                        .filter_map(link)
                        .max_by_key(|parent| parent.since),
                    (None, Some(until)) => {
                        let merged_by =
                            |seconds| merged.partition_point(|pull| pull.ended_at.get() <= seconds);
                        let just_merged = &merged
                            [merged_by(until.get() - RETARGETED_WITHIN)..merged_by(until.get())];
                        let only = if let [only] = just_merged { link(only) } else { None };
                        only.or(Some(Parent { number: None, since, until: Some(*until) }))
                    }
                    (None, None) => None,
                };
                parents.extend(parent);
                since = until.unwrap_or(since);
            }
            let below =
                rare.stack.and_then(|(stack, position)| by_place.get(&(stack, position - 1)));
            if let Some(below) = below.filter(|_| parents.is_empty()) {
                parents.extend(Parent::between(*below, *child, child.opened_at, None));
            }
            stacks.0.extend((!parents.is_empty()).then_some((child.number, parents)));
        }
        stacks
    }

    pub(super) fn parents_of(&self, number: i32) -> &[Parent] {
        self.0.get(&number).map_or(&[], Vec::as_slice)
    }

    /// The last one that is known.
    pub(crate) fn parent_of(&self, number: i32) -> Option<i32> {
        self.parents_of(number).iter().rev().find_map(|parent| parent.number)
    }

    /// The numbers of the whole stack that has this pull request, each parent before its children.
    /// It is empty for one that stands alone.
    pub(crate) fn around(&self, number: i32) -> Vec<i32> {
        let mut below = vec![number];
        // Two pull requests can go into each other's branches.
        while let Some(parent) =
            self.parent_of(below[below.len() - 1]).filter(|parent| !below.contains(parent))
        {
            below.push(parent);
        }
        let (mut stack, mut next) = (Vec::new(), Vec::from_iter(below.pop()));
        while let Some(parent) = next.pop() {
            stack.push(parent);
            let children = self
                .0
                .keys()
                .filter(|child| self.parent_of(**child) == Some(parent) && !stack.contains(child));
            let mut children = Vec::from_iter(children.copied());
            children.sort_unstable_by_key(|child| -child);
            next.extend(children);
        }
        if stack.len() > 1 { stack } else { Vec::new() }
    }
}

impl Parent {
    /// `None` unless the parent was open at some time while the child went into its branch.
    fn between(
        parent: Entry<'_>,
        child: Entry<'_>,
        since: Second,
        until: Option<Second>,
    ) -> Option<Self> {
        let (since, until) = (
            since.max(parent.opened_at),
            until.into_iter().chain(parent.end()).chain(child.end()).min(),
        );
        (parent.number != child.number && until.is_none_or(|until| since <= until))
            .then_some(Self { number: Some(parent.number), since, until })
    }
}
