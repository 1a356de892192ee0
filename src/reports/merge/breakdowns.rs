//! Time to merge by repository, team, size, label and base branch.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use utoipa::ToSchema;

use crate::dimensions::{BASE, Dimension, LABEL, REPO, SIZE, TEAM};
use crate::model::ItemKey;
use crate::reports::summary::Sample;
use crate::reports::{Summary, View};
use crate::store::read::{Groups, Result};

const MOST_GROUPS: usize = 100;

/// Time to merge by group: the 100 largest groups of each kind. `/compare` has every dimension.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Breakdowns {
    pub repo: Vec<Group>,
    pub team: Vec<Group>,
    pub size: Vec<Group>,
    pub label: Vec<Group>,
    pub base: Vec<Group>,
    /// How many groups of each dimension are hidden.
    #[serde(skip)]
    pub(crate) hidden: BTreeMap<&'static str, usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Group {
    /// The value that picks this group in the filter.
    pub name: String,
    pub time_to_merge: Summary,
}

#[derive(Default)]
pub(super) struct Collector(Vec<(&'static Dimension, Groups, Vec<Sample>, BTreeSet<String>)>);

impl Collector {
    pub async fn new(view: &mut View) -> Result<Self> {
        let (mut collector, window) = (Self::default(), view.window());
        for dimension in [&REPO, &TEAM, &SIZE, &LABEL, &BASE] {
            let groups = view.reader.groups(dimension, window).await?;
            let samples = vec![Sample::default(); groups.keys.len()];
            let hidden = view.hidden_groups(dimension, &groups).await?;
            collector.0.push((dimension, groups, samples, hidden));
        }
        Ok(collector)
    }

    pub fn add(&mut self, key: ItemKey, seconds: i32, uncertainty: i32) {
        for (_, groups, samples, _) in &mut self.0 {
            groups.of(key).for_each(|group| samples[group].add(seconds, uncertainty));
        }
    }

    pub fn finish(self) -> Breakdowns {
        let mut hidden = BTreeMap::new();
        let mut largest = self.0.into_iter().map(|(dimension, groups, samples, private)| {
            let all = groups.keys.into_iter().zip(samples);
            let mut all = Vec::from_iter(all.filter(|(key, it)| !key.is_unknown && it.count() > 0));
            let left_out = all.extract_if(.., |(key, _)| private.contains(&key.name));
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
