//! Sends queries one at a time, waits out rate limits and retries what may pass.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::StatusCode;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::queries::{self, TeamNames};
use super::reply::{self, Outcome, Reply, blind_wait, classify, requested_wait};
use super::{Credentials, Error};
use crate::model::{Budget, LARGEST_CODE_OWNERS, Time};
use crate::secrets::Endpoint;
use crate::sources::clock;

/// GitHub gives up on a query after 10 seconds; the rest is for a slow line.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const RETRIES: u32 = 4;
/// Even a client that does not wait sits out a pause this short.
const SHORT_PAUSE: Duration = Duration::from_secs(5);

/// The rate limit of a token, or of one installation of an App.
#[derive(Clone, Default)]
struct Limit {
    /// When the wait that is under way ends.
    pause: watch::Sender<Option<Time>>,
    budget: Arc<Mutex<Option<Budget>>>,
}

/// Clones share one budget.
#[derive(Clone)]
pub(crate) struct Client {
    shared: Arc<Shared>,
    limit: Limit,
    waits_out_limits: bool,
}

struct Shared {
    http: reqwest::Client,
    endpoint: Endpoint,
    credentials: Credentials,
    /// By [`Client::payer`].
    limits: Mutex<HashMap<String, Limit>>,
    team_names: Mutex<TeamNames>,
    requests: AtomicU64,
    created_at: Time,
}

/// `Err` if GitHub is up, and could not answer this query. A smaller one may do.
pub(super) type Attempt = Result<Reply, Error>;

impl Client {
    pub(crate) fn new(endpoint: Endpoint, credentials: Credentials) -> anyhow::Result<Self> {
        let http =
            endpoint.client_builder().connect_timeout(CONNECT_TIMEOUT).timeout(REQUEST_TIMEOUT);
        let limit = Limit::default();
        let shared = Arc::new(Shared {
            http: http.build()?,
            endpoint,
            credentials,
            limits: Mutex::new(HashMap::from([(String::new(), limit.clone())])),
            team_names: Mutex::new(TeamNames::All),
            requests: AtomicU64::new(0),
            created_at: clock::now(),
        });
        Ok(Self { shared, limit, waits_out_limits: true })
    }

    /// Whether each owner has a budget of its own, as an App's installations do.
    pub(crate) fn has_budget_per_owner(&self) -> bool {
        self.shared.credentials.is_app()
    }

    /// Whose budget pays for this owner's repositories. It is empty where all owners share one.
    pub(crate) fn payer(&self, owner: &str) -> String {
        if self.has_budget_per_owner() { owner.to_lowercase() } else { String::new() }
    }

    /// The client that spends the budget for this owner's repositories.
    pub(crate) fn for_owner(&self, owner: &str) -> Self {
        let limit = lock(&self.shared.limits).entry(self.payer(owner)).or_default().clone();
        Self { limit, ..self.clone() }
    }

    /// `None` until GitHub has named a rate limit.
    pub(crate) fn budget(&self) -> Option<Budget> {
        *lock(&self.limit.budget)
    }

    /// Every budget that is known, with its payer.
    pub(crate) fn budgets(&self) -> Vec<(String, Budget)> {
        let limits = lock(&self.shared.limits);
        let known =
            |(payer, limit): (&String, &Limit)| Some((payer.clone(), (*lock(&limit.budget))?));
        limits.iter().filter_map(known).collect()
    }

    /// Whether work that can wait may spend points now.
    pub(crate) fn has_spare(&self) -> bool {
        self.budget().is_none_or(|budget| budget.has_spare(clock::now()))
    }

    /// How many times longer than usual to wait between surveys.
    pub(crate) fn slowdown(&self) -> u32 {
        self.budget().map_or(1, |budget| budget.slowdown(clock::now()))
    }

    /// One that fails with [`Error::RateLimited`] where this one would wait.
    pub(crate) fn without_waiting(self) -> Self {
        Self { waits_out_limits: false, ..self }
    }

