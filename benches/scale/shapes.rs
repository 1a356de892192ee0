//! Generated pull requests in awkward shapes, as a repository backup has them.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

/// 2025-03-05.
const START: i64 = 672 * 30 * 86_400;

/// The kind and the own fields of a timeline's nth event.
type EventOf = fn(i64) -> (&'static str, Value);

pub const LONG_TIMELINES: [(&str, EventOf); 4] = [
    ("reviews and dismissals", |n| match n % 2 {
        0 => ("reviewed", json!({"state": "dismissed"})),
        _ => {
            ("review_dismissed", json!({"dismissed_review": {"review_id": n, "state": "approved"}}))
        }
    }),
    ("milestone moves and reopenings", |n| {
        let kind = ["milestoned", "closed", "demilestoned", "reopened"][n as usize % 4];
        (kind, json!({"milestone": {"title": format!("v{}", n / 4)}}))
    }),
    ("requests and comments", |n| match n % 4 {
        0 => ("review_requested", json!({"requested_reviewer": user(n + 100_000)})),
        1 => ("review_requested", json!({"requested_team": {"slug": format!("t{n}")}})),
        2 => ("commented", json!({"body": "/lgtm"})),
        _ => (["convert_to_draft", "ready_for_review"][n as usize / 4 % 2], json!({})),
    }),
    ("labels, titles and pushes", |n| match n % 4 {
        0 => ("labeled", json!({"label": {"name": format!("l{n}")}})),
        1 => ("unlabeled", json!({"label": {"name": "lgtm"}})),
        2 => ("renamed", json!({"rename": {"from": if n % 8 == 2 { "WIP" } else { "Ready" }}})),
        _ => ("head_ref_force_pushed", json!({})),
    }),
];

pub fn at(seconds: i64) -> DateTime<Utc> {
    DateTime::UNIX_EPOCH + TimeDelta::seconds(START + seconds)
}

pub fn user(n: i64) -> Value {
    json!({"login": format!("generated-{n}"), "id": n + 1, "type": "User"})
}

fn pull(number: i64, opened: i64, updated: i64) -> Value {
    let repo = json!({"id": 1, "full_name": "acme/api", "html_url": "https://github.com/acme/api"});
    json!({
        "number": number, "title": "A generated change", "user": user(20 + number % 50),
        "html_url": format!("https://github.com/acme/api/pull/{number}"), "state": "open",
        "base": {"ref": "main", "repo": repo}, "labels": [],
        "created_at": at(opened), "updated_at": at(updated),
    })
}

fn event(kind: &str, mut fields: Value, id: i64, who: i64, seconds: i64) -> Value {
    (fields["event"], fields["id"]) = (kind.into(), id.into());
    (fields["actor"], fields["user"]) = (user(who), user(who));
    (fields["created_at"], fields["submitted_at"]) = (json!(at(seconds)), json!(at(seconds)));
    fields
}

/// Each event is by another person.
pub fn long_timeline(event_of: EventOf, count: i64) -> Value {
    let events = (0..count).map(|n| {
        let (kind, fields) = event_of(n);
        event(kind, fields, n + 1, 100 + n, 60 * (n + 1))
    });
    json!({"type": "pull", "pull": pull(1, 0, 60 * count), "events": Value::from_iter(events), "comments": []})
}

/// One of `all`, which spread over 28 days and share a milestone.
pub fn merged_in_month(number: i64, all: i64) -> Value {
    let opened = number * 28 * 86_400 / all;
    let mut pull = pull(number, opened, opened + 7200);
    let merged = json!(at(opened + 7200));
    (pull["state"], pull["merged_at"], pull["closed_at"]) =
        ("closed".into(), merged.clone(), merged);
    pull["milestone"] = json!({"number": 1, "title": "One", "state": "open", "updated_at": at(0)});
    let events = [
        event("commented", json!({"body": "Why?"}), number, 1, opened + 600),
        event("reviewed", json!({"state": "approved"}), number, 2, opened + 3600),
    ];
    json!({"type": "pull", "pull": pull, "events": events, "comments": []})
}

/// It has five commits, with 40 checks on each.
pub fn with_many_checks(number: i64, all: i64) -> Value {
    let (mut backup, opened) = (merged_in_month(number, all), number * 28 * 86_400 / all);
    let commit = |push: i64| (format!("{:016x}", number * 5 + push).repeat(3), opened + push * 600);
    let pushes = (0..5).map(commit).map(|(hash, pushed)| {
        let signature = json!({"date": at(pushed)});
        json!({"event": "committed", "sha": hash[8..], "author": signature, "committer": signature})
    });
    let runs = (0..200).map(|run| {
        let (hash, pushed) = commit(run / 40);
        json!({
            "id": number * 200 + run, "head_sha": hash[8..], "name": format!("job {}", run % 40),
            "conclusion": "success", "started_at": at(pushed), "completed_at": at(pushed + 300),
        })
    });
    let others = backup["events"].as_array().into_iter().flatten().cloned();
    backup["events"] = pushes.chain(others).collect();
    backup["check_runs"] = runs.collect();
    backup
}

/// It has a value in most dimensions, and so changes their columns.
pub fn one_more(number: i64) -> Value {
    let mut backup = merged_in_month(number, number);
    backup["pull"]["head"] = json!({"ref": format!("new-{number}")});
    backup["pull"]["labels"] = json!([{"name": "bug"}]);
    backup
}

/// Does nothing to an entry that is no pull request.
pub fn add_label(backup: &mut Value, at: DateTime<Utc>) {
    let label = json!({"name": "archived"});
    let Some(pull) = backup.get_mut("pull") else { return };
    let labels = pull["labels"].as_array().into_iter().flatten().chain([&label]);
    pull["labels"] = labels.cloned().collect();
    pull["updated_at"] = json!(at);
    let labelled = json!({"event": "labeled", "id": 1, "actor": pull["user"], "label": label, "created_at": at});
    if let Some(events) = backup["events"].as_array_mut() {
        events.push(labelled);
    }
}

/// One of `all`, which spread over 20 days. It waits on one of `people`.
pub fn waiting_on_reviewer(number: i64, all: i64, people: i64) -> Value {
    let opened = number * 20 * 86_400 / all;
    let reviewer = json!({"requested_reviewer": user(1000 + number % people)});
    let events = [event("review_requested", reviewer, number, 20 + number % 50, opened + 60)];
    json!({"type": "pull", "pull": pull(number, opened, opened + 60), "events": events, "comments": []})
}

/// It was merged at that second, as that commit.
pub fn landed(number: i64, merged: i64, commit: &str) -> Value {
    let mut pull = pull(number, merged - 300, merged);
    (pull["state"], pull["merge_commit_sha"]) = (json!("closed"), json!(commit));
    (pull["merged_at"], pull["closed_at"]) = (json!(at(merged)), json!(at(merged)));
    json!({"type": "pull", "pull": pull, "events": [], "comments": []})
}
