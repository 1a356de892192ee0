//! Reads what the dashboards do not wait for: files, commits, the events that only REST has, and
//! pipelines.

use std::time::Instant;

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::client::{Reply, Server, next, nodes};
use super::fetcher::{Project, identity, iids};
use super::item::{account, id};
use super::notes::SHORT_HASH;
use crate::model::{
    ApprovalPatterns, Body, ChangedFile, CheckRun, Code, CommitChecks, Conclusion, Coverage, Files,
    Item, ItemKind, Record, RepoRef, Seen, Time,
};
use crate::sources::commits::{Commit, commit_hash};
use crate::sources::forge::fields::{entries, int, required, text, time};
use crate::sources::forge::http::each;
use crate::sources::forge::{PageSize, Pulse, Pulsed, Reading, Result, code_record, record};

const PULSES_AT_ONCE: usize = 50;

fn numbered(project: &Value, number: i32) -> Result<&Value> {
    required(nodes(&project["mergeRequests"]).find(|node| int(node, "iid") == Some(number)), "iid")
}

fn head(pull: &Value) -> Option<String> {
    commit_hash(pull["diffHeadSha"].as_str()?)
}

impl Project<'_> {
    /// Asks about as many of the first of `numbers` as GitLab can manage. There is no reply if even
    /// one is too many.
    async fn some<'n>(
        &self,
        operation: &'static str,
        numbers: &'n [i32],
        size: &mut PageSize,
    ) -> Result<(&'n [i32], Option<Reply>)> {
        loop {
            let (asked, start) = (&numbers[..numbers.len().min(size.get())], Instant::now());
            match self.query(operation, json!({ "iids": iids(asked) })).await {
                Err(error) if error.is_too_much() && asked.len() > 1 => size.halve(asked.len()),
                Err(error) if error.is_too_much() => return Ok((asked, None)),
                reply => {
                    size.grow(start.elapsed());
                    return Ok((asked, Some(reply?)));
                }
            }
        }
    }

    pub(super) async fn read_files(&self, numbers: &[i32], size: &mut PageSize) -> Result<Reading> {
        let (asked, reply) = self.some("Files", numbers, size).await?;
        let Some(reply) = reply else { return Ok(Reading::failed(asked)) };
        let (repo, mut reading) = (identity(&self.server.http, &reply.data)?, Reading::default());
        let reads = asked.iter().map(|number| self.files_of(&repo, &reply, *number)).collect();
        for (number, read) in asked.iter().zip(each(reads).await?) {
            reading.add(*number, read)?;
        }
        Ok(reading)
    }

    async fn files_of(
        &self,
        repo: &RepoRef,
        Reply { data, date }: &Reply,
        number: i32,
    ) -> Result<Vec<Record>> {
        let (pull, mut events) = (numbered(data, number)?, self.state_events(repo, number).await?);
        let file = |file: &Value| {
            let lines = |key| int(file, key).unwrap_or(0);
            Some(ChangedFile {
                path: text(&file["path"])?,
                previous_path: None,
                additions: lines("additions"),
                deletions: lines("deletions"),
            })
        };
        let commit = |commit: &Value| {
            let commit = Commit {
                // The notes that say when a commit was pushed have no more of its hash.
                hash: commit["sha"].as_str().and_then(|hash| hash.get(..SHORT_HASH)),
                at: time(&commit["committedDate"])?,
                authored_at: time(&commit["authoredDate"]),
                author_name: commit["authorName"].as_str(),
                author_email: commit["authorEmail"].as_str(),
                account: account(&commit["author"]),
                message: commit["message"].as_str(),
            };
            Some(commit.event())
        };
        events.extend(nodes(&pull["commits"]).rev().filter_map(commit));
        let files = Files::new(
            entries(&pull["diffStats"]).iter().filter_map(file).collect(),
            pull["diffStats"].is_null(),
        );
        let heads = head(pull).map(|head| (head, *date)).into_iter().collect();
        let mut code = Code { files: Some(Seen::new(*date, files)), heads, ..Code::default() };
        if pull["state"] == "merged" && pull["mergeCommitSha"].is_null() {
            // It was fast-forwarded, perhaps after a squash, whose commit only REST names.
            let path = format!("{}/merge_requests/{number}", self.rest_path());
            let merged = self.server.http.get(&path).await?.body;
            code.merge_commit =
                merged["squash_commit_sha"].as_str().and_then(commit_hash).or(head(pull));
        }
        let coverage = Coverage { states: Some(*date), ..Coverage::default() };
        let item = Item { code, events, coverage, ..Item::new(ItemKind::Pull, number) };
        Ok(vec![record(repo, Body::Item(Box::new(item)))])
    }

    pub(super) async fn read_checks(
        &self,
        numbers: &[i32],
        size: &mut PageSize,
    ) -> Result<Reading> {
        let (asked, reply) = self.some("Checks", numbers, size).await?;
        let Some(Reply { data, .. }) = reply else { return Ok(Reading::failed(asked)) };
        let (repo, mut reading) = (identity(&self.server.http, &data)?, Reading::default());
        for number in asked {
            let read = self.checks_of(&repo, &data, *number).await;
            reading.pulses.extend(
                numbered(&data, *number)
                    .ok()
                    .filter(|_| read.is_ok())
                    .map(|pull| (*number, pulsed(pull))),
            );
            reading.add(*number, read)?;
        }
        Ok(reading)
    }

    async fn checks_of(&self, repo: &RepoRef, project: &Value, number: i32) -> Result<Vec<Record>> {
        let (pull, mut records, mut code) =
            (numbered(project, number)?, Vec::new(), Code::default());
        let must_pass = project["onlyAllowMergeIfPipelineSucceeds"].as_bool();
        for pipeline in nodes(&pull["pipelines"]) {
            // A pipeline on the result of a merge runs on a commit that is soon gone. Only that of the
            // head is known to stand for one of the merge request's own.
            let commit = match pipeline["mergeRequestEventType"].as_str() {
                Some("MERGE_TRAIN") => None,
                Some("MERGED_RESULT") => {
                    head(pull).filter(|_| pipeline["id"] == pull["headPipeline"]["id"])
                }
                _ => pipeline["sha"].as_str().and_then(commit_hash),
            };
            let Some(commit) = commit else { continue };
            let mut jobs = Vec::from_iter(nodes(&pipeline["jobs"]).cloned());
            if let Some(after) = next(&pipeline["jobs"]) {
                let variables = json!({ "path": pipeline["project"]["fullPath"], "iid": pipeline["iid"], "after": after });
                let more =
                    self.server.all(("MoreJobs", "/project/pipeline/jobs"), variables, usize::MAX);
                jobs.extend(required(more.await?, "jobs")?);
            }
            // An earlier head must not seem to be the latest, even if its pipeline was run again since.
            let seen_at = time(&pipeline["createdAt"])
                .min(time(&pull["updatedAt"]).map(|at| at - TimeDelta::seconds(1)));
            code.heads.entry(commit.clone()).or_insert(seen_at.unwrap_or(Time::UNIX_EPOCH));
            let runs = jobs.iter().filter_map(|job| run(job, must_pass));
            let runs = runs.map(|run| CheckRun { workflow_run: id(pipeline), ..run }).collect();
            records.push(Record::timeless(repo, Body::Checks(CommitChecks { commit, runs })));
        }
        records.extend((!code.is_empty()).then(|| code_record(repo, number, code)));
        Ok(records)
    }
}

