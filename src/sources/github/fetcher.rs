//! Reads one repository: what changed, pages of its history and single items.

use std::time::Instant;

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::client::Attempt;
use super::queries::{self, definition};
use super::reply::{DAMAGED, GONE, Reply};
use super::{Error, GraphqlClient, paging};
use crate::model::{ApprovalPatterns, Body, ItemKind, Record, RepoRef, Time};
use crate::sources::clock;
use crate::sources::forge::{
    Batch, Changes, Counts, Page, PageSize, approvals_record, deletion_record, record,
};
use crate::sources::graphql::{self, Connection, Origin};

/// How long a change may take to show in GitHub's lists.
const SETTLING: TimeDelta = TimeDelta::seconds(60);

fn counts(repo: &Value) -> Counts {
    let total = |list: &Value| graphql::int(list, "totalCount").map(|count| count as usize);
    let milestones = Connection::of(&repo["milestones"]).map_or(Vec::new(), |list| list.nodes);
    let open = |node: &Value| Some((graphql::int(node, "number")?, total(&node["openIssues"])?));
    Counts {
        open_pulls: total(&repo["openPulls"]),
        milestones: total(&repo["milestones"]),
        open_issues: milestones.into_iter().filter_map(open).collect(),
    }
}

fn failed(numbers: &[i32], error: &Error) -> Batch {
    let cause = match error {
        Error::Failing(said) | Error::Unexpected(said) | Error::Forbidden(said) => said.clone(),
        Error::TimedOut => "GitHub timed out".to_owned(),
        other => other.to_string(),
    };
    Batch {
        damaged: numbers.to_vec(),
        cause,
        failure: Some(error.clone().into()),
        ..Batch::default()
    }
}

/// The lengths of the lists inside each item.
fn inner_sizes(size: PageSize) -> Value {
    let (inner, threads) = if size.get() > 1 { (100, 20) } else { (25, 5) };
    json!({ "inner": inner, "threads": threads })
}

pub(super) struct Repository<'a> {
    pub client: &'a GraphqlClient,
    pub owner: &'a str,
    pub name: &'a str,
    pub patterns: &'a ApprovalPatterns,
}

