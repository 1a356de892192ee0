//! What is asked of GitHub in a person's name: who they are and what they may read.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::{RequestBuilder, Response, StatusCode, header};
use serde_json::{Map, Value, json};

use super::Error;
use crate::model::RepoRef;
use crate::secrets::Endpoint;
use crate::sources::forge::fields::{entries, required, text};
use crate::sources::forge::{Accounts, Membership, OAuth, Result, Trouble, User};

const TIMEOUT: Duration = Duration::from_secs(10);
/// One query costs one point of the person's hourly 5,000. REST would take a request for each.
const REPOS_PER_QUERY: usize = 100;

pub(super) struct People {
    http: reqwest::Client,
    endpoint: Endpoint,
}

impl People {
    pub(super) fn new(endpoint: Endpoint) -> reqwest::Result<Self> {
        Ok(Self { http: endpoint.client_builder().timeout(TIMEOUT).build()?, endpoint })
    }
}

#[async_trait]
impl Accounts for People {
    fn oauth(&self) -> OAuth {
        OAuth {
            authorize: "login/oauth/authorize",
            token: "login/oauth/access_token",
            // A GitHub App ignores scopes. An OAuth app has no narrower one for private repositories.
            scopes: &["repo", "read:org"],
        }
    }

    async fn user(&self, token: &str) -> Result<User> {
        let request = self.http.get(format!("{}/user", self.endpoint.rest));
        let user = parse(send(request, token).await?).await?;
        Ok(User {
            id: required(user["id"].as_i64(), "id")?,
            login: required(text(&user["login"]), "login")?,
        })
    }

    /// An invitation is not yet a membership.
    async fn membership(&self, token: &str, _: &User, org: &str) -> Result<Membership> {
        let url = format!("{}/user/memberships/orgs/{org}", self.endpoint.rest);
        let response = send(self.http.get(url), token).await?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(Membership::Outsider),
            StatusCode::FORBIDDEN => {
                let has_sso_header = response.headers().contains_key("x-github-sso");
                let said = response.text().await.unwrap_or_default();
                if has_sso_header || said.contains("SAML") {
                    let page = format!("https://{}/orgs/{org}/sso", self.endpoint.host);
                    return Ok(Membership::NeedsSso(page));
                }
                // Some rate limits are told from a refusal only by their words.
                if said.contains("rate limit") {
                    return Err(Trouble::Failing.saying("GitHub's rate limit is reached"));
                }
                tracing::warn!("GitHub does not let the app read the members of {org}");
                Ok(Membership::Outsider)
            }
            _ => {
                let reply = parse(response).await?;
                Ok(match (reply["state"] == "active", reply["role"] == "admin") {
                    (true, true) => Membership::Owner,
                    (true, false) => Membership::Member,
                    (false, _) => Membership::Outsider,
                })
            }
        }
    }

    async fn readable(&self, token: &str, repos: &[RepoRef]) -> Result<Vec<bool>> {
        let mut readable = Vec::new();
        for batch in repos.chunks(REPOS_PER_QUERY) {
            let request = self.http.post(&self.endpoint.graphql).json(&repository_query(batch));
            let reply = parse(send(request, token).await?).await?;
            let is_denial = |error: &Value| {
                error["path"].is_array()
                    && matches!(error["type"].as_str(), Some("NOT_FOUND" | "FORBIDDEN"))
            };
            let other = entries(&reply["errors"]).iter().find(|error| !is_denial(error));
            if !reply["data"].is_object() || other.is_some() {
                let kind = other.and_then(|error| error["type"].as_str()).unwrap_or("no data");
                return Err(
                    Trouble::Failing.saying(format!("GitHub did not answer the query: {kind}"))
                );
            }
            for (index, repo) in batch.iter().enumerate() {
                let id = reply["data"][format!("r{index}")]["databaseId"].as_i64();
                readable.push(id.is_some() && id == repo.github_id);
            }
        }
        Ok(readable)
    }
}

fn repository_query(repos: &[RepoRef]) -> Value {
    let (mut declared, mut fields, mut variables) = (Vec::new(), String::new(), Map::new());
    for (i, repo) in repos.iter().enumerate() {
        let (owner, name) = repo.name.split_once('/').unwrap_or_default();
        declared.push(format!("$o{i}: String!, $n{i}: String!"));
        fields += &format!(" r{i}: repository(owner: $o{i}, name: $n{i}) {{ databaseId }}");
        variables.extend([(format!("o{i}"), owner.into()), (format!("n{i}"), name.into())]);
    }
    let query = format!("query Readable({}) {{{fields} }}", declared.join(", "));
    json!({ "query": query, "variables": variables })
}

async fn send(request: RequestBuilder, token: &str) -> Result<Response> {
    let request = request.bearer_auth(token).header("x-github-api-version", "2022-11-28");
    let request = request.header(header::ACCEPT, "application/vnd.github+json");
    let response = request.send().await.map_err(Error::from_transport)?;
    match response.status() {
        StatusCode::UNAUTHORIZED => Err(Trouble::Refused.saying("GitHub answered 401")),
        _ => Ok(response),
    }
}

async fn parse(response: Response) -> Result<Value> {
    let failing = |text: String| Trouble::Failing.saying(text);
    match response.status() {
        StatusCode::OK => {
            response.json().await.map_err(|_| failing("cannot read GitHub's reply".into()))
        }
        status => Err(failing(format!("GitHub answered {status}"))),
    }
}
