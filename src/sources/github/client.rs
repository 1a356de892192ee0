//! Sends queries one at a time, waits out rate limits and retries what may pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use chrono::Utc;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::reply::{Outcome, Reply, blind_wait, classify, requested_wait};
use super::{Credentials, Endpoint, Error, queries};
use crate::model::Time;

/// GitHub gives up on a query after 10 seconds; the rest is for a slow line.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const RETRIES: u32 = 4;

/// Clones share one budget.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    http: reqwest::Client,
    endpoint: Endpoint,
    credentials: Credentials,
    paused_until: watch::Sender<Option<Time>>,
    may_name_teams: AtomicBool,
    requests: AtomicU64,
    created_at: Time,
}

/// What to do about a time-out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnTimeOut {
    Retry,
    /// The caller will ask for less.
    Return,
}

impl Client {
    pub fn new(endpoint: Endpoint, credentials: Credentials) -> anyhow::Result<Self> {
        let mut http = crate::http::client_builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT);
        if endpoint.is_loopback {
            http = http.no_proxy();
        }
        if endpoint.graphql.starts_with("http:") {
            http = http.tls_certs_only([]);
        }
        Ok(Self(Arc::new(Shared {
            http: http.build()?,
            endpoint,
            credentials,
            paused_until: watch::Sender::new(None),
            may_name_teams: AtomicBool::new(true),
            requests: AtomicU64::new(0),
            created_at: Utc::now(),
        })))
    }

    /// When the rate limit that is being waited out ends.
    pub fn paused_until(&self) -> Option<Time> {
        self.0.paused_until.borrow().filter(|until| *until > Utc::now())
    }

    /// Changes whenever a wait begins or ends.
    pub fn pauses(&self) -> watch::Receiver<Option<Time>> {
        self.0.paused_until.subscribe()
    }

    pub fn requests(&self) -> u64 {
        self.0.requests.load(Relaxed)
    }

    pub fn created_at(&self) -> Time {
        self.0.created_at
    }

    fn may_name_teams(&self) -> bool {
        self.0.may_name_teams.load(Relaxed)
    }

    /// Runs `operation`, with the fragments that it uses, against something of `owner`'s.
    pub(super) async fn query(
        &self,
        owner: &str,
        operation: &str,
        variables: &Value,
        on_time_out: OnTimeOut,
    ) -> Result<Reply, Error> {
        let (mut failures, mut blind_limits) = (0, 0);
        loop {
            self.wait_for_budget().await;
            let query = queries::document(operation, self.may_name_teams());
            let outcome = self.send(owner, &query, variables).await.unwrap_or_else(Outcome::Failed);
            let error = match outcome {
                Outcome::Data(reply) => return Ok(reply),
                Outcome::RateLimited(wait) => {
                    self.pause(wait.unwrap_or_else(|| blind_wait(blind_limits)));
                    blind_limits += u32::from(wait.is_none());
                    continue;
                }
                Outcome::Failed(Error::MissingScope(_))
                    if query != queries::document(operation, false) =>
                {
                    self.0.may_name_teams.store(false, Relaxed);
                    continue;
                }
                Outcome::Unauthorized => self.0.credentials.refused(owner).await,
                Outcome::Failed(error) => error,
            };
            let is_callers = matches!(error, Error::TimedOut) && on_time_out == OnTimeOut::Return;
            if is_callers || !error.may_pass() || failures == RETRIES {
                return Err(error);
            }
            tracing::debug!("retrying: {error}");
            tokio::time::sleep(FIRST_BACKOFF * 2u32.pow(failures)).await;
            failures += 1;
        }
    }

    async fn send(&self, owner: &str, query: &str, variables: &Value) -> Result<Outcome, Error> {
        let Shared { http, endpoint, credentials, requests, .. } = &*self.0;
        let token = credentials.token(http, endpoint, owner).await?;
        let body = json!({ "query": query, "variables": variables });
        requests.fetch_add(1, Relaxed);
        let request = http.post(&endpoint.graphql).bearer_auth(&token).json(&body);
        let response = request.send().await.map_err(Error::from_transport)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(Error::from_transport)?;
        let outcome = classify(status, &headers, &body, &token);
        if !matches!(outcome, Outcome::RateLimited(_))
            && let Some(wait) = requested_wait(&headers)
        {
            self.pause(wait);
        }
        Ok(outcome)
    }

    fn pause(&self, wait: Duration) {
        let until = Utc::now() + wait;
        self.0.paused_until.send_modify(|paused| *paused = (*paused).max(Some(until)));
    }

    async fn wait_for_budget(&self) {
        while let Some(until) = self.paused_until() {
            tokio::time::sleep((until - Utc::now()).to_std().unwrap_or_default()).await;
        }
        self.0.paused_until.send_if_modified(|paused| paused.take().is_some());
    }
}