impl Repository<'_> {
    /// What was updated at or after `since`. With no `since`: every milestone, and no items.
    pub(super) async fn changes(&self, since: Option<Time>) -> Result<Changes, Error> {
        let reply = self.list("Changes", json!({}), &mut 100).await?;
        let first = &reply.data["repository"];
        let repo = identity(first)?;
        let newest = ["pullRequests", "issues", "milestones"]
            .iter()
            .filter_map(|field| updated_at(&first[field]["nodes"][0]))
            .max()
            .map_or(Time::UNIX_EPOCH, |at| at + TimeDelta::seconds(1));
        let has_milestones = first["milestones"]["nodes"][0].is_object();

        let (mut numbers, mut nameless) = (Vec::new(), 0);
        for kind in [ItemKind::Pull, ItemKind::Issue] {
            if since.is_some() && (kind == ItemKind::Pull || has_milestones) {
                let (field, _, listing) = names(kind);
                let variables = json!({ "order": "UPDATED_AT" });
                let nodes = self.walk(&first[field], (listing, field), variables, since).await?;
                for node in &nodes {
                    match graphql::int(node, "number") {
                        Some(number) => numbers.push(number),
                        None => nameless += 1,
                    }
                }
            }
        }
        let nodes = self.walk(&first["milestones"], ("Milestones", "milestones"), json!({}), since);
        let milestones = milestone_records(&repo, &nodes.await?);
        let total = |field: &str| first[field]["totalCount"].as_u64().unwrap_or(0);
        Ok(Changes {
            details: graphql::visibility(first, &repo, clock::now()),
            counts: counts(first),
            nameless,
            hides_issues: first["issues"].is_null(),
            repo,
            is_organisation: first["owner"]["__typename"] == "Organization",
            pulls: total("pullRequests"),
            issues: if has_milestones { total("issues") } else { 0 },
            numbers,
            milestones,
            next_since: newest.min(reply.date - SETTLING),
        })
    }

    /// Follows a list that runs from the latest update back, as far as `since`.
    async fn walk(
        &self,
        first_page: &Value,
        (operation, field): (&str, &str),
        mut variables: Value,
        since: Option<Time>,
    ) -> Result<Vec<Value>, Error> {
        let (mut page, mut found) = (first_page.clone(), Vec::new());
        let mut first = if field == "milestones" { 50 } else { 100 };
        while let Some(list) = Connection::of(&page) {
            // An entry that failed has no time, and counts by its place in the list.
            let is_old = |node: &&Value| updated_at(node).is_some_and(|at| Some(at) < since);
            found.extend(
                list.nodes.iter().take_while(|node| !is_old(node)).map(|node| (*node).clone()),
            );
            let is_done = list.nodes.iter().any(is_old);
            let Some(after) = list.next.filter(|_| !is_done) else { break };
            advance(&mut variables, after)?;
            let mut reply = self.list(operation, variables.clone(), &mut first).await?;
            page = reply.data["repository"][field].take();
        }
        Ok(found)
    }

    /// One page of history, from the newest back.
    pub(super) async fn page(
        &self,
        kind: ItemKind,
        after: Option<&str>,
        size: &mut PageSize,
    ) -> Result<Page, Error> {
        let (field, operation, listing) = names(kind);
        // Issues are lighter.
        let first = |size: PageSize| size.get() * if kind == ItemKind::Issue { 2 } else { 1 };
        let (attempt, took) = loop {
            let mut variables = inner_sizes(*size);
            (variables["first"], variables["after"]) = (first(*size).into(), after.into());
            if let (ItemKind::Issue, Some(variables)) = (kind, variables.as_object_mut()) {
                variables.remove("threads");
            }
            let start = Instant::now();
            match self.attempt(definition(operation), variables).await? {
                Err(_) if size.get() > 1 => size.halve(size.get()),
                attempt => break (attempt, start.elapsed()),
            }
        };
        let mut page = Page { batch: Batch::default(), len: 0, next: None };
        let mut read = Vec::new();
        let mut has_holes = true;
        match &attempt {
            Err(error) => page.batch = failed(&[], error),
            Ok(reply) => {
                page.batch.cause = first_problem(reply);
                if let Some(list) = Connection::of(&reply.data["repository"][field]) {
                    (page.len, page.next) = (list.nodes.len(), list.next.map(str::to_owned));
                    read.extend(list.nodes.iter().filter_map(|node| graphql::int(node, "number")));
                    has_holes = read.len() < page.len;
                    page.batch =
                        self.decode(reply, list.nodes.into_iter().cloned().collect()).await?;
                }
            }
        }
        if has_holes {
            // What failed has no number. A bare list of the same stretch tells which it was.
            let variables = json!({ "order": "CREATED_AT", "after": after });
            let reply = self.list(listing, variables, &mut first(*size)).await?;
            let list = Connection::of(&reply.data["repository"][field]);
            let list = list.ok_or_else(|| denied(&reply))?;
            let numbers =
                Vec::from_iter(list.nodes.iter().filter_map(|node| graphql::int(node, "number")));
            page.batch.nameless = (list.nodes.len() - numbers.len()) as u64;
            page.batch.damaged.extend(numbers.into_iter().filter(|number| !read.contains(number)));
            (page.len, page.next) = (list.nodes.len(), list.next.map(str::to_owned));
        }
        if page.next.is_some() && page.next.as_deref() == after {
            return Err(stuck());
        }
        if attempt.is_ok() {
            size.grow(took);
        }
        Ok(page)
    }

    /// Reads as many of `numbers` as one request allows, and says how many that was. One that
    /// no longer exists is recorded as deleted.
    pub(super) async fn items(
        &self,
        numbers: &[i32],
        size: &mut PageSize,
    ) -> Result<(Batch, usize), Error> {
        let (asked, reply) = loop {
            let (asked, start) = (&numbers[..numbers.len().min(size.get())], Instant::now());
            match self.attempt(&queries::items(asked), inner_sizes(*size)).await? {
                Err(_) if size.get() > 1 => size.halve(asked.len()),
                Err(error) => return Ok((failed(asked, &error), asked.len())),
                Ok(reply) => {
                    size.grow(start.elapsed());
                    break (asked, reply);
                }
            }
        };
        let node = |number: &i32| reply.data["repository"].get(format!("n{number}"));
        let mut batch =
            self.decode(&reply, asked.iter().filter_map(node).cloned().collect()).await?;
        batch.damaged.extend(asked.iter().filter(|number| node(number).is_none_or(Value::is_null)));
        let repo = identity(&reply.data["repository"])?;
        for number in asked.iter().filter(|number| node(number).is_some_and(|n| n[GONE] == true)) {
            batch.records.push(deletion_record(&repo, *number, reply.date));
        }
        Ok((batch, asked.len()))
    }

    pub(super) async fn milestone(&self, number: i32) -> Result<Vec<Record>, Error> {
        let reply = self.whole("OneMilestone", json!({ "number": number })).await?;
        let repo = &reply.data["repository"];
        Ok(milestone_records(&identity(repo)?, std::slice::from_ref(&repo["milestone"])))
    }

    /// How many approvals the default branch requires, by its protection and its rulesets.
    pub(super) async fn required_approvals(&self, repo: &RepoRef) -> Result<Record, Error> {
        let reply = match self.whole("Rules", json!({})).await {
            Err(Error::Unexpected(_)) => self.whole("Protection", json!({})).await?,
            reply => reply?,
        };
        let branch = &reply.data["repository"]["defaultBranchRef"];
        let rulesets = Connection::of(&branch["rules"]).map_or(Vec::new(), |list| list.nodes);
        // Only an admin sees the protection rule, and the update rule omits what the viewer may bypass.
        let protection = [&branch["branchProtectionRule"], &branch["refUpdateRule"]];
        if reply.hidden_fields.iter().any(|field| field != "branchProtectionRule") {
            return Err(denied(&reply));
        }
        let rules = rulesets.iter().map(|rule| &rule["parameters"]).chain(protection);
        let most =
            rules.filter_map(|rule| graphql::int(rule, "requiredApprovingReviewCount")).max();
        Ok(approvals_record(repo, most))
    }

    async fn decode(&self, reply: &Reply, mut nodes: Vec<Value>) -> Result<Batch, Error> {
        let repo = identity(&reply.data["repository"])?;
        paging::complete(self.client, self.owner, &mut nodes).await?;
        let (hidden, cause) = (reply.hidden(), first_problem(reply));
        let mut batch = Batch { is_redacted: hidden > 0, hidden, cause, ..Batch::default() };
        for node in &nodes {
            let Some(number) = graphql::int(node, "number") else { continue };
            let kind = if node["__typename"] == "Issue" { ItemKind::Issue } else { ItemKind::Pull };
            let item =
                graphql::item(node, kind, Origin::Sync, self.patterns).inspect_err(|error| {
                    if reply.problems.is_empty() {
                        batch.cause = format!("{error:#}");
                    }
                });
            if item.is_err() || node[DAMAGED] == true {
                batch.damaged.push(number);
            }
            batch.records.extend(item.map(|item| record(&repo, Body::Item(Box::new(item)))));
        }
        Ok(batch)
    }

    /// One page of a list that says what there is to read. A hole in it would lose an item, so it
    /// is asked for again; but a hole that stays must not hide the rest.
    async fn list(
        &self,
        operation: &str,
        variables: Value,
        first: &mut usize,
    ) -> Result<Reply, Error> {
        let variables = self.naming_repo(variables);
        let mut tries = 0;
        loop {
            let reply = self.client.list_page(self.owner, operation, variables.clone(), first);
            let reply = self.found(reply.await?)?;
            tries += 1;
            let is_denied = reply.hidden() > 0
                && reply.data["repository"].get("pullRequests").is_some_and(Value::is_null);
            match (reply.data[DAMAGED] == true, tries) {
                _ if is_denied => return Err(denied(&reply)),
                (true, 1 | 2) => {}
                _ if reply.lacks_a_list => return Err(Error::Failing(first_problem(&reply))),
                _ => return Ok(reply),
            }
        }
    }

    /// For a small query, which is of no use in part.
    pub(super) async fn whole(&self, operation: &str, variables: Value) -> Result<Reply, Error> {
        let variables = self.naming_repo(variables);
        let reply = self.client.query(self.owner, definition(operation), &variables).await?;
        match reply.data[DAMAGED] == true {
            true => Err(Error::Failing(first_problem(&reply))),
            false => self.found(reply),
        }
    }

    pub(super) async fn attempt(
        &self,
        operation: &str,
        variables: Value,
    ) -> Result<Attempt, Error> {
        let variables = self.naming_repo(variables);
        Ok(match self.client.attempt(self.owner, operation, &variables).await? {
            // One item's error can empty everything above it.
            Ok(reply) if !reply.data["repository"].is_object() && !is_about_repo(&reply) => {
                Err(Error::Failing(first_problem(&reply)))
            }
            Ok(reply) => Ok(self.found(reply)?),
            failed => failed,
        })
    }

    fn naming_repo(&self, mut variables: Value) -> Value {
        (variables["owner"], variables["name"]) = (self.owner.into(), self.name.into());
        variables
    }

    fn found(&self, reply: Reply) -> Result<Reply, Error> {
        match reply.data.get("repository") {
            Some(Value::Null) => Err(absent(&reply, format!("{}/{}", self.owner, self.name))),
            _ => Ok(reply),
        }
    }
}

