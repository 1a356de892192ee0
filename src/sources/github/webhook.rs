//! What a webhook delivery is about, and what its payload holds.

use anyhow::{Context, Result};
use chrono::TimeDelta;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use super::shipments;
use crate::model::{
    Account, ApprovalPatterns, Body, DeliveryNews, Event, EventKind, Hints, Item, ItemKind, Moment,
    Record, RepoRef, Time,
};
use crate::sources::forge::pace::header;
use crate::sources::forge::webhook::{is_signature, signature};
use crate::sources::forge::{Delivery, Hooks};
use crate::sources::graphql::{int, text, time};
use crate::sources::rest::{
    Comment, Issue, Milestone, Pull, Repository, Review, User, check_records,
};

/// A payload has no time for its action, but the item's `updated_at` is this close to it.
const SLACK: TimeDelta = TimeDelta::seconds(2);

const CHECK_EVENTS: [&str; 4] = ["check_run", "check_suite", "status", "workflow_job"];

const SHIPMENT_EVENTS: [&str; 4] = ["release", "create", "delete", "deployment_status"];

pub(super) struct Webhooks;

impl Hooks for Webhooks {
    fn event<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        header(headers, "x-github-event")
    }

    fn id<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        header(headers, "x-github-delivery")
    }

    fn header_names(&self) -> [&'static str; 2] {
        ["X-GitHub-Event", "X-Hub-Signature-256"]
    }

    fn is_signed(&self, secret: &str, headers: &HeaderMap, body: &[u8]) -> bool {
        let given = header(headers, "x-hub-signature-256");
        is_signature(secret, body, given.and_then(|given| given.strip_prefix("sha256=")))
    }

    fn proof(&self, secret: &str, body: &[u8]) -> String {
        format!("sha256={}", signature(secret, body))
    }

    /// The payload says which host it is from.
    fn parse(&self, _: &str, event: &str, payload: &[u8]) -> Result<Option<Box<dyn Delivery>>> {
        Ok(Payload::parse(event, payload)?.map(|payload| Box::new(payload) as _))
    }
}

pub(in crate::sources) struct Payload {
    event: String,
    payload: Value,
    repo: RepoRef,
    /// Only the public feed says when an event happened.
    happened_at: Option<Time>,
}

impl Delivery for Payload {
    fn repo(&self) -> &RepoRef {
        &self.repo
    }

    fn number(&self) -> Option<i32> {
        int(self.item(), "number")
    }

    fn milestone(&self) -> Option<i32> {
        let moves = matches!(self.action(), "opened" | "closed" | "reopened");
        int(&self.payload["milestone"], "number")
            .or(int(&self.item()["milestone"], "number").filter(|_| moves))
    }

    fn is_about_repository(&self) -> bool {
        self.event == "repository"
    }

    fn may_add_a_check(&self) -> bool {
        CHECK_EVENTS.contains(&self.event.as_str()) && self.action() != "completed"
    }

    fn is_about_shipments(&self) -> bool {
        SHIPMENT_EVENTS.contains(&self.event.as_str())
    }

    /// What the payload itself says. It claims no coverage, since deliveries can be missed.
    fn records(&self, patterns: &ApprovalPatterns) -> Result<Vec<Record>> {
        let (payload, repo) = (&self.payload, &self.repo);
        let mut records = self.unlisted_records()?;
        let written = match self.event.as_str() {
            "repository" => return Ok(Repository::deserialize(&payload["repository"])?.records()),
            event if CHECK_EVENTS.contains(&event) || self.is_about_shipments() => {
                return Ok(records);
            }
            _ if matches!(self.action(), "deleted" | "transferred") => return Ok(records),
            "pull_request_review_thread" => {
                let mut first =
                    Comment::deserialize(&payload["thread"]["comments"][0])?.line_event();
                first.hints.set(Hints::RESOLVED, self.action() == "resolved");
                Some(first)
            }
            "milestone" => {
                return Ok(vec![Milestone::deserialize(&payload["milestone"])?.record(repo)]);
            }
            "pull_request_review" => Review::deserialize(&payload["review"])?.event(patterns),
            "pull_request_review_comment" => {
                Some(Comment::deserialize(&payload["comment"])?.line_event())
            }
            "issue_comment" => Some(Comment::deserialize(&payload["comment"])?.event(patterns)),
            _ => None,
        };
        let events = written.into_iter().chain(self.action_event()?).collect();
        records.extend(match payload.get("pull_request") {
            // Since October 2025 the feed has little more of a pull request than its number.
            Some(pull) if self.happened_at.is_some() && pull["created_at"].is_null() => {
                Vec::from_iter(self.loose(ItemKind::Pull, events))
            }
            Some(pull) => Pull::deserialize(pull)?.records(repo, events, patterns),
            None => Issue::deserialize(&payload["issue"])?.records(repo, events, patterns),
        });
        let repository = Repository::deserialize(&payload["repository"]).ok();
        let visibility = repository.zip(self.updated_at()?);
        records.extend(visibility.and_then(|(named, at)| named.visibility(repo, at)));
        Ok(records)
    }

