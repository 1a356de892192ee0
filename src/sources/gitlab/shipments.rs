//! Reads tags, releases, deployments and the graph of commits, all through REST.

use chrono::{SecondsFormat, TimeDelta};
use serde_json::Value;

use super::fetcher::Project;
use crate::model::{
    DeliveryNews, Deployment, GraphCommit, Publication, Seen, Tag, Time, whole_hash,
};
use crate::sources::clock;
use crate::sources::forge::fields::{encoded, entries, text, time};
use crate::sources::forge::http::allowed;
use crate::sources::forge::{MOST_DEPLOYMENTS, Result, Shipments};

/// It allows for a clock that differs from GitLab's.
const OVERLAP: TimeDelta = TimeDelta::hours(1);

impl Project<'_> {
    pub(super) async fn read_shipments(&self, since: Option<Time>) -> Result<Shipments> {
        let (http, path, now) = (&self.server.http, self.rest_path(), clock::now());
        let tags = allowed(http.list(&format!("{path}/repository/tags")).await)?;
        let releases = allowed(http.list(&format!("{path}/releases")).await)?;
        let since = since.map(|at| {
            format!("&updated_after={}", encoded(&at.to_rfc3339_opts(SecondsFormat::Secs, true)))
        });
        let address = format!(
            "{path}/deployments?status=success&order_by=updated_at&sort=desc{}",
            since.unwrap_or_default()
        );
        let deployments = allowed(http.list_up_to(MOST_DEPLOYMENTS, &address).await)?;
        let news = DeliveryNews {
            commits: Vec::new(),
            tags: tags.map(|all| Seen::new(now, all.iter().filter_map(tag).collect())),
            releases: releases.map(|all| Seen::new(now, all.iter().filter_map(release).collect())),
            deployments: deployments.iter().flatten().filter_map(deployment).collect(),
        };
        Ok(Shipments { news, next_since: deployments.map(|_| now - OVERLAP) })
    }

    pub(super) async fn read_commits(&self, from: &str) -> Result<Vec<GraphCommit>> {
        let address = format!(
            "{}/repository/commits?ref_name={}&per_page=100",
            self.rest_path(),
            encoded(from)
        );
        let commit = |node: &Value| {
            let parents = entries(&node["parent_ids"]).iter().map(hash).collect::<Option<_>>()?;
            let at = time(&node["committed_date"]).unwrap_or_default();
            Some(GraphCommit { hash: hash(&node["id"])?, parents, at })
        };
        Ok(entries(&self.server.http.get(&address).await?.body).iter().filter_map(commit).collect())
    }
}

fn hash(value: &Value) -> Option<String> {
    whole_hash(value.as_str()?)
}

/// Only an annotated tag has a time of its own.
fn tag(node: &Value) -> Option<Tag> {
    let at = time(&node["created_at"]).or(time(&node["commit"]["committed_date"]))?;
    Some(Tag { name: text(&node["name"])?, commit: hash(&node["commit"]["id"])?, at })
}

/// One whose day is still to come has not shipped.
fn release(node: &Value) -> Option<Publication> {
    let (tag, at) = (text(&node["tag_name"])?, time(&node["released_at"])?);
    Some(Publication { tag, at, is_prerelease: node["upcoming_release"] == true })
}

/// One that was made through GitLab's API has no job.
fn deployment(node: &Value) -> Option<Deployment> {
    let at = time(&node["deployable"]["finished_at"]).or(time(&node["updated_at"]))?;
    let id = format!("gitlab-{}", node["id"].as_i64().filter(|_| node["status"] == "success")?);
    Some(Deployment::succeeded(id, hash(&node["sha"])?, text(&node["environment"]["name"])?, at))
}