fn is_about_repo(reply: &Reply) -> bool {
    reply.needs_sso || reply.problem("NOT_FOUND").is_some()
}

/// The repository's connection, the query for a page of it, and the query for a bare list.
fn names(kind: ItemKind) -> (&'static str, &'static str, &'static str) {
    match kind {
        ItemKind::Pull => ("pullRequests", "Pulls", "PullNumbers"),
        ItemKind::Issue => ("issues", "Issues", "IssueNumbers"),
    }
}

pub(super) fn advance(variables: &mut Value, after: &str) -> Result<(), Error> {
    let before = std::mem::replace(&mut variables["after"], after.into());
    if before == after { Err(stuck()) } else { Ok(()) }
}

fn stuck() -> Error {
    Error::Unexpected("it gives the same page again and again".into())
}

pub(super) fn updated_at(node: &Value) -> Option<Time> {
    graphql::time(node, "updatedAt").ok().flatten()
}

pub(super) fn identity(node: &Value) -> Result<RepoRef, Error> {
    graphql::repository(node, None)
        .ok_or_else(|| Error::Unexpected("it names no repository".into()))
}

/// One that makes no sense is left out, and is known by its title until it next changes.
fn milestone_records(repo: &RepoRef, nodes: &[Value]) -> Vec<Record> {
    let decoded = nodes.iter().filter_map(|node| {
        let milestone = graphql::milestone(node);
        milestone
            .inspect_err(|error| tracing::warn!("{}: a milestone: {error:#}", repo.name))
            .ok()?
    });
    decoded.map(|milestone| record(repo, Body::Milestone(milestone))).collect()
}

pub(super) fn first_problem(reply: &Reply) -> String {
    reply.problems.first().map(|(_, message)| message.clone()).unwrap_or_default()
}

pub(super) fn denied(reply: &Reply) -> Error {
    match reply.problem("FORBIDDEN") {
        _ if reply.needs_sso => Error::NeedsSso,
        Some(message) => Error::Forbidden(message.to_owned()),
        None => Error::Failing(first_problem(reply)),
    }
}

pub(super) fn absent(reply: &Reply, name: String) -> Error {
    if reply.hidden() > 0 || reply.needs_sso {
        return denied(reply);
    }
    let advice = if reply.sees_only_public {
        "check the name; if it is private, give the token the scope `repo`"
    } else {
        "check the name, and that the token has access to it"
    };
    Error::NotFound { name, advice }
}
