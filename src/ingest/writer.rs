//! One write transaction: the only way that items and their facts change.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use sqlx::{AssertSqlSafe, PgConnection, Postgres, Transaction};

use super::merge::{merge, tidy};
use super::{Tally, forget};
use crate::analysis::{Participants, Rules, Timeline, item_facts};
use crate::model::{ActorId, Arrival, EventKind, Item, ItemKey, ItemKind, RepoId, Time};
use crate::store::db::{Db, READ_ONLY, explaining_delay};
use crate::store::facts::{self, PartKey, part_of};
use crate::store::ops::writes;
use crate::store::rows::FactRows;
use crate::store::{checks, items, people, state};

/// Items held in memory at once while many are rewritten.
pub(crate) const CHUNK: usize = 1000;

/// How many items have had their facts derived again, and how many are to.
#[derive(Default)]
pub(super) struct Progress {
    pub done: AtomicU64,
    pub all: AtomicU64,
}

pub(crate) struct Writer {
    transaction: Transaction<'static, Postgres>,
    pub(crate) rules: Arc<Rules>,
    pub(super) facts_fingerprint: i64,
    /// Items whose facts no longer follow from the people, teams and rules.
    pub(super) stale: BTreeSet<ItemKey>,
    /// Pull requests whose checks have changed.
    pub(super) stale_checks: BTreeSet<ItemKey>,
    /// Repositories whose shipments no longer follow from their tags, deployments and settings.
    pub(super) stale_shipments: BTreeSet<RepoId>,
    /// When its forge gave each item of this write, which shows that it was not deleted then.
    pub(super) downloaded: HashMap<ItemKey, Time>,
    pub(super) progress: Arc<Progress>,
    /// The parts in which some item's facts have changed.
    touched: BTreeSet<PartKey>,
    changed: bool,
}

impl Writer {
    /// Waits for its turn: there is one writer at a time, across all processes.
    pub(crate) async fn begin(db: &Db) -> Result<Self> {
        // A writer whose machine or network is gone must not keep the others out.
        let seconds = writes::LONGEST_SILENCE.as_secs();
        let begin = format!("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'");
        let mut transaction = db.primary().begin_with(AssertSqlSafe(begin)).await?;
        let reason = "waiting for another import, restore or sync that is writing to the database";
        let locked = tokio::select! {
            locked = explaining_delay(reason, state::lock(&mut transaction)) => locked,
            never = writes::end_silent_holders(db) => match never {},
        };
        let (settings, stored_fingerprint) = locked.inspect_err(|error| {
            if error.as_database_error().and_then(|error| error.code()).as_deref()
                == Some(READ_ONLY)
            {
                db.renew_connections();
            }
        })?;
        let rules = Rules::of(settings);
        let facts_fingerprint = stored_fingerprint.unwrap_or_else(|| rules.fingerprint());
        if stored_fingerprint.is_none() {
            state::set_settings(&mut transaction, &rules.settings, facts_fingerprint).await?;
        }
        Ok(Self {
            transaction,
            rules,
            facts_fingerprint,
            stale: BTreeSet::new(),
            stale_checks: BTreeSet::new(),
            stale_shipments: BTreeSet::new(),
            downloaded: HashMap::new(),
            progress: Arc::default(),
            touched: BTreeSet::new(),
            changed: false,
        })
    }

    pub(crate) fn conn(&mut self) -> &mut PgConnection {
        &mut self.transaction
    }

    /// Says that reports may now differ, so that no cached one is served again.
    pub(crate) fn mark_changed(&mut self) {
        self.changed = true;
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        let stale = Vec::from_iter(std::mem::take(&mut self.stale));
        self.progress.all.fetch_add(stale.len() as u64, Relaxed);
        for keys in stale.chunks(CHUNK) {
            self.derive_again(keys).await?;
        }
        for keys in Vec::from_iter(std::mem::take(&mut self.stale_checks)).chunks(CHUNK) {
            self.derive_checks_again(keys).await?;
        }
        for repo in std::mem::take(&mut self.stale_shipments) {
            super::delivery::derive(&mut self, repo).await?;
        }
        if !self.touched.is_empty() {
            facts::restamp(&mut self.transaction, &self.touched).await?;
            self.mark_changed();
        }
        if self.changed {
            state::restamp(&mut self.transaction).await?;
        }
        Ok(self.transaction.commit().await?)
    }

