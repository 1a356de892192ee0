//! Builds histories in the shape of a repository backup. Times are hours after an item's opening.
//!
//! An account is a login, with `#id` where the id matters. The empty login is a deleted account.

use chrono::TimeDelta;
use serde_json::{Value, json};
use turnaround::testing::model::{Time, stable_hash};

pub const HOUR: i64 = 3600;
/// A Monday. Items are opened then unless they say otherwise.
pub const START: &str = "2025-03-03T09:00:00Z";

pub fn time(text: &str) -> Time {
    text.parse().unwrap()
}

pub fn after(start: Time, hours: impl Into<f64>) -> Time {
    start + TimeDelta::seconds((hours.into() * 3600.0).round() as i64)
}

pub fn stamp(time: Time) -> String {
    time.format("%FT%TZ").to_string()
}

/// So many hours after [`START`], as the API spells it.
pub fn hour(hours: impl Into<f64>) -> String {
    stamp(after(time(START), hours))
}

pub fn id_of(name: &str) -> u64 {
    stable_hash(&[name]) % 1_000_000_000_000 + 1_000_000_000
}

pub fn account(who: &str) -> Value {
    let (login, id) = match who.split_once('#') {
        Some((login, id)) => (login, id.parse().unwrap()),
        None => (who, id_of(who)),
    };
    let kind = if login.ends_with("[bot]") || login == "Copilot" { "Bot" } else { "User" };
    if login.is_empty() { Value::Null } else { json!({"login": login, "id": id, "type": kind}) }
}

#[derive(Clone)]
pub struct Milestone {
    is_counted: bool,
    pub number: i32,
    pub title: String,
    pub due_on: Option<Time>,
}

pub fn milestone(number: i32, title: &str) -> Milestone {
    Milestone { number, title: title.to_owned(), due_on: None, is_counted: false }
}

impl Milestone {
    /// GitHub's counters say that it has no items beyond those that are stored.
    pub fn counted(self) -> Self {
        Self { is_counted: true, ..self }
    }

    pub fn due(self, day: &str) -> Self {
        Self { due_on: Some(time(&format!("{day}T07:00:00Z"))), ..self }
    }
}

/// A pull request or an issue. Its own fields are worked out from its events when it is saved.
#[derive(Clone)]
pub struct Item {
    pub number: i32,
    pub opened: Time,
    kind: &'static str,
    author: String,
    title: String,
    base: String,
    lines: Option<i32>,
    opened_as_draft: bool,
    /// Further fields of the item itself.
    fields: Vec<(&'static str, Value)>,
    events: Vec<(Time, Value)>,
    files: Option<Vec<Value>>,
    check_runs: Vec<Value>,
}

pub fn pull(number: i32, author: &str) -> Item {
    Item {
        number,
        opened: time(START),
        kind: "pull",
        author: author.to_owned(),
        title: format!("Change {number}"),
        base: "main".to_owned(),
        lines: None,
        opened_as_draft: false,
        fields: Vec::new(),
        events: Vec::new(),
        files: None,
        check_runs: Vec::new(),
    }
}

pub fn issue(number: i32) -> Item {
    Item { kind: "issue", ..pull(number, "ana") }
}

impl Item {
    pub fn opened(self, at: &str) -> Self {
        Self { opened: time(at), ..self }
    }

    pub fn titled(self, title: &str) -> Self {
        Self { title: title.to_owned(), ..self }
    }

    pub fn base(self, base: &str) -> Self {
        Self { base: base.to_owned(), ..self }
    }

    pub fn lines(self, lines: i32) -> Self {
        Self { lines: Some(lines), ..self }
    }

    pub fn draft(self) -> Self {
        Self { opened_as_draft: true, ..self }
    }

    /// Sets the field at a JSON pointer, such as `/head`. Its parent must exist.
    pub fn set(mut self, pointer: &'static str, value: impl Into<Value>) -> Self {
        self.fields.push((pointer, value.into()));
        self
    }

