//! Time to merge by repository, team, size, label and base branch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::dimensions::{BASE, Dimension, LABEL, REPO, SIZE, TEAM};
use crate::query::{Groups, Result, at};
use crate::reports::summary::Durations;
use crate::reports::{Summary, View};
use crate::snapshot::Entry;

const MOST_GROUPS: usize = 100;

/// Time to merge by group: the 100 largest groups of each kind. `/compare` has every dimension.
#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Breakdowns {
    /// By repository.
    pub repo: Vec<Group>,
    /// By the team of the pull request's owner.
    pub team: Vec<Group>,
    /// By size.
    pub size: Vec<Group>,
    /// By label.
    pub label: Vec<Group>,
    /// By base branch.
    pub base: Vec<Group>,
    /// How many groups of each dimension are hidden.
    #[serde(skip)]
    pub(crate) hidden: BTreeMap<&'static str, usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Group {
    /// The value that picks this group in the filter.
    pub name: String,
    /// The time to merge of its merges.
    pub time_to_merge: Summary,
}

pub(super) struct Collector<'a>(Vec<(&'static Dimension, Groups<'a>, Vec<Durations>)>);

impl<'a> Collector<'a> {
    pub(super) fn new(view: &'a View) -> Result<Self> {
        let start = |dimension| Ok((dimension, view.reader.groups(dimension)?, Vec::new()));
        [&REPO, &TEAM, &SIZE, &LABEL, &BASE].into_iter().map(start).collect::<Result<_>>().map(Self)
    }

    pub(super) fn add(&mut self, merge: Entry<'a>, seconds: i32) {
        for (_, groups, samples) in &mut self.0 {
            groups.of(merge).iter().for_each(|group| at(samples, *group).add(seconds, merge.slack));
        }
    }

    pub(super) fn finish(self, view: &View) -> Breakdowns {
        let mut hidden = BTreeMap::new();
        let mut largest = self.0.into_iter().map(|(dimension, groups, samples)| {
            let all = groups.keys.into_iter().zip(samples);
            let mut all = Vec::from_iter(all.filter(|(key, it)| !key.is_unknown && it.count() > 0));
            let left_out = all.extract_if(.., |(key, _)| view.hides(dimension, &key.name));
            hidden.insert(dimension.name, left_out.count());
            all.sort_by_cached_key(|(key, it)| {
                (dimension.place_of(&key.name), Reverse(it.count()), key.name.clone())
            });
            let all = all.into_iter().take(MOST_GROUPS);
            all.map(|(key, it)| Group { name: key.name, time_to_merge: it.summary() }).collect()
        });
        let mut next = || largest.next().unwrap_or_default();
        let [repo, team, size, label, base] = std::array::from_fn(|_| next());
        Breakdowns { repo, team, size, label, base, hidden }
    }
}
