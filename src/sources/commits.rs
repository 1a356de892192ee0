//! What every format says of commits and branches. Git has names and addresses, not accounts.

use super::address::is_name;
use crate::analysis::origins::mentions;
use crate::model::{Account, Code, Event, EventKind, Header, Hints, Moment, Seen, Time};

/// The address under which GitHub commits what is done on its web site.
const GITHUB_ITSELF: &str = "noreply@github.com";

/// A commit, as any source lists it.
pub(super) struct Commit<'a> {
    pub hash: Option<&'a str>,
    /// Its committer date.
    pub at: Time,
    pub authored_at: Option<Time>,
    pub author_name: Option<&'a str>,
    pub author_email: Option<&'a str>,
    /// The account that the forge connects with its author, if the source says.
    pub account: Option<Account>,
    pub message: Option<&'a str>,
}

impl Commit<'_> {
    pub(super) fn event(self) -> Event<Account> {
        let actor = commit_author(self.author_name, self.account);
        Event {
            subject: self.hash.and_then(commit_hash),
            authored_at: self.authored_at,
            hints: Hints::of_signers(self.author_email, self.message.unwrap_or_default()),
            ..Event::new(EventKind::Committed, Moment::exact(self.at), actor)
        }
    }
}

/// Apps sign their commits with their login, which says more than the account behind the address.
pub(super) fn commit_author(name: Option<&str>, account: Option<Account>) -> Option<Account> {
    let is_app = |name: &&str| name.strip_suffix("[bot]").is_some_and(is_name);
    name.filter(is_app).map(|name| Account::app(None, name)).or(account)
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
            first_authored_at: None,
            file_count: self.file_count.map(|count| Seen::new(at, count)),
            heads: self.head.and_then(commit_hash).map(|commit| (commit, at)).into_iter().collect(),
            // Until the merge, it is only a trial.
            merge_commit: header.merged.and(self.merge_commit).and_then(commit_hash),
            has_conflict: self
                .has_conflict
                .filter(|_| header.closed.value.is_none())
                .map(|value| Seen::new(at, value)),
            mentions: mentions.filter(|found| !found.is_empty()).map(|found| Seen::new(at, found)),
        }
    }
}

pub(super) fn commit_hash(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| is_name(text)).map(str::to_owned)
}
