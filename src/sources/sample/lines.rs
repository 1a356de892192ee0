//! The JSON that is written: the fields of a backup that the decoders read, and no others.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::clock::time;
use super::repo::Repo;
use super::staff::{Member, Staff, Team};
use super::{Plan, words};
use crate::model::Time;

#[derive(Serialize)]
pub(super) struct Line<'a> {
    pub generated: bool,
    #[serde(rename = "type")]
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull: Option<Item<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<Item<'a>>,
    pub events: Vec<Entry<'a>>,
    pub comments: Vec<LineComment<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub check_runs: Vec<CheckRun>,
}

impl<'a> Line<'a> {
    pub(super) fn pull(
        pull: Item<'a>,
        events: Vec<Entry<'a>>,
        comments: Vec<LineComment<'a>>,
    ) -> Self {
        Self { pull: Some(pull), comments, ..Self::of("pull", events) }
    }

    pub(super) fn issue(issue: Item<'a>, events: Vec<Entry<'a>>) -> Self {
        Self { issue: Some(issue), ..Self::of("issue", events) }
    }

    fn of(kind: &'static str, events: Vec<Entry<'a>>) -> Self {
        let (pull, issue, comments, files, check_runs) = Default::default();
        Self { generated: true, kind, pull, issue, events, comments, files, check_runs }
    }
}

#[derive(Serialize)]
pub(super) struct File {
    pub filename: String,
    pub additions: i64,
    pub deletions: i64,
}

#[derive(Serialize)]
pub(super) struct CheckRun {
    pub id: usize,
    pub head_sha: String,
    pub name: &'static str,
    pub conclusion: Option<&'static str>,
    pub started_at: Time,
    pub completed_at: Option<Time>,
}

#[derive(Default, Serialize)]
pub(super) struct Head {
    #[serde(rename = "ref")]
    pub name: String,
}

#[derive(Serialize)]
pub(super) struct Item<'a> {
    pub number: i32,
    pub html_url: String,
    pub title: String,
    pub user: &'a Member,
    pub state: &'static str,
    pub created_at: Time,
    pub updated_at: Time,
    pub closed_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_reason: Option<&'static str>,
    pub milestone: Option<MilestoneName<'a>>,
    #[serde(flatten)]
    pub change: Option<Change<'a>>,
}

/// What only a pull request has.
#[derive(Serialize)]
pub(super) struct Change<'a> {
    pub merged_at: Option<Time>,
    pub merged_by: Option<&'a Member>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge_commit_sha: Option<String>,
    pub draft: bool,
    pub base: Base,
    pub head: Head,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mergeable: Option<bool>,
    pub labels: Vec<Label>,
    pub additions: i64,
    pub deletions: i64,
}

#[derive(Serialize)]
pub(super) struct Base {
    #[serde(rename = "ref")]
    pub name: &'static str,
    pub repo: Identity,
}

#[derive(Serialize)]
pub(super) struct Identity {
    pub id: usize,
}

#[derive(Serialize, Clone, Copy)]
pub(super) struct Label {
    pub name: &'static str,
}

#[derive(Serialize, Clone, Copy)]
pub(super) struct MilestoneName<'a> {
    pub number: usize,
    pub title: &'a str,
}

#[derive(Serialize)]
pub(super) struct Entry<'a> {
    #[serde(skip)]
    pub at: i64,
    pub event: &'static str,
    #[serde(flatten)]
    pub detail: Detail<'a>,
}

/// The fields of an entry, which differ by its kind.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Detail<'a> {
    Commit {
        sha: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<&'static str>,
        committer: Signature,
    },
    Comment {
        id: i64,
        user: &'a Member,
        created_at: Time,
        body: &'static str,
    },
    Review {
        id: i64,
        user: &'a Member,
        submitted_at: Time,
        state: &'static str,
    },
    Action {
        actor: &'a Member,
        created_at: Time,
        #[serde(flatten)]
        object: Option<Object<'a>>,
    },
}

#[derive(Serialize)]
pub(super) struct Signature {
    pub date: Time,
}

/// What an action was done to.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Object<'a> {
    Label(Label),
    Milestone(MilestoneName<'a>),
    Assignee(&'a Member),
    RequestedReviewer(&'a Member),
    RequestedTeam { slug: &'a str },
    DismissedReview { review_id: i64, state: &'static str },
}

impl<'a> Entry<'a> {
    pub(super) fn action(
        at: i64,
        event: &'static str,
        by: &'a Member,
        object: Option<Object<'a>>,
    ) -> Self {
        Self { at, event, detail: Detail::Action { actor: by, created_at: time(at), object } }
    }
}

#[derive(Serialize)]
pub(super) struct LineComment<'a> {
    pub id: i64,
    pub pull_request_review_id: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_reply_to_id: Option<i64>,
    pub user: &'a Member,
    pub created_at: Time,
}

pub(super) fn write(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

/// Backups have no teams, so these lines are Turnaround's own. `repo` gives their owner.
pub(super) fn write_teams(
    out: &mut impl Write,
    plan: &Plan,
    staff: &Staff,
    repo: &Repo,
) -> io::Result<()> {
    staff.teams.iter().try_for_each(|team| {
        let team = json!({
            "slug": team.slug,
            "repository": { "id": repo.id(), "html_url": repo.url },
            "members": team.members,
            "updated_at": time(plan.end()),
        });
        write(out, &json!({ "generated": true, "type": "team", "team": team }))
    })
}

/// Backups have no CODEOWNERS either. One area's owner is someone who never reviews.
pub(super) fn write_code_owners(
    out: &mut impl Write,
    plan: &Plan,
    team: &Team,
    repo: &Repo,
) -> io::Result<()> {
    let text =
        format!("* @{}/{}\n/{}/ @former-maintainer\n", words::OWNER, team.slug, words::AREAS[3]);
    let repository = json!({ "id": repo.id(), "html_url": repo.url });
    let file = json!({ "repository": repository, "text": text, "updated_at": time(plan.end()) });
    write(out, &json!({ "generated": true, "type": "code_owners", "code_owners": file }))
}

/// Says that the history is whole up to the plan's end, however long ago its last event was.
pub(super) fn write_repository(out: &mut impl Write, plan: &Plan, repo: &Repo) -> io::Result<()> {
    let full_name = repo.url.splitn(4, '/').last();
    let line = json!({
        "generated": true,
        "id": repo.id(),
        "full_name": full_name,
        "html_url": repo.url,
        "updated_at": time(plan.end()),
    });
    write(out, &line)
}
