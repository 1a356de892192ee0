//! The only way that reports reach the database. A [`Reader`] knows which repositories its
//! viewer may see and which filter applies, and puts both into every query.

mod approvals;
mod branches;
mod checks;
mod choices;
mod columns;
mod directory;
mod grouping;
mod groups;
mod indexes;
mod links;
mod list;
mod matcher;
mod metrics;
mod milestones;
mod names;
mod nudges;
mod packs;
mod past;
mod queue;
mod requests;
mod scope;
mod search;
mod selection;
mod sql;
mod teams;
mod terms;
mod unmatched;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::Utc;
use rustc_hash::FxHashMap;
use sqlx::{Postgres, Transaction};

pub(crate) use approvals::UncountedApprovals;
pub use choices::Field;
pub(crate) use groups::{Groups, Key};
pub(crate) use list::MOST_COUNTED;
pub use list::PullRow;
pub(crate) use metrics::Reading;
pub(crate) use milestones::Titles;
pub use milestones::{MilestoneCount, StayRow};
pub use names::Actors;
pub use packs::FactScope;
/// The name that a release gave it.
pub use packs::FactScope as Among;
pub use queue::OpenPull;
pub(crate) use queue::PendingRequest;
pub use requests::Pending;
pub use scope::{Focus, Window};
pub(crate) use terms::TermsFinder;
pub use unmatched::Unmatched;

use self::directory::Directory;
use self::teams::{KnownTeams, Teams};
use super::db::Db;
use super::repos::Repo;
use super::{items, people};
use crate::analysis::{Participants, Rules};
use crate::dimensions::{REPO, TEAM};
use crate::model::{BadParam, Filter, Item, ItemKey, RepoId, Time};

/// The repositories that a viewer may see.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Visibility {
    All,
    Only(Arc<[RepoId]>),
}

impl Visibility {
    pub fn allows(&self, repo: RepoId) -> bool {
        match self {
            Self::All => true,
            Self::Only(repos) => repos.contains(&repo),
        }
    }

    pub(crate) fn allows_all(&self, repos: &[RepoId]) -> bool {
        repos.iter().all(|repo| self.allows(*repo))
    }

