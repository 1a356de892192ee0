//! What is asked of GitHub in a person's name: who they are and what they may read.

use std::time::Duration;

use anyhow::{Context, anyhow};
use axum::http::{StatusCode, header};
use oauth2::basic::{BasicClient, BasicErrorResponse, BasicTokenResponse};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RefreshToken, RequestTokenError, Scope, TokenResponse, TokenUrl,
};
use reqwest::{RequestBuilder, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

use crate::model::RepoId;
use crate::secrets::Endpoint;
use crate::store::repos::Repo;

const TIMEOUT: Duration = Duration::from_secs(10);
/// One query costs one point of the person's hourly 5,000. REST would take a request for each.
const REPOS_PER_QUERY: usize = 100;

type OAuth = BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;
type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// GitHub no longer takes the person's token or code.
    #[error("GitHub answered {0}")]
    Rejected(String),
    /// Nothing was learnt about the person.
    #[error("{0:#}")]
    NoAnswer(#[from] anyhow::Error),
}

/// It has no `Debug`, so it cannot slip into a log.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tokens {
    access: String,
    /// A GitHub App's access tokens last eight hours.
    refresh: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct User {
    pub id: i64,
    pub login: String,
}

#[derive(PartialEq)]
pub(crate) enum Membership {
    Owner,
    Member,
    Outsider,
    /// The organisation uses SAML, and will not say without a live session.
    NeedsSso,
}

pub(crate) struct Github {
    http: reqwest::Client,
    oauth: OAuth,
    endpoint: Endpoint,
}

impl Github {
    pub(crate) fn new(endpoint: Endpoint, id: String, secret: String) -> anyhow::Result<Self> {
        let web = endpoint.web()?;
        let oauth = BasicClient::new(ClientId::new(id))
            .set_client_secret(ClientSecret::new(secret))
            .set_auth_type(AuthType::RequestBody)
            .set_auth_uri(AuthUrl::from_url(web.join("/login/oauth/authorize")?))
            .set_token_uri(TokenUrl::from_url(web.join("/login/oauth/access_token")?));
        Ok(Self { http: endpoint.client_builder().timeout(TIMEOUT).build()?, oauth, endpoint })
    }

    /// Where to send the browser, and the two secrets that it must bring back.
    pub(crate) fn authorize(&self, callback: RedirectUrl) -> (Url, CsrfToken, PkceCodeVerifier) {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        // A GitHub App ignores scopes. An OAuth app has no narrower one for private repositories.
        let scopes = ["repo", "read:org"].map(|scope| Scope::new(scope.to_owned()));
        let request = self.oauth.authorize_url(CsrfToken::new_random).add_scopes(scopes);
        let request = request.set_redirect_uri(std::borrow::Cow::Owned(callback));
        let (url, state) = request.set_pkce_challenge(challenge).url();
        (url, state, verifier)
    }

    pub(crate) async fn redeem(
        &self,
        code: String,
        verifier: String,
        callback: RedirectUrl,
    ) -> Result<Tokens> {
        let request = self.oauth.exchange_code(AuthorizationCode::new(code));
        let request = request.set_redirect_uri(std::borrow::Cow::Owned(callback));
        let request = request.set_pkce_verifier(PkceCodeVerifier::new(verifier));
        tokens(request.request_async(&|request| relay(self.http.clone(), request)).await)
    }

    pub(crate) async fn refresh(&self, old: &Tokens) -> Result<Tokens> {
        let token = old.refresh.clone().ok_or(Failure::Rejected("401".to_owned()))?;
        let token = RefreshToken::new(token);
        let request = self.oauth.exchange_refresh_token(&token);
        tokens(request.request_async(&|request| relay(self.http.clone(), request)).await)
    }

    pub(crate) async fn user(&self, tokens: &Tokens) -> Result<User> {
        let request = self.http.get(format!("{}/user", self.endpoint.rest));
        parse(send(request, tokens).await?).await
    }

    /// An invitation is not yet a membership.
    pub(crate) async fn membership(&self, tokens: &Tokens, org: &str) -> Result<Membership> {
        let url = format!("{}/user/memberships/orgs/{org}", self.endpoint.rest);
        let response = send(self.http.get(url), tokens).await?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(Membership::Outsider),
            StatusCode::FORBIDDEN => {
                let has_sso_header = response.headers().contains_key("x-github-sso");
                let said = response.text().await.unwrap_or_default();
                if has_sso_header || said.contains("SAML") {
                    return Ok(Membership::NeedsSso);
                }
                // Some rate limits are told from a refusal only by their words.
                if said.contains("rate limit") {
                    return Err(anyhow!("GitHub's rate limit is reached").into());
                }
                tracing::warn!("GitHub does not let the app read the members of {org}");
                Ok(Membership::Outsider)
            }
            _ => {
                let reply: Value = parse(response).await?;
                Ok(match (reply["state"] == "active", reply["role"] == "admin") {
                    (true, true) => Membership::Owner,
                    (true, false) => Membership::Member,
                    (false, _) => Membership::Outsider,
                })
            }
        }
    }

    /// Where a person starts a session with an organisation's identity provider.
    pub(crate) fn sso_page(&self, org: &str) -> String {
        format!("https://{}/orgs/{org}/sso", self.endpoint.host)
    }

    pub(crate) fn host(&self) -> &str {
        &self.endpoint.host
    }

    pub(crate) fn serves(&self, host: &str) -> bool {
        self.endpoint.serves(host)
    }

    /// A name alone proves nothing, since it may have passed to another repository.
    pub(crate) fn can_vouch_for(&self, repo: &Repo) -> bool {
        repo.github_id.is_some() && self.endpoint.serves(&repo.host)
    }

    /// Those of `repos` that GitHub shows this person, under the id that is stored.
    pub(crate) async fn readable(&self, tokens: &Tokens, repos: &[&Repo]) -> Result<Vec<RepoId>> {
        let mut readable = Vec::new();
        for batch in repos.chunks(REPOS_PER_QUERY) {
            let request = self.http.post(&self.endpoint.graphql).json(&repository_query(batch));
            let reply: Value = parse(send(request, tokens).await?).await?;
            let is_denial = |error: &Value| {
                error["path"].is_array()
                    && matches!(error["type"].as_str(), Some("NOT_FOUND" | "FORBIDDEN"))
            };
            let errors = reply["errors"].as_array().map_or(&[][..], Vec::as_slice);
            if !reply["data"].is_object() || !errors.iter().all(is_denial) {
                let kind = errors.iter().find(|error| !is_denial(error)).map(|e| &e["type"]);
                let kind = kind.and_then(Value::as_str).unwrap_or("no data");
                return Err(anyhow!("GitHub did not answer the query: {kind}").into());
            }
            for (index, repo) in batch.iter().enumerate() {
                let id = reply["data"][format!("r{index}")]["databaseId"].as_i64();
                readable.extend((id.is_some() && id == repo.github_id).then_some(repo.id));
            }
        }
        Ok(readable)
    }
}

