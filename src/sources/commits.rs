//! What a commit's signatures say of who made it. Git has names and addresses, not accounts.

use super::address::is_name;
use crate::model::{Account, Hints};

/// The address under which GitHub commits what is done on its web site.
const GITHUB_ITSELF: &str = "noreply@github.com";

/// Apps sign their commits with their login.
pub(super) fn bot_author(name: &str) -> Option<Account> {
    name.strip_suffix("[bot]").filter(|slug| is_name(slug)).map(|_| Account::app(None, name))
}

pub(super) fn commit_hints(committer_email: Option<&str>, is_merge: bool) -> Hints {
    let is_update = is_merge && committer_email == Some(GITHUB_ITSELF);
    if is_update { Hints::BRANCH_UPDATE } else { Hints::empty() }
}