    /// `None` for every repository.
    pub(crate) fn repo_ids(&self) -> Option<&[RepoId]> {
        match self {
            Self::All => None,
            Self::Only(repos) => Some(repos),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    BadParam(#[from] BadParam),
    /// Also for what the viewer may not see, so that the two cannot be told apart.
    #[error("{0} is not known here")]
    NotFound(String),
    /// `meant` is the one visible repository that has this short name or address.
    #[error("The repository {name} is not known here")]
    UnknownRepo { name: String, meant: Option<String> },
    /// It asks for someone else's figures, which the settings hide.
    #[error(
        "Figures about individuals are hidden on this server, so `{0}` may name only yourself, a bot or a team of three or more"
    )]
    Personal(String),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

pub type Result<T> = std::result::Result<T, ReadError>;

/// One consistent snapshot of what a viewer may see, under a filter.
pub struct Reader {
    snapshot: Transaction<'static, Postgres>,
    pub rules: Arc<Rules>,
    /// Every repository that the viewer may see.
    pub visible: Arc<BTreeMap<RepoId, Repo>>,
    directory: Arc<Directory>,
    /// Those of them that the filter picks, in order.
    pub repos: Vec<RepoId>,
    /// No repository is left out, so queries need not list them.
    is_everything: bool,
    filter: Filter,
    /// The filter's `as_of`, or the present minute if that is earlier.
    pub(crate) now: Time,
    selection: selection::Selection,
    teams: Arc<KnownTeams>,
    past: Option<past::Past>,
    /// Read when it is first needed.
    failing: Option<FxHashMap<ItemKey, checks::Failing>>,
    /// Those of the picked repositories' milestones, read when they are first needed.
    titles: Option<Titles>,
}

impl Reader {
    pub async fn open(db: &Db, visibility: &Visibility, filter: &Filter) -> Result<Self> {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        let mut snapshot = db.replica().begin_with(begin).await?;
        let directory = Directory::of(&mut snapshot).await?;
        let visible = match visibility {
            Visibility::All => Arc::clone(&directory.repos),
            Visibility::Only(ids) => {
                let known = ids.iter().filter_map(|id| directory.repos.get(id));
                Arc::new(known.map(|repo| (repo.id, repo.clone())).collect())
            }
        };
        let teams = match (visibility, filter.as_of) {
            (Visibility::All, None) => Arc::clone(&directory.teams),
            (_, as_of) => {
                let (settings, now) = (&directory.rules.settings, Utc::now());
                let at = as_of.map_or(now, |as_of| as_of.min(now));
                Arc::new(KnownTeams::of(&directory.team_rows, settings, &visible, at))
            }
        };
        let mut reader = Self {
            snapshot,
            rules: Arc::clone(&directory.rules),
            visible,
            directory,
            repos: Vec::new(),
            is_everything: false,
            filter: filter.clone(),
            now: filter.moment(),
            selection: selection::Selection::default(),
            teams,
            past: None,
            failing: None,
            titles: None,
        };
        reader.follow_team_renames();
        reader.repos = reader.picked_repos()?;
        reader.is_everything = reader.repos.len() == reader.directory.repos.len();
        reader.past = reader.replay().await?;
        reader.selection = reader.select().await?;
        Ok(reader)
    }

    /// By any name it has had; the present holder of a name comes first.
    pub fn repo_named(&self, name: &str) -> Result<&Repo> {
        let lower = name.to_lowercase();
        let named = self.visible.values().filter(|repo| repo.names.contains(&lower));
        named.max_by_key(|repo| (repo.name.eq_ignore_ascii_case(name), repo.seen_at)).ok_or_else(
            || ReadError::UnknownRepo { name: name.to_owned(), meant: self.repo_meant_by(&lower) },
        )
    }

    fn repo_meant_by(&self, text: &str) -> Option<String> {
        let text = text.trim_end_matches('/').trim_end_matches(".git");
        let mut fitting = self.visible.values().filter(|repo| {
            let name = repo.name.to_lowercase();
            name.ends_with(&format!("/{text}")) || text.ends_with(&format!("{}/{name}", repo.host))
        });
        fitting.next().filter(|_| fitting.next().is_none()).map(|repo| repo.name.clone())
    }

    /// Those of the settings, and of the owners of the repositories that the viewer sees.
    pub fn teams(&self) -> &Teams {
        &self.teams.members
    }

    pub fn repo_name(&self, id: RepoId) -> &str {
        self.visible.get(&id).map_or("", |repo| &repo.name)
    }

    /// Whether some pull request's comments were read under other approval patterns.
    pub fn has_stale_approvals(&self) -> bool {
        self.directory.stale_approvals.iter().any(|repo| self.repos.binary_search(repo).is_ok())
    }

    /// Whether files that an earlier version imported lack facts that this one reads.
    pub(crate) fn needs_import(&self) -> bool {
        let is_imported = |repo: &&RepoId| !self.is_kept_in_sync(**repo);
        let mut earlier = self.directory.read_earlier.iter().filter(is_imported);
        earlier.any(|repo| self.repos.binary_search(repo).is_ok())
    }

    /// Whether one of the picked repositories may lack its earlier history.
    pub(crate) fn has_imported_history(&self) -> bool {
        self.repos.iter().any(|repo| !self.is_kept_in_sync(*repo))
    }

    pub(crate) fn is_kept_in_sync(&self, repo: RepoId) -> bool {
        self.directory.kept_in_sync.contains(&repo)
    }

    /// The filter, with each team under its present name.
    pub(crate) fn filter(&self) -> &Filter {
        &self.filter
    }

    fn follow_team_renames(&mut self) {
        let Filter { team, not, .. } = &mut self.filter;
        for slug in team.iter_mut().chain(not.get_mut(TEAM.name).into_iter().flatten()) {
            let lower = slug.to_lowercase();
            let present = self.directory.team_renames.get(&lower);
            if let Some(present) = present.filter(|_| !self.teams.members.contains_key(&lower)) {
                slug.clone_from(present);
            }
        }
    }

    fn picked_repos(&self) -> Result<Vec<RepoId>> {
        let ids = |names: &[String]| {
            let ids = names.iter().map(|name| self.repo_named(name).map(|repo| repo.id));
            ids.collect::<Result<BTreeSet<_>>>()
        };
        let (picked, left_out) = (ids(&self.filter.repo)?, ids(self.filter.left_out(&REPO))?);
        let passes =
            |id: &RepoId| (picked.is_empty() || picked.contains(id)) && !left_out.contains(id);
        Ok(self.visible.keys().copied().filter(passes).collect())
    }

    /// One item with its events and the accounts it names.
    pub async fn item(&mut self, key: ItemKey) -> Result<Option<(Item, Participants)>> {
        if !self.visible.contains_key(&key.0) {
            return Ok(None);
        }
        let Some(item) = items::load(&mut self.snapshot, &[key]).await?.remove(&key) else {
            return Ok(None);
        };
        let participants =
            people::participants_of(&mut self.snapshot, &self.rules, &[(key.0, &item)]).await?;
        Ok(Some((item, participants)))
    }
}
