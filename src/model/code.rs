//! What a pull request changes, and where its branch stands.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Arrival, Seen, Time};

/// GitHub lists no more files of one pull request.
pub(crate) const MOST_FILES: usize = 3000;

/// These arrive apart from an item's header, and in any order with it.
/// Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Code {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Seen<Files>>,
    /// How many files GitHub counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<Seen<i32>>,
    /// Each commit that was its head, with the last time at which it was seen to be.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub heads: BTreeMap<String, Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge_commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_conflict: Option<Seen<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mentions: Option<Seen<Vec<Mention>>>,
    /// The earliest author date of the commits that were amended or rebased, which gave them later dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_authored_at: Option<Time>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Files {
    /// In the order of their paths.
    pub list: Vec<ChangedFile>,
    /// The source says that there are more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_off: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct ChangedFile {
    /// Its path from the repository's root.
    pub path: String,
    /// Lines added.
    pub additions: i32,
    /// Lines deleted.
    pub deletions: i32,
    /// Where a file that was moved came from. It is left out for others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_path: Option<String>,
}

/// What a description says that a pull request undoes or repeats, or was written with. Its text is
/// not kept.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mention {
    RevertsPull(i32),
    RevertsCommit(String),
    BackportsPull(i32),
    BackportsCommit(String),
    WrittenWith(String),
}

impl Files {
    pub(crate) fn new(mut list: Vec<ChangedFile>, is_cut_off: bool) -> Self {
        list.sort_by(|a, b| a.path.cmp(&b.path).then(b.cmp(a)));
        list.dedup_by(|later, first| later.path == first.path);
        let is_cut_off = is_cut_off || list.len() >= MOST_FILES;
        list.truncate(MOST_FILES);
        Self { list, is_cut_off }
    }
}

impl Code {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// `None` where no source has listed any.
    pub(crate) fn known_files(&self) -> Option<&[ChangedFile]> {
        let files = &self.files.as_ref()?.value;
        Some(&*files.list).filter(|list| !list.is_empty() || !self.lacks_files())
    }

    /// Whether it has more files than are listed.
    pub(crate) fn lacks_files(&self) -> bool {
        self.files.as_ref().is_some_and(|Seen { value: files, .. }| {
            let counted = self.file_count.as_ref().map(|count| count.value.max(0) as usize);
            counted.map_or(files.is_cut_off, |counted| files.list.len() < counted)
        })
    }

    /// Whether a pull request that was last updated at `updated_at` may have other files than
    /// those listed. A comment or a review changes none, so it takes a new head or an end.
    pub(crate) fn has_stale_files(&self, updated_at: Time, ended_at: Option<Time>) -> bool {
        let Some(listed_at) = self.files.as_ref().map(|files| files.at) else { return true };
        let mut heads = self.heads.values().filter(|seen_at| **seen_at >= listed_at);
        let has_same_head = heads.next().is_some() && heads.next().is_none();
        updated_at > listed_at
            && (!has_same_head || self.lacks_files() || ended_at > Some(listed_at))
    }

    /// Keeps the newer of each field. Lists of files from one time are pages of one list.
    pub(crate) fn absorb(&mut self, other: Self, arrival: Arrival) {
        self.files = match (self.files.take(), other.files) {
            (Some(a), Some(b)) if a.at == b.at => {
                let is_cut_off = a.value.is_cut_off && b.value.is_cut_off;
                Some(Seen::new(a.at, Files::new([a.value.list, b.value.list].concat(), is_cut_off)))
            }
            (a, b) => a.max(b),
        };
        self.file_count = arrival.newer_if_any(self.file_count.take(), other.file_count);
        for (commit, at) in other.heads {
            if arrival == Arrival::Download {
                let as_new = self.heads.values_mut().filter(|known| **known == at);
                as_new.for_each(|replaced| *replaced -= TimeDelta::seconds(1));
            }
            self.heads.entry(commit).and_modify(|known| *known = at.max(*known)).or_insert(at);
        }
        self.merge_commit = self.merge_commit.take().max(other.merge_commit);
        self.has_conflict = arrival.newer_if_any(self.has_conflict.take(), other.has_conflict);
        self.mentions = arrival.newer_if_any(self.mentions.take(), other.mentions);
        self.note_authored(other.first_authored_at);
    }

    pub(crate) fn note_authored(&mut self, at: Option<Time>) {
        self.first_authored_at = self.first_authored_at.into_iter().chain(at).min();
    }
}
