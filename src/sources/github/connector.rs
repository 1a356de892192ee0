//! GitHub as a forge.

use async_trait::async_trait;

use super::accounts::People;
use super::fetcher::Repository;
use super::webhook::Webhooks;
use super::{Credentials, Error, GraphqlClient, owner};
use crate::model::{ApprovalPatterns, GraphCommit, ItemKind, Record, RepoRef, Time};
use crate::secrets::{Endpoint, Secrets};
use crate::sources::forge::{
    Accounts, Api, Batch, Changes, Client, Connector, Fetcher, Gaps, Glance, Hooks, Manual, Pace,
    Page, PageSize, Pulsed, Readable, Reading, Result, Shipments, Trouble,
};

pub(in crate::sources) struct GitHub;

#[async_trait]
impl Connector for GitHub {
    fn manual(&self) -> &'static Manual {
        &Manual {
            no_token: "no GitHub token: set GITHUB_TOKEN, run `gh auth login`, or set \
                       GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_FILE",
            has_nested_paths: false,
            for_teams: "give the token the scope read:org, or read access to the organisation's members",
            for_issues: "Give the token read access to issues.",
            for_checks: "They take a classic token, or a GitHub App with read access to Checks and \
                         Commit statuses.",
            for_contents: "Give the token read access to Contents.",
            when_readable: ", and SAML is not in its way",
            by_hand: None,
        }
    }

    fn hooks(&self) -> &'static dyn Hooks {
        &Webhooks
    }

    async fn client(
        &self,
        endpoint: Endpoint,
        secrets: &Secrets,
    ) -> anyhow::Result<Option<Client>> {
        let credentials = match Credentials::from_secrets(secrets)? {
            None => Credentials::from_gh(&endpoint).await,
            found => found,
        };
        credentials.map(|found| Ok(Client::new(GraphqlClient::new(endpoint, found)?))).transpose()
    }

    fn check_credentials(&self, secrets: &Secrets) -> anyhow::Result<()> {
        Credentials::from_secrets(secrets).map(drop)
    }

    fn accounts(&self, endpoint: Endpoint) -> anyhow::Result<Box<dyn Accounts>> {
        Ok(Box::new(People::new(endpoint)?))
    }
}

#[async_trait]
impl Api for GraphqlClient {
    fn endpoint(&self) -> &Endpoint {
        &self.shared.endpoint
    }

    fn origin(&self) -> &'static str {
        self.shared.credentials.origin()
    }

    fn pace(&self) -> &Pace {
        &self.pace
    }

    fn at(&self, pace: Pace) -> Client {
        Client::new(Self { shared: self.shared.clone(), pace })
    }

    fn repository<'a>(
        &'a self,
        path: &'a str,
        patterns: &'a ApprovalPatterns,
    ) -> Box<dyn Fetcher + 'a> {
        let (owner, name) = path.split_once('/').unwrap_or_default();
        Box::new(Repository { client: self, owner, name, patterns })
    }

    async fn ping(&self, owner: &str) -> Result<()> {
        Ok(owner::ping(self, owner).await?)
    }

    async fn repositories(&self, owner: &str) -> Result<(Vec<String>, Gaps)> {
        Ok(owner::repositories(self, owner).await?)
    }

    async fn readable_repositories(&self) -> Result<Vec<Readable>> {
        Ok(self.readable_repositories().await?)
    }

    async fn glances(
        &self,
        repos: &[(&str, Option<Time>)],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Glance>>> {
        Ok(self.glances(repos, size).await?)
    }

    async fn pulses(
        &self,
        pulls: &[(&str, i32)],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Pulsed>>> {
        Ok(self.pulses(pulls, size).await?)
    }

    async fn is_reader(&self, repo: &str, login: &str, id: Option<i64>) -> Result<Option<bool>> {
        Ok(self.is_reader(repo, login, id).await?)
    }

    async fn is_member(&self, org: &str, login: &str, id: i64) -> Result<Option<bool>> {
        Ok(self.is_member(org, login, id).await?)
    }
}

#[async_trait]
impl Fetcher for Repository<'_> {
    async fn changes(&self, since: Option<Time>) -> Result<Changes> {
        Ok(self.changes(since).await?)
    }

    async fn page(&self, kind: ItemKind, after: Option<&str>, size: &mut PageSize) -> Result<Page> {
        self.page(kind, after, size).await.map_err(|error| match error {
            Error::Unexpected(message) if message.contains("cursor") => {
                Trouble::StaleCursor.saying(Error::Failing(message).to_string())
            }
            error => error.into(),
        })
    }

    async fn items(&self, numbers: &[i32], size: &mut PageSize) -> Result<(Batch, usize)> {
        Ok(self.items(numbers, size).await?)
    }

    async fn milestone(&self, number: i32) -> Result<Vec<Record>> {
        Ok(self.milestone(number).await?)
    }

    async fn required_approvals(&self, repo: &RepoRef) -> Result<Record> {
        Ok(self.required_approvals(repo).await?)
    }

    async fn teams(&self, repo: &RepoRef) -> Result<(Vec<Record>, u64)> {
        Ok(owner::teams(self.client, repo).await?)
    }

    async fn files(&self, numbers: &[i32], size: &mut PageSize) -> Result<Reading> {
        Ok(self.files(numbers, size).await?)
    }

    async fn checks(&self, numbers: &[i32], size: &mut PageSize) -> Result<Reading> {
        Ok(self.checks(numbers, size).await?)
    }

    async fn shipments(&self, since: Option<Time>) -> Result<Shipments> {
        Ok(self.shipments(since).await?)
    }

    async fn commits(&self, from: &str) -> Result<Vec<GraphCommit>> {
        Ok(self.commits(from).await?)
    }

    async fn code_owners(&self, repo: &RepoRef) -> Result<Record> {
        Ok(self.code_owners(repo).await?)
    }
}
