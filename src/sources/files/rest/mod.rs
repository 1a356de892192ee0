//! The shapes of GitHub's REST API, which backups and webhooks share.
//!
//! Each struct borrows from the JSON and names only the fields that are kept.

mod backup;
mod code;
mod item;
mod loose;
mod parts;
mod timeline;

pub(super) use backup::{Backup, BackupState};
pub(super) use code::FileEntry;
pub(in crate::sources) use code::check_records;
pub use item::{Issue, Pull};
pub(super) use loose::Loose;
pub use parts::{Milestone, Repository, User};
pub use timeline::{Comment, Review};
pub(super) use timeline::{Entry, Tolerant};

use super::{Context, Text};
use crate::{model::RepoRef, sources::address::Address};

/// The first of these URLs that lies in a repository.
fn address<'a>(urls: &[&'a Option<Text<'_>>]) -> Option<Address<'a>> {
    urls.iter().find_map(|url| Address::parse(url.as_deref()?))
}

/// The repository that an object names, else the one that the user did.
fn repo_or_fallback(named: Option<RepoRef>, context: &Context) -> Result<RepoRef, String> {
    named
        .or_else(|| context.repo.clone())
        .ok_or_else(|| "it does not name its repository: pass --repo OWNER/REPO".to_owned())
}
