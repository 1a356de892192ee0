//! Sends queries one at a time, waits out rate limits and retries what may pass.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::queries::{self, TeamNames};
use super::reply::{Outcome, Reply, classify};
use super::{Credentials, Error};
use crate::model::LARGEST_CODE_OWNERS;
use crate::secrets::Endpoint;
use crate::sources::forge::Pace;
use crate::sources::forge::pace::{RETRIES, lock};

/// GitHub gives up on a query after 10 seconds; the rest is for a slow line.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct GraphqlClient {
    pub shared: Arc<Shared>,
    pub pace: Pace,
}

pub(super) struct Shared {
    http: reqwest::Client,
    pub endpoint: Endpoint,
    pub credentials: Credentials,
    team_names: Mutex<TeamNames>,
}

/// `Err` if GitHub is up, and could not answer this query. A smaller one may do.
pub(super) type Attempt = Result<Reply, Error>;

impl GraphqlClient {
    pub(super) fn new(endpoint: Endpoint, credentials: Credentials) -> anyhow::Result<Self> {
        let http =
            endpoint.client_builder().connect_timeout(CONNECT_TIMEOUT).timeout(REQUEST_TIMEOUT);
        let (pace, team_names) = (Pace::new(credentials.is_app()), Mutex::new(TeamNames::All));
        let shared = Arc::new(Shared { http: http.build()?, endpoint, credentials, team_names });
        Ok(Self { shared, pace })
    }

    /// The owners that have installed the App. `None` for a token.
    pub(super) async fn installations(&self) -> Result<Option<Vec<String>>, Error> {
        let Shared { http, endpoint, credentials, .. } = &*self.shared;
        let Some(app) = credentials.app() else { return Ok(None) };
        app.installations(http, endpoint).await.map(Some)
    }

    /// One request to the REST API, about something of `owner`'s. It is not retried.
    pub(super) async fn get(&self, owner: &str, path: &str) -> Result<Value, Error> {
        Ok(self.get_with_status(owner, path).await?.1)
    }

    /// As [`Self::get`], for a caller to whom 403 and 404 mean different things.
    pub(super) async fn get_with_status(
        &self,
        owner: &str,
        path: &str,
    ) -> Result<(StatusCode, Value), Error> {
        let Shared { http, endpoint, credentials, .. } = &*self.shared;
        let token = credentials.token(http, endpoint, owner).await?;
        self.pace.count_request();
        let request = http
            .get(format!("{}{path}", endpoint.rest))
            .bearer_auth(token)
            .timeout(CONNECT_TIMEOUT);
        let response = request.send().await.map_err(Error::from_transport)?;
        match response.status() {
            StatusCode::UNAUTHORIZED => Err(credentials.refused(owner).await),
            status @ (StatusCode::NOT_FOUND | StatusCode::FORBIDDEN) => Ok((status, Value::Null)),
            status if status.is_success() => {
                Ok((status, response.json().await.map_err(Error::from_transport)?))
            }
            status => Err(Error::Failing(status.to_string())),
        }
    }