    pub fn in_public(self) -> Self {
        self.set("/base/repo/private", false)
    }

    /// GitHub knows of no tie between the repository and the writer of the last event.
    pub fn by_a_stranger(mut self) -> Self {
        self.events.last_mut().unwrap().1["author_association"] = json!("NONE");
        self
    }

    pub fn assign(self, at: impl Into<f64>, whom: &str) -> Self {
        self.by_author(at, "assigned", json!({"assignee": account(whom)}))
    }

    /// The title that it had until then.
    pub fn renamed_from(self, at: impl Into<f64>, title: &str) -> Self {
        self.by_author(at, "renamed", json!({"rename": {"from": title}}))
    }

    /// Any event of GitHub's timeline, with its own fields.
    pub fn event(mut self, at: impl Into<f64>, kind: &str, who: &str, mut fields: Value) -> Self {
        let at = after(self.opened, at);
        fields["event"] = json!(kind);
        if fields["id"].is_null() {
            fields["id"] = json!(self.number as usize * 10_000 + self.events.len());
        }
        let (actor, time) =
            if kind == "reviewed" { ("user", "submitted_at") } else { ("actor", "created_at") };
        fields[actor] = account(who);
        fields[time] = json!(stamp(at));
        self.events.push((at, fields));
        self
    }

    fn by_author(self, at: impl Into<f64>, kind: &str, fields: Value) -> Self {
        let author = self.author.clone();
        self.event(at, kind, &author, fields)
    }

    pub fn ready(self, at: impl Into<f64>) -> Self {
        self.by_author(at, "ready_for_review", json!({}))
    }

    pub fn back_to_draft(self, at: impl Into<f64>) -> Self {
        self.by_author(at, "convert_to_draft", json!({}))
    }

    pub fn force_push(self, at: impl Into<f64>) -> Self {
        self.by_author(at, "head_ref_force_pushed", json!({}))
    }

    pub fn commit(self, at: impl Into<f64>) -> Self {
        self.commit_saying(at, "Change it")
    }

    pub fn commit_saying(mut self, at: impl Into<f64>, message: &str) -> Self {
        let (at, sha) =
            (after(self.opened, at), format!("{:020x}{:020x}", self.number, self.events.len()));
        let event = json!({"event": "committed", "sha": sha, "message": message, "committer": {"date": stamp(at)}});
        self.events.push((at, event));
        self
    }

    /// Gives the last commit an earlier author date, as a rebase leaves it.
    pub fn authored(mut self, at: impl Into<f64>) -> Self {
        let (_, commit) = self.events.last_mut().unwrap();
        commit["author"] = json!({"date": stamp(after(self.opened, at))});
        self
    }

    /// One attempt of a check on the last commit.
    pub fn check(mut self, name: &str, hours: [impl Into<f64>; 2], conclusion: &str) -> Self {
        let [start, end] = hours.map(|at| stamp(after(self.opened, at)));
        let (_, commit) = self.events.iter().rfind(|it| it.1["event"] == "committed").unwrap();
        self.check_runs.push(json!({
            "id": self.number as usize * 100 + self.check_runs.len(), "head_sha": commit["sha"],
            "name": name, "conclusion": conclusion, "started_at": start, "completed_at": end,
        }));
        self
    }

    /// Puts the last check in this run of this workflow.
    pub fn in_workflow(mut self, name: &str, run: i64) -> Self {
        let check = self.check_runs.last_mut().unwrap();
        (check["workflow_name"], check["check_suite"]) = (json!(name), json!({"id": run}));
        self
    }

    /// Its branch, in the same repository.
    pub fn head(self, branch: &str) -> Self {
        self.set("/head", json!({"ref": branch}))
    }

    pub fn merged_by(self, at: impl Into<f64>, who: &str) -> Self {
        let at = at.into();
        self.event(at, "merged", who, json!({})).closed_by(at, who)
    }

    pub fn closed_by(self, at: impl Into<f64>, who: &str) -> Self {
        self.event(at, "closed", who, json!({}))
    }

