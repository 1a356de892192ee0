//! What a snapshot leaves in the database: items' events, and each commit's checks.

use sqlx::Result;

use super::{Entry, Instant};
use crate::analysis::{Participants, Timeline, item_facts};
use crate::model::{CheckFacts, Item, ItemFacts, ItemKey, Push, Time};
use crate::store::{checks, items, people};

/// Items whose events are in memory at once.
const AT_ONCE: usize = 500;

impl Instant {
    /// One item with its events and the accounts that it names.
    pub(crate) async fn item(&mut self, key: ItemKey) -> Result<Option<(Item, Participants)>> {
        let Some(item) = items::load(self.conn(), &[key]).await?.remove(&key) else {
            return Ok(None);
        };
        let named = [(key.0, &item)];
        let participants =
            people::participants_of(&mut self.transaction, &self.catalog.rules, &named).await?;
        Ok(Some((item, participants)))
    }

    /// Analyses these items again from their events, as they stand or as they stood then.
    pub(super) async fn replay(
        &mut self,
        keys: &[ItemKey],
        as_of: Option<Time>,
    ) -> Result<Vec<(ItemKey, ItemFacts, Option<CheckFacts>)>> {
        let (conn, rules, mut replayed) =
            (&mut *self.transaction, &*self.catalog.rules, Vec::new());
        for keys in keys.chunks(AT_ONCE) {
            let items = items::load(conn, keys).await?;
            let named = Vec::from_iter(items.iter().map(|(key, item)| (key.0, item)));
            let participants = people::participants_of(conn, rules, &named).await?;
            let timelines = Vec::from_iter(items.iter().filter_map(|(key, item)| {
                let whole = Timeline::in_repo(key.0, item, rules, &participants)?;
                Some((*key, if let Some(as_of) = as_of { whole.until(as_of)? } else { whole }))
            }));
            let checks = checks::derive(conn, &timelines, (rules, &participants), as_of).await?;
            let mut checks = std::collections::HashMap::<_, _>::from_iter(checks);
            for (key, timeline) in timelines {
                let settled_at = as_of.or(items[&key].settled_at()).unwrap_or_default();
                let facts = item_facts(key.1, &timeline, settled_at, (rules, &participants));
                replayed.push((key, facts, checks.remove(&key)));
            }
        }
        Ok(replayed)
    }

    /// Hands over each commit's checks, for those of these pull requests that have any.
    pub(crate) async fn each_pushes(
        &mut self,
        pulls: &[Entry<'_>],
        take: &mut (dyn FnMut(ItemKey, &[Push]) + Send),
    ) -> Result<()> {
        let mut stored = Vec::new();
        for pull in pulls {
            match pull.checks.as_ref().map(|checks| &checks.pushes) {
                Some(Some(pushes)) => take(pull.key(), pushes),
                Some(None) => stored.push(pull.key()),
                None => {}
            }
        }
        let damaged = checks::each_pushes(self.conn(), &stored, take).await?;
        for (key, _, checks) in self.replay(&damaged, None).await? {
            take(key, &checks.unwrap_or_default().pushes);
        }
        Ok(())
    }
}
