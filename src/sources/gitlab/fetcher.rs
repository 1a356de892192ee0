//! Reads one project on GitLab: what changed, pages of its history and single items.

use std::sync::Mutex;
use std::time::Instant;

use async_trait::async_trait;
use chrono::TimeDelta;
use serde_json::{Value, json};

use super::client::{Reply, Server, next, nodes};
use super::code_owners;
use super::item::{self, account, id};
use crate::model::{
    Account, ApprovalPatterns, Body, Event, GraphCommit, ItemKind, LARGEST_CODE_OWNERS, Record,
    RepoRef, Team, Time, own_issue_number, owner_of, shown_number,
};
use crate::sources::forge::fields::{encoded, entries, int, repo_path, required, text, time};
use crate::sources::forge::http::{Http, each, found};
use crate::sources::forge::pace::lock;
use crate::sources::forge::{
    Api, Batch, Changes, Counts, Error, Fetcher, Glance, Page, PageSize, Reading, Result,
    Shipments, Trouble, approvals_record, deletion_record, record,
};

/// A comment moves an item's time of change at most once a minute, so an item is read again until
/// it has been quiet for this long.
const SETTLING: TimeDelta = TimeDelta::minutes(2);
/// The complexity of a query grows fast with the number of items that it names.
const MOST_NAMED: usize = 10;

pub(super) struct Project<'a> {
    pub server: &'a Server,
    source: &'a str,
    /// Its present path, if it has moved.
    moved_to: Mutex<Option<String>>,
    patterns: &'a ApprovalPatterns,
}

pub(super) fn identity(http: &Http, project: &Value) -> Result<RepoRef> {
    let (id, name) =
        (required(id(project), "id")?, required(repo_path(&project["fullPath"]), "fullPath")?);
    Ok(RepoRef { host: http.endpoint.host.clone(), github_id: Some(id), name })
}

pub(super) fn glance(http: &Http, project: &Value, since: Option<Time>) -> Result<Glance> {
    let repo = identity(http, project)?;
    let newest = |list: &str| time(&project[list]["nodes"][0]["updatedAt"]);
    // Issues matter only to milestones.
    let last_change = newest("mergeRequests")
        .max(newest("milestones"))
        .max(newest("milestones").and(newest("issues")));
    let is_public = project["visibility"] == "public"
        && project["mergeRequestsAccessLevel"]["stringValue"] == "ENABLED";
    Ok(Glance {
        pushed_at: time(&project["lastActivityAt"]),
        open_pulls: project["openMergeRequestsCount"].as_i64(),
        updated: (last_change < since).then(Vec::new),
        details: Some(http.details(&repo, is_public)),
        repo,
    })
}

pub(super) fn iids(numbers: &[i32]) -> Value {
    numbers.iter().map(|number| shown_number(*number).to_string()).collect()
}

impl<'a> Project<'a> {
    pub(super) fn new(server: &'a Server, source: &'a str, patterns: &'a ApprovalPatterns) -> Self {
        Self { server, source, moved_to: Mutex::default(), patterns }
    }

    pub(super) fn rest_path(&self) -> String {
        format!("/projects/{}", encoded(lock(&self.moved_to).as_deref().unwrap_or(self.source)))
    }

    fn naming_it(&self, mut variables: Value) -> Value {
        variables["path"] = lock(&self.moved_to).as_deref().unwrap_or(self.source).into();
        variables
    }

    /// The reply's `data` is the project.
    pub(super) async fn query(&self, operation: &'static str, variables: Value) -> Result<Reply> {
        for is_last_try in [false, true] {
            let mut reply = self.server.query(operation, self.naming_it(variables.clone())).await?;
            if reply.data["project"].is_object() {
                return Ok(Reply { data: reply.data["project"].take(), ..reply });
            }
            // Only REST follows a project that has moved.
            let moved =
                self.server.http.find(&format!("/projects/{}", encoded(self.source))).await?;
            match moved.and_then(|moved| repo_path(&moved.body["path_with_namespace"])) {
                Some(path) if !is_last_try => *lock(&self.moved_to) = Some(path),
                _ => break,
            }
        }
        self.server.ping("").await?;
        let advice =
            "check the path, and that the token has access to it. For a group, add /* to its path";
        Err(self.server.http.not_found(self.source, advice))
    }

