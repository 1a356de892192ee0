//! Reads the files, commits, statuses and conflicts of pull requests, for which Gitea must ask git.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use wildmatch::WildMatch;

use super::fetcher::{About, Repository};
use super::item::account;
use crate::model::{
    Body, ChangedFile, CheckRun, Code, CommitChecks, Files, Item, ItemKind, MOST_FILES, Record,
    Seen,
};
use crate::sources::commits::{Commit, commit_hash};
use crate::sources::forge::fields::{encoded, entries, int, required, text, time};
use crate::sources::forge::http::{Http, each};
use crate::sources::forge::{Pulse, Pulsed, Reading, Result, Trouble, record};

/// Checks are read for this many of a pull request's last commits.
const CHECKED_COMMITS: usize = 5;
const MOST_COMMITS: usize = 250;
const BARE_COMMITS: &str = "commits?files=false&verification=false&stat=false";
/// Gitea calls a pull request unmergeable while it is still trying the merge.
const TRIAL_MERGE: Duration = Duration::from_secs(2);

impl Repository<'_> {
    pub(super) async fn read_files(&self, numbers: &[i32]) -> Result<Reading> {
        let (reads, mut reading) =
            (numbers.iter().map(|number| self.files_of(*number)), Reading::default());
        for (number, read) in numbers.iter().zip(each(reads.collect()).await?) {
            reading.add(*number, read)?;
        }
        Ok(reading)
    }

    async fn files_of(&self, number: i32) -> Result<Vec<Record>> {
        let About { repo, path, .. } = self.about().await?;
        let path = format!("{path}/pulls/{number}");
        let pull = self.http.get(&path).await?;
        let files = self.http.list_up_to(MOST_FILES, &format!("{path}/files")).await?;
        let commits = self.http.list_up_to(MOST_COMMITS, &format!("{path}/{BARE_COMMITS}")).await?;
        let file = |file: &Value| {
            let lines = |key| int(file, key).unwrap_or(0);
            Some(ChangedFile {
                path: text(&file["filename"])?,
                previous_path: text(&file["previous_filename"]).filter(|path| !path.is_empty()),
                additions: lines("additions"),
                deletions: lines("deletions"),
            })
        };
        let commit = |listed: &Value| {
            let (commit, author) = (&listed["commit"], &listed["commit"]["author"]);
            let commit = Commit {
                hash: listed["sha"].as_str(),
                at: time(&commit["committer"]["date"])?,
                authored_at: time(&author["date"]),
                author_name: author["name"].as_str(),
                author_email: author["email"].as_str(),
                account: account(&listed["author"]),
                message: commit["message"].as_str(),
            };
            Some(commit.event())
        };
        let at = required(time(&pull.body["updated_at"]), "updated_at")?.max(pull.date);
        let code = Code {
            files: Some(Seen::new(at, Files::new(files.iter().filter_map(file).collect(), false))),
            heads: head(&pull.body).map(|head| (head, at)).into_iter().collect(),
            ..Code::default()
        };
        let events = commits.iter().rev().filter_map(commit).collect();
        let item = Item { code, events, ..Item::new(ItemKind::Pull, number) };
        Ok(vec![record(repo, Body::Item(Box::new(item)))])
    }

    /// Null for a branch that is gone.
    pub(super) async fn branch(&self, name: &str) -> Result<Value> {
        let path = format!("{}/branches/{}", self.about().await?.path, encoded(name));
        Ok(self.http.find(&path).await?.map(|answer| answer.body).unwrap_or_default())
    }

    pub(super) async fn read_checks(&self, numbers: &[i32]) -> Result<Reading> {
        let About { repo, path, .. } = self.about().await?;
        let asked = Vec::from_iter(numbers.iter().map(|number| (repo.name.as_str(), *number)));
        let (pulls, mut branches) = (with_conflicts(self.http, &asked).await?, BTreeMap::new());
        for base in pulls.iter().flatten().filter_map(|pull| pull["base"]["ref"].as_str()) {
            if !branches.contains_key(base) {
                let branch = match self.branch(base).await {
                    Err(error) if error.trouble == Trouble::Denied || error.may_be_one_items() => {
                        Value::Null
                    }
                    branch => branch?,
                };
                branches.insert(base.to_owned(), branch);
            }
        }
        let (mut reads, branches) = (Vec::new(), &branches);
        for (number, pull) in numbers.iter().zip(pulls) {
            reads.push(async move {
                let pull = pull?;
                let address =
                    format!("{path}/pulls/{number}/{BARE_COMMITS}&page=1&limit={CHECKED_COMMITS}");
                let listed = self.http.get(&address).await?.body;
                let earlier = entries(&listed)
                    .iter()
                    .filter_map(|commit| commit_hash(commit["sha"].as_str()?));
                let earlier =
                    Vec::from_iter(earlier.filter(|commit| Some(commit) != head(&pull).as_ref()));
                let branch = pull["base"]["ref"].as_str().and_then(|base| branches.get(base));
                let (mut records, mut pulsed) = (Vec::new(), None);
                for commit in head(&pull).into_iter().chain(earlier) {
                    let statuses = statuses(self.http, &repo.name, &commit).await?;
                    pulsed.get_or_insert_with(|| pulse(&pull, &statuses));
                    let runs =
                        Vec::from_iter(statuses.iter().filter_map(|status| run(status, branch)));
                    if !runs.is_empty() {
                        records.push(Record::timeless(
                            repo,
                            Body::Checks(CommitChecks { commit, runs }),
                        ));
                    }
                }
                Ok((records, pulsed))
            });
        }
        let mut reading = Reading::default();
        for (number, read) in numbers.iter().zip(each(reads).await?) {
            let records = read.map(|(records, pulsed)| {
                reading.pulses.extend(pulsed.map(|pulsed| (*number, pulsed)));
                records
            });
            reading.add(*number, records)?;
        }
        Ok(reading)
    }
}

