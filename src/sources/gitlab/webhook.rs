//! GitLab's webhooks. Their actions are not always the right ones, so each only tells what to read.

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::HeaderMap;
use ring::hmac;
use serde_json::Value;
use subtle::ConstantTimeEq;

use crate::model::{RepoRef, own_issue_number};
use crate::sources::forge::fields::{int, repo_path};
use crate::sources::forge::pace::header;
use crate::sources::forge::webhook::Prompt;
use crate::sources::forge::{Delivery, Hooks};

pub(super) struct Webhooks;

impl Hooks for Webhooks {
    fn event<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        header(headers, "x-gitlab-event")
    }

    fn id<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        header(headers, "x-gitlab-event-uuid")
    }

    fn header_names(&self) -> [&'static str; 2] {
        ["X-Gitlab-Event", "X-Gitlab-Token"]
    }

    fn has_proof(&self, headers: &HeaderMap) -> bool {
        headers.contains_key("x-gitlab-token") || headers.contains_key("webhook-signature")
    }

    /// The secret is either sent as it is, or is a signing token.
    fn is_signed(&self, secret: &str, headers: &HeaderMap, body: &[u8]) -> bool {
        let token =
            headers.get("x-gitlab-token").map(|token| token.as_bytes().ct_eq(secret.as_bytes()));
        token.is_some_and(bool::from) || has_signature(secret, headers, body) == Some(true)
    }

    fn proof(&self, secret: &str, _: &[u8]) -> String {
        secret.to_owned()
    }

    fn parse(&self, host: &str, _: &str, payload: &[u8]) -> Result<Option<Box<dyn Delivery>>> {
        let payload: Value = serde_json::from_slice(payload).context("the payload is not JSON")?;
        let (own, kind) =
            (&payload["object_attributes"], payload["object_kind"].as_str().unwrap_or_default());
        let iid =
            |item| int(item, "iid").filter(|iid| *iid > 0).context("the payload has no `iid`");
        let number = match kind {
            "merge_request" => Some(iid(own)?),
            "note" if own["noteable_type"] == "MergeRequest" => {
                Some(iid(&payload["merge_request"])?)
            }
            // A group's epic has no project.
            "issue" | "work_item" if payload["project"].is_object() => {
                Some(own_issue_number(iid(own)?))
            }
            "pipeline" | "tag_push" | "release" => None,
            "deployment" if payload["status"] == "success" => None,
            _ => return Ok(None),
        };
        let name = repo_path(&payload["project"]["path_with_namespace"])
            .context("the payload names no project")?;
        let repo =
            RepoRef { host: host.to_owned(), github_id: payload["project"]["id"].as_i64(), name };
        Ok(Some(Box::new(Prompt {
            repo,
            number,
            is_about_checks: kind == "pipeline",
            is_about_shipments: number.is_none() && kind != "pipeline",
            unlisted: None,
        })))
    }
}

/// The Standard Webhooks scheme. A delivery that is sent again only causes another reading, so its
/// age does not matter.
fn has_signature(secret: &str, headers: &HeaderMap, body: &[u8]) -> Option<bool> {
    let key =
        hmac::Key::new(hmac::HMAC_SHA256, &STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?);
    let (id, timestamp) = (header(headers, "webhook-id")?, header(headers, "webhook-timestamp")?);
    let message = [format!("{id}.{timestamp}.").as_bytes(), body].concat();
    let given = header(headers, "webhook-signature")?.split(' ');
    let mut digests = given.filter_map(|one| STANDARD.decode(one.strip_prefix("v1,")?).ok());
    Some(digests.any(|digest| hmac::verify(&key, &message, &digest).is_ok()))
}