    async fn all(&self, list: (&'static str, &str), variables: Value) -> Result<Vec<Value>> {
        Ok(self.server.all(list, self.naming_it(variables), usize::MAX).await?.unwrap_or_default())
    }

    fn hides_pulls(&self) -> Error {
        let advice =
            "its merge requests are switched off, or the token's account needs the role Reporter";
        self.server.http.not_found(self.source, advice)
    }

    /// A page of merge requests, as many as GitLab can manage. `named` picks them by their numbers.
    async fn pulls(
        &self,
        named: Option<&[i32]>,
        after: Option<&str>,
        size: &mut PageSize,
    ) -> Result<(Reply, usize)> {
        let mut with_notes = true;
        loop {
            let first =
                named.map_or(size.get(), |named| named.len().min(size.get()).min(MOST_NAMED));
            let iids = named.map(|named| iids(&named[..first]));
            let variables =
                json!({ "iids": iids, "first": first, "after": after, "withNotes": with_notes });
            let start = Instant::now();
            match self.query("Pulls", variables).await {
                Err(error) if error.is_too_much() && first > 1 => size.halve(first),
                // The notes are then asked for by themselves.
                Err(error) if error.is_too_much() && with_notes => with_notes = false,
                Ok(reply) if !reply.data["mergeRequests"].is_object() => {
                    return Err(self.hides_pulls());
                }
                reply => {
                    size.grow(start.elapsed());
                    return Ok((reply?, first));
                }
            }
        }
    }

    /// `is_whole` also reads the events that only REST has.
    async fn decode(
        &self,
        reply: &Reply,
        kind: ItemKind,
        is_whole: bool,
    ) -> Result<(Batch, Vec<i32>)> {
        let repo = identity(&self.server.http, &reply.data)?;
        let list = &reply.data[if kind == ItemKind::Pull { "mergeRequests" } else { "issues" }];
        let (mut numbers, mut reads) = (Vec::new(), Vec::new());
        for node in nodes(list) {
            let Some(number) = int(node, "iid") else { continue };
            let number = if kind == ItemKind::Pull { number } else { own_issue_number(number) };
            numbers.push(number);
            reads.push(self.decode_one(&repo, (node, number), is_whole.then_some(reply.date)));
        }
        let mut batch = Batch::default();
        for (number, read) in numbers.iter().zip(each(reads).await?) {
            batch.add(*number, read)?;
        }
        Ok((batch, numbers))
    }

    async fn decode_one(
        &self,
        repo: &RepoRef,
        (node, number): (&Value, i32),
        whole_at: Option<Time>,
    ) -> Result<Vec<Record>> {
        let mut item = match number > 0 {
            true => item::pull(node, &self.notes(node).await?, &repo.name, self.patterns)?,
            false => item::issue(node)?,
        };
        if let Some(date) = whole_at {
            item.events.extend(self.state_events(repo, number).await?);
            item.coverage.states = item.header.as_ref().map(|header| header.updated_at().max(date));
        }
        let milestone = item::milestone(&node["milestone"]).map(Body::Milestone);
        Ok(milestone
            .into_iter()
            .chain([Body::Item(Box::new(item))])
            .map(|body| record(repo, body))
            .collect())
    }

    async fn notes(&self, pull: &Value) -> Result<Vec<Value>> {
        let (first, mut notes) = (&pull["notes"], Vec::from_iter(nodes(&pull["notes"]).cloned()));
        if first.is_null() || next(first).is_some() {
            let variables = self.naming_it(json!({ "iid": pull["iid"], "after": next(first) }));
            let more = self.server.all(
                ("MoreNotes", "/project/mergeRequest/notes"),
                variables,
                usize::MAX,
            );
            notes.extend(required(more.await?, "notes")?);
        }
        Ok(notes)
    }

    /// Closes, reopenings, labels and milestones.
    pub(super) async fn state_events(
        &self,
        repo: &RepoRef,
        number: i32,
    ) -> Result<Vec<Event<Account>>> {
        let (items, lists) = match number > 0 {
            true => ("merge_requests", &["state", "milestone", "label"][..]),
            false => ("issues", &["state", "milestone"][..]),
        };
        let (project, number) = (repo.github_id.unwrap_or_default(), shown_number(number));
        let mut events = Vec::new();
        for list in lists {
            let path = format!("/projects/{project}/{items}/{number}/resource_{list}_events");
            events.extend(self.server.http.list(&path).await?.iter().flat_map(item::state_event));
        }
        Ok(events)
    }

    /// The project's own, and those of its groups that it uses and that have changed.
    async fn milestones(
        &self,
        repo: &RepoRef,
        since: Option<Time>,
    ) -> Result<(Vec<Record>, Counts)> {
        let (all, mut counts) =
            (self.all(("Milestones", "/project/milestones"), json!({})).await?, Counts::default());
        let mut records = Vec::new();
        for (node, milestone) in all.iter().filter_map(|node| Some((node, item::milestone(node)?)))
        {
            if node["projectMilestone"] != false {
                let (total, closed) = (
                    int(&node["stats"], "totalIssuesCount"),
                    int(&node["stats"], "closedIssuesCount"),
                );
                let open =
                    total.zip(closed).map(|(total, closed)| (total - closed).max(0) as usize);
                counts.open_issues.extend(open.map(|open| (milestone.number, open)));
            } else if since.is_none_or(|since| milestone.updated_at < Some(since)) {
                continue;
            } else {
                let used =
                    self.query("MilestoneUse", json!({ "title": milestone.title })).await?.data;
                if ["mergeRequests", "issues"]
                    .iter()
                    .all(|list| used[list]["count"].as_i64() <= Some(0))
                {
                    continue;
                }
            }
            records.push(record(repo, Body::Milestone(milestone)));
        }
        // A sweep would take those of the groups, which are left out here, for deleted.
        counts.milestones =
            all.iter().all(|node| node["projectMilestone"] != false).then_some(all.len());
        Ok((records, counts))
    }
}

#[async_trait]
impl Fetcher for Project<'_> {
    async fn changes(&self, since: Option<Time>) -> Result<Changes> {
        let Reply { data: project, date } = self.query("Changes", json!({})).await?;
        if project["mergeRequestsEnabled"] == false {
            return Err(self.hides_pulls());
        }
        let Glance { repo, open_pulls, details, .. } = glance(&self.server.http, &project, since)?;
        let has_milestones = nodes(&project["milestones"]).next().is_some();
        let (milestones, counts) = match has_milestones {
            true => self.milestones(&repo, since).await?,
            false => (Vec::new(), Counts { milestones: Some(0), ..Counts::default() }),
        };
        let mut numbers = Vec::new();
        if since.is_some() {
            let pulls = self
                .all(("ChangedPulls", "/project/mergeRequests"), json!({ "since": since }))
                .await?;
            numbers.extend(pulls.iter().filter_map(|pull| int(pull, "iid")));
        }
        if since.is_some() && has_milestones {
            let issues =
                self.all(("ChangedIssues", "/project/issues"), json!({ "since": since })).await?;
            numbers
                .extend(issues.iter().filter_map(|issue| int(issue, "iid")).map(own_issue_number));
        }
        Ok(Changes {
            repo,
            is_organisation: project["group"].is_object(),
            pulls: project["all"]["count"].as_u64().unwrap_or(0),
            issues: project["planned"]["count"].as_u64().unwrap_or(0),
            numbers,
            milestones,
            next_since: date - SETTLING,
            details,
            counts: Counts { open_pulls: open_pulls.map(|count| count as usize), ..counts },
            nameless: 0,
            hides_issues: project["issuesEnabled"] == false
                && project["issuesAccessLevel"]["stringValue"] == "PRIVATE",
        })
    }

