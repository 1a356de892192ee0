//! What every forge gives, and the parts that their clients share. Sync, sign-in and `doctor` know
//! a forge only through the traits here.

mod error;
pub(super) mod fields;
mod gaps;
pub(super) mod http;
pub(super) mod pace;
mod page_size;
mod readings;
pub(super) mod webhook;

use std::ops::Deref;
use std::sync::Arc;

use async_trait::async_trait;

pub(super) use self::error::one_line;
pub(crate) use self::error::{Error, Result, Trouble};
pub(crate) use self::gaps::{Gap, Gaps};
pub(crate) use self::pace::Pace;
pub(crate) use self::page_size::PageSize;
pub(crate) use self::readings::{
    Batch, Changes, Counts, Glance, MOST_DEPLOYMENTS, Page, Pulse, Pulsed, Readable, Reading,
    Shipments, conflict_record,
};
pub(super) use self::readings::{approvals_record, code_record, deletion_record, record};
pub(crate) use self::webhook::{Delivery, Hooks};
use crate::model::{ApprovalPatterns, GraphCommit, ItemKind, Record, RepoRef, Time};
use crate::secrets::{Endpoint, Secrets};

/// One kind of forge.
#[async_trait]
pub(crate) trait Connector: Sync {
    fn manual(&self) -> &'static Manual;

    fn hooks(&self) -> &'static dyn Hooks;

    /// `None` without credentials.
    async fn client(&self, endpoint: Endpoint, secrets: &Secrets)
    -> anyhow::Result<Option<Client>>;

    /// Refuses credentials that could never work, without asking the forge.
    fn check_credentials(&self, _: &Secrets) -> anyhow::Result<()> {
        Ok(())
    }

    fn accounts(&self, endpoint: Endpoint) -> anyhow::Result<Box<dyn Accounts>>;
}

/// What differs between forges in the things that Turnaround tells its users.
pub(crate) struct Manual {
    pub no_token: &'static str,
    /// A repository's path may have more than two parts.
    pub has_nested_paths: bool,
    /// How to let the token read each of these. The first continues a sentence.
    pub for_teams: &'static str,
    pub for_issues: &'static str,
    pub for_checks: &'static str,
    pub for_contents: &'static str,
    /// What `doctor` adds when it has read a repository.
    pub when_readable: &'static str,
    /// `None` where the set-up creates an application by itself.
    pub by_hand: Option<ByHand>,
}

/// What an admin must make on the forge.
pub(crate) struct ByHand {
    pub title: &'static str,
    pub token_scopes: &'static str,
    /// The path of the page that makes an application for sign-in.
    pub applications: &'static str,
    pub application_options: &'static str,
    /// "Organisation" or "Group".
    pub organisation: &'static str,
    pub webhook_events: &'static str,
}

/// A forge, as the server's own credentials see it.
#[async_trait]
pub(crate) trait Api: Send + Sync {
    fn endpoint(&self) -> &Endpoint;

    /// Where the credentials came from, in words.
    fn origin(&self) -> &'static str;

    fn pace(&self) -> &Pace;

    /// The same client at another pace.
    fn at(&self, pace: Pace) -> Client;

