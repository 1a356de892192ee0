//! Where an open pull request stands, and who must act on it.
//!
//! These are stored in an item's facts, so any change to them needs a higher `FACTS_VERSION`.

use serde::{Deserialize, Serialize};

use super::{Asked, Second, Span, Stage, Time, named_enum};

named_enum! {
    /// Whom an open pull request waits on.
    Turn { Reviewers = "reviewers", Author = "author", Merge = "merge" }
}

named_enum! {
    /// Why someone must act on a pull request.
    HoldReason {
        Requested = "requested",
        /// Nobody is asked or assigned, so it goes back to those who reviewed it.
        ReviewedBefore = "reviewed_before",
        Draft = "draft",
        ChangesRequested = "changes_requested",
        /// A reviewer wrote something that the owner has not answered.
        Commented = "commented",
        Approved = "approved",
        /// It is approved, but cannot be merged until the owner mends this.
        Conflict = "conflict",
        FailedCheck = "failed_check",
        /// Nobody is asked, and it is assigned to them.
        Assigned = "assigned",
        /// The merge queue ejected it.
        Ejected = "ejected",
        /// A label says that the author must act.
        Labelled = "labelled",
    }
}

named_enum! {
    /// What holds a pull request up, where no person does.
    Blocker { Checks = "checks", MergeQueue = "merge_queue", Parent = "parent", Label = "label" }
}

/// A person or a team who must act on an open pull request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hold {
    pub who: Asked,
    pub reason: HoldReason,
    pub since: Time,
    /// The source gave no time for the request, so `since` is the earliest that it can be.
    pub is_rough: bool,
}

/// Whose turn it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standing {
    pub waiting_on: Turn,
    pub since: Second,
    pub holders: Vec<Hold>,
}

/// What an open pull request's own events show. `query::OpenPull` adds what depends on its checks,
/// on other pull requests and on the present time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Open {
    pub stage: Stage,
    pub standing: Standing,
    /// How it stands if its owner turns out to be outside the project, where that differs.
    pub for_outsider: Option<Standing>,
    /// Going by reviews and conflicts alone, only a merge is left.
    pub awaits_merge: bool,
    /// The merge queue or a label.
    pub blocked_by: Option<Blocker>,
    /// When a person last pushed, commented, reviewed or asked for a review.
    pub last_active_at: Second,
    /// The time that counts towards its time to merge, up to `counting_since`.
    pub counted: Span,
    /// A draft has none, since its clock stands still.
    pub counting_since: Option<Second>,
    /// These come from its checks, which are stored apart.
    #[serde(skip)]
    pub checks: HeadChecks,
}

/// How the checks of an open pull request's newest commit stand.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct HeadChecks {
    pub failing: Vec<String>,
    /// Since when a failed required check is all that keeps it from a merge.
    pub failed_since: Option<Time>,
    pub running_since: Option<Second>,
}
