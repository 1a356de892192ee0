//! Reads one repository: what changed, pages of its history, single items, its owner's teams.

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::OnTimeOut;
use super::queries::{self, definition};
use super::reply::{DAMAGED, GONE, Reply};
use super::{Client, Error, paging};
use crate::model::{
    ApprovalPatterns, Body, Event, EventKind, Item, ItemKind, Moment, Record, RepoDetails, RepoRef,
    Seen, Team, Time,
};
use crate::sources::graphql::{self, Connection, Origin};

/// How long a change may take to show in GitHub's lists.
const SETTLING: TimeDelta = TimeDelta::seconds(60);

/// How many pull requests to ask for at once: halved by a time-out, and slowly regained.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PageSize(usize);

impl Default for PageSize {
    fn default() -> Self {
        Self(50)
    }
}

impl PageSize {
    pub fn get(self) -> usize {
        self.0.max(1)
    }

    fn variables(self) -> Value {
        let (inner, threads) = if self.0 > 1 { (100, 20) } else { (25, 5) };
        json!({ "inner": inner, "threads": threads })
    }

    fn on_time_out(self) -> OnTimeOut {
        if self.0 > 1 { OnTimeOut::Return } else { OnTimeOut::Retry }
    }

    fn grow(&mut self) {
        self.0 = (self.0 + 1).min(Self::default().0);
    }
}

pub struct Changes {
    pub repo: RepoRef,
    pub is_organisation: bool,
    pub pulls: u64,
    /// Issues matter only to milestones, so without one they count as none.
    pub issues: u64,
    pub numbers: Vec<i32>,
    pub milestones: Vec<Record>,
    /// Where the next look for changes starts, by GitHub's clock.
    pub next_since: Time,
    pub(crate) visibility: Option<Record>,
    pub(crate) counts: Counts,
}

/// GitHub lists no deletions, so they show only as counts that are lower than ours.
#[derive(Default)]
pub(crate) struct Counts {
    pub open_pulls: Option<usize>,
    pub milestones: Option<usize>,
    /// By milestone, for those that were updated last.
    pub open_issues: Vec<(i32, usize)>,
}

impl Counts {
    fn of(repo: &Value) -> Self {
        let total = |list: &Value| graphql::int(list, "totalCount").map(|count| count as usize);
        let milestones = Connection::of(&repo["milestones"]).map_or(Vec::new(), |list| list.nodes);
        let open =
            |node: &Value| Some((graphql::int(node, "number")?, total(&node["openIssues"])?));
        Self {
            open_pulls: total(&repo["openPulls"]),
            milestones: total(&repo["milestones"]),
            open_issues: milestones.into_iter().filter_map(open).collect(),
        }
    }
}

#[derive(Default)]
pub struct Batch {
    pub records: Vec<Record>,
    /// Items that came in part or not at all.
    pub damaged: Vec<i32>,
    /// The token may not see commits, teams or the like.
    pub is_redacted: bool,
}

pub struct Page {
    pub batch: Batch,
    pub len: usize,
    pub next: Option<String>,
}

pub struct Reader<'a> {
    pub client: &'a Client,
    pub owner: &'a str,
    pub name: &'a str,
    pub patterns: &'a ApprovalPatterns,
}

