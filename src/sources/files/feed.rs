//! GitHub's public feed of events, as GH Archive stores it: one event on each line.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::output::Output;
use super::scalars::Whole;
use super::{Stamp, Text, limits, parse_repo};
use crate::model::{Record, RepoRef};
use crate::sources::forge::Delivery;
use crate::sources::github::webhook::Payload;

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "an event of GitHub's feed")]
pub(super) struct FeedEvent<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    repo: Repo<'a>,
    actor: Option<&'a RawValue>,
    payload: &'a RawValue,
    created_at: Stamp,
    public: Option<bool>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a repository")]
struct Repo<'a> {
    id: Option<Whole<i64>>,
    name: Option<Text<'a>>,
}

impl FeedEvent<'_> {
    /// An hour holds all of GitHub, so `--repo` picks one repository out of it.
    pub(super) fn records(&self, output: &mut Output<'_>) -> Result<Vec<Record>, String> {
        let webhook = match &*self.kind {
            "PullRequestEvent" => "pull_request",
            "PullRequestReviewEvent" => "pull_request_review",
            "PullRequestReviewCommentEvent" => "pull_request_review_comment",
            "IssueCommentEvent" => "issue_comment",
            "IssuesEvent" => "issues",
            _ => return Ok(Vec::new()),
        };
        let named = self.repo.name.as_deref().and_then(parse_repo);
        let named = named.ok_or("the event names no repository")?;
        let repo = RepoRef { github_id: self.repo.id.map(|id| id.0), ..named };
        let context = output.context;
        if context.repo.as_ref().is_some_and(|only| !only.name.eq_ignore_ascii_case(&repo.name)) {
            return Ok(Vec::new());
        }
        let mut payload = tree(self.payload)?;
        let fields = payload.as_object_mut().ok_or("the event's payload is no object")?;
        fields.insert("sender".into(), self.actor.map_or(Ok(json!(null)), tree)?);
        let Some(delivery) = Payload::from_feed(webhook, payload, repo.clone(), self.created_at.0)
        else {
            return Ok(Vec::new());
        };
        let mut records = delivery.records(&context.patterns).map_err(|e| format!("{e:#}"))?;
        records.extend(self.public.map(|is| Record::visibility(&repo, self.created_at.0, is)));
        Ok(records)
    }
}

fn tree(json: &RawValue) -> Result<Value, String> {
    limits::check_tree_size(json.get().as_bytes(), "event")?;
    serde_json::from_str(json.get()).map_err(|error| error.to_string())
}
