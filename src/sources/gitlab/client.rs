//! Sends queries to GitLab, and asks those that are about no single project.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::fetcher::{self, Project};
use super::{files_and_checks, queries};
use crate::model::{ApprovalPatterns, Time};
use crate::secrets::Endpoint;
use crate::sources::forge::fields::{encoded, entries, repo_path};
use crate::sources::forge::http::Http;
use crate::sources::forge::pace::lock;
use crate::sources::forge::{
    Api, Client, Fetcher, Gaps, Glance, Pace, PageSize, Pulsed, Readable, Result, Trouble,
};

const MOST_OFFERED: usize = 1000;
const GLANCES_AT_ONCE: usize = 25;
/// The access levels of a Guest, a Reporter and an Owner.
pub(super) const GUEST: i64 = 10;
const REPORTER: i64 = 20;
pub(super) const OWNER: i64 = 50;

pub(super) struct Server {
    pub http: Http,
    /// The fields that this edition or version does not have.
    lacking: Arc<Mutex<BTreeSet<String>>>,
}

pub(super) struct Reply {
    pub data: Value,
    /// GitLab's clock, which ours may not match.
    pub date: Time,
}

impl Server {
    pub(super) fn new(http: Http) -> Self {
        Self { http, lacking: Arc::default() }
    }

    pub(super) fn with(&self, http: Http) -> Self {
        Self { http, lacking: self.lacking.clone() }
    }

    /// A reply with any error counts as none, since a field that failed would read as empty.
    pub(super) async fn query(&self, operation: &'static str, variables: Value) -> Result<Reply> {
        loop {
            let query = queries::document(operation, &lock(&self.lacking));
            let answer =
                self.http.graphql(&json!({ "query": query, "variables": variables })).await;
            let mut answer = answer.map_err(|error| match error.trouble {
                Trouble::NotFound => self.http.wrong_address("it has no GraphQL API"),
                _ => error,
            })?;
            let messages = entries(&answer.body["errors"])
                .iter()
                .filter_map(|error| error["message"].as_str());
            let messages = Vec::from_iter(messages);
            let mut lacking = lock(&self.lacking);
            lacking.extend(messages.iter().filter_map(|message| unknown_field(message)));
            if queries::document(operation, &lacking) != query {
                continue;
            }
            let is_too_much = |message: &str| {
                ["max complexity", "timeout", "timed out"]
                    .iter()
                    .any(|words| message.to_lowercase().contains(words))
            };
            return match messages.first() {
                Some(message) if is_too_much(message) => Err(self.http.timed_out()),
                Some(message) => Err(self.http.failing(message)),
                None if answer.body["data"].is_object() => {
                    Ok(Reply { data: answer.body["data"].take(), date: answer.date })
                }
                None => Err(self.http.wrong_address("its reply has no data")),
            };
        }
    }

    /// The nodes of the connection at `pointer`, from `variables["after"]` on. `None` if it is not there.
    pub(super) async fn all(
        &self,
        (operation, pointer): (&'static str, &str),
        mut variables: Value,
        most: usize,
    ) -> Result<Option<Vec<Value>>> {
        let mut all = Vec::new();
        loop {
            let reply = self.query(operation, variables.clone()).await?;
            let Some(list) = reply.data.pointer(pointer).filter(|list| list.is_object()) else {
                return if all.is_empty() {
                    Ok(None)
                } else {
                    Err(self.http.failing("a list ended early"))
                };
            };
            all.extend(nodes(list).cloned());
            let Some(after) = next(list).filter(|_| all.len() < most) else { return Ok(Some(all)) };
            if std::mem::replace(&mut variables["after"], after.into()) == after {
                return Err(self.http.failing("it gives the same page again and again"));
            }
        }
    }

    /// Someone's role in a project or a group, with what they inherit. `None` if they have none.
    pub(super) async fn access_level(
        &self,
        kind: &str,
        path: &str,
        user: i64,
    ) -> Result<Option<i64>> {
        let member =
            self.http.find(&format!("/{kind}/{}/members/all/{user}", encoded(path))).await?;
        let is_active = |member: &Value| {
            member["state"] == "active" && member["membership_state"] != "awaiting"
        };
        Ok(member
            .map(|answer| answer.body)
            .filter(is_active)
            .and_then(|member| member["access_level"].as_i64()))
    }
}

/// From "Field 'x' doesn't exist on type 'Y'".
fn unknown_field(message: &str) -> Option<String> {
    Some(message.strip_prefix("Field '")?.split_once("' doesn't exist on type")?.0.to_owned())
}

/// An entry that the token may not see is null, and is left out.
pub(super) fn nodes(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    entries(&list["nodes"]).iter().filter(|node| node.is_object())
}

pub(super) fn next(list: &Value) -> Option<&str> {
    list["pageInfo"]["endCursor"].as_str().filter(|_| list["pageInfo"]["hasNextPage"] == true)
}

#[async_trait]
impl Api for Server {
    fn endpoint(&self) -> &Endpoint {
        &self.http.endpoint
    }

