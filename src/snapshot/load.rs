//! Brings repositories' snapshots up to date.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::TryStreamExt;
use sqlx::Result;

use super::{Instant, Part, RepoFacts, Slice};
use crate::model::{ItemFacts, RepoId};
use crate::store::facts::{self, PartKey, Stamps, part_of};
use crate::store::repos::{self, StoredMilestone};

/// Small repositories are loaded together, about this many parts in one query. Requests for any of
/// them wait until all are there.
const PARTS_AT_ONCE: usize = 32;

impl Instant {
    /// The snapshots of these repositories, which must be in order.
    pub(crate) async fn facts(&mut self, repos: &[RepoId]) -> Result<Vec<Arc<RepoFacts>>> {
        let mut found = self.current(repos);
        let missing = Vec::from_iter(repos.iter().filter(|id| !found.contains_key(id)));
        let (mut batch, mut parts) = (Vec::new(), 0);
        for (place, id) in missing.iter().enumerate() {
            batch.push(**id);
            parts += self.catalog.stamps.get(id).map_or(0, |stamps| stamps.parts.len());
            if parts >= PARTS_AT_ONCE || place + 1 == missing.len() {
                found.extend(self.load(&std::mem::take(&mut batch)).await?);
                parts = 0;
            }
        }
        Ok(found.into_values().collect())
    }

    /// Those of them that are held as they are at this instant.
    fn current(&self, repos: &[RepoId]) -> BTreeMap<RepoId, Arc<RepoFacts>> {
        let (held, none) = (self.snapshots.held(), Stamps::default());
        let known = repos.iter().filter_map(|id| held.repos.get(id));
        let current = known
            .filter(|facts| facts.stamps == *self.catalog.stamps.get(&facts.id).unwrap_or(&none));
        current.map(|facts| (facts.id, Arc::clone(facts))).collect()
    }

    async fn load(&mut self, repos: &[RepoId]) -> Result<BTreeMap<RepoId, Arc<RepoFacts>>> {
        let mut turns = Vec::new();
        for id in repos {
            let lock = Arc::clone(self.snapshots.held().loading.entry(*id).or_default());
            turns.push(lock.lock_owned().await);
        }
        let mut loaded = self.current(repos);
        let (mut plans, mut changed, mut with_new_milestones) =
            (Vec::new(), Vec::new(), Vec::new());
        for id in repos.iter().copied().filter(|id| !loaded.contains_key(id)) {
            let earlier = self.snapshots.held().repos.get(&id).cloned();
            let stamps = self.catalog.stamps.get(&id).cloned().unwrap_or_default();
            let kept = |part: &(i32, i64)| {
                let earlier = earlier.as_ref()?;
                Some(earlier.slices[earlier.stamps.parts.binary_search(part).ok()?].clone())
            };
            let slices = Vec::from_iter(stamps.parts.iter().map(kept));
            let missing = stamps.parts.iter().zip(&slices).filter(|(_, kept)| kept.is_none());
            changed.extend(missing.map(|((index, _), _)| (id, *index)));
            let earlier = earlier.filter(|earlier| earlier.stamps.milestones == stamps.milestones);
            with_new_milestones.extend(earlier.is_none().then_some(id));
            plans.push((
                id,
                stamps,
                slices,
                earlier.map(|earlier| Arc::clone(&earlier.milestones)),
            ));
        }
        let mut parts = self.read_parts(&changed).await?;
        let mut milestones = BTreeMap::<_, Vec<StoredMilestone>>::new();
        for milestone in repos::milestones(self.conn(), &with_new_milestones).await? {
            milestones.entry(milestone.repo_id).or_default().push(milestone);
        }
        for (id, stamps, slices, kept) in plans {
            let mut new = |index| {
                Slice::whole(parts.remove(&(id, index)).unwrap_or_else(|| Part::new(Vec::new())))
            };
            let slices = stamps
                .parts
                .iter()
                .zip(slices)
                .map(|((index, _), kept)| kept.unwrap_or_else(|| new(*index)));
            let slices = slices.collect();
            let milestones = kept.unwrap_or_else(|| {
                let mut own = milestones.remove(&id).unwrap_or_default();
                own.sort_by_key(|milestone| milestone.newest.number);
                own.into()
            });
            let earlier = self.snapshots.held().repos.get(&id).cloned();
            let is_current =
                earlier.as_ref().is_some_and(|earlier| earlier.stamps.delivery == stamps.delivery);
            let earlier = earlier.map(|earlier| Arc::clone(&earlier.shipping)).unwrap_or_default();
            let shipping = match stamps.delivery {
                _ if is_current => earlier,
                Some((digest, _)) => {
                    Arc::new(self.shipping(id, digest.cast_unsigned(), &earlier).await?)
                }
                None => Arc::default(),
            };
            let facts = Arc::new(
                RepoFacts::new(id, stamps, slices, milestones).with_shipping(shipping, None),
            );
            self.snapshots.held().repos.insert(id, Arc::clone(&facts));
            loaded.insert(id, facts);
        }
        Ok(loaded)
    }

    async fn read_parts(&mut self, keys: &[PartKey]) -> Result<BTreeMap<PartKey, Part>> {
        let (mut parts, mut unfinished, mut damaged) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        {
            let mut rows = std::pin::pin!(facts::in_parts(self.conn(), keys));
            let (mut reading, mut items) = (None, Vec::<ItemFacts>::new());
            loop {
                let row = rows.try_next().await?;
                let next = row.as_ref().map(|(key, _)| part_of(*key));
                if let Some(ended) =
                    std::mem::replace(&mut reading, next).filter(|part| Some(*part) != next)
                {
                    match damaged.last().copied().map(part_of) == Some(ended) {
                        true => drop(unfinished.insert(ended, std::mem::take(&mut items))),
                        false => drop(parts.insert(ended, Part::new(std::mem::take(&mut items)))),
                    }
                }
                match row {
                    Some((_, Some(item))) => items.push(item),
                    Some((key, None)) => damaged.push(key),
                    None => break,
                }
            }
        }
        if !damaged.is_empty() {
            let count = damaged.len();
            tracing::warn!(
                "the stored facts of {count} items are damaged, so they are derived from their events"
            );
        }
        for (key, mut item, checks) in self.replay(&damaged, None).await? {
            checks.into_iter().for_each(|checks| item.row.add_checks(checks, true));
            unfinished.entry(part_of(key)).or_default().push(item);
        }
        for (key, mut items) in unfinished {
            items.sort_by_key(|item| item.row.number);
            parts.insert(key, Part::new(items));
        }
        Ok(parts)
    }
}