    fn repository<'a>(
        &'a self,
        path: &'a str,
        patterns: &'a ApprovalPatterns,
    ) -> Box<dyn Fetcher + 'a>;

    /// Tries the credentials for this owner's repositories, and so learns the budget.
    async fn ping(&self, owner: &str) -> Result<()>;

    /// The paths of the repositories of an owner or a group, and what was withheld.
    async fn repositories(&self, owner: &str) -> Result<(Vec<String>, Gaps)>;

    /// Up to 1,000 for an admin to choose from. Archived ones are left out.
    async fn readable_repositories(&self) -> Result<Vec<Readable>>;

    /// A glance at what has changed in each repository since its time, or `None` where there is none
    /// to be had. They must all have the same payer.
    async fn glances(
        &self,
        repos: &[(&str, Option<Time>)],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Glance>>>;

    /// The pulse of each pull request, or `None` where there is none to be had.
    async fn pulses(
        &self,
        pulls: &[(&str, i32)],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Pulsed>>>;

    /// Whether this person may read the repository, or `None` if the forge will not say.
    async fn is_reader(&self, repo: &str, login: &str, id: Option<i64>) -> Result<Option<bool>>;

    /// Whether this person is a member of the organisation, or `None` if the forge will not say.
    async fn is_member(&self, org: &str, login: &str, id: i64) -> Result<Option<bool>>;
}

/// Clones share one budget.
#[derive(Clone)]
pub(crate) struct Client(Arc<dyn Api>);

impl Client {
    pub(super) fn new(api: impl Api + 'static) -> Self {
        Self(Arc::new(api))
    }

    /// The client that spends the budget for this owner's repositories.
    pub(crate) fn for_owner(&self, owner: &str) -> Self {
        self.at(self.pace().for_owner(owner))
    }

    /// One that fails with [`Trouble::RateLimited`] where this one would wait.
    pub(crate) fn without_waiting(&self) -> Self {
        self.at(self.pace().without_waiting())
    }
}

impl Deref for Client {
    type Target = dyn Api;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// Reads one repository. Numbers are those under which items are stored.
#[async_trait]
pub(crate) trait Fetcher: Send + Sync {
    /// What was updated at or after `since`. With no `since`: every milestone, and no items.
    async fn changes(&self, since: Option<Time>) -> Result<Changes>;

    /// One page of history, from the newest back.
    async fn page(&self, kind: ItemKind, after: Option<&str>, size: &mut PageSize) -> Result<Page>;

    /// Reads some of the first of `numbers`, and says how many. One that no longer exists is
    /// recorded as deleted.
    async fn items(&self, numbers: &[i32], size: &mut PageSize) -> Result<(Batch, usize)>;

    /// For a milestone that a webhook named.
    async fn milestone(&self, _number: i32) -> Result<Vec<Record>> {
        Ok(Vec::new())
    }

    /// How many approvals the default branch requires.
    async fn required_approvals(&self, repo: &RepoRef) -> Result<Record>;

    /// The owner's teams whose members could all be read, and how many others there are.
    async fn teams(&self, repo: &RepoRef) -> Result<(Vec<Record>, u64)>;

    /// The files of some of the first of these pull requests, and whatever else is slow to read.
    async fn files(&self, numbers: &[i32], size: &mut PageSize) -> Result<Reading>;

    async fn checks(&self, numbers: &[i32], size: &mut PageSize) -> Result<Reading>;

    /// Of the default branch.
    async fn code_owners(&self, repo: &RepoRef) -> Result<Record>;

    /// Every tag and release, and the deployments that may have succeeded since `since`.
    async fn shipments(&self, since: Option<Time>) -> Result<Shipments>;

    /// One page of history, from this commit back.
    async fn commits(&self, from: &str) -> Result<Vec<GraphCommit>>;
}

/// What is asked of a forge in a person's name, with their token. It fails with
/// [`Trouble::Refused`] if the forge no longer takes that.
#[async_trait]
pub(crate) trait Accounts: Send + Sync {
    fn oauth(&self) -> OAuth;

    async fn user(&self, token: &str) -> Result<User>;

    async fn membership(&self, token: &str, user: &User, org: &str) -> Result<Membership>;

    /// Whether the person may read each of these, under its id. A name alone proves nothing, since
    /// it may have passed to another repository.
    async fn readable(&self, token: &str, repos: &[RepoRef]) -> Result<Vec<bool>>;
}

/// Where and for what a person is asked to agree. The paths start at the root of the forge's pages.
pub(crate) struct OAuth {
    pub authorize: &'static str,
    pub token: &'static str,
    pub scopes: &'static [&'static str],
}

pub(crate) struct User {
    pub id: i64,
    pub login: String,
}

pub(crate) enum Membership {
    Owner,
    Member,
    Outsider,
    /// The organisation will not say until the person starts a session on this page.
    NeedsSso(String),
}