    /// The events that only REST has are read with a merge request's files.
    async fn page(&self, kind: ItemKind, after: Option<&str>, size: &mut PageSize) -> Result<Page> {
        let (list, reply) = match kind {
            ItemKind::Issue => {
                ("issues", self.query("Issues", json!({ "planned": "ANY", "after": after })).await)
            }
            ItemKind::Pull => {
                ("mergeRequests", self.pulls(None, after, size).await.map(|(reply, _)| reply))
            }
        };
        let (batch, reply) = match reply {
            Ok(reply) => (self.decode(&reply, kind, kind == ItemKind::Issue).await?.0, reply),
            Err(error) if after.is_some() && error.text.contains("cursor") => {
                return Err(Trouble::StaleCursor.saying(error.text));
            }
            // It fails even alone. A bare list tells which it is, and leads past it.
            Err(error) if error.is_too_much() && kind == ItemKind::Pull => {
                let reply = self.query("PullNumbers", json!({ "after": after })).await?;
                let damaged =
                    nodes(&reply.data[list]).filter_map(|node| int(node, "iid")).collect();
                (
                    Batch {
                        damaged,
                        cause: error.text.clone(),
                        failure: Some(error),
                        ..Batch::default()
                    },
                    reply,
                )
            }
            Err(error) => return Err(error),
        };
        let (list, next) = (&reply.data[list], next(&reply.data[list]));
        if next.is_some() && next == after {
            return Err(self.server.http.failing("it gives the same page again and again"));
        }
        Ok(Page { batch, len: nodes(list).count(), next: next.map(str::to_owned) })
    }

