//! Posting to a secret address, and what each kind of answer means for a retry.

use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{TimeDelta, Utc};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use ring::hmac;
use serde_json::{Value, json};
use url::Url;

use crate::digest::{Line, Section, on_server};
use crate::jobs::Failure;
use crate::messages::Message;
use crate::{charts, words};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(20);
/// How many bytes of a refusal are read.
const MOST_READ: usize = 16 * 1024;

pub(crate) struct Webhook {
    service: &'static str,
    url: Url,
}

impl Webhook {
    pub(crate) fn new(service: &'static str, address: &str) -> Result<Self> {
        let url = web_address(address)
            .with_context(|| format!("the {service} webhook is not an https:// address"))?;
        Ok(Self { service, url })
    }

    pub(crate) async fn post(
        &self,
        body: String,
        signature: Option<String>,
    ) -> Result<(), Failure> {
        let mut request =
            client(&self.url)?.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        if let Some(signature) = signature {
            request = request.header("x-turnaround-signature-256", signature);
        }
        let name = if self.service.starts_with(char::is_uppercase) {
            self.service
        } else {
            "The receiver"
        };
        // An error page may quote the address.
        let secrets = [self.url.path(), self.url.query().unwrap_or_default()];
        let place = format!("the {} webhook", self.service);
        let response = send(request.body(body), &place, name, &secrets).await?;
        if self.service != "Teams" {
            return Ok(());
        }
        // A Teams connector, unlike a workflow, reports a refusal in the body of a 200.
        let said = excerpt(response, &secrets).await;
        let status = said.split_once("returned HTTP error ").and_then(|(_, rest)| rest.get(..3));
        match status.and_then(|status| status.parse().ok()) {
            Some(status) => Err(failure(name, status, &said, None)),
            None => Ok(()),
        }
    }
}

pub(super) fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(super) fn client(url: &Url) -> Result<Client> {
    let builder =
        crate::base::http::client_builder().connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT);
    let builder = builder.redirect(reqwest::redirect::Policy::none());
    // Loading the system's certificates is slow.
    Ok(if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }.build()?)
}

/// Gives the response if its status is a success.
pub(super) async fn send(
    request: RequestBuilder,
    place: &str,
    name: &str,
    secrets: &[&str],
) -> Result<Response, Failure> {
    let response = request.send().await.map_err(|error| {
        let never_left = error.is_connect();
        let cause = anyhow::Error::new(error.without_url()).root_cause().to_string();
        match never_left {
            true => Failure::passing(format_args!("cannot reach {place}: {cause}")),
            false => Failure::Unknown(format!("{place} did not answer: {cause}")),
        }
    })?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let seconds = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| value.to_str().ok()?.parse::<u32>().ok());
    let wait = seconds.map(|seconds| TimeDelta::seconds(seconds.max(1).into()));
    Err(failure(name, status, &excerpt(response, secrets).await, wait))
}

fn failure(name: &str, status: StatusCode, said: &str, wait: Option<TimeDelta>) -> Failure {
    let cause = format!("{name} refused the message: {status} {said}");
    match status.as_u16() {
        408 | 429 | 500 | 503 => Failure::Passing { cause, wait },
        // A gateway has lost touch with the service behind it, which may have the message.
        502 | 504.. => Failure::Unknown(format!(
            "{name} may have the message, but its gateway answered {status} {said}"
        )),
        _ => Failure::Lasting(cause),
    }
}

/// Stops reading soon after `most` bytes, or where the body breaks off.
pub(super) async fn start_of(mut response: Response, most: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < most
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    body
}

/// The first words of the body, without these secrets.
async fn excerpt(response: Response, secrets: &[&str]) -> String {
    let said = String::from_utf8_lossy(&start_of(response, MOST_READ).await).into_owned();
    let secrets = secrets.iter().filter(|secret| secret.len() > 1);
    words::clip(secrets.fold(said, |said, secret| said.replace(secret, "…")).trim(), 200)
}

/// The body of a signed webhook.
pub(super) fn payload(Message { digest, charts }: &Message, origin: Option<&str>) -> Value {
    let line = |line: &Line| json!({"text": line.text, "detail": line.detail, "url": line.address(origin)});
    let section = |section: &Section| json!({"heading": section.heading, "total": section.total, "lines": Vec::from_iter(section.lines.iter().map(line))});
    json!({
        "title": digest.title,
        "scope": digest.scope,
        "generated": digest.is_generated,
        "url": on_server(origin, Some(&digest.path)),
        "sent_at": Utc::now(),
        "sections": Vec::from_iter(digest.sections.iter().map(section)),
        "charts": Vec::from_iter(charts.iter().map(|(chart, note)| json!({"chart": charts::json(chart), "note": note}))),
        "markdown": digest.markdown(origin),
    })
}

pub(super) fn signature(key: &str, body: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
    format!("sha256={}", hex::encode(hmac::sign(&key, body.as_bytes())))
}
