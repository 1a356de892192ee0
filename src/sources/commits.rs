//! What every format says of commits and branches. Git has names and addresses, not accounts.

use super::address::is_name;
use crate::analysis::origins::mentions;
use crate::model::{Account, Code, Header, Hints, Seen};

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

/// The fields of a pull request that are about its code.
pub(super) struct SaidOfCode<'a> {
    pub head: Option<&'a str>,
    pub merge_commit: Option<&'a str>,
    pub has_conflict: Option<bool>,
    pub file_count: Option<i32>,
    pub description: Option<&'a str>,
}

impl SaidOfCode<'_> {
    pub(super) fn code(self, header: &Header<Account>, repo: Option<&str>) -> Code {
        let at = header.updated_at();
        let mentions = self.description.map(|text| mentions(text, repo));
        Code {
            files: None,
            file_count: self.file_count.map(|count| Seen::new(at, count)),
            heads: self.head.and_then(commit_hash).map(|commit| (commit, at)).into_iter().collect(),
            // Until the merge, it is only a trial.
            merge_commit: header.merged.and(self.merge_commit).and_then(commit_hash),
            has_conflict: self
                .has_conflict
                .filter(|_| header.closed.value.is_none())
                .map(|it| Seen::new(at, it)),
            mentions: mentions.filter(|found| !found.is_empty()).map(|found| Seen::new(at, found)),
        }
    }
}

pub(super) fn commit_hash(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| is_name(text)).map(str::to_owned)
}
