//! Changed files, check runs and statuses.

use serde::Deserialize;

use super::parts::{Repository, lenient_time};
use super::{address, repo_or_fallback};
use crate::model::{Body, ChangedFile, CheckRun, CommitChecks, Conclusion, Record, RepoRef};
use crate::sources::commits::commit_hash;
use crate::sources::scalars::{List, Whole};
use crate::sources::{Context, Text};

/// One entry of `pulls/N/files`.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a changed file")]
pub(in crate::sources) struct FileEntry<'a> {
    filename: Text<'a>,
    previous_filename: Option<Text<'a>>,
    additions: Whole<i32>,
    deletions: Whole<i32>,
    pub(in crate::sources) blob_url: Option<Text<'a>>,
    pub(in crate::sources) contents_url: Option<Text<'a>>,
}

impl FileEntry<'_> {
    pub(in crate::sources) fn file(&self) -> ChangedFile {
        ChangedFile {
            path: self.filename.to_string(),
            additions: self.additions.0,
            deletions: self.deletions.0,
            previous_path: self.previous_filename.as_deref().map(str::to_owned),
        }
    }
}

/// A check run, a workflow's job or a check suite.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a check run")]
pub(in crate::sources) struct Run<'a> {
    id: Option<Whole<i64>>,
    head_sha: Text<'a>,
    name: Option<Text<'a>>,
    conclusion: Option<Text<'a>>,
    started_at: Option<Text<'a>>,
    completed_at: Option<Text<'a>>,
    check_suite: Option<Suite>,
    /// A job has these two.
    workflow_name: Option<Text<'a>>,
    run_id: Option<Whole<i64>>,
    /// A suite has these three in place of a name and times.
    app: Option<App<'a>>,
    created_at: Option<Text<'a>>,
    updated_at: Option<Text<'a>>,
    html_url: Option<Text<'a>>,
    url: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct App<'a> {
    name: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Suite {
    id: Option<Whole<i64>>,
}

impl Run<'_> {
    pub(in crate::sources) fn checks(&self) -> Result<CommitChecks, String> {
        let is_suite = self.name.is_none();
        let app = self.app.as_ref().and_then(|app| app.name.as_deref());
        let name = self.name.as_deref().or(app);
        let (start, end) = match is_suite {
            true => (&self.created_at, &self.updated_at),
            false => (&self.started_at, &self.completed_at),
        };
        let conclusion = Conclusion::from_github(self.conclusion.as_deref());
        let run = CheckRun {
            name: name.ok_or("a check run has no `name`")?.to_owned(),
            is_suite,
            id: self.id.map(|id| id.0),
            completed_at: lenient_time(end).filter(|_| conclusion != Conclusion::Pending),
            conclusion,
            started_at: lenient_time(start),
            is_required: None,
            workflow: CheckRun::scope(self.workflow_name.as_deref(), app.filter(|_| !is_suite)),
            suite: self.check_suite.as_ref().and_then(|suite| suite.id).map(|id| id.0),
            workflow_run: self.run_id.map(|id| id.0),
        };
        Ok(CommitChecks {
            commit: commit_hash(&self.head_sha).ok_or("`head_sha` is no hash")?,
            runs: vec![run],
        })
    }
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a status")]
struct Status<'a> {
    context: Text<'a>,
    state: Text<'a>,
    created_at: Option<Text<'a>>,
    url: Option<Text<'a>>,
}

/// Any object that holds checks: a list of them, a webhook's body, or one run or status itself.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Holder<'a> {
    #[serde(alias = "check_suites", alias = "jobs")]
    check_runs: Option<List<Run<'a>>>,
    #[serde(alias = "workflow_job")]
    check_run: Option<Run<'a>>,
    check_suite: Option<&'a serde_json::value::RawValue>,
    statuses: Option<List<Status<'a>>>,
    context: Option<Text<'a>>,
    head_sha: Option<Text<'a>>,
    sha: Option<Text<'a>>,
    repository: Option<Repository<'a>>,
}

/// The records of the checks in this JSON object.
pub(in crate::sources) fn check_records(
    json: &str,
    context: &Context,
) -> Result<Vec<Record>, String> {
    fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
        serde_json::from_str(json).map_err(|error| error.to_string())
    }
    let holder: Holder = parse(json)?;
    let mut runs = holder.check_runs.map_or(Vec::new(), |list| list.0);
    let mut statuses = holder.statuses.map_or(Vec::new(), |list| list.0);
    runs.extend(holder.check_run);
    match (holder.head_sha, holder.context, holder.check_suite) {
        (Some(_), ..) => runs.push(parse(json)?),
        (_, Some(_), _) => statuses.push(parse(json)?),
        (.., Some(suite)) => runs.push(parse(suite.get())?),
        _ => {}
    }
    let named = holder.repository.and_then(|repository| repository.to_ref());
    let record = |by_url: Option<RepoRef>, checks| {
        Ok(Record::timeless(
            &repo_or_fallback(named.clone().or(by_url), context)?,
            Body::Checks(checks),
        ))
    };
    let of_run = |run: &Run| {
        record(address(&[&run.html_url, &run.url]).map(|address| address.repo()), run.checks()?)
    };
    let of_status = |status: &Status| {
        let address = address(&[&status.url]);
        let commit =
            holder.sha.as_deref().or_else(|| address.as_ref()?.rest.strip_prefix("statuses/"));
        let commit = commit.and_then(commit_hash).ok_or("a status does not name its commit")?;
        let run = CheckRun::status(
            status.context.to_string(),
            Some(&status.state),
            lenient_time(&status.created_at),
        );
        record(address.map(|address| address.repo()), CommitChecks { commit, runs: vec![run] })
    };
    runs.iter().map(of_run).chain(statuses.iter().map(of_status)).collect()
}
