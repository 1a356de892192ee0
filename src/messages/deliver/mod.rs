//! The ways in which a message leaves: webhooks, Slack's API and email.
//!
//! Addresses and tokens are secrets, so nothing here has `Debug`, and no error quotes one.

mod email;
mod slack;
pub(crate) mod webhook;

use anyhow::{Context, Result};

use self::email::{MailServer, Mailer};
use self::slack::Slack;
use self::webhook::Webhook;
use super::Message;
use crate::charts::{self, svg};
use crate::jobs::Failure;
use crate::secrets::Secrets;
use crate::settings::{Destination, DestinationKind, Person};

pub(crate) const SIGNING_KEY: &str = "TURNAROUND_SIGNING_KEY";

pub(crate) enum Route {
    SlackWebhook(Webhook),
    Teams(Webhook),
    Signed {
        webhook: Webhook,
        key: String,
    },
    /// To a channel or a person.
    Slack {
        slack: Slack,
        channel: String,
    },
    Email {
        mailer: Mailer,
        addresses: String,
    },
}

/// A message for which everything but the sending has been done.
pub(crate) enum Parcel<'a> {
    Post { webhook: &'a Webhook, body: String, signature: Option<String> },
    Slack { slack: &'a Slack, body: serde_json::Value, pictures: Vec<Picture> },
    Email { server: Box<MailServer<'a>>, email: Box<lettre::Message> },
}

pub(crate) struct Picture {
    name: String,
    title: String,
    note: String,
    png: Vec<u8>,
}

fn secret(secrets: &Secrets, name: &str) -> Result<String> {
    secrets.get(name).with_context(|| format!("{name} is not set"))
}

/// Refuses a value that could not be used under this name, whatever the other secrets are.
pub(crate) fn check_secret(name: &str, value: &str) -> Result<()> {
    match name {
        email::URL => email::server(value).map(drop),
        email::FROM => email::sender(value).map(drop),
        slack::TOKEN => Slack::new(&Secrets::only([(name, value)])).map(drop),
        SIGNING_KEY => Ok(()),
        _ => webhook::web_address(value).map(drop).context("This is not an https:// address"),
    }
}

impl Route {
    pub(crate) fn to(destination: &Destination, secrets: &Secrets) -> Result<Self> {
        let name = destination.secret_name();
        let webhook = |service| {
            Webhook::new(service, &secret(secrets, &name)?)
                .with_context(|| format!("cannot use {name}"))
        };
        let address = destination.address.clone();
        Ok(match destination.kind {
            DestinationKind::SlackWebhook => Self::SlackWebhook(webhook("Slack")?),
            DestinationKind::Teams => Self::Teams(webhook("Teams")?),
            DestinationKind::Webhook => {
                Self::Signed { webhook: webhook("receiving")?, key: secret(secrets, SIGNING_KEY)? }
            }
            DestinationKind::SlackChannel => {
                Self::Slack { slack: Slack::new(secrets)?, channel: address }
            }
            DestinationKind::Email => {
                Self::Email { mailer: Mailer::new(secrets)?, addresses: address }
            }
        })
    }

    /// By Slack if that can be used, and else by email. `None` if they have neither.
    pub(crate) fn to_person(person: &Person, secrets: &Secrets) -> Option<Result<Self>> {
        let by_slack = person
            .slack
            .clone()
            .map(|channel| Ok(Self::Slack { slack: Slack::new(secrets)?, channel }));
        let by_email = || {
            person
                .email
                .clone()
                .map(|addresses| Ok(Self::Email { mailer: Mailer::new(secrets)?, addresses }))
        };
        match by_slack {
            Some(Ok(route)) => Some(Ok(route)),
            other => by_email().or(other),
        }
    }

    pub(crate) fn takes_pictures(&self) -> bool {
        matches!(self, Self::Slack { .. } | Self::Email { .. })
    }

    pub(crate) async fn prepare(
        &self,
        message: &Message,
        pictures: Vec<Picture>,
        origin: Option<&str>,
    ) -> Result<Parcel<'_>, Failure> {
        let digest = &message.digest;
        let unsigned = |webhook, body: serde_json::Value| Parcel::Post {
            webhook,
            body: body.to_string(),
            signature: None,
        };
        Ok(match self {
            Self::SlackWebhook(webhook) => unsigned(webhook, digest.slack(origin)),
            Self::Teams(webhook) => unsigned(webhook, digest.teams(origin)),
            Self::Signed { webhook, key } => {
                let body = webhook::payload(message, origin).to_string();
                Parcel::Post { webhook, signature: Some(webhook::signature(key, &body)), body }
            }
            Self::Slack { slack, channel } => {
                let mut body = digest.slack(origin);
                body["channel"] = channel.as_str().into();
                Parcel::Slack { slack, body, pictures }
            }
            Self::Email { mailer, addresses } => {
                let email = mailer.compose(addresses, digest, pictures, origin)?;
                Parcel::Email {
                    server: Box::new(mailer.reach(origin).await?),
                    email: Box::new(email),
                }
            }
        })
    }
}

impl Parcel<'_> {
    /// Leaves out the recipients and pictures in `sent_parts`, and adds those that it sends. Gives
    /// a sentence for the log.
    pub(crate) async fn send(self, sent_parts: &mut Vec<String>) -> Result<&'static str, Failure> {
        match self {
            Self::Post { webhook, body, signature } => {
                webhook.post(body, signature).await.map(|()| "By webhook")
            }
            Self::Slack { slack, body, pictures } => {
                slack.send(&body, pictures, sent_parts).await.map(|()| "By Slack")
            }
            Self::Email { server, email } => {
                server.send(&email, sent_parts).await.map(|()| "By email")
            }
        }
    }
}

pub(super) async fn pictures(message: &Message) -> Result<Vec<Picture>> {
    let mut pictures = Vec::new();
    for (chart, note) in &message.charts {
        let drawing = svg::standalone(chart);
        let png = tokio::task::spawn_blocking(move || charts::png(&drawing)).await??;
        let name = format!("{}-{}.png", pictures.len() + 1, chart.name);
        pictures.push(Picture { name, title: chart.title.clone(), note: note.clone(), png });
    }
    Ok(pictures)
}