/// `None` for a job that waits for someone to start it.
fn run(job: &Value, must_pass: Option<bool>) -> Option<CheckRun> {
    let state = match job["status"].as_str()? {
        "MANUAL" | "SCHEDULED" => return None,
        "SUCCESS" => "success",
        "FAILED" => "failure",
        "CANCELED" | "CANCELING" => "cancelled",
        "SKIPPED" => "skipped",
        _ => "pending",
    };
    let mut run = CheckRun::status(text(&job["name"])?, Some(state), None);
    (run.id, run.started_at) = (id(job), time(&job["startedAt"]));
    run.completed_at = time(&job["finishedAt"]).filter(|_| run.conclusion != Conclusion::Pending);
    run.is_required = must_pass.map(|must_pass| must_pass && job["allowFailure"] != true);
    Some(run)
}

fn pulsed(pull: &Value) -> Pulsed {
    let pipeline = &pull["headPipeline"];
    let pulse = Pulse {
        head: head(pull).unwrap_or_default(),
        count: time(&pipeline["updatedAt"]).map_or(0, |at| at.timestamp().unsigned_abs()),
        states: text(&pipeline["status"]).unwrap_or_default(),
        newest_run: id(pipeline),
    };
    let is_checked =
        matches!(pull["mergeStatusEnum"].as_str(), Some("CAN_BE_MERGED" | "CANNOT_BE_MERGED"));
    Pulsed { pulse, has_conflict: pull["conflicts"].as_bool().filter(|_| is_checked) }
}

pub(super) async fn pulses(server: &Server, pulls: &[(&str, i32)]) -> Result<Vec<Option<Pulsed>>> {
    let (patterns, mut all) = (ApprovalPatterns::default(), Vec::new());
    let parts = pulls.chunk_by(|a, b| a.0 == b.0).flat_map(|of_one| of_one.chunks(PULSES_AT_ONCE));
    for part in Vec::from_iter(parts) {
        let numbers = Vec::from_iter(part.iter().map(|(_, number)| *number));
        let project = Project::new(server, part[0].0, &patterns);
        let data = match project.query("Pulses", json!({ "iids": iids(&numbers) })).await {
            Err(error) if error.may_be_one_items() => Value::Null,
            reply => reply?.data,
        };
        all.extend(numbers.iter().map(|number| numbered(&data, *number).ok().map(pulsed)));
    }
    Ok(all)
}
