//! GitLab, hosted or self-managed. GraphQL gives the history, and REST what that lacks.

mod accounts;
mod client;
mod code_owners;
mod fetcher;
mod files_and_checks;
mod item;
mod notes;
mod queries;
mod shipments;
mod webhook;

use async_trait::async_trait;

use self::client::Server;
use super::forge::http::{Dialect, Http};
use super::forge::{Accounts, ByHand, Client, Connector, Hooks, Manual};
use crate::secrets::{Endpoint, Secrets};

const SCOPES: &str = "the scope read_api";
static DIALECT: Dialect =
    Dialect { longest_page: "per_page=100", total: "x-total", scopes: SCOPES };

pub(super) struct GitLab;

#[async_trait]
impl Connector for GitLab {
    fn manual(&self) -> &'static Manual {
        &Manual {
            no_token: "no GitLab token: set GITLAB_TOKEN, or enter one at /setup",
            has_nested_paths: true,
            for_teams: "make the token's account a member of the top-level group",
            for_issues: "Give the token's account the role Reporter.",
            for_checks: "Give the token's account the role Reporter.",
            for_contents: "Give the token's account the role Reporter.",
            when_readable: "",
            by_hand: Some(ByHand {
                title: "GitLab",
                token_scopes: SCOPES,
                applications: "-/user_settings/applications",
                application_options: "Keep it confidential, and give it the scope read_api",
                organisation: "Group",
                webhook_events: "comments, issues, merge requests, pipelines, tags, releases and deployments",
            }),
        }
    }

    fn hooks(&self) -> &'static dyn Hooks {
        &webhook::Webhooks
    }

    async fn client(
        &self,
        endpoint: Endpoint,
        secrets: &Secrets,
    ) -> anyhow::Result<Option<Client>> {
        let http = Http::new(endpoint, &DIALECT)?.with_token(secrets)?;
        Ok(http.map(|http| Client::new(Server::new(http))))
    }

    fn accounts(&self, endpoint: Endpoint) -> anyhow::Result<Box<dyn Accounts>> {
        Ok(Box::new(accounts::People(Server::new(Http::new(endpoint, &DIALECT)?))))
    }
}
