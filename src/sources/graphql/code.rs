//! A pull request's files, and the checks of its commits.

use serde_json::Value;

use super::connection::Connection;
use super::fields::{database_id, has, int, lenient_time, text};
use crate::model::{
    Account, ChangedFile, CheckRun, Code, CommitChecks, Conclusion, Files, Header, Seen,
};
use crate::sources::address::Address;
use crate::sources::commits::{SaidOfCode, commit_hash};

fn nodes(list: &Value) -> Vec<&Value> {
    Connection::of(list).map_or(Vec::new(), |list| list.nodes)
}

pub(super) fn code(pull: &Value, header: &Header<Account>) -> Code {
    let said = SaidOfCode {
        head: pull["headRefOid"].as_str(),
        merge_commit: pull["mergeCommit"]["oid"].as_str(),
        has_conflict: has_conflict(pull),
        file_count: int(pull, "changedFiles").or(int(&pull["files"], "totalCount")),
        description: pull["body"].as_str(),
    };
    let repo = pull["url"].as_str().and_then(Address::parse).map(|address| address.repo().name);
    let files = files(pull).map(|files| Seen::new(header.updated_at(), files));
    Code { files, ..said.code(header, repo.as_deref()) }
}

/// `None` while GitHub is still working it out.
pub(crate) fn has_conflict(pull: &Value) -> Option<bool> {
    match pull["mergeable"].as_str()? {
        "CONFLICTING" => Some(true),
        "MERGEABLE" => Some(false),
        _ => None,
    }
}

pub(crate) fn files(pull: &Value) -> Option<Files> {
    let list = Connection::of(&pull["files"])?;
    let file = |node: &&Value| {
        let lines = |key| int(node, key).unwrap_or(0);
        Some(ChangedFile {
            path: text(&node["path"])?,
            additions: lines("additions"),
            deletions: lines("deletions"),
            previous_path: None,
        })
    };
    let files = Vec::from_iter(list.nodes.iter().filter_map(file));
    let is_cut_off = !list.is_whole() || files.len() < list.nodes.len();
    Some(Files::new(files, is_cut_off))
}

/// The pull request's own `statusCheckRollup` is that of its head.
pub(crate) fn checks(pull: &Value) -> Vec<CommitChecks> {
    let commits = ["commits", "lastCommit"].into_iter().flat_map(|key| nodes(&pull[key]));
    let commits = Vec::from_iter(commits.map(|node| node.get("commit").unwrap_or(node)));
    let head = pull.get("headRefOid").or(commits.last().map(|commit| &commit["oid"]));
    let holders =
        commits.iter().map(|commit| (&commit["oid"], *commit)).chain(head.map(|head| (head, pull)));
    let checks = holders.filter_map(|(commit, holder)| {
        Some(CommitChecks { commit: commit_hash(commit.as_str()?)?, runs: runs(holder) })
    });
    checks.filter(|checks| !checks.runs.is_empty()).collect()
}

fn runs(holder: &Value) -> Vec<CheckRun> {
    let rollup = &holder["statusCheckRollup"];
    // `gh` prints the contexts in place of the rollup.
    let lists = [rollup, &rollup["contexts"], &holder["status"]["contexts"]];
    let mut runs = Vec::from_iter(
        lists.into_iter().flat_map(nodes).filter_map(|node| run(node, &node["checkSuite"])),
    );
    for suite in nodes(&holder["checkSuites"]) {
        let own = Vec::from_iter(
            nodes(&suite["checkRuns"]).into_iter().filter_map(|node| run(node, suite)),
        );
        runs.extend(own.is_empty().then(|| whole_suite(suite)).flatten());
        runs.extend(own);
    }
    runs
}

fn run(node: &Value, suite: &Value) -> Option<CheckRun> {
    let is_required = node["isRequired"].as_bool();
    if has(node, "state") {
        let name = text(&node["context"]).or_else(|| text(&node["creator"]["login"]));
        let at = lenient_time(node, "createdAt").or(lenient_time(node, "startedAt"));
        let status = CheckRun::status(name.unwrap_or("status".into()), node["state"].as_str(), at);
        return Some(CheckRun { is_required, ..status });
    }
    // `gh` gives the workflow's name by itself.
    let workflow =
        node["workflowName"].as_str().or(suite["workflowRun"]["workflow"]["name"].as_str());
    Some(CheckRun {
        is_required,
        workflow: CheckRun::scope(workflow, suite["app"]["name"].as_str()),
        suite: database_id(suite).or(database_id(&node["checkSuite"])),
        ..timed(node, text(&node["name"])?, ["startedAt", "completedAt"])
    })
}

fn whole_suite(suite: &Value) -> Option<CheckRun> {
    let name = text(&suite["workflowRun"]["file"]["path"]).or(text(&suite["app"]["name"]))?;
    Some(CheckRun { is_suite: true, ..timed(suite, name, ["createdAt", "updatedAt"]) })
}

fn timed(node: &Value, name: String, [start, end]: [&str; 2]) -> CheckRun {
    let conclusion = Conclusion::from_github(node["conclusion"].as_str());
    CheckRun {
        id: database_id(node),
        completed_at: lenient_time(node, end).filter(|_| conclusion != Conclusion::Pending),
        conclusion,
        started_at: lenient_time(node, start),
        ..CheckRun::status(name, None, None)
    }
}
