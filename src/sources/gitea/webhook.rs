//! Gitea's webhooks. They carry GitHub's headers too, so they are known by their own.

use anyhow::{Context, Result};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::model::{Body, Event, EventKind, Item, ItemKind, Moment, Record, RepoRef};
use crate::sources::forge::fields::{int, repo_path, time};
use crate::sources::forge::pace::header;
use crate::sources::forge::webhook::{Prompt, is_signature, signature};
use crate::sources::forge::{Delivery, Hooks};

pub(super) struct Webhooks;

fn own_header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    ["gitea", "forgejo"].iter().find_map(|product| header(headers, &format!("x-{product}-{name}")))
}

impl Hooks for Webhooks {
    fn event<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        own_header(headers, "event")
    }

    fn id<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        own_header(headers, "delivery")
    }

    fn header_names(&self) -> [&'static str; 2] {
        ["X-Gitea-Event", "X-Gitea-Signature"]
    }

    fn has_proof(&self, headers: &HeaderMap) -> bool {
        own_header(headers, "signature").is_some()
    }

    fn is_signed(&self, secret: &str, headers: &HeaderMap, body: &[u8]) -> bool {
        is_signature(secret, body, own_header(headers, "signature"))
    }

    fn proof(&self, secret: &str, body: &[u8]) -> String {
        signature(secret, body)
    }

    fn parse(&self, host: &str, event: &str, payload: &[u8]) -> Result<Option<Box<dyn Delivery>>> {
        let payload: Value = serde_json::from_slice(payload).context("the payload is not JSON")?;
        let subject = match event {
            "issue_comment" if payload["issue"]["pull_request"].is_null() => return Ok(None),
            "issue_comment" | "issues" => Some("issue"),
            _ if event.starts_with("pull_request") => Some("pull_request"),
            "status" | "release" => None,
            "create" | "delete" if payload["ref_type"] == "tag" => None,
            _ => return Ok(None),
        };
        let name = repo_path(&payload["repository"]["full_name"])
            .context("the payload names no repository")?;
        let repo = RepoRef {
            host: host.to_owned(),
            github_id: payload["repository"]["id"].as_i64(),
            name,
        };
        let number = |subject| {
            int(&payload[subject], "number")
                .with_context(|| format!("the payload has no `{subject}.number`"))
        };
        let number = subject.map(number).transpose()?;
        let is_deletion = event == "issue_comment" && payload["action"] == "deleted";
        let unlisted = number
            .filter(|_| is_deletion)
            .and_then(|number| deleted_comment(&repo, number, &payload["comment"]));
        Ok(Some(Box::new(Prompt {
            repo,
            number,
            is_about_checks: event == "status",
            is_about_shipments: subject.is_none() && event != "status",
            unlisted,
        })))
    }
}

fn deleted_comment(repo: &RepoRef, number: i32, comment: &Value) -> Option<Record> {
    let at = Moment::exact(time(&comment["updated_at"])?);
    let events = vec![Event {
        id: comment["id"].as_i64(),
        ..Event::new(EventKind::CommentDeleted, at, None)
    }];
    Some(Record::timeless(
        repo,
        Body::Item(Box::new(Item { events, ..Item::new(ItemKind::Pull, number) })),
    ))
}
