//! The facts in memory. A server holds an immutable snapshot of each repository that it has been
//! asked about. After a write it loads only the parts that changed, and requests under way keep the
//! old ones. Postgres stays the truth: each request first asks it whether anything has changed.

mod accounts;
mod catalog;
mod entry;
mod history;
mod load;
mod part;
mod past;
mod replay;
mod repo;
mod shipped;
mod shipping;
mod stacks;
mod teams;
mod titles;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use sqlx::{PgConnection, Postgres, Result, Transaction};

pub(crate) use self::accounts::Accounts;
pub(crate) use self::catalog::Catalog;
pub(crate) use self::entry::Entry;
pub(crate) use self::history::Earliest;
pub(crate) use self::part::Part;
pub(crate) use self::repo::{RepoFacts, Slice};
pub(crate) use self::shipped::{Course, Fate};
pub(crate) use self::teams::{KnownTeams, Teams};
use crate::model::RepoId;
use crate::store::db::Db;
use crate::store::facts::NUMBERS_IN_A_PART;
use crate::store::repos::Repo;
use crate::store::state;

/// What one process holds of one database. Clones share it.
#[derive(Clone)]
pub(crate) struct Snapshots {
    pub(crate) db: Db,
    held: Arc<Mutex<Held>>,
    /// Whoever reads the catalog holds this, so that others wait and do not read it too.
    reading: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Held {
    catalog: Option<Arc<Catalog>>,
    repos: FxHashMap<RepoId, Arc<RepoFacts>>,
    /// Whoever loads a repository holds its lock, so that others wait and do not load it too.
    loading: FxHashMap<RepoId, Arc<tokio::sync::Mutex<()>>>,
}

/// The database as it stood at one instant. It holds a connection, so it should not be kept.
pub(crate) struct Instant {
    snapshots: Snapshots,
    transaction: Transaction<'static, Postgres>,
    pub catalog: Arc<Catalog>,
}

impl Snapshots {
    pub(crate) fn new(db: Db) -> Self {
        Self { db, held: Arc::default(), reading: Arc::default() }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn now(&self) -> Result<Instant> {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        let mut transaction = self.db.replica().begin_with(begin).await?;
        let version = state::whole_version(&mut transaction).await?;
        let known = || self.held().catalog.clone().filter(|catalog| catalog.is_of(&version));
        let _turn = if known().is_none() { Some(self.reading.lock().await) } else { None };
        let catalog = match known() {
            Some(catalog) => catalog,
            None => {
                let catalog = Arc::new(Catalog::read(&mut transaction, version).await?);
                let mut held = self.held();
                held.repos.retain(|id, _| catalog.repos.contains_key(id));
                held.catalog.insert(catalog).clone()
            }
        };
        Ok(Instant { snapshots: self.clone(), transaction, catalog })
    }

    /// About how many items a report on these repositories and seconds would read, as things last
    /// stood. A repository that must first be loaded counts in full.
    pub(crate) fn likely_items(
        &self,
        is_picked: &dyn Fn(&Repo) -> bool,
        seconds: &std::ops::Range<i64>,
    ) -> usize {
        let held = self.held();
        let Some(catalog) = &held.catalog else { return 0 };
        let size = |repo: &Repo| match held.repos.get(&repo.id) {
            Some(facts) => facts.slices.iter().map(|slice| slice.part.likely_opened(seconds)).sum(),
            None => {
                catalog.stamps.get(&repo.id).map_or(0, |all| all.parts.len())
                    * NUMBERS_IN_A_PART as usize
            }
        };
        catalog.repos.values().filter(|repo| is_picked(repo)).map(size).sum()
    }
}

impl Instant {
    pub(crate) fn conn(&mut self) -> &mut PgConnection {
        &mut self.transaction
    }
}
