//! What all reports share until the data changes: the settings, repositories, teams and logins.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use chrono::Utc;
use sqlx::{AssertSqlSafe, PgConnection, Result};
use tokio::sync::OnceCell;

use super::indexes::Indexes;
use super::teams::{KnownTeams, TeamRow, next_change, team_rows};
use super::{Actors, UncountedApprovals};
use crate::analysis::Rules;
use crate::model::{ActorId, RepoId, Time};
use crate::store::repos::{self, Repo};
use crate::store::{items, nudges, people, state, teams};

pub(super) struct Directory {
    /// The id of the state's table, which tells one database from another.
    pub database: i64,
    /// How far the data had come.
    pub version: i64,
    /// Neither servers' command lines nor sync's failures change that version.
    sync: (Vec<String>, Vec<String>),
    /// The repositories that a server keeps current.
    pub kept_in_sync: HashSet<RepoId>,
    /// Repositories in which an earlier version read some pull requests.
    pub read_earlier: Vec<RepoId>,
    /// Counted for the first page that asks.
    pub uncounted_approvals: OnceCell<Vec<UncountedApprovals>>,
    pub rules: Arc<Rules>,
    pub repos: Arc<BTreeMap<RepoId, Repo>>,
    /// For a viewer who sees every repository.
    pub teams: Arc<KnownTeams>,
    pub team_rows: Vec<TeamRow>,
    /// The present names of teams, by their earlier ones.
    pub team_renames: BTreeMap<String, String>,
    pub absences: Vec<(ActorId, Time, Time)>,
    /// The logins of the people who have their own working hours.
    pub with_own_hours: HashMap<ActorId, String>,
    /// When someone next joins or leaves a team.
    teams_last_until: Option<Time>,
    pub indexes: Indexes,
    /// Those that reports have named so far.
    pub actors: Mutex<Actors>,
    /// Repositories in which some comments were read under other approval patterns.
    pub stale_approvals: Vec<RepoId>,
}

impl Directory {
    /// As the connection's snapshot has it. It grows with the organisation and not with the
    /// question, so it is read again only when the data has changed.
    pub(super) async fn of(snapshot: &mut PgConnection) -> Result<Arc<Self>> {
        static LAST: Mutex<Option<Arc<Directory>>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let query = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT {}, tableoid::bigint, version,
                 ARRAY(SELECT source FROM sync_sources WHERE expires_at > now() ORDER BY 1),
                 ARRAY(SELECT source FROM sync_jobs WHERE failures > 0 ORDER BY 1)
             FROM state",
            state::FORMATS
        )));
        let (facts_version, migration, database, version, sources, failing) =
            query.fetch_one(&mut *snapshot).await?;
        state::check_formats(facts_version, migration)?;
        let (sync, now) = ((sources, failing), Utc::now());
        let is_current = |known: &&Arc<Self>| {
            (known.database, known.version) == (database, version)
                && known.sync == sync
                && known.teams_last_until.is_none_or(|until| now < until)
        };
        let earlier = last().clone();
        if let Some(known) = earlier.as_ref().filter(is_current) {
            return Ok(Arc::clone(known));
        }
        let rules = Rules::of(state::settings(&mut *snapshot).await?);
        let repos = repos::all(snapshot).await?;
        let team_rows = team_rows(snapshot).await?;
        // Two ranges, unlike `<>`, can be looked up in the index.
        let stale = sqlx::query_scalar(
            "SELECT DISTINCT repo_id FROM items
             WHERE kind = 'pull' AND (patterns < $1 OR patterns > $1) AND ($2 OR source_version = 0)",
        );
        let patterns = rules.settings.approval_patterns();
        let stale = stale.bind(patterns.fingerprint()).bind(patterns.need_text());
        let mut directory = Self {
            database,
            version,
            kept_in_sync: kept_in_sync(&repos, &rules.settings.repositories, &sync),
            sync,
            read_earlier: items::repos_read_earlier(snapshot).await?,
            uncounted_approvals: OnceCell::new(),
            repos: Arc::new(repos.into_iter().map(|repo| (repo.id, repo)).collect()),
            teams: Arc::default(),
            actors: Mutex::default(),
            teams_last_until: next_change(&team_rows, now),
            team_rows,
            team_renames: teams::renames(snapshot).await?,
            absences: nudges::absences(snapshot).await?,
            with_own_hours: people::with_logins(
                snapshot,
                &Vec::from_iter(rules.people_with_hours()),
            )
            .await?
            .into_iter()
            .collect(),
            indexes: Indexes::default(),
            stale_approvals: stale.fetch_all(&mut *snapshot).await?,
            rules,
        };
        directory.teams = Arc::new(KnownTeams::of(
            &directory.team_rows,
            &directory.rules.settings,
            &directory.repos,
            now,
        ));
        if let Some(earlier) = earlier {
            directory.indexes = Indexes::still_true(&earlier, &directory, snapshot).await?;
        }
        Ok(Arc::clone(last().insert(Arc::new(directory))))
    }
}

/// Those that the settings or a server's command line name, unless their sync is failing.
fn kept_in_sync(
    repos: &[Repo],
    in_settings: &[String],
    (on_command_lines, failing): &(Vec<String>, Vec<String>),
) -> HashSet<RepoId> {
    let named = in_settings.iter().chain(on_command_lines).map(|source| source.to_lowercase());
    let (named, failing): (HashSet<_>, HashSet<_>) = (named.collect(), failing.iter().collect());
    let is_named = |name: &String| {
        let whole_owner = format!("{}/*", name.split('/').next().unwrap_or_default());
        (named.contains(name) || named.contains(&whole_owner)) && !failing.contains(name)
    };
    repos.iter().filter(|repo| repo.names.iter().any(is_named)).map(|repo| repo.id).collect()
}