    async fn items(&self, numbers: &[i32], size: &mut PageSize) -> Result<(Batch, usize)> {
        let is_pull = numbers.first().is_some_and(|number| *number > 0);
        let alike =
            numbers.iter().take(MOST_NAMED).take_while(|number| (**number > 0) == is_pull).count();
        let (kind, read) = match is_pull {
            true => (ItemKind::Pull, self.pulls(Some(&numbers[..alike]), None, size).await),
            false => {
                let reply = self.query("Issues", json!({ "iids": iids(&numbers[..alike]) })).await;
                (ItemKind::Issue, reply.map(|reply| (reply, alike)))
            }
        };
        let (reply, asked) = match read {
            Err(error) if error.is_too_much() => {
                let damaged = numbers[..if is_pull { 1 } else { alike }].to_vec();
                let (count, cause) = (damaged.len(), error.text.clone());
                return Ok((
                    Batch { damaged, cause, failure: Some(error), ..Batch::default() },
                    count,
                ));
            }
            read => read?,
        };
        let ((mut batch, found), repo) =
            (self.decode(&reply, kind, true).await?, identity(&self.server.http, &reply.data)?);
        // An issue that has become confidential goes too, since not every viewer may read it.
        let gone = numbers[..asked].iter().filter(|number| !found.contains(number));
        batch.records.extend(gone.map(|number| deletion_record(&repo, *number, reply.date)));
        Ok((batch, asked))
    }

    /// Only Premium has rules. One approval can count for several, so the strictest decides.
    async fn required_approvals(&self, repo: &RepoRef) -> Result<Record> {
        let project = format!("/projects/{}", repo.github_id.unwrap_or_default());
        let rules = found(self.server.http.list(&format!("{project}/approval_rules")).await)?
            .unwrap_or_default();
        let default_branch = match rules.is_empty() {
            true => None,
            false => text(&self.server.http.get(&project).await?.body["default_branch"]),
        };
        let is_default = |branch: &Value| {
            let pattern = wildmatch::WildMatch::new(branch["name"].as_str().unwrap_or_default());
            default_branch.as_ref().is_some_and(|name| pattern.matches(name))
        };
        // A rule of a security report applies only when that finds something.
        let applies = |rule: &&Value| {
            let branches = entries(&rule["protected_branches"]);
            rule["rule_type"] != "report_approver"
                && (branches.is_empty() || branches.iter().any(is_default))
        };
        Ok(approvals_record(
            repo,
            rules.iter().filter(applies).filter_map(|rule| int(rule, "approvals_required")).max(),
        ))
    }

    /// Each group inside the top-level one is a team of its direct members, named by its path there.
    async fn teams(&self, repo: &RepoRef) -> Result<(Vec<Record>, u64)> {
        let top = owner_of(&repo.name);
        let groups = self.server.all(
            ("Groups", "/group/descendantGroups"),
            json!({ "path": top }),
            usize::MAX,
        );
        let groups =
            groups.await?.ok_or_else(|| Trouble::Denied.saying("GitLab hides the group"))?;
        let (mut records, mut unread) = (Vec::new(), 0);
        for path in groups.iter().filter_map(|group| repo_path(&group["fullPath"])) {
            let members = self.server.all(
                ("Members", "/group/groupMembers"),
                json!({ "path": path }),
                usize::MAX,
            );
            let (Some(members), Some((_, slug))) = (members.await?, path.split_once('/')) else {
                unread += 1;
                continue;
            };
            let people = members
                .iter()
                .filter_map(|member| account(&member["user"]))
                .filter(|one| !one.is_app);
            records.push(record(
                repo,
                Body::Team(Team { slug: slug.to_owned(), members: people.collect() }),
            ));
        }
        Ok((records, unread))
    }

    async fn files(&self, numbers: &[i32], size: &mut PageSize) -> Result<Reading> {
        self.read_files(&numbers[..numbers.len().min(MOST_NAMED)], size).await
    }

    async fn checks(&self, numbers: &[i32], size: &mut PageSize) -> Result<Reading> {
        self.read_checks(&numbers[..numbers.len().min(MOST_NAMED)], size).await
    }

    async fn shipments(&self, since: Option<Time>) -> Result<Shipments> {
        self.read_shipments(since).await
    }

    async fn commits(&self, from: &str) -> Result<Vec<GraphCommit>> {
        self.read_commits(from).await
    }

    async fn code_owners(&self, repo: &RepoRef) -> Result<Record> {
        let repository = self.query("CodeOwners", json!({})).await?.data["repository"].take();
        if repository.is_null() {
            return Err(Trouble::Denied.saying("GitLab hides the repository's files"));
        }
        let at = |place: &&str| nodes(&repository["blobs"]).find(|blob| blob["path"] == *place);
        let file =
            code_owners::PLACES.iter().find_map(at).and_then(|blob| blob["rawTextBlob"].as_str());
        let file = file.filter(|file| file.len() < LARGEST_CODE_OWNERS).unwrap_or_default();
        Ok(record(repo, Body::CodeOwners(code_owners::parse(file))))
    }
}
