//! What a source hands to the ingester.

use serde::{Deserialize, Serialize};

use super::{Account, Item, Time};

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
}

/// A repository as one source saw it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RepoRef {
    /// The web host: `github.com`, not `api.github.com`.
    pub host: String,
    pub github_id: Option<i64>,
    /// `owner/name`.
    pub name: String,
}

/// A stored repository.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type,
)]
#[sqlx(transparent)]
pub struct RepoId(pub i32);

/// A stored pull request or issue: its repository and number.
pub type ItemKey = (RepoId, i32);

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
}

impl Milestone {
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
        }
    }
}

/// All the members of one of the teams of the repository's owner.
#[derive(Debug, Clone, PartialEq)]
pub struct Team {
    pub slug: String,
    pub members: Vec<Account>,
}
