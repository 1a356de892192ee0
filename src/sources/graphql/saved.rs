//! Replies that someone saved, to queries of their own.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::code::checks;
use super::fields::{has, int, text};
use super::item::{MissingFields, Origin, item, milestone};
use crate::model::{ApprovalPatterns, Body, GITHUB_HOST, ItemKind, Record, RepoRef, Time};
use crate::sources::address::Address;

/// What to ask `gh pr list --json` for.
pub const GH_FIELDS: &str = "number,url,title,state,author,createdAt,updatedAt,closedAt,mergedAt,\
    mergedBy,isDraft,baseRefName,labels,milestone,additions,deletions,reviews,comments,\
    headRefName,isCrossRepository,assignees,reviewRequests,reviewDecision,\
    body,headRefOid,mergeable,changedFiles,files,statusCheckRollup";

#[derive(Debug, Default)]
pub struct Decoded {
    pub records: Vec<Record>,
    /// What the user should know, beyond the gaps that each item's coverage shows.
    pub notes: Vec<String>,
    /// Why each pull request or issue that is not in `records` was left out.
    pub refused: Vec<String>,
}

/// Whether `value` is a GraphQL reply, or a node such as `gh pr list --json` prints.
pub(crate) fn recognises(value: &Value) -> bool {
    let is_rest = has(value, "created_at") || has(value, "node_id") || has(value, "html_url");
    let is_node = ["number", "createdAt", "headRefName", "isDraft"].iter().any(|k| has(value, k))
        || matches!(value["state"].as_str(), Some("OPEN" | "CLOSED" | "MERGED"));
    let is_reply = value["data"].is_object()
        || value["node"].is_object()
        || value["errors"][0]["message"].is_string();
    let is_time_out =
        value["message"].is_string() && value.as_object().is_some_and(|o| o.len() == 1);
    !is_rest && (is_node || is_reply || is_time_out)
}

/// `repo` is used for items that do not name their own.
pub fn decode(
    value: &Value,
    repo: Option<&RepoRef>,
    patterns: &ApprovalPatterns,
) -> Result<Decoded> {
    let mut walk = Walk { patterns, decoded: Decoded::default() };
    walk.document(value, repo)?;
    Ok(walk.decoded)
}

struct Walk<'a> {
    patterns: &'a ApprovalPatterns,
    decoded: Decoded,
}

