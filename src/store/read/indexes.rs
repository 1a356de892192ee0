//! The indexes of dimensions that a server keeps in memory, so that a filter reads no column.
//!
//! Each is made when it is first needed, and lasts until a write changes what it was made from.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use sqlx::PgConnection;

use super::columns::Parts;
use super::directory::Directory;
use super::{Reader, Result};
use crate::dimensions::{Dimension, Index, IndexBuilder, Source, Values};
use crate::model::RepoId;

/// The columns of this many repositories are held at once while their indexes are made.
const REPOS_AT_ONCE: usize = 16;

type Kept = FxHashMap<(&'static str, RepoId), (&'static Dimension, Arc<Index>)>;

#[derive(Default)]
pub(super) struct Indexes(Mutex<Kept>);

impl Indexes {
    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of an earlier directory that still hold for the one that the snapshot has.
    pub(super) async fn still_true(
        earlier: &Directory,
        present: &Directory,
        snapshot: &mut PgConnection,
    ) -> sqlx::Result<Self> {
        if earlier.database != present.database || earlier.version > present.version {
            return Ok(Self::default());
        }
        let query = sqlx::query_as::<_, (String, RepoId)>(
            "SELECT DISTINCT dimension, repo_id FROM dimension_packs WHERE version >= $1",
        );
        let written = query.bind(earlier.version).fetch_all(snapshot).await?;
        let written = FxHashSet::from_iter(written.iter().map(|it| (it.0.as_str(), it.1)));
        let has_same_teams = earlier.teams.roster == present.teams.roster;
        let mut kept = earlier.indexes.lock().clone();
        kept.retain(|(_, repo), (dimension, _)| {
            let (Some(before), Some(now)) = (earlier.repos.get(repo), present.repos.get(repo))
            else {
                return false;
            };
            match dimension.source {
                Source::Stored(_) => !written.contains(&(dimension.name, *repo)),
                Source::Derived { needs, .. } => {
                    has_same_teams
                        && before.backfilling == now.backfilling
                        && !needs.iter().any(|needed| written.contains(&(needed.name, *repo)))
                }
            }
        });
        Ok(Self(Mutex::new(kept)))
    }
}

impl Reader {
    /// Whether this reader sees the dimension as the indexes have it, which all readers share.
    pub(super) fn is_indexed(&self, dimension: &Dimension) -> bool {
        self.past.is_none()
            && match dimension.values {
                // Their names change apart from the columns, which are small.
                Values::Milestones | Values::Repositories => false,
                Values::Teams => self.teams.roster == self.directory.teams.roster,
                _ => true,
            }
    }

    /// For a dimension that [`Self::is_indexed`].
    pub(super) async fn indexes(
        &mut self,
        dimension: &'static Dimension,
        repos: &[RepoId],
    ) -> Result<Vec<Arc<Index>>> {
        let directory = Arc::clone(&self.directory);
        let key = |repo: &RepoId| (dimension.name, *repo);
        let mut missing = repos.to_vec();
        {
            let kept = directory.indexes.lock();
            missing.retain(|repo| !kept.contains_key(&key(repo)));
        }
        for repos in missing.chunks(REPOS_AT_ONCE) {
            let mut made =
                BTreeMap::from_iter(repos.iter().map(|id| (*id, IndexBuilder::default())));
            self.read_values(dimension, Parts::InRepos(repos), &mut |part, value, bits| {
                made.entry(part.repo).or_default().add(part, value, bits);
            })
            .await?;
            let made = made.into_iter().map(|(repo, builder)| (key(&repo), builder.finish(repo)));
            let made = Vec::from_iter(made.map(|(key, index)| (key, (dimension, Arc::new(index)))));
            directory.indexes.lock().extend(made);
        }
        let kept = directory.indexes.lock();
        Ok(repos.iter().map(|repo| Arc::clone(&kept[&key(repo)].1)).collect())
    }
}
