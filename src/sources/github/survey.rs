//! Cheap questions to many repositories in one request, which tell where a closer look is needed.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fetcher::{identity, updated_at};
use super::reply::DAMAGED;
use super::{Client, Error, PageSize, queries};
use crate::model::{Body, Record, RepoRef, Time};
use crate::sources::clock;
use crate::sources::graphql::{self, Connection};

/// The top of one repository's lists.
pub(crate) struct Glance {
    pub repo: RepoRef,
    node: Value,
}

impl Glance {
    /// When any of its branches last moved.
    pub(crate) fn pushed_at(&self) -> Option<Time> {
        graphql::time(&self.node, "pushedAt").ok().flatten()
    }

    pub(crate) fn open_pulls(&self) -> Option<i64> {
        self.node["openPulls"]["totalCount"].as_i64()
    }

    /// The items that were updated at or after `since`, each with its time. `None` if a milestone
    /// was too, or if there may be more than the glance shows.
    pub(crate) fn updated(&self, since: Time) -> Option<Vec<(i32, Time)>> {
        let milestone = updated_at(&self.node["milestones"]["nodes"][0]);
        if milestone >= Some(since) {
            return None;
        }
        let mut found = Vec::new();
        // Issues matter only to milestones.
        for field in ["pullRequests"].into_iter().chain(milestone.map(|_| "issues")) {
            let Some(list) = Connection::of(&self.node[field]) else { continue };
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

    /// Records its name, its visibility, and that its history reaches `at`.
    pub(crate) fn records(&self, at: Time) -> impl Iterator<Item = Record> {
        let seen =
            Record { repo: self.repo.clone(), seen_at: at, body: Body::Repo { backfilling: None } };
        [seen].into_iter().chain(graphql::visibility(&self.node, &self.repo, clock::now()))
    }
}

/// A summary of the checks on a pull request's head. Its JSON form is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pulse {
    head: String,
    count: u64,
    /// How many checks are in each state.
    states: String,
    /// A check that is run again with the same result changes nothing else.
    newest_run: Option<i64>,
}

impl Pulse {
    pub(super) fn of(pull: &Value) -> Self {
        let contexts = &pull["pulse"]["nodes"][0]["commit"]["statusCheckRollup"]["contexts"];
        let lists = ["checkRunCountsByState", "statusContextCountsByState"];
        let counts = lists.iter().filter_map(|list| contexts[list].as_array()).flatten();
        let named = counts.filter(|entry| entry["count"] != 0).map(|entry| {
            format!("{} {}", entry["count"], entry["state"].as_str().unwrap_or_default())
        });
        let runs = contexts["nodes"].as_array().into_iter().flatten();
        Self {
            newest_run: runs.filter_map(|run| run["databaseId"].as_i64()).max(),
            head: pull["headRefOid"].as_str().unwrap_or_default().to_owned(),
            count: contexts["totalCount"].as_u64().unwrap_or(0),
            states: Vec::from_iter(named).join(", "),
        }
    }

    /// Whether both are about the same checks, whatever their states.
    pub(crate) fn has_same_checks(&self, other: &Self) -> bool {
        (&self.head, self.count) == (&other.head, other.count)
    }
}

/// What watching one open pull request gave.
pub(crate) struct Pulsed {
    pub pulse: Pulse,
    /// `None` while GitHub is still working it out.
    pub has_conflict: Option<bool>,
}

impl Client {
    /// A glance at each `owner/name`, or `None` where GitHub gave no whole one.
    pub(crate) async fn glances(
        &self,
        repos: &[&str],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Glance>>, Error> {
        let asked = Vec::from_iter(repos.iter().map(|repo| (*repo, "...Glance".to_owned())));
        let glance = |node: Value| Some(Glance { repo: identity(&node).ok()?, node });
        Ok(self.across("Survey", &asked, size).await?.into_iter().map(glance).collect())
    }

    /// The pulse of each pull request, or `None` where GitHub gave none.
    pub(crate) async fn pulses(
        &self,
        pulls: &[(&str, i32)],
        size: &mut PageSize,
    ) -> Result<Vec<Option<Pulsed>>, Error> {
        let ask = |number| format!("pullRequest(number: {number}) {{ ...Pulse }}");
        let asked = Vec::from_iter(pulls.iter().map(|(repo, number)| (*repo, ask(number))));
        let pulsed = |node: Value| {
            let pull = node.get("pullRequest").filter(|pull| pull["headRefOid"].is_string())?;
            Some(Pulsed { pulse: Pulse::of(pull), has_conflict: graphql::has_conflict(pull) })
        };
        Ok(self.across("Pulses", &asked, size).await?.into_iter().map(pulsed).collect())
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
