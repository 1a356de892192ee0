//! Questions to a snapshot. A [`Reader`] knows which repositories its viewer may see and which
//! filter applies, and it is the only way that reports reach the facts. Once it is open, nothing
//! here touches the database.

mod branches;
mod choices;
mod groups;
mod list;
mod matcher;
mod milestones;
mod newcomers;
mod open;
mod picks;
mod readings;
mod scope;
mod terms;
mod unmatched;
mod values;

use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use self::groups::{Groups, Key, at};
pub(crate) use self::list::{MOST_COUNTED, Page, Place};
pub(crate) use self::milestones::StayRow;
pub(crate) use self::open::OpenPull;
use self::picks::Picks;
pub(crate) use self::picks::{Focus, Picking};
pub(crate) use self::scope::Scope;
pub(crate) use self::unmatched::Unmatched;
use crate::model::dimensions::{CONTRIBUTOR, Dimension};
use crate::model::{
    ActorId, ApprovalWord, BadParam, Filter, ItemKey, RepoId, Time, Visibility, Window,
};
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
    /// The same as they are now, where the filter has an `as_of`.
    present: Vec<Arc<RepoFacts>>,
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

/// Who a question is for.
#[derive(Clone, Copy)]
pub(crate) enum Asker {
    Viewer,
    /// A message has no one viewer.
    Message,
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
        asker: Asker,
    ) -> Result<Self> {
        let mut scope = Scope::new(Arc::clone(&instant.catalog), visibility, filter)?;
        scope.judges_by_all = matches!(asker, Asker::Message);
        let exclusions = scope.rules.settings.exclude.iter().flat_map(|rule| rule.criteria());
        let picks_newcomers = filter
            .criteria()
            .chain(exclusions)
            .any(|criterion| *criterion.dimension == CONTRIBUTOR);
        // A command that is about one repository need not load its neighbours.
        if picks_newcomers || !scope.judges_by_all {
            scope.know_organisations(&instant.facts(&scope.repos_of_organisations()).await?);
        }
        let present = instant.facts(&scope.repos).await?;
        let facts = match filter.as_of {
            Some(as_of) => instant.as_of(&present, as_of).await?,
            None => present.clone(),
        };
        let mut reader = Self { present, ..Self::new(scope, facts)? };
        // Such a viewer may know only of the people who acted in their own repositories.
        if !reader.sees_all() {
            reader.load_others(instant).await?;
        }
        Ok(reader)
    }

    fn new(scope: Scope, facts: Vec<Arc<RepoFacts>>) -> Result<Self> {
        Ok(Self {
            picks: Picks::new(&scope, &facts)?,
            scope,
            present: facts.clone(),
            facts,
            others: Vec::new(),
        })
    }

    /// The same question, as things stood at an earlier moment.
    pub(crate) async fn at(&self, instant: &mut Instant, moment: Time) -> Result<Self> {
        let filter = Filter { as_of: Some(moment), as_of_day: None, ..self.filter.clone() };
        let asker = if self.judges_by_all { Asker::Message } else { Asker::Viewer };
        Self::open(instant, &self.visibility, &filter, asker).await
    }

    /// For facts that were made in memory.
    #[cfg(test)]
    pub(crate) fn of_facts(mut scope: Scope, facts: Vec<Arc<RepoFacts>>) -> Result<Self> {
        scope.know_organisations(&facts);
        Self::new(scope, facts)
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

    /// Everyone's latest review in the picked repositories, whatever else the filter says.
    pub(crate) fn last_reviews(&self) -> FxHashMap<ActorId, Time> {
        let mut last = FxHashMap::<ActorId, Time>::default();
        for (person, at) in self.picked().flat_map(|repo| &repo.history().last_reviews) {
            last.entry(*person)
                .and_modify(|known| *known = at.time().max(*known))
                .or_insert(at.time());
        }
        last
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