    /// What reading the item again cannot tell: when a push was, what was removed, and each check.
    fn unlisted_records(&self) -> Result<Vec<Record>> {
        let payload = &self.payload;
        let kind = match (self.event.as_str(), self.action()) {
            (event, _) if CHECK_EVENTS.contains(&event) => {
                let context = crate::sources::Context {
                    repo: Some(self.repo.clone()),
                    patterns: ApprovalPatterns::default(),
                };
                return check_records(&payload.to_string(), &context).map_err(anyhow::Error::msg);
            }
            ("deployment_status", _) => {
                let deployments = Vec::from_iter(shipments::of_webhook(payload));
                let news = Box::new(DeliveryNews { deployments, ..DeliveryNews::default() });
                return Ok(vec![Record::timeless(&self.repo, Body::Delivery(news))]);
            }
            ("milestone", "deleted") => {
                let mut record = Milestone::deserialize(&payload["milestone"])?.record(&self.repo);
                if let Body::Milestone(milestone) = &mut record.body {
                    *milestone = milestone.clone().deleted();
                }
                return Ok(vec![record]);
            }
            ("pull_request", "synchronize") => EventKind::Pushed,
            ("issue_comment" | "pull_request_review_comment", "deleted") => {
                EventKind::CommentDeleted
            }
            ("issues", "deleted") => EventKind::Deleted,
            ("issues", "transferred") => EventKind::Transferred,
            _ => return Ok(Vec::new()),
        };
        let Some(at) = self.updated_at()? else { return Ok(Vec::new()) };
        let mut event = Event::new(kind, Moment::exact(at), self.account("sender"));
        event.id = payload["comment"]["id"].as_i64();
        event.subject = text(&payload["after"])
            .map(|after| format!("{}..{after}", text(&payload["before"]).unwrap_or_default()));
        let item_kind = if self.event == "issues" { ItemKind::Issue } else { ItemKind::Pull };
        Ok(Vec::from_iter(self.loose(item_kind, vec![event])))
    }
}

impl Payload {
    /// `None` for a delivery that can change nothing on the dashboard.
    pub(in crate::sources) fn parse(event: &str, json: &[u8]) -> Result<Option<Self>> {
        let payload: Value = serde_json::from_slice(json).context("the payload is not JSON")?;
        let subject = match event {
            "pull_request"
            | "pull_request_review"
            | "pull_request_review_comment"
            | "pull_request_review_thread" => "pull_request",
            "issue_comment" if payload["issue"]["pull_request"].is_null() => return Ok(None),
            "issue_comment" | "issues" => "issue",
            "milestone" => "milestone",
            "repository" => "repository",
            "create" | "delete" if payload["ref_type"] != "tag" => return Ok(None),
            "deployment_status" if shipments::of_webhook(&payload).is_none() => return Ok(None),
            _ if CHECK_EVENTS.contains(&event) || SHIPMENT_EVENTS.contains(&event) => "repository",
            _ => return Ok(None),
        };
        let repo = Repository::deserialize(&payload["repository"]).ok().and_then(|r| r.to_ref());
        let repo = repo.context("the payload names no repository")?;
        if subject != "repository" && int(&payload[subject], "number").is_none_or(|n| n == 0) {
            anyhow::bail!("the payload has no `{subject}.number`");
        }
        Ok(Some(Self { event: event.to_owned(), payload, repo, happened_at: None }))
    }

