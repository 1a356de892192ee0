//! Gitea, and Forgejo, which has the same API.

mod accounts;
mod client;
mod code_owners;
mod fetcher;
mod files_and_checks;
mod item;
mod shipments;
mod webhook;

use async_trait::async_trait;

use super::forge::http::{Dialect, Http};
use super::forge::{Accounts, ByHand, Client, Connector, Hooks, Manual};
use crate::secrets::{Endpoint, Secrets};

const SCOPES: &str = "the scopes read:repository, read:issue and read:organization";
static DIALECT: Dialect =
    Dialect { longest_page: "limit=50", total: "x-total-count", scopes: SCOPES };

pub(super) struct Gitea;

#[async_trait]
impl Connector for Gitea {
    fn manual(&self) -> &'static Manual {
        &Manual {
            no_token: "no Gitea token: set GITEA_TOKEN, or enter one at /setup",
            has_nested_paths: false,
            for_teams: "use a token of one of the organisation's owners, with the scope read:organization",
            for_issues: "Give the token's account read access to issues.",
            for_checks: "Give the token's account read access to the code.",
            for_contents: "Give the token's account read access to the code.",
            when_readable: "",
            by_hand: Some(ByHand {
                title: "Gitea or Forgejo",
                token_scopes: SCOPES,
                applications: "user/settings/applications",
                application_options: "Keep it a confidential client",
                organisation: "Organisation",
                webhook_events: "all the events of pull requests and issues, and Status, Create, Delete and Release",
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
        Ok(http.map(|http| Client::new(client::Server(http))))
    }

    fn accounts(&self, endpoint: Endpoint) -> anyhow::Result<Box<dyn Accounts>> {
        Ok(Box::new(accounts::People(Http::new(endpoint, &DIALECT)?)))
    }
}
