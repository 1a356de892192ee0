//! Checks the public URL and the webhook secret, against the server that runs there.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use reqwest::{Client, StatusCode};
use ring::hmac;
use url::Url;

use super::Findings;
use crate::base::http::is_loopback_host;
use crate::secrets::Secrets;
use crate::sync::deliveries;

const PUBLIC_URL: &str = "Public URL";
const WEBHOOK: &str = "Webhook secret";
const TIMEOUT: Duration = Duration::from_secs(10);
const SHORTEST_SECRET: usize = 16;

pub(crate) async fn check(public_url: Option<&Url>, secrets: &Secrets, findings: &mut Findings) {
    let server = check_url(public_url, secrets, findings).await;
    let Some(secret) = deliveries::secret_among(secrets) else {
        let text =
            "none is set, so changes arrive by polling. For webhooks, set GITHUB_WEBHOOK_SECRET";
        return findings.ok(WEBHOOK, text);
    };
    if secret != secret.trim() {
        let advice =
            "it begins or ends with white space, which GitHub's copy will lack: remove that";
        return findings.fail(WEBHOOK, anyhow!(advice));
    }
    if secret.len() < SHORTEST_SECRET {
        findings.warn(WEBHOOK, "it is short enough to guess: make one with `openssl rand -hex 32`");
    }
    let Some((client, url)) = server else {
        return findings.warn(WEBHOOK, "it is set, but GitHub needs a public URL that answers");
    };
    if let Some(hook) = findings.check(WEBHOOK, deliver_ping(&client, url, &secret).await) {
        let text = format!("the server accepts it. On GitHub, give {hook} the same secret");
        findings.ok(WEBHOOK, text);
    }
}

/// Gives a client for it, if a server answers there.
async fn check_url<'u>(
    url: Option<&'u Url>,
    secrets: &Secrets,
    findings: &mut Findings,
) -> Option<(Client, &'u Url)> {
    let has_sign_in = secrets.get("GITHUB_CLIENT_ID").is_some();
    let Some(url) = url else {
        let advice = "set TURNAROUND_PUBLIC_URL to the address at which people reach the dashboard";
        match has_sign_in {
            true => findings
                .warn(PUBLIC_URL, format_args!("sign-in works only on this machine: {advice}")),
            false => {
                findings.ok(PUBLIC_URL, format_args!("none is set. For links in chats, {advice}"))
            }
        }
        return None;
    };
    let is_local = is_loopback_host(url.authority());
    if has_sign_in && !is_local && url.scheme() != "https" {
        findings.fail(
            PUBLIC_URL,
            anyhow!("sign-in needs https: put a proxy with a certificate in front"),
        );
        return None;
    }
    let client = crate::base::http::client_builder()
        .timeout(TIMEOUT)
        .redirect(reqwest::redirect::Policy::none());
    let client =
        findings.check(PUBLIC_URL, if is_local { client.no_proxy() } else { client }.build())?;
    let reply = match client.get(format!("{url}healthz")).send().await {
        Ok(reply) => reply,
        Err(error) => {
            let cause = anyhow::Error::new(error).root_cause().to_string();
            let advice = "Start the server, and check its DNS name and the proxy in front";
            findings.warn(PUBLIC_URL, format_args!("nothing answers at {url} ({cause}). {advice}"));
            return None;
        }
    };
    let status = reply.status();
    if status != StatusCode::OK || reply.text().await.unwrap_or_default().trim() != "ok" {
        let advice = "let the proxy pass every path to Turnaround, and check the server's log";
        findings.fail(
            PUBLIC_URL,
            anyhow!("{url}healthz is no healthy Turnaround ({status}): {advice}"),
        );
        return None;
    }
    let callback = format!(", and the App's callback URL must be {url}sign-in/callback");
    let callback = if has_sign_in { &callback } else { "" };
    findings.ok(PUBLIC_URL, format_args!("Turnaround answers at {url}{callback}"));
    Some((client, url))
}

/// Sends what GitHub sends to a new webhook, which stores nothing. Gives the webhook's address.
async fn deliver_ping(client: &Client, url: &Url, secret: &str) -> Result<String> {
    let (hook, body) = (format!("{url}webhooks/github"), "{}");
    let digest = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes());
    let request = client.post(&hook).header("x-github-event", "ping").body(body);
    let request = request.header("x-hub-signature-256", format!("sha256={}", hex::encode(digest)));
    match request.send().await?.status() {
        StatusCode::OK => Ok(hook),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            bail!("the running server has another secret, or none: start it again with this one")
        }
        status => bail!("{hook} answered {status}: let the proxy pass POST requests to it"),
    }
}
