//! How far a repository has been read.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::files_and_checks::CodeProgress;
use super::shipments::ShipmentsProgress;
use super::unread::Unread;
use crate::model::{Forge, ItemKind, RepoRef, Time};
use crate::sources::forge::{Gaps, PageSize};
use crate::sources::forges::connector;

/// Its JSON form is stored. What cannot be read back starts again from nothing.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub repo: Option<Identity>,
    /// The fingerprint of the approval patterns that the backfill began under.
    pub patterns: Option<i64>,
    /// The `SOURCE_VERSION` that it began under.
    pub source_version: i16,
    /// When the repository's rules were last asked for, and when deletions were last looked for.
    pub rules_read_at: Option<Time>,
    pub swept_at: Option<Time>,
    /// Where the next look for changes starts, by the forge's clock.
    pub since: Option<Time>,
    /// When the last look for changes began, by ours.
    pub looked_at: Option<Time>,
    /// Something was still changing when it was read, so the next survey has it read again.
    pub is_unsettled: bool,
    /// Every change before this has been read.
    pub current_at: Option<Time>,
    /// Items that are known to need reading, newest first.
    pub pending: Vec<i32>,
    pub unread: Unread,
    /// The first release's list of those.
    #[serde(skip_serializing)]
    damaged: Vec<i32>,
    /// How many items in a row failed even when asked for alone.
    pub failed_alone: u32,
    pub gaps: Gaps,
    pub backfill: Option<Backfill>,
    pub page_size: PageSize,
    pub is_redacted: bool,
    pub code: CodeProgress,
    pub shipments: ShipmentsProgress,
    /// The history is stored, and some of its files or commits are still to be read.
    pub reads_code: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Identity {
    host: String,
    github_id: Option<i64>,
    name: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Backfill {
    /// Pull requests come first, then issues.
    pub kind: ItemKind,
    pub after: Option<String>,
    pub read: u64,
    pub total: u64,
    pub has_issues: bool,
    /// The whole history is stored already, and is read again for what was not kept of it.
    #[serde(default)]
    pub is_refresh: bool,
}

impl Progress {
    pub(super) fn load(stored: &serde_json::Value) -> Self {
        let mut progress = Self::deserialize(stored).unwrap_or_default();
        progress.pending.append(&mut progress.damaged);
        progress
    }

    pub(super) fn repo(&self) -> Option<RepoRef> {
        let Identity { host, github_id, name } = self.repo.as_ref()?;
        Some(RepoRef { host: host.clone(), github_id: *github_id, name: name.clone() })
    }

    /// Whether history, changes or files are still to be read.
    pub(super) fn is_under_way(&self) -> bool {
        self.backfill.is_some() || !self.pending.is_empty() || self.reads_code
    }

    /// When the next full look or the next retry of an item is due.
    pub(super) fn next_work_at(&self, look_every: Duration) -> Option<Time> {
        let retries = self.unread.items().map(|item| item.retry_at);
        retries.chain(self.looked_at.map(|at| at + look_every)).min()
    }

    pub(super) fn set_repo(&mut self, RepoRef { host, github_id, name }: RepoRef) {
        self.repo = Some(Identity { host, github_id, name });
    }

    /// What the token cannot see, and what to do about it.
    pub(super) fn notices(&self, forge: Forge, lacks_teams: bool) -> Vec<String> {
        let teams = format!(
            "Teams are unknown, so anyone's review answers a request to a team. To read them, {}.",
            connector(forge).manual().for_teams
        );
        let redacted = format!(
            "{} hid some commits or teams from the token. To read them, give it read access to the \
             repository's contents and the organisation's members.",
            forge.name()
        );
        let notices = [(lacks_teams, teams), (self.is_redacted, redacted)];
        notices.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect()
    }
}
