//! What every report needs before its first query: the settings, repositories and teams.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use sqlx::{PgConnection, Result};

use crate::analysis::Rules;
use crate::model::{ActorId, RepoId};
use crate::store::repos::{self, Repo};
use crate::store::state;

pub(super) struct Directory {
    /// The state row's table and version: which database this is, and how far it had come.
    read_at: (i64, i64),
    pub rules: Arc<Rules>,
    pub repos: Arc<BTreeMap<RepoId, Repo>>,
    pub teams: Vec<Team>,
    /// Repositories in which some comments were read under other approval patterns.
    pub stale_approvals: Vec<RepoId>,
}

#[derive(sqlx::FromRow)]
pub(super) struct Team {
    pub origin: String,
    pub slug: String,
    pub members: Vec<ActorId>,
}

impl Directory {
    /// As the connection's snapshot has it. It grows with the organisation and not with the
    /// question, so it is read again only when the data has changed.
    pub(super) async fn of(snapshot: &mut PgConnection) -> Result<Arc<Self>> {
        static LAST: Mutex<Option<Arc<Directory>>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let query = sqlx::query_as("SELECT tableoid::bigint, version FROM state");
        let read_at = query.fetch_one(&mut *snapshot).await?;
        if let Some(known) = last().as_ref().filter(|known| known.read_at == read_at) {
            return Ok(Arc::clone(known));
        }
        let rules = Rules::of(state::settings(&mut *snapshot).await?);
        let repos = repos::all(snapshot).await?.into_iter().map(|repo| (repo.id, repo));
        let teams = sqlx::query_as(
            "SELECT origin, slug, array_remove(array_agg(DISTINCT actor_id), NULL) AS members
             FROM teams LEFT JOIN unnest(logins) AS login ON true
             LEFT JOIN actor_logins USING (login) GROUP BY origin, slug",
        );
        // Two ranges, unlike `<>`, can be looked up in the index.
        let stale = sqlx::query_scalar(
            "SELECT DISTINCT repo_id FROM items
             WHERE kind = 'pull' AND (patterns < $1 OR patterns > $1)",
        );
        let patterns = rules.settings.approval_patterns().fingerprint();
        let directory = Self {
            read_at,
            repos: Arc::new(repos.collect()),
            teams: teams.fetch_all(&mut *snapshot).await?,
            stale_approvals: stale.bind(patterns).fetch_all(snapshot).await?,
            rules,
        };
        Ok(Arc::clone(last().insert(Arc::new(directory))))
    }
}