    /// When the rate limit that is being waited out ends.
    pub(crate) fn paused_until(&self) -> Option<Time> {
        self.limit.pause.borrow().filter(|until| *until > clock::now())
    }

    /// Changes whenever a wait begins or ends.
    pub(crate) fn pauses(&self) -> watch::Receiver<Option<Time>> {
        self.limit.pause.subscribe()
    }

    pub(crate) fn requests(&self) -> u64 {
        self.shared.requests.load(Relaxed)
    }

    pub(crate) fn created_at(&self) -> Time {
        self.shared.created_at
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.shared.endpoint
    }

    /// Where the credentials came from, in words.
    pub(crate) fn origin(&self) -> &'static str {
        self.shared.credentials.origin()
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
        let Shared { http, endpoint, credentials, requests, .. } = &*self.shared;
        let token = credentials.token(http, endpoint, owner).await?;
        requests.fetch_add(1, Relaxed);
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
        let Shared { http, endpoint, credentials, requests, .. } = &*self.shared;
        let token = credentials.token(http, endpoint, owner).await?;
        requests.fetch_add(1, Relaxed);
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
        self.retrying(0, owner, operation, variables).await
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
                self.retrying(1, owner, queries::definition("Ping"), &json!({})).await?;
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
        mut failures: u32,
        owner: &str,
        operation: &str,
        variables: &Value,
    ) -> Result<Reply, Error> {
        loop {
            match self.once(owner, operation, variables).await {
                Err(error) if error.may_pass() && failures < RETRIES => {
                    tracing::debug!("retrying: {error}");
                    tokio::time::sleep(FIRST_BACKOFF * 2u32.pow(failures)).await;
                    failures += 1;
                }
                reply => return reply,
            }
        }
    }

    /// Asks again only after a rate limit, or without the teams that it may not name.
    async fn once(&self, owner: &str, operation: &str, variables: &Value) -> Result<Reply, Error> {
        let mut blind_limits = 0;
        loop {
            self.wait_for_budget().await?;
            let names = *lock(&self.shared.team_names);
            let query = queries::document(operation, names);
            let error = match self.send(owner, &query, variables).await? {
                Outcome::Data(reply) => return Ok(reply),
                Outcome::RateLimited(wait) => {
                    self.pause(wait.unwrap_or_else(|| blind_wait(blind_limits)));
                    blind_limits += u32::from(wait.is_none());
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
        let Shared { http, endpoint, credentials, requests, .. } = &*self.shared;
        let token = credentials.token(http, endpoint, owner).await?;
        let body = json!({ "query": query, "variables": variables });
        requests.fetch_add(1, Relaxed);
        let request = http.post(&endpoint.graphql).bearer_auth(&token).json(&body);
        let response = request.send().await.map_err(Error::from_transport)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(Error::from_transport)?;
        if let Some(budget) = reply::budget(&headers) {
            *lock(&self.limit.budget) = Some(budget);
        }
        let outcome = classify(status, &headers, &body, &token);
        if !matches!(outcome, Outcome::RateLimited(_))
            && let Some(wait) = requested_wait(&headers)
        {
            self.pause(wait);
        }
        Ok(outcome)
    }

    fn pause(&self, wait: Duration) {
        let until = clock::now() + wait;
        self.limit.pause.send_modify(|paused| *paused = (*paused).max(Some(until)));
    }

    async fn wait_for_budget(&self) -> Result<(), Error> {
        while let Some(until) = self.paused_until() {
            let wait = (until - clock::now()).to_std().unwrap_or_default();
            if wait > SHORT_PAUSE && !self.waits_out_limits {
                return Err(Error::RateLimited(until));
            }
            tokio::time::sleep(wait).await;
        }
        self.limit.pause.send_if_modified(|paused| paused.take().is_some());
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
