//! Questions to a snapshot. A [`Reader`] knows which repositories its viewer may see and which
//! filter applies, and it is the only way that reports reach the facts. Once it is open, nothing
//! here touches the database.

mod branches;
mod choices;
mod groups;
mod list;
mod matcher;
mod milestones;
mod picks;
mod queue;
mod readings;
mod scope;
mod terms;
mod unmatched;
mod values;

use std::ops::Deref;
use std::sync::Arc;

pub(crate) use self::groups::{Groups, Key, at};
pub(crate) use self::list::{MOST_COUNTED, Page, Place};
pub(crate) use self::milestones::StayRow;
use self::picks::Picks;
pub(crate) use self::picks::{Focus, Picking};
pub(crate) use self::queue::OpenPull;
pub(crate) use self::scope::Scope;
pub(crate) use self::unmatched::Unmatched;
use crate::model::dimensions::Dimension;
use crate::model::{ApprovalWord, BadParam, Filter, ItemKey, RepoId, Time, Visibility, Window};
use crate::snapshot::{Entry, Instant, RepoFacts};

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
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

pub(crate) type Result<T> = std::result::Result<T, ReadError>;

/// What a viewer may see at one version of the data, under a filter.
pub(crate) struct Reader {
    scope: Scope,
    /// Of the picked repositories, in order.
    facts: Vec<Arc<RepoFacts>>,
    /// Of the other repositories that the viewer may see. They serve only to look names up, so they
    /// are loaded only when that needs them.
    others: Vec<Arc<RepoFacts>>,
    picks: Picks,
}

impl Deref for Reader {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.scope
    }
}

/// Reviewers of a repository approve with a word that no pattern counts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct UncountedApprovals {
    pub repo_id: RepoId,
    pub word: ApprovalWord,
    /// Merges in which a reviewer wrote the word, and no approval counted.
    pub pulls: i64,
    pub merged: i64,
}

/// A habit shows in at least this many merges, and in at least a tenth of a repository's.
const FEWEST_FOR_A_HABIT: i64 = 5;

impl Reader {
    pub(crate) async fn open(
        instant: &mut Instant,
        visibility: &Visibility,
        filter: &Filter,
    ) -> Result<Self> {
        let scope = Scope::new(Arc::clone(&instant.catalog), visibility, filter)?;
        let mut facts = instant.facts(&scope.repos).await?;
        if let Some(as_of) = filter.as_of {
            facts = instant.as_of(&facts, as_of).await?;
        }
        let mut reader = Self::new(scope, facts)?;
        // Such a viewer may know only of the people who acted in their own repositories.
        if !reader.sees_all() {
            reader.load_others(instant).await?;
        }
        Ok(reader)
    }

    pub(crate) fn new(scope: Scope, facts: Vec<Arc<RepoFacts>>) -> Result<Self> {
        Ok(Self { picks: Picks::new(&scope, &facts)?, scope, facts, others: Vec::new() })
    }

    /// One that picks no repository, and serves only to look up names in these dimensions.
    pub(crate) async fn for_names(
        instant: &mut Instant,
        dimensions: &[&Dimension],
    ) -> Result<Self> {
        let mut scope =
            Scope::new(Arc::clone(&instant.catalog), &Visibility::All, &Filter::default())?;
        scope.repos.clear();
        let mut reader = Self::new(scope, Vec::new())?;
        if dimensions.iter().any(|dimension| unmatched::is_in_facts(dimension)) {
            reader.load_others(instant).await?;
        }
        Ok(reader)
    }

    /// Gives whether there were any left to load.
    pub(crate) async fn load_others(&mut self, instant: &mut Instant) -> Result<bool> {
        let others = Vec::from_iter(self.visible.keys().copied().filter(|id| !self.is_picked(*id)));
        let is_needed = others.len() > self.others.len();
        self.others = instant.facts(&others).await?;
        Ok(is_needed)
    }

    /// `None` unless it is picked.
    pub(crate) fn repo(&self, id: RepoId) -> Option<&RepoFacts> {
        self.repos.binary_search(&id).ok().map(|place| &*self.facts[place])
    }

    pub(crate) fn picked(&self) -> impl Iterator<Item = &RepoFacts> {
        self.facts.iter().map(Arc::as_ref)
    }

    /// A pull request or issue of the picked repositories, whatever else the filter says.
    pub(crate) fn entry(&self, (repo, number): ItemKey) -> Option<Entry<'_>> {
        self.repo(repo)?.entry(number)
    }

    /// The first opening in the picked repositories.
    pub(crate) fn first_opening(&self) -> Option<Time> {
        self.picked()
            .filter_map(|repo| repo.history().first_opening)
            .min()
            .map(|first| first.time())
    }

    /// The time of the `nth` latest merge in the window, counted from 1.
    pub(crate) fn nth_latest_merge(&self, nth: usize, window: Window) -> Option<Time> {
        let merges = self.merged(self.merge_picking(), window);
        let mut times = Vec::from_iter(merges.map(|merge| std::cmp::Reverse(merge.ended_at)));
        (nth <= times.len()).then(|| times.select_nth_unstable(nth - 1).1.0.time())
    }

    /// The strongest such habit in the picked repositories, over all time.
    pub(crate) fn uncounted_approvals(&self) -> Option<UncountedApprovals> {
        let habits = self.picked().flat_map(|repo| {
            let (repo_id, history) = (repo.id, repo.history());
            let counts = history.uncounted_approvals.iter();
            counts.map(move |(&word, &pulls)| UncountedApprovals {
                repo_id,
                word,
                pulls,
                merged: history.merged,
            })
        });
        habits
            .filter(|habit| habit.pulls >= FEWEST_FOR_A_HABIT && habit.pulls * 10 >= habit.merged)
            .min_by_key(|habit| (-habit.pulls, habit.repo_id, habit.word.as_str()))
    }
}
