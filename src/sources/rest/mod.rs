//! The shapes of GitHub's REST API, which backups and webhooks share.
//!
//! Each struct borrows from the JSON and names only the fields that are kept.

mod attached;
mod backup;
mod code;
pub(in crate::sources) mod item;
mod parts;
mod timeline;

pub(in crate::sources) use attached::Attached;
pub(in crate::sources) use backup::{Backup, BackupState};
pub(in crate::sources) use code::{FileEntry, check_records};
pub(super) use item::{Issue, Pull};
pub(super) use parts::{Milestone, Repository, User};
pub(super) use timeline::{Comment, Review};
pub(in crate::sources) use timeline::{Entry, Tolerant};

use super::{Context, Text};
use crate::model::RepoRef;
use crate::sources::address::Address;

/// The first of these URLs that lies in a repository.
pub(in crate::sources) fn address<'a>(urls: &[&'a Option<Text<'_>>]) -> Option<Address<'a>> {
    urls.iter().find_map(|url| Address::parse(url.as_deref()?))
}

/// The repository that an object names, else the one that the user did.
pub(in crate::sources) fn repo_or_fallback(
    named: Option<RepoRef>,
    context: &Context,
) -> Result<RepoRef, String> {
    named
        .or_else(|| context.repo.clone())
        .ok_or_else(|| "it does not name its repository: pass --repo OWNER/REPO".to_owned())
}
