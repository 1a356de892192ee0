//! What all reports share until the data changes: the settings, repositories, teams and logins.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use sqlx::{PgConnection, Result};

use super::Actors;
use crate::analysis::Rules;
use crate::model::{ActorId, RepoId};
use crate::store::repos::{self, Repo};
use crate::store::state;

/// Members by slug.
pub type Teams = BTreeMap<String, Vec<ActorId>>;

pub(super) struct Directory {
    /// The state row's table and version: which database this is, and how far it had come.
    read_at: (i64, i64),
    pub rules: Arc<Rules>,
    pub repos: Arc<BTreeMap<RepoId, Repo>>,
    /// For a viewer who sees every repository.
    pub teams: Arc<Teams>,
    stored_teams: Vec<Team>,
    /// Those that reports have named so far.
    pub actors: Mutex<Actors>,
    /// Repositories in which some comments were read under other approval patterns.
    pub stale_approvals: Vec<RepoId>,
}

#[derive(sqlx::FromRow)]
struct Team {
    origin: String,
    slug: String,
    members: Vec<ActorId>,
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
        let mut directory = Self {
            read_at,
            repos: Arc::new(repos.collect()),
            teams: Arc::default(),
            actors: Mutex::default(),
            stored_teams: teams.fetch_all(&mut *snapshot).await?,
            stale_approvals: stale.bind(patterns).fetch_all(snapshot).await?,
            rules,
        };
        directory.teams = Arc::new(directory.teams_of(&directory.repos));
        Ok(Arc::clone(last().insert(Arc::new(directory))))
    }

    /// Those of the settings, and of the owners of these repositories.
    pub(super) fn teams_of(&self, repos: &BTreeMap<RepoId, Repo>) -> Teams {
        let origin = |repo: &Repo| {
            let owner = repo.name.split('/').next().unwrap_or_default();
            format!("{}/{owner}", repo.host).to_lowercase()
        };
        let origins: HashSet<String> = repos.values().map(origin).chain([String::new()]).collect();
        let mut teams = Teams::new();
        for team in self.stored_teams.iter().filter(|team| origins.contains(&team.origin)) {
            let members = teams.entry(team.slug.clone()).or_default();
            members.extend(&team.members);
            members.sort();
            members.dedup();
        }
        teams
    }
}
