//! The few things that only GitHub's REST API can tell or do.

use std::time::Duration;

use serde::Deserialize;

use super::{Error, GraphqlClient};
use crate::model::owner_of;
use crate::secrets::Endpoint;
use crate::sources::forge::Readable;

const ON_A_PAGE: usize = 100;
const MOST_PAGES: usize = 10;

impl GraphqlClient {
    /// Whether this person may read the repository `owner/name`, or `None` if GitHub will not say.
    pub(super) async fn is_reader(
        &self,
        repo: &str,
        login: &str,
        github_id: Option<i64>,
    ) -> Result<Option<bool>, Error> {
        let owner = owner_of(repo);
        let reply =
            self.get(owner, &format!("/repos/{repo}/collaborators/{login}/permission")).await?;
        // The login may have passed to someone else.
        let is_same_account = github_id.is_none_or(|id| reply["user"]["id"] == id);
        let permission = reply["permission"].as_str().filter(|_| is_same_account);
        Ok(permission.map(|permission| matches!(permission, "read" | "write" | "admin")))
    }

    /// Whether this person is a member of the organisation, or `None` if GitHub will not say.
    pub(super) async fn is_member(
        &self,
        org: &str,
        login: &str,
        github_id: i64,
    ) -> Result<Option<bool>, Error> {
        let (status, reply) =
            self.get_with_status(org, &format!("/orgs/{org}/memberships/{login}")).await?;
        Ok(match status {
            reqwest::StatusCode::NOT_FOUND => Some(false),
            _ => (reply["user"]["id"] == github_id).then(|| reply["state"] == "active"),
        })
    }

    /// Up to 1,000 for a token, or for each installation of an App. Archived ones are left out.
    pub(super) async fn readable_repositories(&self) -> Result<Vec<Readable>, Error> {
        let (owners, path) = match self.installations().await? {
            Some(owners) => (owners, "/installation/repositories?"),
            None => (vec![String::new()], "/user/repos?sort=pushed&"),
        };
        let mut found = Vec::new();
        for owner in owners {
            for page in 1..=MOST_PAGES {
                let reply =
                    self.get(&owner, &format!("{path}per_page={ON_A_PAGE}&page={page}")).await?;
                let repos = reply
                    .as_array()
                    .or(reply["repositories"].as_array())
                    .map_or(&[][..], Vec::as_slice);
                found.extend(repos.iter().filter(|repo| repo["archived"] != true).filter_map(
                    |repo| {
                        Some(Readable {
                            name: repo["full_name"].as_str()?.to_owned(),
                            is_private: repo["private"] == true,
                        })
                    },
                ));
                if repos.len() < ON_A_PAGE {
                    break;
                }
            }
        }
        Ok(found)
    }
}

/// What GitHub gives for an App that was made from a manifest. It has no `Debug`, so it cannot
/// slip into a log.
#[derive(Deserialize)]
pub(crate) struct NewApp {
    pub id: i64,
    pub html_url: String,
    pub pem: String,
    pub client_id: String,
    pub client_secret: String,
    pub webhook_secret: Option<String>,
    pub owner: AppOwner,
}

#[derive(Deserialize)]
pub(crate) struct AppOwner {
    pub id: i64,
    pub login: String,
    #[serde(default, rename = "type")]
    pub kind: String,
}

impl NewApp {
    /// `code` is what GitHub sent the browser back with. It works once, and for an hour.
    pub(crate) async fn redeem(endpoint: &Endpoint, code: &str) -> Result<Self, Error> {
        let code = percent_encoding::utf8_percent_encode(code, percent_encoding::NON_ALPHANUMERIC)
            .to_string()
            .replace("%2D", "-");
        let client = endpoint
            .client_builder()
            .timeout(Duration::from_secs(20))
            .build()
            .map_err(Error::from_transport)?;
        let request = client.post(format!("{}/app-manifests/{code}/conversions", endpoint.rest));
        let response =
            request.header("content-length", 0).send().await.map_err(Error::from_transport)?;
        match response.status() {
            status if status.is_success() => {
                response.json().await.map_err(|_| Error::Unexpected("it is not an App".into()))
            }
            status if status.is_client_error() => Err(Error::BadCredentials(
                "the code for the new App, which works once and for an hour",
            )),
            status => Err(Error::Failing(status.to_string())),
        }
    }
}
