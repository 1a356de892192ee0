//! Cheap questions to many repositories in one request, which tell where a closer look is needed.

use std::time::Instant;

use serde_json::{Value, json};

use super::fetcher::{identity, updated_at};
use super::reply::DAMAGED;
use super::{Error, GraphqlClient, queries};
use crate::model::Time;
use crate::sources::clock;
use crate::sources::forge::{Glance, PageSize, Pulse, Pulsed};
use crate::sources::graphql::{self, Connection};

/// From the top of one repository's lists.
fn glance(node: &Value, since: Option<Time>) -> Option<Glance> {
    let repo = identity(node).ok()?;
    Some(Glance {
        pushed_at: graphql::time(node, "pushedAt").ok().flatten(),
        open_pulls: node["openPulls"]["totalCount"].as_i64(),
        updated: since.and_then(|since| updated(node, since)),
        details: graphql::visibility(node, &repo, clock::now()),
        repo,
    })
}

/// The items that were updated at or after `since`, each with its time. `None` if a milestone
/// was too, or if there may be more than the glance shows.
fn updated(node: &Value, since: Time) -> Option<Vec<(i32, Time)>> {
    let milestone = updated_at(&node["milestones"]["nodes"][0]);
    if milestone >= Some(since) {
        return None;
    }
    let mut found = Vec::new();
    // Issues matter only to milestones.
    for field in ["pullRequests"].into_iter().chain(milestone.map(|_| "issues")) {
        let Some(list) = Connection::of(&node[field]) else { continue };
        let entry = |node: &&Value| Some((graphql::int(node, "number")?, updated_at(node)?));
        let recent =
            Vec::from_iter(list.nodes.iter().filter_map(entry).filter(|(_, at)| *at >= since));
        if recent.len() == list.nodes.len() && !list.reaches_last {
            return None;
        }
        found.extend(recent);
    }
    Some(found)
}

pub(super) fn pulsed(pull: &Value) -> Pulsed {
    let contexts = &pull["pulse"]["nodes"][0]["commit"]["statusCheckRollup"]["contexts"];
    let lists = ["checkRunCountsByState", "statusContextCountsByState"];
    let counts = lists.iter().filter_map(|list| contexts[list].as_array()).flatten();
    let named = counts
        .filter(|entry| entry["count"] != 0)
        .map(|entry| format!("{} {}", entry["count"], entry["state"].as_str().unwrap_or_default()));
    let runs = contexts["nodes"].as_array().into_iter().flatten();
    let pulse = Pulse {
        newest_run: runs.filter_map(|run| run["databaseId"].as_i64()).max(),
        head: pull["headRefOid"].as_str().unwrap_or_default().to_owned(),
        count: contexts["totalCount"].as_u64().unwrap_or(0),
        states: Vec::from_iter(named).join(", "),
    };
    Pulsed { pulse, has_conflict: graphql::has_conflict(pull) }
}

impl GraphqlClient {
    /// A glance at each `owner/name`, or `None` where GitHub gave no whole one.
    pub(super) async fn glances(
        &self,
        repos: &[(&str, Option<Time>)],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Glance>>, Error> {
        let asked = Vec::from_iter(repos.iter().map(|(repo, _)| (*repo, "...Glance".to_owned())));
        let nodes = self.across("Survey", &asked, size).await?;
        Ok(nodes.iter().zip(repos).map(|(node, (_, since))| glance(node, *since)).collect())
    }

    /// The pulse of each pull request, or `None` where GitHub gave none.
    pub(super) async fn pulses(
        &self,
        pulls: &[(&str, i32)],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Pulsed>>, Error> {
        let ask = |number| format!("pullRequest(number: {number}) {{ ...Pulse }}");
        let asked = Vec::from_iter(pulls.iter().map(|(repo, number)| (*repo, ask(number))));
        let of_pull = |node: Value| {
            node.get("pullRequest").filter(|pull| pull["headRefOid"].is_string()).map(pulsed)
        };
        Ok(self.across("Pulses", &asked, size).await?.into_iter().map(of_pull).collect())
    }

    /// Asks each repository for its selection, and gives null where that failed. They must all
    /// have the same payer.
    async fn across(
        &self,
        operation: &str,
        asked: &[(&str, String)],
        size: &mut PageSize,
    ) -> Result<Vec<Value>, Error> {
        let mut nodes = Vec::new();
        while nodes.len() < asked.len() {
            let part = &asked[nodes.len()..asked.len().min(nodes.len() + size.get())];
            let (mut variables, mut payer) = (json!({}), "");
            for (index, (repo, _)) in part.iter().enumerate() {
                let (owner, name) = repo.split_once('/').unwrap_or_default();
                variables[format!("owner{index}")] = owner.into();
                variables[format!("name{index}")] = name.into();
                payer = owner;
            }
            let query = queries::across(operation, part.iter().map(|(_, selection)| &**selection));
            let start = Instant::now();
            let mut data = match self.attempt(payer, &query, &variables).await {
                Ok(Ok(reply)) => {
                    size.grow(start.elapsed());
                    reply.data
                }
                Ok(Err(error)) if error.may_pass() && part.len() > 1 => {
                    size.halve(part.len());
                    continue;
                }
                Ok(Err(_)) | Err(Error::MissingScope(_) | Error::NeedsSso) => json!({}),
                Err(error) => return Err(error),
            };
            nodes.extend((0..part.len()).map(|index| {
                let node = data.get_mut(format!("r{index}")).filter(|node| node[DAMAGED] != true);
                node.map(Value::take).unwrap_or_default()
            }));
        }
        Ok(nodes)
    }
}