    fn origin(&self) -> &'static str {
        self.http.origin
    }

    fn pace(&self) -> &Pace {
        &self.http.pace
    }

    fn at(&self, pace: Pace) -> Client {
        Client::new(self.with(self.http.at(pace)))
    }

    fn repository<'a>(
        &'a self,
        path: &'a str,
        patterns: &'a ApprovalPatterns,
    ) -> Box<dyn Fetcher + 'a> {
        Box::new(Project::new(self, path, patterns))
    }

    /// GraphQL may take a token without the scope for no token at all, and REST says what is wrong.
    async fn ping(&self, _: &str) -> Result<()> {
        if self.query("Ping", json!({})).await?.data["currentUser"].is_object() {
            return Ok(());
        }
        self.http.get("/user").await?;
        Err(Trouble::Denied
            .saying(format!("GitLab denied access: give the token {}", super::SCOPES)))
    }

    async fn repositories(&self, owner: &str) -> Result<(Vec<String>, Gaps)> {
        let list = ("Projects", "/namespace/projects");
        let Some(projects) = self.all(list, json!({ "path": owner }), usize::MAX).await? else {
            self.ping(owner).await?;
            return Err(self
                .http
                .not_found(owner, "check the name, and that the token has access to it"));
        };
        let used = projects.iter().filter(|project| project["mergeRequestsEnabled"] != false);
        Ok((used.filter_map(|project| repo_path(&project["fullPath"])).collect(), Gaps::default()))
    }

    async fn readable_repositories(&self) -> Result<Vec<Readable>> {
        let projects = self
            .all(("OwnProjects", "/projects"), json!({}), MOST_OFFERED)
            .await?
            .unwrap_or_default();
        let used = projects
            .iter()
            .filter(|one| one["archived"] != true && one["mergeRequestsEnabled"] != false);
        let readable = |project: &Value| {
            Some(Readable {
                name: repo_path(&project["fullPath"])?,
                is_private: project["visibility"] != "public",
            })
        };
        Ok(used.filter_map(readable).collect())
    }

    async fn glances(
        &self,
        repos: &[(&str, Option<Time>)],
        _: &mut PageSize,
    ) -> Result<Vec<Option<Glance>>> {
        let mut glances = Vec::new();
        for part in repos.chunks(GLANCES_AT_ONCE) {
            let paths = Vec::from_iter(part.iter().map(|(path, _)| *path));
            let data = match self.query("Glances", json!({ "paths": paths })).await {
                Err(error) if error.may_be_one_items() => Value::Null,
                reply => reply?.data,
            };
            for (path, since) in part {
                let is_it = |node: &&Value| {
                    node["fullPath"].as_str().is_some_and(|full| full.eq_ignore_ascii_case(path))
                };
                let node = nodes(&data["projects"]).find(is_it);
                glances.push(node.and_then(|node| fetcher::glance(&self.http, node, *since).ok()));
            }
        }
        Ok(glances)
    }

    async fn pulses(&self, pulls: &[(&str, i32)], _: &mut PageSize) -> Result<Vec<Option<Pulsed>>> {
        files_and_checks::pulses(self, pulls).await
    }

    async fn is_reader(&self, repo: &str, _: &str, id: Option<i64>) -> Result<Option<bool>> {
        let Some(id) = id else { return Ok(None) };
        if self.access_level("projects", repo, id).await? >= Some(REPORTER) {
            return Ok(Some(true));
        }
        // People without a role can read an internal project, unless they are external users.
        let project = self.http.find(&format!("/projects/{}", encoded(repo))).await?;
        Ok(project.is_some_and(|project| project.body["visibility"] == "private").then_some(false))
    }

    async fn is_member(&self, org: &str, _: &str, id: i64) -> Result<Option<bool>> {
        if self.access_level("groups", org, id).await? >= Some(GUEST) {
            return Ok(Some(true));
        }
        // A group that the token cannot see has no members either.
        let members =
            self.http.find(&format!("/groups/{}/members/all?per_page=1", encoded(org))).await?;
        Ok(members.map(|_| false))
    }
}