    pub(super) fn arrival_of(&self, key: ItemKey) -> Arrival {
        if self.downloaded.contains_key(&key) { Arrival::Download } else { Arrival::Saved }
    }

    /// Merges copies into what is stored, and writes the items that this changes.
    pub(crate) async fn merge_items(
        &mut self,
        mut copies: BTreeMap<ItemKey, Item>,
    ) -> Result<Tally> {
        forget::anonymise_texts(self, &mut copies).await?;
        let keys = Vec::from_iter(copies.keys().copied());
        let mut stored = items::load(self.conn(), &keys).await?;
        let mut tally = Tally::default();
        let (mut outdated, mut changed) = (Vec::new(), Vec::new());
        for (key, copy) in copies {
            let before = stored.remove(&key);
            let mut after = match &before {
                Some(before) => merge(before.clone(), copy, self.arrival_of(key)),
                None => copy,
            };
            if let Some(&at) = self.downloaded.get(&key) {
                after.events.retain(|e| e.kind != EventKind::Deleted || at <= e.at.latest);
            }
            let is_changed = before.as_ref() != Some(&after);
            let was_known = before.as_ref().is_some_and(|item| item.header.is_some());
            *match (&after.header, after.kind) {
                (None, _) => &mut tally.loose,
                (_, ItemKind::Issue) => &mut tally.issues,
                _ if !was_known => &mut tally.new,
                _ if is_changed => &mut tally.updated,
                _ => &mut tally.unchanged,
            } += 1;
            if is_changed {
                outdated.extend(before.map(|_| key));
                changed.push((key, after));
            }
        }
        self.delete(&outdated).await?;
        self.insert(changed, true).await?;
        Ok(tally)
    }

    /// Puts other accounts in these ones' place everywhere, and removes them.
    pub(crate) async fn replace_actors(
        &mut self,
        replacements: &HashMap<ActorId, ActorId>,
    ) -> Result<()> {
        let replaced = Vec::from_iter(replacements.keys().copied());
        let replace = &mut |id| replacements.get(&id).copied().unwrap_or(id);
        for keys in items::keys_naming(self.conn(), &replaced).await?.chunks(CHUNK) {
            let stored = items::load(self.conn(), keys).await?.into_iter();
            let changed =
                Vec::from_iter(stored.map(|(key, item)| (key, tidy(item.map_actors(replace)))));
            self.delete(keys).await?;
            self.insert(changed, true).await?;
        }
        Ok(people::delete_actors(self.conn(), &replaced).await?)
    }

    /// Takes forgotten people's logins out of these stored items' titles and branches.
    pub(super) async fn anonymise_texts(&mut self, keys: &[ItemKey]) -> Result<()> {
        for keys in keys.chunks(CHUNK) {
            let stored = items::load(self.conn(), keys).await?;
            let mut changed = stored.clone();
            forget::anonymise_texts(self, &mut changed).await?;
            changed.retain(|key, item| stored[key] != *item);
            let keys = Vec::from_iter(changed.keys().copied());
            self.delete(&keys).await?;
            let changed = changed.into_iter().map(|(key, item)| (key, tidy(item)));
            self.insert(changed.collect(), true).await?;
        }
        Ok(())
    }

    pub(super) async fn move_items(&mut self, from: RepoId, to: RepoId) -> Result<()> {
        for keys in items::keys_in_repo(self.conn(), from).await?.chunks(CHUNK) {
            let stored = items::load(self.conn(), keys).await?.into_values();
            self.delete(keys).await?;
            self.merge_items(stored.map(|item| ((to, item.number), item)).collect()).await?;
        }
        Ok(())
    }

