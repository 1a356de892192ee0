//! What a source hands to the ingester.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Account, CommitChecks, DeliveryNews, Item, OwnerRule, Seen, Site, Time};

pub const GITHUB_HOST: &str = "github.com";
/// Generated history lives on this host, which keeps it apart and gets it labelled.
pub const GENERATED_HOST: &str = "generated.invalid";

/// One statement about one repository.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub repo: RepoRef,
    /// The latest time at which this is known to have been true: when it was downloaded if the
    /// source says, else the newest time in it. The newest names win by it.
    pub seen_at: Time,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    Item(Box<Item<Account>>),
    Milestone(Milestone),
    Team(Team),
    /// The repository itself. `backfilling` says whether older history is still to come.
    Repo {
        backfilling: Option<bool>,
    },
    RepoDetails(RepoDetails),
    Checks(CommitChecks),
    /// The whole CODEOWNERS file, or no rules where the repository has none.
    CodeOwners(Vec<OwnerRule>),
    Delivery(Box<DeliveryNews>),
}

/// What is known of a repository beyond its name. A `None` means that no source has said.
/// Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RepoDetails {
    pub is_public: Option<Seen<bool>>,
    /// How many approvals the rules of its default branch ask for.
    pub required_approvals: Option<Seen<u32>>,
    /// Each number of required approvals, with the time at which it was first read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvals_read: Vec<Seen<u32>>,
    /// Sync's token may not read its checks, or its files' contents.
    pub hides_checks: Option<Seen<bool>>,
    pub hides_contents: Option<Seen<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hides_deployments: Option<Seen<bool>>,
    /// Without one it is on GitHub, at its host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Seen<Site>>,
}

impl RepoDetails {
    /// In order of time.
    pub(crate) fn approval_readings(&self) -> impl Iterator<Item = Seen<u32>> {
        self.approvals_read.iter().chain(&self.required_approvals).cloned()
    }

    /// Keeps the newer of each field.
    pub(crate) fn absorb(&mut self, other: &Self) {
        self.approvals_read = changes(self.approval_readings().chain(other.approval_readings()));
        self.is_public = self.is_public.take().max(other.is_public.clone());
        self.required_approvals =
            self.required_approvals.take().max(other.required_approvals.clone());
        self.site = self.site.take().max(other.site.clone());
        self.hides_deployments = self.hides_deployments.take().max(other.hides_deployments.clone());
        self.hides_checks = self.hides_checks.take().max(other.hides_checks.clone());
        self.hides_contents = self.hides_contents.take().max(other.hides_contents.clone());
    }
}

impl Record {
    pub(crate) fn item(&self) -> Option<&Item<Account>> {
        match &self.body {
            Body::Item(item) => Some(item),
            _ => None,
        }
    }

    /// It claims no time, so that it changes nothing that is known of the repository itself.
    pub(crate) fn timeless(repo: &RepoRef, body: Body) -> Self {
        Self { repo: repo.clone(), seen_at: Time::UNIX_EPOCH, body }
    }

    pub(crate) fn visibility(repo: &RepoRef, seen_at: Time, is_public: bool) -> Self {
        let is_public = Some(Seen::new(seen_at, is_public));
        let body = Body::RepoDetails(RepoDetails { is_public, ..RepoDetails::default() });
        Self { repo: repo.clone(), seen_at, body }
    }
}

/// A repository as one source saw it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RepoRef {
    /// The web host: `github.com`, not `api.github.com`.
    pub host: String,
    /// Its id on that host.
    pub github_id: Option<i64>,
    /// `owner/name`, or a longer path.
    pub name: String,
}

/// A stored repository.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type,
)]
#[sqlx(transparent)]
pub(crate) struct RepoId(pub i32);

/// A stored pull request or issue: its repository and number.
pub(crate) type ItemKey = (RepoId, i32);

/// One copy of a milestone. A `None` means that the source does not say.
/// Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Milestone {
    pub number: i32,
    /// The milestone's own `updated_at`. Without one, a copy is older than any that has it.
    pub updated_at: Option<Time>,
    pub title: String,
    pub is_closed: Option<bool>,
    pub created_at: Option<Time>,
    pub closed_at: Option<Time>,
    pub due_on: Option<Time>,
    /// GitHub's own counters of open and closed items.
    pub open_items: Option<i32>,
    pub closed_items: Option<i32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_deleted: bool,
    /// Each due date that it has had, with the `updated_at` of the first copy that showed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub due_dates: Vec<Seen<Option<Time>>>,
}

impl Milestone {
    /// A deletion has no time of its own, so it counts as just newer than this copy.
    pub(crate) fn deleted(self) -> Self {
        let updated_at = Some(self.updated_at.unwrap_or_default() + TimeDelta::seconds(1));
        Self { is_deleted: true, updated_at, ..self }
    }

    /// The due dates that this copy or the other knows of.
    pub(crate) fn due_dates_with(&self, other: &Self) -> Vec<Seen<Option<Time>>> {
        changes([self, other].into_iter().flat_map(|copy| {
            let own = copy.updated_at.map(|at| Seen::new(at, copy.due_on));
            copy.due_dates.iter().cloned().chain(own)
        }))
    }

    /// The first due date that was seen counts from the beginning.
    pub(crate) fn due_as_of(&self, moment: Time) -> Option<Time> {
        let mut moves = self.due_dates.windows(2);
        moves.find(|pair| moment < pair[1].at).map_or(self.due_on, |pair| pair[0].value)
    }

    pub fn titled(number: i32, title: &str) -> Self {
        Self {
            number,
            updated_at: None,
            title: title.to_owned(),
            is_closed: None,
            created_at: None,
            closed_at: None,
            due_on: None,
            open_items: None,
            closed_items: None,
            is_deleted: false,
            due_dates: Vec::new(),
        }
    }
}

/// The first sighting of each run of one value, in order of time.
fn changes<T: Ord>(sightings: impl Iterator<Item = Seen<T>>) -> Vec<Seen<T>> {
    let mut all = Vec::from_iter(sightings);
    all.sort();
    all.dedup_by(|later, earlier| later.value == earlier.value);
    all
}

/// All the members of one of the teams of the repository's owner.
#[derive(Debug, Clone, PartialEq)]
pub struct Team {
    pub slug: String,
    pub members: Vec<Account>,
}