    pub fn enqueue(self, at: impl Into<f64>) -> Self {
        self.by_author(at, "added_to_merge_queue", json!({}))
    }

    /// GitHub writes this both when the queue ejects and when it merges.
    pub fn dequeue(self, at: impl Into<f64>) -> Self {
        self.event(at, "removed_from_merge_queue", "github-merge-queue[bot]", json!({}))
    }

    /// Each path with the lines added to it.
    pub fn changing(self, files: &[(&str, i32)]) -> Self {
        let file = |(path, lines): &(&str, i32)| json!({"filename": path, "additions": lines, "deletions": 0});
        let lines = Some(files.iter().map(|file| file.1).sum());
        Self { files: Some(files.iter().map(file).collect()), lines, ..self }
    }

    /// A team is written `@slug`, and a deleted one `@`.
    pub fn ask(self, at: impl Into<f64>, whom: &str) -> Self {
        self.by_author(at, "review_requested", requested(whom))
    }

    pub fn withdraw(self, at: impl Into<f64>, whom: &str) -> Self {
        self.by_author(at, "review_request_removed", requested(whom))
    }

    pub fn say(self, at: impl Into<f64>, who: &str, body: &str) -> Self {
        self.event(at, "commented", who, json!({"user": account(who), "body": body}))
    }

    pub fn review(self, at: impl Into<f64>, who: &str) -> Self {
        self.event(at, "reviewed", who, json!({"state": "commented"}))
    }

    pub fn approve(self, at: impl Into<f64>, who: &str) -> Self {
        self.event(at, "reviewed", who, json!({"state": "approved"}))
    }

    pub fn request_changes(self, at: impl Into<f64>, who: &str) -> Self {
        self.event(at, "reviewed", who, json!({"state": "changes_requested"}))
    }

    /// A comment on a line of code, in the review that has this id, if any.
    pub fn line_comment(self, at: impl Into<f64>, who: &str, review: Option<i64>) -> Self {
        let fields = json!({"user": account(who), "pull_request_review_id": review});
        self.event(at, "line", who, fields)
    }

    /// Dismisses the last review that gave a verdict, if there is one.
    pub fn dismiss(self, at: impl Into<f64>) -> Self {
        let mut events = self.events.iter().map(|(_, event)| event);
        match events.rfind(|e| e["state"] == "approved" || e["state"] == "changes_requested") {
            Some(review) => {
                let dismissed = json!({"review_id": review["id"], "state": review["state"]});
                self.by_author(at, "review_dismissed", json!({"dismissed_review": dismissed}))
            }
            None => self,
        }
    }

    pub fn label(self, at: impl Into<f64>, name: &str) -> Self {
        self.by_author(at, "labeled", json!({"label": {"name": name}}))
    }

    pub fn unlabel(self, at: impl Into<f64>, name: &str) -> Self {
        self.by_author(at, "unlabeled", json!({"label": {"name": name}}))
    }

    /// The event names it by title alone, as GitHub's do.
    pub fn join(self, at: impl Into<f64>, milestone: &Milestone) -> Self {
        let fields = json!({"milestone": {"title": milestone.title}, "joined": milestone.number});
        self.by_author(at, "milestoned", fields)
    }

    pub fn leave(self, at: impl Into<f64>, milestone: &Milestone) -> Self {
        self.by_author(at, "demilestoned", json!({"milestone": {"title": milestone.title}}))
    }

    pub fn merge(self, at: impl Into<f64>) -> Self {
        let at = at.into();
        self.by_author(at, "merged", json!({})).close(at)
    }

    pub fn close(self, at: impl Into<f64>) -> Self {
        self.by_author(at, "closed", json!({}))
    }

    pub fn reopen(self, at: impl Into<f64>) -> Self {
        self.by_author(at, "reopened", json!({}))
    }

