//! Reads tags, releases, deployments and the graph of commits.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::Error;
use super::fetcher::Repository;
use crate::model::{
    DeliveryNews, Deployment, GraphCommit, Publication, Seen, Tag, Time, whole_hash,
};
use crate::sources::clock;
use crate::sources::forge::fields::{entries, text, time};
use crate::sources::forge::{MOST_DEPLOYMENTS, Shipments};

/// A list that the token may not read makes its repository null, so each has an alias of its own.
const LISTS: [(&str, &str); 3] =
    [("repository", "tags"), ("released", "releases"), ("deployed", "deployments")];
/// GitHub then deletes all but a deployment's present status.
const STATUSES_KEPT: TimeDelta = TimeDelta::days(90);
/// A deployment may wait this long for an approval.
const LONGEST_WAIT: TimeDelta = TimeDelta::days(30);
const ENDS: [&str; 7] =
    ["ACTIVE", "SUCCESS", "INACTIVE", "FAILURE", "ERROR", "ABANDONED", "DESTROYED"];

impl Repository<'_> {
    /// The three lists share each request.
    pub(super) async fn shipments(&self, since: Option<Time>) -> Result<Shipments, Error> {
        let (mut cursors, mut nodes) = (json!({}), LISTS.map(|_| Some(Vec::new())));
        let (mut is_open, mut date) = ([true; 3], clock::now());
        while is_open.contains(&true) {
            let reply = self.whole("Shipments", cursors.clone()).await?;
            date = date.min(reply.date);
            for (place, (alias, name)) in LISTS.into_iter().enumerate() {
                let list = &reply.data[alias][name];
                // The token may not read a list that is null.
                nodes[place].take_if(|_| is_open[place] && !list.is_object());
                let Some(all) = nodes[place].as_mut().filter(|_| is_open[place]) else {
                    is_open[place] = false;
                    continue;
                };
                all.extend_from_slice(entries(&list["nodes"]));
                let has_enough = name == "deployments"
                    && (all.len() >= MOST_DEPLOYMENTS
                        || all.last().is_some_and(|last| time(&last["createdAt"]) < since));
                let end = &list["pageInfo"]["endCursor"];
                is_open[place] =
                    list["pageInfo"]["hasNextPage"] == true && !has_enough && cursors[name] != *end;
                cursors[name] = end.clone();
            }
        }
        let [tags, releases, deployments] = nodes;
        let unfinished = deployments
            .iter()
            .flatten()
            .filter(|node| !ENDS.iter().any(|end| node["state"] == *end));
        let unfinished = unfinished
            .filter_map(|node| time(&node["createdAt"]))
            .filter(|at| *at > date - LONGEST_WAIT);
        let next_since = unfinished.fold(date - TimeDelta::minutes(5), Time::min);
        let news = DeliveryNews {
            commits: Vec::new(),
            tags: tags.map(|all| Seen::new(clock::now(), all.iter().filter_map(tag).collect())),
            releases: releases
                .map(|all| Seen::new(clock::now(), all.iter().filter_map(release).collect())),
            deployments: deployments
                .iter()
                .flatten()
                .filter_map(|node| deployment(node, date))
                .collect(),
        };
        Ok(Shipments { news, next_since: deployments.map(|_| next_since) })
    }

    pub(super) async fn commits(&self, from: &str) -> Result<Vec<GraphCommit>, Error> {
        let reply = self.whole("History", json!({ "oid": from })).await?;
        let commit = |node: &Value| {
            let parents =
                entries(&node["parents"]["nodes"]).iter().map(|parent| hash(&parent["oid"]));
            Some(GraphCommit {
                hash: hash(&node["oid"])?,
                parents: parents.collect::<Option<_>>()?,
                at: time(&node["committedDate"]).unwrap_or_default(),
            })
        };
        Ok(entries(&reply.data["repository"]["object"]["history"]["nodes"])
            .iter()
            .filter_map(commit)
            .collect())
    }
}

fn hash(value: &Value) -> Option<String> {
    whole_hash(value.as_str()?)
}

/// An annotated tag points to an object of its own, which points to the commit.
fn tag(node: &Value) -> Option<Tag> {
    let target = &node["target"];
    let commit = target.get("target").unwrap_or(target);
    let at = time(&target["tagger"]["date"]).or(time(&commit["committedDate"]))?;
    Some(Tag { name: text(&node["name"])?, commit: hash(&commit["oid"])?, at })
}

/// A draft has no time of publication.
fn release(node: &Value) -> Option<Publication> {
    let (tag, at) = (text(&node["tagName"])?, time(&node["publishedAt"])?);
    Some(Publication { tag, at, is_prerelease: node["isPrerelease"] == true })
}

/// A success turns inactive when a later one replaces it, so only its own status has its time.
fn deployment(node: &Value, now: Time) -> Option<Deployment> {
    let successes =
        entries(&node["statuses"]["nodes"]).iter().filter(|status| status["state"] == "SUCCESS");
    let exact = successes.filter_map(|status| time(&status["createdAt"])).min();
    let estimate = time(&node["createdAt"])
        .filter(|at| node["state"] == "INACTIVE" && *at < now - STATUSES_KEPT);
    let mut deployment = succeeded(
        &node["databaseId"],
        &node["commitOid"],
        &node["environment"],
        exact.or(estimate)?,
    )?;
    deployment.success.iter_mut().for_each(|success| success.is_estimate = exact.is_none());
    Some(deployment)
}

/// From the payload of the webhook `deployment_status`. Only a success is a shipment.
pub(super) fn of_webhook(payload: &Value) -> Option<Deployment> {
    let (deployment, status) = (&payload["deployment"], &payload["deployment_status"]);
    let at = time(&status["created_at"]).filter(|_| status["state"] == "success")?;
    succeeded(&deployment["id"], &deployment["sha"], &deployment["environment"], at)
}

fn succeeded(id: &Value, commit: &Value, environment: &Value, at: Time) -> Option<Deployment> {
    Some(Deployment::succeeded(
        format!("github-{}", id.as_i64()?),
        hash(commit)?,
        text(environment)?,
        at,
    ))
}