    /// The text of a CODEOWNERS file that is too long for GraphQL, by its blob's id.
    pub(super) async fn blob(&self, owner: &str, name: &str, oid: &str) -> Result<String, Error> {
        let Shared { http, endpoint, credentials, .. } = &*self.shared;
        let token = credentials.token(http, endpoint, owner).await?;
        self.pace.count_request();
        let request = http.get(format!("{}/repos/{owner}/{name}/git/blobs/{oid}", endpoint.rest));
        let request =
            request.bearer_auth(token).header("accept", "application/vnd.github.raw+json");
        let mut response = request.send().await.map_err(Error::from_transport)?;
        if !response.status().is_success() {
            return Err(Error::Failing(response.status().to_string()));
        }
        let mut text = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(Error::from_transport)? {
            text.extend_from_slice(&chunk);
            if text.len() > LARGEST_CODE_OWNERS {
                return Err(Error::Unexpected("the file is longer than GitHub said".into()));
            }
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// Runs `operation`, with the fragments that it uses, against something of `owner`'s.
    pub(super) async fn query(
        &self,
        owner: &str,
        operation: &str,
        variables: &Value,
    ) -> Result<Reply, Error> {
        self.retrying(RETRIES, owner, operation, variables).await
    }

    /// As [`Self::query`], for a caller that can ask for less. The query is not repeated, since
    /// GitHub charges extra for each time-out. A trivial one is retried in its place.
    pub(super) async fn attempt(
        &self,
        owner: &str,
        operation: &str,
        variables: &Value,
    ) -> Result<Attempt, Error> {
        match self.once(owner, operation, variables).await {
            Err(error) if error.may_be_one_items() => {
                // The query itself was the first try.
                let retries = RETRIES.with_min_delay(Duration::from_secs(1)).with_max_times(3);
                self.retrying(retries, owner, queries::definition("Ping"), &json!({})).await?;
                Ok(Err(error))
            }
            reply => reply.map(Ok),
        }
    }

    /// Reads one page of a list of `first` entries, or of as many fewer as GitHub can manage.
    pub(super) async fn list_page(
        &self,
        owner: &str,
        operation: &str,
        mut variables: Value,
        first: &mut usize,
    ) -> Result<Reply, Error> {
        let operation = queries::definition(operation);
        loop {
            variables["first"] = (*first).into();
            for (name, value) in [("quarter", first.div_ceil(4)), ("inner", (*first * 2).min(100))]
            {
                if operation.contains(&format!("${name}")) {
                    variables[name] = value.into();
                }
            }
            match self.attempt(owner, operation, &variables).await? {
                Err(error) if error.may_pass() && *first > 1 => *first /= 2,
                reply => return reply,
            }
        }
    }

    async fn retrying(
        &self,
        retries: ExponentialBuilder,
        owner: &str,
        operation: &str,
        variables: &Value,
    ) -> Result<Reply, Error> {
        (|| self.once(owner, operation, variables)).retry(retries).when(Error::may_pass).await
    }

    /// Asks again only after a rate limit, or without the teams that it may not name.
    async fn once(&self, owner: &str, operation: &str, variables: &Value) -> Result<Reply, Error> {
        let mut blind_limits = 0;
        loop {
            self.pace.wait().await.map_err(Error::RateLimited)?;
            let names = *lock(&self.shared.team_names);
            let query = queries::document(operation, names);
            let error = match self.send(owner, &query, variables).await? {
                Outcome::Data(reply) => return Ok(reply),
                Outcome::RateLimited(Some(_)) => continue,
                Outcome::RateLimited(None) => {
                    self.pace.pause_blindly(blind_limits);
                    blind_limits += 1;
                    continue;
                }
                Outcome::Unauthorized => return Err(self.shared.credentials.refused(owner).await),
                Outcome::Failed(error) => error,
            };
            let fewer = match (&error, names) {
                (Error::MissingScope(_), TeamNames::All) => TeamNames::OfOrganisations,
                (Error::MissingScope(_), _) => TeamNames::None,
                (Error::Unexpected(text), TeamNames::All) if text.contains("EnterpriseTeam") => {
                    TeamNames::OfOrganisations
                }
                _ => return Err(error),
            };
            if queries::document(operation, fewer) == query {
                return Err(error);
            }
            *lock(&self.shared.team_names) = fewer;
        }
    }

    async fn send(&self, owner: &str, query: &str, variables: &Value) -> Result<Outcome, Error> {
        let Shared { http, endpoint, credentials, .. } = &*self.shared;
        let token = credentials.token(http, endpoint, owner).await?;
        let body = json!({ "query": query, "variables": variables });
        self.pace.count_request();
        let request = http.post(&endpoint.graphql).bearer_auth(&token).json(&body);
        let response = request.send().await.map_err(Error::from_transport)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(Error::from_transport)?;
        self.pace.note(&headers);
        Ok(classify(status, &headers, &body, &token))
    }
}
