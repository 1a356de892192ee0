//! One repository's facts at one version of the data.

use std::sync::{Arc, OnceLock};

use super::history::History;
use super::shipped::Shipped;
use super::shipping::Shipping;
use super::stacks::Stacks;
use super::titles::Titles;
use super::{Entry, Part};
use crate::base::own_thread::stop_if_abandoned;
use crate::model::{RepoId, Time};
use crate::store::facts::Stamps;
use crate::store::repos::StoredMilestone;

pub(crate) struct RepoFacts {
    pub id: RepoId,
    pub(super) stamps: Stamps,
    /// In the order of their stamps. A past moment has as many again, with the items as they were then.
    pub slices: Vec<Slice>,
    /// The deleted ones too.
    pub milestones: Arc<[StoredMilestone]>,
    pub(super) titles: OnceLock<Arc<Titles>>,
    history: OnceLock<History>,
    stacks: OnceLock<Stacks>,
    pub shipping: Arc<Shipping>,
    /// For a past moment, later shipments do not count.
    pub(super) as_of: Option<Time>,
    pub(super) shipped: OnceLock<Shipped>,
}

/// A part, less the items that were different at a past moment.
#[derive(Clone)]
pub(crate) struct Slice {
    pub part: Arc<Part>,
    /// By place in the part. It is empty for the present.
    pub(super) is_gone: Vec<bool>,
}

impl Slice {
    pub(crate) fn whole(part: Part) -> Self {
        Self { part: Arc::new(part), is_gone: Vec::new() }
    }

    #[inline]
    fn has(&self, index: usize) -> bool {
        self.is_gone.get(index) != Some(&true)
    }
}

impl RepoFacts {
    pub(crate) fn new(
        id: RepoId,
        stamps: Stamps,
        slices: Vec<Slice>,
        milestones: Arc<[StoredMilestone]>,
    ) -> Self {
        let (titles, history, stacks, shipping, shipped) = Default::default();
        Self {
            id,
            stamps,
            slices,
            milestones,
            titles,
            history,
            stacks,
            shipping,
            as_of: None,
            shipped,
        }
    }

    pub(super) fn with_shipping(self, shipping: Arc<Shipping>, as_of: Option<Time>) -> Self {
        Self { shipping, as_of, ..self }
    }

    /// The items of one of its slices.
    #[inline]
    pub(crate) fn entries_in<'a>(
        &'a self,
        slice: &'a Slice,
    ) -> impl DoubleEndedIterator<Item = Entry<'a>> {
        stop_if_abandoned();
        let rows = slice.part.rows.iter().enumerate().filter(|(index, _)| slice.has(*index));
        rows.map(|(index, row)| Entry { repo: self, part: &slice.part, row, index })
    }

    /// All its pull requests and issues, whatever the filter.
    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.slices.iter().flat_map(|slice| self.entries_in(slice))
    }

    /// All its pull requests that may concern these seconds, whatever the filter.
    pub(crate) fn pulls_around(
        &self,
        seconds: std::ops::Range<i64>,
    ) -> impl Iterator<Item = Entry<'_>> {
        let slices = self.slices.iter().filter(move |slice| slice.part.concerns(&seconds));
        slices.flat_map(|slice| self.entries_in(slice)).filter(|entry| entry.is_pull())
    }

    pub(crate) fn entry(&self, number: i32) -> Option<Entry<'_>> {
        let index = crate::store::facts::part_of((self.id, number)).1;
        let own = self.stamps.parts.binary_search_by_key(&index, |(index, _)| *index).ok()?;
        self.slices[own..].iter().step_by(self.stamps.parts.len()).find_map(|slice| {
            let Slice { part, .. } = slice;
            let index = part.rows.binary_search_by_key(&number, |row| row.number).ok()?;
            slice.has(index).then(|| Entry { repo: self, part, row: &part.rows[index], index })
        })
    }

    pub(crate) fn titles(&self) -> &Arc<Titles> {
        self.titles.get_or_init(|| Arc::new(Titles::of(self)))
    }

    pub(crate) fn history(&self) -> &History {
        self.history.get_or_init(|| History::of(self))
    }

    pub(crate) fn stacks(&self) -> &Stacks {
        self.stacks.get_or_init(|| Stacks::of(self))
    }

    /// Those that were not deleted.
    pub(crate) fn kept_milestones(&self) -> impl Iterator<Item = &StoredMilestone> {
        self.milestones.iter().filter(|milestone| !milestone.newest.is_deleted)
    }
}