impl Walk<'_> {
    fn document(&mut self, value: &Value, repo: Option<&RepoRef>) -> Result<()> {
        let error = value["errors"][0]["message"].as_str().or(value["message"].as_str());
        if error.is_none() && !has(value, "data") {
            // One of a list of edges, or of nodes.
            let value = value.get("node").unwrap_or(value);
            return self.item(value, kind_of(value).unwrap_or(ItemKind::Pull), repo);
        }
        self.search(&value["data"], None, repo);
        let Decoded { records, refused, .. } = &self.decoded;
        if let Some(first) = refused.first().filter(|_| records.is_empty()) {
            bail!("{first}");
        }
        match (error, !records.is_empty()) {
            (Some(error), false) => {
                bail!("this is an error from GitHub, with no data; download it again: {error}")
            }
            (Some(_), true) => {
                self.decoded.notes.push("GitHub answered only in part; that part was read".into())
            }
            (None, false) if !holds_empty_list(&value["data"]) => {
                bail!("this GraphQL reply holds no pull request or issue with a `number`")
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Finds items at any depth, since queries reach them through repositories, searches,
    /// milestones and aliases.
    fn search(&mut self, value: &Value, kind: Option<ItemKind>, repo: Option<&RepoRef>) {
        if let Some(values) = value.as_array() {
            return values.iter().for_each(|value| self.search(value, kind, repo));
        }
        let Some(fields) = value.as_object() else { return };
        if let Some(kind) = kind_of(value).or(kind).filter(|_| has(value, "number")) {
            let refusal = self.item(value, kind, repo).err();
            return self.decoded.refused.extend(refusal.map(|error| format!("{error:#}")));
        }
        let named = repository(value, repo);
        let stored = self.decoded.records.len();
        for (key, value) in fields {
            let kind = match key.as_str() {
                "pullRequest" | "pullRequests" => Some(ItemKind::Pull),
                "issue" | "issues" => Some(ItemKind::Issue),
                "nodes" | "edges" | "node" => kind,
                _ => None,
            };
            self.search(value, kind, named.as_ref().or(repo));
        }
        // A reply has no time of its own, so it is as new as the newest item in it.
        let newest = self.decoded.records[stored..].iter().max_by_key(|record| record.seen_at);
        let visibility = newest.and_then(|item| visibility(value, &item.repo, item.seen_at));
        self.decoded.records.extend(visibility);
    }

    fn item(&mut self, node: &Value, kind: ItemKind, outer: Option<&RepoRef>) -> Result<()> {
        let what = if kind == ItemKind::Pull { "pull request" } else { "issue" };
        let what = int(node, "number").map_or(format!("a {what}"), |n| format!("{what} {n}"));
        let advice =
            format!("ask for these fields: gh pr list --state all --limit 1000 --json {GH_FIELDS}");
        if !has(node, "number") {
            bail!("{what} has no number; {advice}");
        }
        let item = item(node, kind, Origin::Saved, self.patterns).map_err(|error| {
            let advice =
                if error.is::<MissingFields>() { format!("; {advice}") } else { String::new() };
            anyhow!("{what}: {error:#}{advice}")
        })?;
        let by_url = repo_of_url(node).map(|repo| match outer {
            Some(outer) if (&outer.host, &outer.name) == (&repo.host, &repo.name) => outer.clone(),
            _ => repo,
        });
        let repo = by_url.or_else(|| repository(&node["repository"], outer)).or(outer.cloned());
        let repo = repo.with_context(|| {
            format!("{what} names no repository; pass --repo OWNER/REPO, or ask for `url`")
        })?;
        let Some(seen_at) = item.header.as_ref().map(|header| header.updated_at()) else {
            return Ok(());
        };
        let visibility = visibility(&node["repository"], &repo, seen_at);
        let checks =
            checks(node).into_iter().map(|check| Record::timeless(&repo, Body::Checks(check)));
        self.decoded.records.extend(checks);
        let bodies = milestone(&node["milestone"])?.map(Body::Milestone).into_iter();
        for body in bodies.chain([Body::Item(Box::new(item))]) {
            self.decoded.records.push(Record { repo: repo.clone(), seen_at, body });
        }
        self.decoded.records.extend(visibility);
        Ok(())
    }
}

fn holds_empty_list(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|fields| fields.values().any(holds_empty_list))
}

fn kind_of(node: &Value) -> Option<ItemKind> {
    let from_url = node["url"].as_str().and_then(|url| url.rsplit('/').nth(1));
    match node["__typename"].as_str().or(from_url) {
        Some("PullRequest" | "pull") => Some(ItemKind::Pull),
        Some("Issue" | "issues") => Some(ItemKind::Issue),
        _ => ["mergedAt", "isDraft", "baseRefName"]
            .iter()
            .any(|key| has(node, key))
            .then_some(ItemKind::Pull),
    }
}

/// The repository that `node` is, if it is one.
pub(crate) fn repository(node: &Value, outer: Option<&RepoRef>) -> Option<RepoRef> {
    let name = text(&node["nameWithOwner"])
        .or_else(|| Some(format!("{}/{}", text(&node["owner"]["login"])?, text(&node["name"])?)))?;
    let host = repo_of_url(node).or(outer.cloned()).map_or(GITHUB_HOST.into(), |repo| repo.host);
    Some(RepoRef { host, github_id: node["databaseId"].as_i64(), name })
}

/// What the `Repository` node says of whether `repo` is public.
pub(in crate::sources) fn visibility(node: &Value, repo: &RepoRef, at: Time) -> Option<Record> {
    let is_private = node["isPrivate"].as_bool();
    is_private.map(|is_private| Record::visibility(repo, at, !is_private))
}

fn repo_of_url(node: &Value) -> Option<RepoRef> {
    Some(Address::parse(node["url"].as_str().or(node["permalink"].as_str())?)?.repo())
}
