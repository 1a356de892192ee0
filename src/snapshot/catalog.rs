//! What all reports share until the data changes: the settings, repositories, teams and accounts.
//! It grows with the organisation, and not with its history.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use chrono::Utc;
use rustc_hash::FxHashMap;
use sqlx::{PgConnection, Result};

use super::teams::next_change;
use super::{Accounts, KnownTeams};
use crate::analysis::Rules;
use crate::model::{ActorId, RepoId, Time, patterns_covering};
use crate::settings::Settings;
use crate::store::facts::{self, Stamps};
use crate::store::repos::{self, Repo};
use crate::store::state::{self, Version};
use crate::store::teams::{self, TeamRow};
use crate::store::{items, nudges, people};

pub(crate) struct Catalog {
    version: Option<Version>,
    pub(super) stamps: FxHashMap<RepoId, Stamps>,
    pub rules: Arc<Rules>,
    pub repos: Arc<BTreeMap<RepoId, Repo>>,
    /// Each set of repositories that have one name on several hosts.
    pub namesakes: Vec<Vec<RepoId>>,
    pub accounts: Accounts,
    /// For a viewer who sees every repository.
    pub teams: Arc<KnownTeams>,
    pub team_rows: Vec<TeamRow>,
    /// When someone next joins or leaves a team.
    teams_last_until: Option<Time>,
    /// The present names of teams, by their earlier ones.
    pub team_renames: BTreeMap<String, String>,
    pub absences: Vec<(ActorId, Time, Time)>,
    /// The logins of the people who have their own working hours.
    pub with_own_hours: HashMap<ActorId, String>,
    /// The repositories that a server keeps current.
    pub kept_in_sync: HashSet<RepoId>,
    /// Repositories in which an earlier version read some pull requests.
    pub read_earlier: Vec<RepoId>,
    /// Repositories in which some comments were read under other approval patterns.
    pub stale_approvals: Vec<RepoId>,
}

impl Catalog {
    pub(crate) fn new(
        settings: Settings,
        repos: Vec<Repo>,
        accounts: Accounts,
        team_rows: Vec<TeamRow>,
    ) -> Self {
        let (rules, now) = (Rules::of(settings), Utc::now());
        let repos = BTreeMap::from_iter(repos.into_iter().map(|repo| (repo.id, repo)));
        let holders = |login: &str| {
            Vec::from_iter(accounts.ever_called(login).iter().map(|id| (*id, login.to_owned())))
        };
        Self {
            version: None,
            stamps: FxHashMap::default(),
            teams: Arc::new(KnownTeams::of(&team_rows, &rules.settings, &repos, now)),
            teams_last_until: next_change(&team_rows, now),
            with_own_hours: rules.people_with_hours().flat_map(holders).collect(),
            namesakes: namesakes(&repos),
            repos: Arc::new(repos),
            accounts,
            team_rows,
            team_renames: BTreeMap::new(),
            absences: Vec::new(),
            kept_in_sync: HashSet::new(),
            read_earlier: Vec::new(),
            stale_approvals: Vec::new(),
            rules,
        }
    }

    pub(super) async fn read(conn: &mut PgConnection, version: Version) -> Result<Self> {
        let (settings, repos) = (state::settings(&mut *conn).await?, repos::all(conn).await?);
        let kept_in_sync = kept_in_sync(&repos, &settings.repositories, &version);
        let accounts = Accounts::new(people::all_named(conn).await?, &settings);
        let catalog = Self::new(settings, repos, accounts, teams::with_members(conn).await?);
        let patterns = catalog.rules.settings.approval_patterns();
        Ok(Self {
            version: Some(version),
            stamps: facts::stamps(conn).await?,
            team_renames: teams::renames(conn).await?,
            absences: nudges::absences(conn).await?,
            kept_in_sync,
            read_earlier: items::repos_read_earlier(conn).await?,
            stale_approvals: items::repos_with_other_patterns(conn, &patterns).await?,
            ..catalog
        })
    }

    pub(super) fn is_of(&self, version: &Version) -> bool {
        self.version.as_ref() == Some(version)
            && self.teams_last_until.is_none_or(|until| Utc::now() < until)
    }
}

fn namesakes(repos: &BTreeMap<RepoId, Repo>) -> Vec<Vec<RepoId>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for repo in repos.values() {
        by_name.entry(repo.name.to_lowercase()).or_default().push(repo.id);
    }
    let spans_hosts =
        |ids: &Vec<RepoId>| ids.iter().any(|id| repos[id].host != repos[&ids[0]].host);
    by_name.into_values().filter(spans_hosts).collect()
}

/// Those that the settings or a server's command line name, unless their sync is failing.
fn kept_in_sync(repos: &[Repo], in_settings: &[String], version: &Version) -> HashSet<RepoId> {
    let named =
        in_settings.iter().chain(&version.on_command_lines).map(|source| source.to_lowercase());
    let (named, failing): (HashSet<_>, HashSet<_>) =
        (named.collect(), version.failing.iter().collect());
    let is_named = |name: &String| {
        named.contains(name) || patterns_covering(name).any(|pattern| named.contains(&pattern))
    };
    let is_kept = |repo: &&Repo| {
        let is_failing = |name: &String| failing.contains(name);
        let with_host = |name: &String| format!("{}/{name}", repo.host);
        repo.names
            .iter()
            .any(|name| (is_named(name) || is_named(&with_host(name))) && !is_failing(name))
    };
    repos.iter().filter(is_kept).map(|repo| repo.id).collect()
}
