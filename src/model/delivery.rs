//! What happens after the merge: commits, tags, releases and deployments.
//! The JSON forms are stored and exported, so fields may be added but not renamed.

use serde::{Deserialize, Serialize};

use super::{Seen, Time, named_enum, stable_hash};

/// What one source says of a repository.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeliveryNews {
    pub commits: Vec<GraphCommit>,
    /// All of them, so that the newest list tells which were moved or deleted.
    pub tags: Option<Seen<Vec<Tag>>>,
    pub releases: Option<Seen<Vec<Publication>>>,
    pub deployments: Vec<Deployment>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct GraphCommit {
    pub hash: String,
    pub parents: Vec<String>,
    /// Its committer date.
    pub at: Time,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tag {
    pub name: String,
    pub commit: String,
    /// Its tagger's date, or else its commit's.
    pub at: Time,
}

/// A release that was published on the forge.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Publication {
    pub tag: String,
    pub at: Time,
    pub is_prerelease: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Deployment {
    pub id: String,
    /// `None` for one that never went out.
    pub success: Option<Success>,
    /// The API was told that it failed.
    pub is_failed: bool,
}

/// Of two, the lesser is kept: an exact time before an estimate, and then the earlier.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Success {
    pub is_estimate: bool,
    pub at: Time,
    pub commit: String,
    pub environment: String,
    pub service: Option<String>,
}

impl Deployment {
    pub(crate) fn succeeded(id: String, commit: String, environment: String, at: Time) -> Self {
        let success = Success { is_estimate: false, at, commit, environment, service: None };
        Self { id, success: Some(success), is_failed: false }
    }

    /// The result does not depend on the order of the two.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.success = self.success.take().into_iter().chain(other.success).min();
        self.is_failed |= other.is_failed;
    }
}

named_enum! {
    /// How a service ships.
    ShipmentKind { Release = "release", Deployment = "deployment" }
}

/// A release, or a successful deployment to production, of one service.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, sqlx::FromRow)]
pub(crate) struct Shipment {
    /// It is empty for the repository's own service.
    pub service: String,
    pub kind: ShipmentKind,
    /// The tag, or the deployment's id.
    pub key: String,
    pub name: String,
    /// The service's other tags on the same commit.
    pub other_tags: Vec<String>,
    pub hash: String,
    pub at: Time,
    pub is_estimate: bool,
    pub is_failed: bool,
    /// A service that has deployments counts only those.
    pub counts: bool,
}

named_enum! {
    /// Why it is not known whether a pull request has shipped.
    Doubt {
        /// Its source does not say which commit landed it.
        NoCommit = "no_commit",
        /// That commit is not stored.
        NotInGraph = "not_in_graph",
        /// Some of a shipment's history is not stored, and may have it.
        Incomplete = "incomplete",
        /// Its files are not stored, and the service goes by paths.
        NoFiles = "no_files",
    }
}

named_enum! {
    /// What tells that a shipment failed.
    Remedy { Rollback = "rollback", Revert = "revert", Hotfix = "hotfix", Reported = "reported" }
}

/// What stands for a commit in memory.
pub(crate) fn commit_key(hash: &str) -> u64 {
    stable_hash(&[hash])
}

/// In lower case. `None` unless it is a whole hash, of SHA-1 or SHA-256.
pub(crate) fn whole_hash(text: &str) -> Option<String> {
    let is_hash =
        [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| text.to_ascii_lowercase())
}