    /// An event of the public feed, whose payload is that of the webhook called `event`.
    pub(in crate::sources) fn from_feed(
        event: &str,
        payload: Value,
        repo: RepoRef,
        at: Time,
    ) -> Option<Self> {
        let is_on_an_issue = event == "issue_comment" && payload["issue"]["pull_request"].is_null();
        let delivery = Self { event: event.to_owned(), payload, repo, happened_at: Some(at) };
        (!is_on_an_issue).then_some(delivery)
    }

    fn item(&self) -> &Value {
        self.payload.get("pull_request").unwrap_or(&self.payload["issue"])
    }

    fn action(&self) -> &str {
        self.payload["action"].as_str().unwrap_or_default()
    }

    fn loose(&self, kind: ItemKind, events: Vec<Event<Account>>) -> Option<Record> {
        let seen_at = events.iter().map(|event| event.at.midpoint()).max()?;
        let item = Item { events, ..Item::new(kind, self.number()?) };
        Some(Record { repo: self.repo.clone(), seen_at, body: Body::Item(Box::new(item)) })
    }

    fn updated_at(&self) -> Result<Option<Time>> {
        Ok(time(self.item(), "updated_at")?.or(self.happened_at))
    }

    fn account(&self, key: &str) -> Option<Account> {
        User::deserialize(&self.payload[key]).ok().map(|user| user.account())
    }

    fn action_event(&self) -> Result<Option<Event<Account>>> {
        use EventKind::*;
        let (payload, item) = (&self.payload, self.item());
        let old_title = text(&payload["changes"]["title"]["from"]);
        let old_base = text(&payload["changes"]["base"]["ref"]["from"]);
        let kind = match self.action() {
            "dismissed" => ReviewDismissed,
            "enqueued" => AddedToMergeQueue,
            "dequeued" => RemovedFromMergeQueue,
            "edited" if old_title.is_some() => Renamed,
            "edited" if old_base.is_some() => BaseChanged,
            action => match action.parse::<EventKind>() {
                Ok(kind) if !kind.is_written() => kind,
                _ => return Ok(None),
            },
        };
        let Some(updated) = self.updated_at()? else { return Ok(None) };
        let at = match time(item, "closed_at")?.filter(|_| kind == Closed) {
            Some(closed) => Moment::exact(closed),
            None => Moment { earliest: updated - SLACK, latest: updated + SLACK },
        };
        let mut event = Event::new(kind, at, self.account("sender"));
        match kind {
            ReviewRequested | ReviewRequestRemoved => {
                event.person = self.account("requested_reviewer");
                event.subject = text(&payload["requested_team"]["slug"]);
            }
            ReviewDismissed => event.review_id = payload["review"]["id"].as_i64(),
            Labeled | Unlabeled => event.subject = text(&payload["label"]["name"]),
            Milestoned | Demilestoned => event.subject = text(&payload["milestone"]["title"]),
            Assigned | Unassigned => event.person = self.account("assignee"),
            BaseChanged => event.subject = old_base,
            Renamed => event.subject = old_title,
            RemovedFromMergeQueue => event.hints = Hints::of_removal(payload["reason"].as_str()),
            _ => {}
        }
        Ok(Some(event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_signed(secret: &str, body: &[u8], signature: &str) -> bool {
        let name = reqwest::header::HeaderName::from_static("x-hub-signature-256");
        Webhooks.is_signed(
            secret,
            &HeaderMap::from_iter([(name, signature.parse().unwrap())]),
            body,
        )
    }

    #[test]
    fn accepts_githubs_published_signature_and_no_other() {
        let secret = "It's a Secret to Everybody";
        let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert!(is_signed(secret, b"Hello, World!", signature));
        assert!(!is_signed(secret, b"Hello, World?", signature));
        assert!(!is_signed(secret, b"Hello, World!", &signature[..40 + 7]));
        assert!(!is_signed(secret, b"Hello, World!", "sha256="));
    }
}