fn repository_query(repos: &[&Repo]) -> Value {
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

async fn send(request: RequestBuilder, tokens: &Tokens) -> Result<Response> {
    let request = request.bearer_auth(&tokens.access).header("x-github-api-version", "2022-11-28");
    let request = request.header(header::ACCEPT, "application/vnd.github+json");
    let response = request.send().await.context("cannot reach GitHub")?;
    match response.status() {
        StatusCode::UNAUTHORIZED => Err(Failure::Rejected("401".to_owned())),
        _ => Ok(response),
    }
}

async fn parse<T: serde::de::DeserializeOwned>(response: Response) -> Result<T> {
    match response.status() {
        StatusCode::OK => Ok(response.json().await.context("cannot read GitHub's reply")?),
        status => Err(anyhow!("GitHub answered {status}").into()),
    }
}

/// Carries the OAuth crate's request. That crate's own client is for an older reqwest.
async fn relay(http: reqwest::Client, request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let response = http.execute(request.try_into()?).await?;
    let mut reply = HttpResponse::default();
    *reply.status_mut() = response.status();
    *reply.headers_mut() = response.headers().clone();
    *reply.body_mut() = response.bytes().await?.into();
    Ok(reply)
}

type TokenError = RequestTokenError<reqwest::Error, BasicErrorResponse>;

/// Of a failure, only the error code is kept: the rest of a reply may hold a token.
fn tokens(reply: std::result::Result<BasicTokenResponse, TokenError>) -> Result<Tokens> {
    let refusal = match reply {
        Ok(reply) => {
            let refresh = reply.refresh_token().map(|token| token.secret().clone());
            return Ok(Tokens { access: reply.access_token().secret().clone(), refresh });
        }
        Err(TokenError::Request(error)) => {
            return Err(anyhow!(error).context("cannot reach GitHub").into());
        }
        Err(TokenError::ServerResponse(refusal)) => Some(refusal),
        // GitHub refuses with a 200.
        Err(TokenError::Parse(_, body)) => serde_json::from_slice(&body).ok(),
        Err(TokenError::Other(_)) => None,
    };
    let refusal = refusal.context("cannot read GitHub's reply")?;
    Err(Failure::Rejected(refusal.error().to_string()))
}