    /// What a download at that moment would have held. The size is as the manual has it: not
    /// known when a push came later.
    pub fn cut(mut self, at: Time) -> Option<Self> {
        let is_push =
            |e: &Value| e["event"] == "committed" || e["event"] == "head_ref_force_pushed";
        if self.events.iter().any(|(time, event)| *time > at && is_push(event)) {
            self.lines = None;
        }
        self.events.retain(|(time, _)| *time <= at);
        (self.opened <= at).then_some(self)
    }

    /// As a file of a backup. `milestones` are the repository's, under their present titles.
    pub fn saved(&self, repo: &str, repo_id: u64, milestones: &[Milestone]) -> Value {
        let mut events = self.events.clone();
        events.sort_by_key(|(at, _)| *at);
        let path = if self.kind == "pull" { "pull" } else { "issues" };
        let mut item = json!({
            "number": self.number,
            "html_url": format!("https://github.com/{repo}/{path}/{}", self.number),
            "title": self.title,
            "user": account(&self.author),
            "state": "open",
            "draft": self.opened_as_draft,
            "created_at": stamp(self.opened),
            "updated_at": stamp(events.last().map_or(self.opened, |last| self.opened.max(last.0))),
            "base": {"ref": self.base, "repo": {"id": repo_id, "full_name": repo}},
            "additions": self.lines,
            "deletions": self.lines.map(|_| 0),
        });
        let (mut labels, mut timeline, mut on_lines) =
            (Vec::new(), Vec::<Value>::new(), Vec::new());
        let mut joined_at = None;
        for (at, mut event) in events {
            let (kind, at) = (event["event"].as_str().unwrap().to_owned(), json!(stamp(at)));
            match kind.as_str() {
                "ready_for_review" => item["draft"] = json!(false),
                "convert_to_draft" => item["draft"] = json!(true),
                "merged" => (item["merged_at"], item["merged_by"]) = (at, event["actor"].clone()),
                "closed" => (item["state"], item["closed_at"]) = (json!("closed"), at),
                "reopened" => (item["state"], item["closed_at"]) = (json!("open"), Value::Null),
                "labeled" => labels.push(event["label"].clone()),
                "unlabeled" => labels.retain(|label| *label != event["label"]),
                // The second half of a move may be listed after the first.
                "demilestoned" if joined_at.as_ref() != Some(&at) => {
                    item["milestone"] = Value::Null
                }
                "milestoned" => {
                    let number = event.as_object_mut().unwrap().remove("joined").unwrap();
                    let joined = milestones.iter().find(|m| m.number == number).unwrap();
                    (item["milestone"], joined_at) = (joined.saved(repo), Some(at));
                }
                "review_dismissed" => {
                    let id = &event["dismissed_review"]["review_id"];
                    timeline.iter_mut().find(|e| e["id"] == *id).unwrap()["state"] =
                        json!("dismissed");
                }
                _ => {}
            }
            if kind == "line" { on_lines.push(event) } else { timeline.push(event) }
        }
        item["labels"] = json!(labels);
        for (pointer, value) in &self.fields {
            let (parent, name) = pointer.rsplit_once('/').unwrap();
            item.pointer_mut(parent).unwrap()[name] = value.clone();
        }
        json!({
            "type": self.kind, self.kind: item, "events": timeline, "comments": on_lines,
            "files": self.files, "check_runs": self.check_runs,
        })
    }
}

impl Milestone {
    pub fn saved(&self, repo: &str) -> Value {
        json!({
            "html_url": format!("https://github.com/{repo}/milestone/{}", self.number),
            "number": self.number,
            "title": self.title,
            "state": "open",
            "created_at": "2020-01-01T00:00:00Z",
            "updated_at": "2020-01-01T00:00:00Z",
            "due_on": self.due_on.map(stamp),
            "open_issues": self.is_counted.then_some(0),
            "closed_issues": self.is_counted.then_some(0),
        })
    }
}

fn requested(whom: &str) -> Value {
    match whom.strip_prefix('@') {
        Some("") => json!({}),
        Some(slug) => json!({"requested_team": {"slug": slug}}),
        None => json!({"requested_reviewer": account(whom)}),
    }
}
