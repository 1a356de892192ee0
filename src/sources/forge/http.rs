//! Requests to a forge that takes a plain token: rate limits, retries, paging, and what each
//! failure means.

use std::sync::Arc;
use std::time::Duration;

use backon::Retryable;
use futures_util::future::join_all;
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, StatusCode, redirect};
use serde_json::Value;

use super::fields::entries;
use super::pace::{self, RETRIES, header};
use super::{Error, Pace, Result, Trouble, one_line, record};
use crate::model::{Body, Record, RepoDetails, RepoRef, Seen, Site, Time};
use crate::secrets::{Endpoint, Secrets, Variables};
use crate::sources::{clock, limits};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 3;
/// A forge on a small machine must stay quick for its own users.
const AT_ONCE: usize = 4;
const FROM_THE_BROWSER: &str = "the token that was entered in the browser";

/// What differs between forges.
pub(in crate::sources) struct Dialect {
    /// The parameter that asks for the longest page.
    pub longest_page: &'static str,
    /// The header that counts a whole list.
    pub total: &'static str,
    pub scopes: &'static str,
}

/// It has no `Debug`, so its token cannot slip into a log.
#[derive(Clone)]
pub(in crate::sources) struct Http {
    pub endpoint: Arc<Endpoint>,
    pub origin: &'static str,
    pub pace: Pace,
    dialect: &'static Dialect,
    client: reqwest::Client,
    token: Arc<str>,
    /// Nobody is waiting for the answer, so an outage is worth sitting out.
    is_patient: bool,
}

pub(in crate::sources) struct Answer {
    pub body: Value,
    /// The forge's clock, which ours may not match.
    pub date: Time,
    /// The length of the whole list of which this is a page.
    pub total: Option<u64>,
}

impl Http {
    /// It has no token yet.
    pub(in crate::sources) fn new(
        endpoint: Endpoint,
        dialect: &'static Dialect,
    ) -> anyhow::Result<Self> {
        // A renamed repository answers with a redirect. The token must not follow one elsewhere.
        let api = format!("{}/", endpoint.rest);
        let within_the_api = redirect::Policy::custom(move |attempt| {
            let is_ours = attempt.url().as_str().starts_with(&api);
            match is_ours && attempt.previous().len() <= MOST_REDIRECTS {
                true => attempt.follow(),
                false => attempt.stop(),
            }
        });
        let client = endpoint.client_builder().redirect(within_the_api);
        Ok(Self {
            client: client.connect_timeout(CONNECT_TIMEOUT).timeout(REQUEST_TIMEOUT).build()?,
            endpoint: Arc::new(endpoint),
            origin: "",
            pace: Pace::new(false),
            dialect,
            token: "".into(),
            is_patient: true,
        })
    }