impl Reader<'_> {
    /// What was updated at or after `since`. With no `since`: every milestone, and no items.
    pub async fn changes(&self, since: Option<Time>) -> Result<Changes, Error> {
        let reply = self.sound("Changes", json!({})).await?;
        let first = &reply.data["repository"];
        let repo = identity(first)?;
        let newest = ["pullRequests", "issues", "milestones"]
            .iter()
            .filter_map(|field| updated_at(&first[field]["nodes"][0]))
            .max()
            .map_or(Time::UNIX_EPOCH, |at| at + TimeDelta::seconds(1));
        let has_milestones = first["milestones"]["nodes"][0].is_object();

        let mut numbers = Vec::new();
        for kind in [ItemKind::Pull, ItemKind::Issue] {
            if since.is_some() && (kind == ItemKind::Pull || has_milestones) {
                let (field, _, listing) = names(kind);
                let variables = json!({ "order": "UPDATED_AT", "first": 100 });
                let nodes = self.walk(&first[field], (listing, field), variables, since).await?;
                numbers.extend(nodes.iter().filter_map(|node| graphql::int(node, "number")));
            }
        }
        let nodes = self.walk(&first["milestones"], ("Milestones", "milestones"), json!({}), since);
        let milestones = milestone_records(&repo, &nodes.await?)?;
        let total = |field: &str| first[field]["totalCount"].as_u64().unwrap_or(0);
        Ok(Changes {
            visibility: graphql::visibility(first, &repo, Utc::now()),
            counts: Counts::of(first),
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
        while let Some(list) = Connection::of(&page) {
            let nodes = || list.nodes.iter().filter(|node| !node.is_null());
            let is_recent = |node: &&&Value| updated_at(node) >= since;
            found.extend(nodes().filter(is_recent).map(|node| (*node).clone()));
            let is_done = nodes().next_back().is_some_and(|last| !is_recent(&last));
            let Some(after) = list.next.filter(|_| !is_done) else { break };
            advance(&mut variables, after)?;
            page = self.sound(operation, variables.clone()).await?.data["repository"][field].take();
        }
        Ok(found)
    }

    /// One page of history, from the newest back.
    pub async fn page(
        &self,
        kind: ItemKind,
        after: Option<&str>,
        size: &mut PageSize,
    ) -> Result<Page, Error> {
        let (field, operation, listing) = names(kind);
        // Issues are lighter.
        let first = |size: PageSize| size.get() * if kind == ItemKind::Issue { 2 } else { 1 };
        let reply = loop {
            let mut variables = size.variables();
            (variables["first"], variables["after"]) = (first(*size).into(), after.into());
            if let (ItemKind::Issue, Some(variables)) = (kind, variables.as_object_mut()) {
                variables.remove("threads");
            }
            match self.ask(definition(operation), variables, size.on_time_out()).await {
                Err(Error::TimedOut) if size.get() > 1 => size.0 /= 2,
                Err(Error::TimedOut) => break None,
                reply => break Some(reply?),
            }
        };
        let mut page = Page { batch: Batch::default(), len: 0, next: None };
        let mut read = Vec::new();
        let mut has_holes = true;
        if let Some(reply) = &reply
            && let Some(list) = Connection::of(&reply.data["repository"][field])
        {
            has_holes = list.nodes.iter().any(|node| graphql::int(node, "number").is_none());
            (page.len, page.next) = (list.nodes.len(), list.next.map(str::to_owned));
            read.extend(list.nodes.iter().filter_map(|node| graphql::int(node, "number")));
            page.batch = self.decode(reply, list.nodes.into_iter().cloned().collect()).await?;
        }
        if has_holes {
            // What failed has no number. A bare list of the same stretch tells which it was.
            let variables = json!({ "order": "CREATED_AT", "first": first(*size), "after": after });
            let reply = self.sound(listing, variables).await?;
            let list = Connection::of(&reply.data["repository"][field]);
            let list = list.ok_or_else(|| denied(&reply))?;
            let numbers = list.nodes.iter().filter_map(|node| graphql::int(node, "number"));
            page.batch.damaged.extend(numbers.filter(|number| !read.contains(number)));
            (page.len, page.next) = (list.nodes.len(), list.next.map(str::to_owned));
        }
        if page.next.is_some() && page.next.as_deref() == after {
            return Err(stuck());
        }
        size.grow();
        Ok(page)
    }

    /// Reads as many of `numbers` as one request allows, and says how many that was. One that
    /// no longer exists is recorded as deleted.
    pub async fn items(
        &self,
        numbers: &[i32],
        size: &mut PageSize,
    ) -> Result<(Batch, usize), Error> {
        let (asked, reply) = loop {
            let asked = &numbers[..numbers.len().min(size.get())];
            match self.ask(&queries::items(asked), size.variables(), size.on_time_out()).await {
                Err(Error::TimedOut) if size.get() > 1 => size.0 = (asked.len() / 2).max(1),
                Err(Error::TimedOut) => {
                    return Ok((
                        Batch { damaged: asked.to_vec(), ..Batch::default() },
                        asked.len(),
                    ));
                }
                reply => break (asked, reply?),
            }
        };
        size.grow();
        if !reply.data["repository"].is_object() {
            return Ok((Batch { damaged: asked.to_vec(), ..Batch::default() }, asked.len()));
        }
        let node = |number: &i32| reply.data["repository"].get(format!("n{number}"));
        let mut batch =
            self.decode(&reply, asked.iter().filter_map(node).cloned().collect()).await?;
        batch.damaged.extend(asked.iter().filter(|number| node(number).is_none_or(Value::is_null)));
        let repo = identity(&reply.data["repository"])?;
        for number in asked.iter().filter(|number| node(number).is_some_and(|n| n[GONE] == true)) {
            let events = vec![Event::new(EventKind::Deleted, Moment::exact(reply.date), None)];
            let item = Item { events, ..Item::new(ItemKind::Issue, *number) };
            batch.records.push(record(&repo, Body::Item(Box::new(item))));
        }
        Ok((batch, asked.len()))
    }

    pub async fn milestone(&self, number: i32) -> Result<Vec<Record>, Error> {
        let reply = self.sound("OneMilestone", json!({ "number": number })).await?;
        let repo = &reply.data["repository"];
        milestone_records(&identity(repo)?, std::slice::from_ref(&repo["milestone"]))
    }

    /// How many approvals the default branch requires, by its protection and its rulesets.
    pub(crate) async fn required_approvals(&self, repo: &RepoRef) -> Result<Record, Error> {
        let reply = match self.sound("Rules", json!({})).await {
            Err(Error::Unexpected(_)) => self.sound("Protection", json!({})).await?,
            reply => reply?,
        };
        let branch = &reply.data["repository"]["defaultBranchRef"];
        let rulesets = Connection::of(&branch["rules"]).map_or(Vec::new(), |list| list.nodes);
        let rules =
            rulesets.iter().map(|rule| &rule["parameters"]).chain([&branch["refUpdateRule"]]);
        let most =
            rules.filter_map(|rule| graphql::int(rule, "requiredApprovingReviewCount")).max();
        let required_approvals = Some(Seen::new(Utc::now(), most.unwrap_or(0).unsigned_abs()));
        let details = RepoDetails { required_approvals, ..RepoDetails::default() };
        Ok(record(repo, Body::RepoDetails(details)))
    }

    /// The owner's teams whose members could all be read.
    pub async fn teams(&self, repo: &RepoRef) -> Result<Vec<Record>, Error> {
        let owner = repo.name.split('/').next().unwrap_or(self.owner);
        let mut variables = json!({ "owner": owner, "inner": 100 });
        let mut records = Vec::new();
        loop {
            let reply = self.client.query(owner, definition("Teams"), &variables, OnTimeOut::Retry);
            let reply = reply.await?;
            let list = Connection::of(&reply.data["organization"]["teams"]);
            let list = list.ok_or_else(|| denied(&reply))?;
            let mut teams: Vec<Value> = list.nodes.iter().copied().cloned().collect();
            paging::complete(self.client, owner, &mut teams).await?;
            for team in &teams {
                let members = Connection::of(&team["members"]).filter(Connection::is_whole);
                if let (Some(slug), Some(members)) = (team["slug"].as_str(), members) {
                    let members = members.nodes.into_iter().filter_map(graphql::account).collect();
                    records.push(record(repo, Body::Team(Team { slug: slug.into(), members })));
                }
            }
            let Some(after) = list.next else { return Ok(records) };
            advance(&mut variables, after)?;
        }
    }

    async fn decode(&self, reply: &Reply, mut nodes: Vec<Value>) -> Result<Batch, Error> {
        let repo = identity(&reply.data["repository"])?;
        paging::complete(self.client, self.owner, &mut nodes).await?;
        let mut batch =
            Batch { is_redacted: reply.problem("FORBIDDEN").is_some(), ..Batch::default() };
        for node in &nodes {
            let Some(number) = graphql::int(node, "number") else { continue };
            let kind = if node["__typename"] == "Issue" { ItemKind::Issue } else { ItemKind::Pull };
            let item = graphql::item(node, kind, Origin::Sync, self.patterns)
                .inspect_err(|error| tracing::debug!("{}#{number}: {error:#}", repo.name));
            if item.is_err() || node[DAMAGED] == true {
                batch.damaged.push(number);
            }
            batch.records.extend(item.map(|item| record(&repo, Body::Item(Box::new(item)))));
        }
        Ok(batch)
    }

    /// For lists that say what there is to read: a hole in one would lose an item for good.
    async fn sound(&self, operation: &str, variables: Value) -> Result<Reply, Error> {
        let mut problem = String::new();
        for _ in 0..3 {
            let reply =
                self.ask(definition(operation), variables.clone(), OnTimeOut::Retry).await?;
            if reply.data[DAMAGED] != true {
                let repo = reply.data["repository"].as_object();
                let is_denied = reply.problem("FORBIDDEN").is_some()
                    && repo.and_then(|repo| repo.get("pullRequests")).is_some_and(Value::is_null);
                return if is_denied { Err(denied(&reply)) } else { Ok(reply) };
            }
            problem = first_problem(&reply);
        }
        Err(Error::Failing(problem))
    }

    async fn ask(
        &self,
        operation: &str,
        mut variables: Value,
        on_time_out: OnTimeOut,
    ) -> Result<Reply, Error> {
        (variables["owner"], variables["name"]) = (self.owner.into(), self.name.into());
        let reply = self.client.query(self.owner, operation, &variables, on_time_out).await?;
        match reply.data.get("repository") {
            Some(Value::Null) => Err(absent(&reply, format!("{}/{}", self.owner, self.name))),
            _ => Ok(reply),
        }
    }
}

/// The full names of those of an owner's repositories that have pull requests.
pub async fn owner_repositories(client: &Client, owner: &str) -> Result<Vec<String>, Error> {
    let (mut variables, mut names) = (json!({ "owner": owner }), Vec::new());
    loop {
        let reply = client.query(owner, definition("Repositories"), &variables, OnTimeOut::Retry);
        let reply = reply.await?;
        if reply.data[DAMAGED] == true {
            return Err(Error::Failing(first_problem(&reply)));
        }
        let list = Connection::of(&reply.data["repositoryOwner"]["repositories"]);
        let list = list.ok_or_else(|| absent(&reply, owner.to_owned()))?;
        let used = list.nodes.iter().filter(|repo| repo["pullRequests"]["totalCount"] != 0);
        names.extend(used.filter_map(|repo| repo["nameWithOwner"].as_str()).map(str::to_owned));
        let Some(after) = list.next else { return Ok(names) };
        advance(&mut variables, after)?;
    }
}

/// The repository's connection, the query for a page of it, and the query for a bare list.
fn names(kind: ItemKind) -> (&'static str, &'static str, &'static str) {
    match kind {
        ItemKind::Pull => ("pullRequests", "Pulls", "PullNumbers"),
        ItemKind::Issue => ("issues", "Issues", "IssueNumbers"),
    }
}

fn advance(variables: &mut Value, after: &str) -> Result<(), Error> {
    let before = std::mem::replace(&mut variables["after"], after.into());
    if before == after { Err(stuck()) } else { Ok(()) }
}

fn stuck() -> Error {
    Error::Unexpected("it gives the same page again and again".into())
}

fn updated_at(node: &Value) -> Option<Time> {
    graphql::time(node, "updatedAt").ok().flatten()
}

fn identity(node: &Value) -> Result<RepoRef, Error> {
    graphql::repository(node, None)
        .ok_or_else(|| Error::Unexpected("it names no repository".into()))
}

fn record(repo: &RepoRef, body: Body) -> Record {
    Record { repo: repo.clone(), seen_at: Utc::now(), body }
}

fn milestone_records(repo: &RepoRef, nodes: &[Value]) -> Result<Vec<Record>, Error> {
    let decoded = nodes.iter().filter_map(|node| graphql::milestone(node).transpose());
    let records = decoded.map(|milestone| Ok(record(repo, Body::Milestone(milestone?))));
    records.collect::<anyhow::Result<_>>().map_err(|error| Error::Unexpected(error.to_string()))
}

fn first_problem(reply: &Reply) -> String {
    reply.problems.first().map(|(_, message)| message.clone()).unwrap_or_default()
}

fn denied(reply: &Reply) -> Error {
    match reply.problem("FORBIDDEN") {
        Some(message) => Error::Forbidden(message.to_owned()),
        None => Error::Failing(first_problem(reply)),
    }
}

fn absent(reply: &Reply, name: String) -> Error {
    if reply.problem("FORBIDDEN").is_some() {
        return denied(reply);
    }
    let advice = if reply.sees_only_public {
        "check the name; if it is private, give the token the scope `repo`"
    } else {
        "check the name, and that the token has access to it"
    };
    Error::NotFound { name, advice }
}