    /// Derives the facts of every item again.
    pub(crate) async fn derive_all(&mut self) -> Result<()> {
        let all = items::count(self.conn()).await?;
        self.progress.all.fetch_add(all.unsigned_abs(), Relaxed);
        let mut after = (RepoId(i32::MIN), 0);
        loop {
            let keys = items::keys_after(self.conn(), after, CHUNK as i64).await?;
            let Some(last) = keys.last() else { break };
            after = *last;
            self.derive_again(&keys).await?;
        }
        self.stale.clear();
        Ok(())
    }

    async fn derive_again(&mut self, keys: &[ItemKey]) -> Result<()> {
        let stored = Vec::from_iter(items::load(self.conn(), keys).await?);
        items::delete_facts(self.conn(), keys).await?;
        self.progress.done.fetch_add(keys.len() as u64, Relaxed);
        self.insert(stored, false).await
    }

    /// Leaves the pull requests and their other facts as they are.
    async fn derive_checks_again(&mut self, keys: &[ItemKey]) -> Result<()> {
        let stored = items::load(self.conn(), keys).await?;
        let named = Vec::from_iter(stored.iter().map(|(key, item)| (key.0, item)));
        let (conn, rules) = (&mut *self.transaction, &*self.rules);
        let participants = people::participants_of(conn, rules, &named).await?;
        let timelines = Vec::from_iter(stored.iter().filter_map(|(key, item)| {
            Some((*key, Timeline::in_repo(key.0, item, rules, &participants)?))
        }));
        checks::delete_facts(conn, keys).await?;
        checks::insert_facts(conn, &timelines, (rules, &participants)).await?;
        self.touched.extend(keys.iter().copied().map(part_of));
        Ok(())
    }

    async fn delete(&mut self, keys: &[ItemKey]) -> Result<()> {
        self.touched.extend(keys.iter().copied().map(part_of));
        Ok(items::delete(self.conn(), keys).await?)
    }

    async fn insert(&mut self, changed: Vec<(ItemKey, Item)>, with_events: bool) -> Result<()> {
        if changed.is_empty() {
            return Ok(());
        }
        for (key, _) in &changed {
            self.stale.remove(key);
            self.stale_checks.remove(key);
            self.touched.insert(part_of(*key));
        }
        let named = Vec::from_iter(changed.iter().map(|(key, item)| (key.0, item)));
        let participants =
            people::participants_of(&mut self.transaction, &self.rules, &named).await?;
        // The facts are derived while Postgres takes in the events.
        let changed = Arc::new(changed);
        let (to_derive, rules) = (Arc::clone(&changed), Arc::clone(&self.rules));
        let deriving = tokio::task::spawn_blocking(move || {
            let (rows, timelines) = derive(&to_derive, (&rules, &participants));
            (rows, timelines, participants)
        });
        if with_events {
            items::insert_events(self.conn(), &changed).await?;
        }
        let (fact_rows, timelines, participants) = deriving.await?;
        checks::insert_facts(&mut self.transaction, &timelines, (&self.rules, &participants))
            .await?;
        Ok(items::insert_facts(self.conn(), &fact_rows).await?)
    }
}

/// The rows of these items' facts, and the timelines of those that have one.
fn derive(
    items: &[(ItemKey, Item)],
    (rules, participants): (&Rules, &Participants),
) -> (FactRows, Vec<(ItemKey, Timeline)>) {
    let (mut rows, mut timelines) = (FactRows::default(), Vec::new());
    for (key, item) in items {
        if let Some(timeline) = Timeline::in_repo(key.0, item, rules, participants) {
            let settled_at = item.settled_at().unwrap_or_default();
            rows.add(key.0, &item_facts(key.1, &timeline, settled_at, (rules, participants)));
            timelines.push((*key, timeline));
        }
    }
    (rows, timelines)
}