    /// With the server's own token, if it has one.
    pub(in crate::sources) fn with_token(self, secrets: &Secrets) -> anyhow::Result<Option<Self>> {
        let name = Variables::of(self.endpoint.forge).token();
        let Some(token) = secrets.get(name) else { return Ok(None) };
        anyhow::ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "{name} holds spaces or other characters that no token has"
        );
        let origin = secrets.in_environment(name).map_or(FROM_THE_BROWSER, |_| name);
        Ok(Some(Self { token: token.into(), origin, ..self }))
    }

    pub(in crate::sources) fn at(&self, pace: Pace) -> Self {
        Self { pace, ..self.clone() }
    }

    /// For questions in the name of someone who is signing in.
    pub(in crate::sources) fn as_person(&self, token: &str) -> Self {
        let (origin, pace) = ("the person's token", Pace::new(false).without_waiting());
        Self { token: token.into(), origin, pace, is_patient: false, ..self.clone() }
    }

    pub(in crate::sources) async fn get(&self, path: &str) -> Result<Answer> {
        self.json(self.client.get(format!("{}{path}", self.endpoint.rest))).await
    }

    /// `None` for what does not exist, or is hidden from the token.
    pub(in crate::sources) async fn find(&self, path: &str) -> Result<Option<Answer>> {
        found(self.get(path).await)
    }

    pub(in crate::sources) async fn file(&self, path: &str) -> Result<Option<String>> {
        let reply = self.send(self.client.get(format!("{}{path}", self.endpoint.rest))).await;
        Ok(found(reply)?.map(|(_, bytes)| String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub(in crate::sources) async fn graphql(&self, body: &Value) -> Result<Answer> {
        self.json(self.client.post(&self.endpoint.graphql).json(body)).await
    }

    pub(in crate::sources) async fn list(&self, path: &str) -> Result<Vec<Value>> {
        self.list_up_to(usize::MAX, path).await
    }

    /// A short page need not be the last, since a server may allow fewer entries or hide some.
    pub(in crate::sources) async fn list_up_to(
        &self,
        most: usize,
        path: &str,
    ) -> Result<Vec<Value>> {
        let (joint, mut all) = (if path.contains('?') { '&' } else { '?' }, Vec::new());
        for page in 1.. {
            let address = format!("{path}{joint}{}&page={page}", self.dialect.longest_page);
            let Answer { body, total, .. } = self.get(&address).await?;
            let new = entries(body.get("data").unwrap_or(&body));
            // That also ends a list whose server ignores the page.
            if all.ends_with(new) {
                break;
            }
            all.extend_from_slice(new);
            if all.len() >= most || total.is_some_and(|total| all.len() as u64 >= total) {
                break;
            }
        }
        all.truncate(most);
        Ok(all)
    }

    /// Says whether the repository is public, and where its pages are.
    pub(in crate::sources) fn details(&self, repo: &RepoRef, is_public: bool) -> Record {
        let (now, root) = (clock::now(), self.endpoint.web.to_string());
        let site = Some(Seen::new(now, Site { forge: self.endpoint.forge, root }));
        let is_public = Some(Seen::new(now, is_public));
        record(repo, Body::RepoDetails(RepoDetails { is_public, site, ..RepoDetails::default() }))
    }

    pub(in crate::sources) fn not_found(&self, name: &str, advice: &str) -> Error {
        Trouble::NotFound
            .saying(format!("{name} was not found on {}: {advice}", self.endpoint.host))
    }

    /// For a reply that no such forge would give.
    pub(in crate::sources) fn wrong_address(&self, detail: &str) -> Error {
        let Endpoint { forge, web, .. } = &*self.endpoint;
        let (name, variable) = (forge.name(), Variables::of(*forge).url);
        let text = format!("{web} does not answer as {name} does: check {variable} ({detail})");
        Trouble::Unreachable.saying(text)
    }

    pub(in crate::sources) fn failing(&self, detail: &str) -> Error {
        let (name, detail) = (self.endpoint.forge.name(), one_line(detail, &self.token));
        Trouble::Failing.saying(format!("{name} is failing; try again later ({detail})"))
    }

    pub(in crate::sources) fn timed_out(&self) -> Error {
        let name = self.endpoint.forge.name();
        Trouble::TimedOut.saying(format!("{name} keeps timing out; try again later"))
    }

    async fn json(&self, request: RequestBuilder) -> Result<Answer> {
        let (headers, bytes) = self.send(request).await?;
        let body = match bytes.is_empty() {
            true => Value::Null,
            false => serde_json::from_slice(&bytes).map_err(|_| self.wrong_address("no JSON"))?,
        };
        let total = header(&headers, self.dialect.total).and_then(|total| total.parse().ok());
        Ok(Answer { body, date: pace::date(&headers), total })
    }

    async fn send(&self, request: RequestBuilder) -> Result<(HeaderMap, Vec<u8>)> {
        let request = request.bearer_auth(&self.token).build();
        let request = request.map_err(|error| self.in_transport(error))?;
        let may_pass = |error: &Error| self.is_patient && error.trouble == Trouble::Unreachable;
        let (status, headers, bytes) =
            (|| self.once(&request)).retry(RETRIES).when(may_pass).await?;
        if status.is_success() { Ok((headers, bytes)) } else { Err(self.refusal(status, &bytes)) }
    }

    /// Asks again only after a rate limit.
    async fn once(&self, request: &reqwest::Request) -> Result<(StatusCode, HeaderMap, Vec<u8>)> {
        let (name, mut blind_limits) = (self.endpoint.forge.name(), 0);
        loop {
            self.pace.wait().await.map_err(|until| {
                let text =
                    format!("{name}'s rate limit is used up until {}", until.format("%R UTC"));
                Trouble::RateLimited(until).saying(text)
            })?;
            self.pace.count_request();
            let request = request.try_clone().expect("no request has a stream for its body");
            let sent = self.client.execute(request).await;
            let mut response = sent.map_err(|error| self.in_transport(error))?;
            let (status, headers, mut bytes) =
                (response.status(), response.headers().clone(), Vec::new());
            self.pace.note(&headers);
            while let Some(chunk) =
                response.chunk().await.map_err(|error| self.in_transport(error))?
            {
                bytes.extend_from_slice(&chunk);
                if bytes.len() as u64 > limits::OBJECT_BYTES {
                    return Err(self.failing("its reply is too long"));
                }
            }
            match status {
                StatusCode::TOO_MANY_REQUESTS if pace::requested_wait(&headers).is_some() => {}
                StatusCode::TOO_MANY_REQUESTS => {
                    self.pace.pause_blindly(blind_limits);
                    blind_limits += 1;
                }
                // A proxy answers so while the forge behind it is down.
                StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE => {
                    return Err(self.unreachable(&status.to_string()));
                }
                _ => return Ok((status, headers, bytes)),
            }
        }
    }

    fn refusal(&self, status: StatusCode, body: &[u8]) -> Error {
        let (name, body) = (self.endpoint.forge.name(), serde_json::from_slice::<Value>(body).ok());
        let said = body.as_ref().and_then(|body| {
            let fields =
                [&body["message"], &body["error_description"], &body["errors"][0]["message"]];
            fields.into_iter().find_map(Value::as_str)
        });
        let said = said.map_or(status.to_string(), |said| one_line(said, &self.token));
        match status.as_u16() {
            401 => {
                let advice = match self.origin {
                    FROM_THE_BROWSER => "enter a new one at /setup",
                    _ => "set a new one",
                };
                let origin = self.origin;
                let text = format!("{name} refused {origin}, which is wrong or has expired: {advice}");
                Trouble::Refused.saying(text)
            }
            403 => Trouble::Denied.saying(format!(
                "{name} denied access: give the token {}, and its account access to the repository ({said})",
                self.dialect.scopes
            )),
            404 => Trouble::NotFound.saying(format!("{name} answered: {said}")),
            408 | 504 => self.timed_out(),
            300..=399 | 405 => self.wrong_address(&said),
            _ => self.failing(&said),
        }
    }

    /// The request itself is left out: `reqwest` would print its URL.
    fn in_transport(&self, error: reqwest::Error) -> Error {
        match error.is_timeout() && !error.is_connect() {
            true => self.timed_out(),
            false => {
                self.unreachable(&anyhow::Error::new(error.without_url()).root_cause().to_string())
            }
        }
    }

    fn unreachable(&self, cause: &str) -> Error {
        let (name, variable) = (self.endpoint.forge.name(), Variables::of(self.endpoint.forge).url);
        let text = format!("cannot reach {name}: check the network and {variable} ({cause})");
        Trouble::Unreachable.saying(text)
    }
}

/// `None` in place of an error that says that something does not exist.
pub(in crate::sources) fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.trouble == Trouble::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// `None` in place of an error that says that something is switched off, or hidden from the token.
pub(in crate::sources) fn allowed<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.trouble == Trouble::Denied => Ok(None),
        result => found(result),
    }
}

/// Runs a few requests at a time, and gives their results in order. It stops at a trouble that all
/// the others would have too.
pub(in crate::sources) async fn each<T>(
    requests: Vec<impl Future<Output = Result<T>>>,
) -> Result<Vec<Result<T>>> {
    let (mut requests, mut results) = (requests.into_iter(), Vec::new());
    while requests.len() > 0 {
        for result in join_all(requests.by_ref().take(AT_ONCE)).await {
            match result {
                Err(error)
                    if error.is_general() || matches!(error.trouble, Trouble::RateLimited(_)) =>
                {
                    return Err(error);
                }
                result => results.push(result),
            }
        }
    }
    Ok(results)
}