pub(super) async fn pulses(http: &Http, asked: &[(&str, i32)]) -> Result<Vec<Option<Pulsed>>> {
    let mut reads = Vec::new();
    for ((repo, _), pull) in asked.iter().zip(with_conflicts(http, asked).await?) {
        reads.push(async move {
            let pull = pull?;
            Ok(pulse(&pull, &statuses(http, repo, &required(head(&pull), "head")?).await?))
        });
    }
    Ok(each(reads).await?.into_iter().map(Result::ok).collect())
}

/// The pull requests, with `mergeable` as it is once Gitea has had time to try the merge.
async fn with_conflicts(http: &Http, asked: &[(&str, i32)]) -> Result<Vec<Result<Value>>> {
    async fn pull(http: &Http, (repo, number): (&str, i32)) -> Result<Value> {
        Ok(http.get(&format!("/repos/{repo}/pulls/{number}")).await?.body)
    }
    let mut pulls = each(asked.iter().map(|one| pull(http, *one)).collect()).await?;
    let mut has_waited = false;
    for (one, read) in asked.iter().zip(&mut pulls) {
        if read.as_ref().is_ok_and(has_conflict) {
            if !std::mem::replace(&mut has_waited, true) {
                tokio::time::sleep(TRIAL_MERGE).await;
            }
            *read = pull(http, *one).await;
        }
    }
    Ok(pulls)
}

/// A draft is never mergeable.
fn has_conflict(pull: &Value) -> bool {
    pull["state"] == "open" && pull["mergeable"] == false && pull["draft"] != true
}

fn head(pull: &Value) -> Option<String> {
    commit_hash(pull["head"]["sha"].as_str()?)
}

/// Each state that a check has had is a status of its own.
async fn statuses(http: &Http, repo: &str, commit: &str) -> Result<Vec<Value>> {
    http.list(&format!("/repos/{repo}/statuses/{commit}?sort=leastindex")).await
}

fn pulse(pull: &Value, statuses: &[Value]) -> Pulsed {
    let (head, count) = (head(pull).unwrap_or_default(), statuses.len() as u64);
    let pulse = Pulse { head, count, states: String::new(), newest_run: None };
    Pulsed { pulse, has_conflict: Some(has_conflict(pull)) }
}

fn run(status: &Value, branch: Option<&Value>) -> Option<CheckRun> {
    let name = text(&status["context"])?;
    let is_required = branch.filter(|branch| branch.is_object()).map(|branch| {
        let patterns = entries(&branch["status_check_contexts"]);
        let fits =
            |pattern: &Value| WildMatch::new(pattern.as_str().unwrap_or_default()).matches(&name);
        branch["enable_status_check"] == true && (patterns.is_empty() || patterns.iter().any(fits))
    });
    // A warning keeps a merge back, as a failure does.
    let state =
        status["status"].as_str().map(|state| if state == "warning" { "failure" } else { state });
    Some(CheckRun { is_required, ..CheckRun::status(name, state, time(&status["created_at"])) })
}
