//! Checks the public URL and the webhook secret, against the server that runs there.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use reqwest::{Client, StatusCode};
use url::Url;

use super::Findings;
use crate::base::http::is_loopback_host;
use crate::model::Forge;
use crate::secrets::{Secrets, Variables};
use crate::sources::forges::{Forges, connector};

const PUBLIC_URL: &str = "Public URL";
const WEBHOOK: &str = "Webhook secret";
const TIMEOUT: Duration = Duration::from_secs(10);
pub(crate) const SHORTEST_SECRET: usize = 16;

pub(crate) async fn check(public_url: Option<&Url>, forges: &Forges, findings: &mut Findings) {
    let server = check_url(public_url, &forges.secrets, findings).await;
    if !forges.take_webhooks() {
        let forge = forges.all.iter().find(|one| one.is_set_up()).map(|one| one.forge);
        let name = Variables::of(forge.unwrap_or_default()).webhook_secret;
        findings.ok(
            WEBHOOK,
            format_args!("none is set, so changes arrive by polling. For webhooks, set {name}"),
        );
    }
    for connection in forges.all.iter() {
        if let Some(secret) = connection.webhook_secret() {
            check_secret(connection.forge, &secret, server.as_ref(), findings).await;
        }
    }
}

async fn check_secret(
    forge: Forge,
    secret: &str,
    server: Option<&(Client, &Url)>,
    findings: &mut Findings,
) {
    let name = forge.name();
    if secret != secret.trim() {
        let advice = anyhow!(
            "it begins or ends with white space, which {name}'s copy will lack: remove that"
        );
        return findings.fail(WEBHOOK, advice);
    }
    if secret.len() < SHORTEST_SECRET {
        findings.warn(WEBHOOK, "it is short enough to guess: make one with `openssl rand -hex 32`");
    }
    let Some((client, url)) = server else {
        return findings
            .warn(WEBHOOK, format_args!("it is set, but {name} needs a public URL that answers"));
    };
    if let Some(hook) = findings.check(WEBHOOK, deliver_ping(forge, client, url, secret).await) {
        findings.ok(
            WEBHOOK,
            format_args!("the server accepts it. On {name}, give {hook} the same secret"),
        );
    }
}

/// Gives a client for it, if a server answers there.
async fn check_url<'u>(
    url: Option<&'u Url>,
    secrets: &Secrets,
    findings: &mut Findings,
) -> Option<(Client, &'u Url)> {
    let has_sign_in = secrets.sign_in_forge().is_some();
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

/// Sends a signed delivery that stores nothing. Gives the webhook's address.
async fn deliver_ping(forge: Forge, client: &Client, url: &Url, secret: &str) -> Result<String> {
    let (hook, body, hooks) = (format!("{url}webhooks/{forge}"), "{}", connector(forge).hooks());
    let [event, proof] = hooks.header_names();
    let request = client.post(&hook).header(event, "ping").body(body);
    let request = request.header(proof, hooks.proof(secret, body.as_bytes()));
    match request.send().await?.status() {
        StatusCode::OK => Ok(hook),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            bail!("the running server has another secret, or none: start it again with this one")
        }
        status => bail!("{hook} answered {status}: let the proxy pass POST requests to it"),
    }
}
