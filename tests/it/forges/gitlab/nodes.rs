//! GitHub's backups, turned into what GitLab would show for the same history.

use serde_json::{Value, json};

use crate::forges::list;

pub fn gid(kind: &str, id: &Value) -> String {
    format!("gid://gitlab/{kind}/{id}")
}

pub fn person(user: &Value) -> Value {
    let (id, login) = match user["login"].as_str() {
        Some(login) => (&user["id"], login.trim_end_matches("[bot]")),
        None => (&json!(1), "ghost"),
    };
    json!({ "id": gid("User", id), "username": login, "bot": user["type"] == "Bot" })
}

pub fn milestone(rest: &Value) -> Value {
    json!({
        "id": gid("Milestone", &rest["number"]),
        "iid": rest["number"].to_string(),
        "title": rest["title"],
        "state": if rest["state"] == "closed" { "closed" } else { "active" },
        "createdAt": rest["created_at"],
        "updatedAt": rest["updated_at"],
        "dueDate": rest["due_on"],
        "projectMilestone": true,
        "stats": null,
    })
}

/// An issue or a merge request. What only REST gives is under `rest`.
pub fn item(backup: &Value) -> Value {
    let rest = backup.get("pull").unwrap_or(&backup["issue"]);
    let state = match rest["state"].as_str() {
        _ if rest["merged_at"].is_string() => "merged",
        Some("closed") => "closed",
        _ => "opened",
    };
    let each = |key: &str, convert: fn(&Value) -> Value| -> Value {
        list(&rest[key]).iter().map(convert).collect()
    };
    let [branch, base] = ["head", "base"].map(|end| rest[end]["ref"].as_str().unwrap_or("change"));
    let file = |file: &Value| json!({ "path": file["filename"], "additions": file["additions"], "deletions": file["deletions"] });
    let commits = list(&backup["events"]).iter().filter(|event| event["event"] == "committed");
    let size = |key: &str| rest[key].as_i64().unwrap_or(0);
    json!({
        "iid": rest["number"].to_string(),
        "title": rest["title"],
        "description": rest["body"],
        "state": state,
        "draft": rest["draft"] == true,
        "createdAt": rest["created_at"],
        "updatedAt": rest["updated_at"],
        "mergedAt": rest["merged_at"],
        "closedAt": if state == "closed" { &rest["closed_at"] } else { &Value::Null },
        "sourceBranch": branch,
        "targetBranch": base,
        "sourceProjectId": 1,
        "targetProjectId": 1,
        "diffHeadSha": rest["head"]["sha"],
        "mergeCommitSha": rest["merged_at"].as_str().and(rest["merge_commit_sha"].as_str()),
        "author": person(&rest["user"]),
        "mergeUser": rest["merged_by"].as_object().map(|_| person(&rest["merged_by"])),
        "diffStatsSummary": {
            "additions": size("additions"), "deletions": size("deletions"), "fileCount": size("changed_files"),
        },
        "diffStats": Value::from_iter(list(&backup["files"]).iter().map(file)),
        "commits": Value::from_iter(commits.rev().map(commit)),
        "labels": each("labels", |label| json!({ "title": label["name"] })),
        "milestone": rest["milestone"].as_object().map(|_| milestone(&rest["milestone"])),
        "assignees": each("assignees", person),
        "reviewers": reviewers(backup),
        "notes": notes(backup),
        "conflicts": rest["mergeable"] == false,
        "mergeStatusEnum": if rest["mergeable"] == false { "CANNOT_BE_MERGED" } else { "CAN_BE_MERGED" },
        "headPipeline": null,
        "pipelines": [],
        "rest": Value::from_iter(list(&backup["events"]).iter().filter_map(resource_event)),
    })
}

fn commit(rest: &Value) -> Value {
    json!({
        "sha": rest["sha"], "committedDate": rest["committer"]["date"], "message": rest["message"],
        "authoredDate": rest["author"]["date"], "authorName": rest["author"]["name"], "authorEmail": rest["author"]["email"], "author": null,
    })
}

/// Whoever was asked stays listed until the request is taken back.
fn reviewers(backup: &Value) -> Vec<Value> {
    let mut listed = Vec::<Value>::new();
    for event in list(&backup["events"]) {
        let mut asked = person(&event["requested_reviewer"]);
        match event["event"].as_str() {
            Some("review_requested") => {
                listed.retain(|one| one["id"] != asked["id"]);
                asked["mergeRequestInteraction"] = json!({ "reviewState": "UNREVIEWED" });
                listed.push(asked);
            }
            Some("review_request_removed") => listed.retain(|one| one["id"] != asked["id"]),
            Some("reviewed") => {
                let id = person(&event["user"])["id"].take();
                for one in listed.iter_mut().filter(|one| one["id"] == id) {
                    one["mergeRequestInteraction"]["reviewState"] = "REVIEWED".into();
                }
            }
            _ => {}
        }
    }
    listed
}

/// `written` has the writer and their association, as GitHub's REST gives them.
pub fn note(kind: &str, id: i64, at: &Value, written: &Value, body: &str) -> Value {
    let writer = if written["user"].is_object() { &written["user"] } else { &written["actor"] };
    let association = written["author_association"].as_str().unwrap_or("MEMBER");
    let is_member = ["OWNER", "MEMBER", "COLLABORATOR"].contains(&association);
    let thread = written["in_reply_to_id"].as_i64().or(written["id"].as_i64()).unwrap_or(id);
    json!({
        "id": gid(if kind == "DiffNote" { kind } else { "Note" }, &id.into()),
        "system": kind == "system",
        "body": body,
        "createdAt": at,
        "resolved": false,
        "authorIsContributor": association == "CONTRIBUTOR",
        "maxAccessLevelOfAuthor": is_member.then_some("Developer"),
        "author": person(writer),
        "discussion": { "id": gid("Discussion", &thread.into()) },
    })
}

fn notes(backup: &Value) -> Vec<Value> {
    let (pull, events, mut notes) = (&backup["pull"], list(&backup["events"]), Vec::new());
    let mut add = |kind: &str, at: &Value, written: &Value, body: &str| {
        let id = pull["number"].as_i64().unwrap() * 100_000 + notes.len() as i64;
        notes.push(note(kind, id, at, written, body));
    };
    for event in events.iter().filter(|_| pull.is_object()) {
        let text = event["body"].as_str().unwrap_or_default();
        match event["event"].as_str().unwrap() {
            "commented" => add("Note", &event["created_at"], event, text),
            // The summary of a review is an ordinary note beside its verdict.
            "reviewed" => {
                if !text.is_empty() {
                    add("Note", &event["submitted_at"], event, text);
                }
                let verdict = match &*event["state"].as_str().unwrap().to_lowercase() {
                    "approved" => "approved this merge request",
                    "changes_requested" => "requested changes",
                    _ => "left review comments",
                };
                add("system", &event["submitted_at"], event, verdict);
            }
            // The commits with which it was opened have no note.
            "committed" if event["committer"]["date"].as_str() > pull["created_at"].as_str() => {
                add("system", &event["committer"]["date"], pull, &pushed(&event["sha"]));
            }
            _ => system_text(event)
                .iter()
                .for_each(|it| add("system", &event["created_at"], event, it)),
        }
    }
    for comment in list(&backup["comments"]) {
        // The comments of a review appear when it is submitted.
        let is_its = |event: &&Value| {
            event["event"] == "reviewed" && event["id"] == comment["pull_request_review_id"]
        };
        let at =
            events.iter().find(is_its).map_or(&comment["created_at"], |it| &it["submitted_at"]);
        add("DiffNote", at, comment, "On this line.");
    }
    notes.sort_by(|a, b| a["createdAt"].as_str().cmp(&b["createdAt"].as_str()));
    notes
}

fn pushed(hash: &Value) -> String {
    let line = hash.as_str().map(|hash| format!("<ul><li>{} - A change</li></ul>", &hash[..8]));
    format!("added 1 commit\n\n{}", line.unwrap_or_default())
}

fn system_text(event: &Value) -> Option<String> {
    let name = |key: &str| Some(event[key]["login"].as_str()?.trim_end_matches("[bot]"));
    Some(match event["event"].as_str()? {
        "head_ref_force_pushed" => pushed(&Value::Null),
        "review_requested" => format!("requested review from @{}", name("requested_reviewer")?),
        "review_request_removed" => {
            format!("removed review request for @{}", name("requested_reviewer")?)
        }
        "assigned" => format!("assigned to @{}", name("assignee")?),
        "unassigned" => format!("unassigned @{}", name("assignee")?),
        "convert_to_draft" => "marked this merge request as **draft**".into(),
        "ready_for_review" => "marked this merge request as **ready**".into(),
        "renamed" => {
            let [from, to] = ["from", "to"].map(|key| event["rename"][key].as_str().unwrap());
            format!("changed title from **{{-{from}-}}** to **{{+{to}+}}**")
        }
        "referenced" => format!("mentioned in commit {}", event["commit_id"].as_str()?),
        // A story may give the text itself.
        "system_note" => event["body"].as_str()?.into(),
        _ => return None,
    })
}

/// An entry of `resource_KIND_events`, with its kind.
fn resource_event(event: &Value) -> Option<Value> {
    let name = event["event"].as_str()?;
    let action = if name.starts_with("un") || name.starts_with("de") { "remove" } else { "add" };
    let mut entry = match name {
        "closed" | "reopened" | "merged" => json!({ "kind": "state", "state": name }),
        "labeled" | "unlabeled" => {
            json!({ "kind": "label", "action": action, "label": { "name": event["label"]["name"] } })
        }
        "milestoned" | "demilestoned" => {
            json!({ "kind": "milestone", "action": action, "milestone": event["milestone"] })
        }
        _ => return None,
    };
    entry["id"] = event["id"].clone();
    entry["created_at"] = event["created_at"].as_str()?.replace('Z', ".250Z").into();
    entry["user"] = json!({ "id": event["actor"]["id"], "username": event["actor"]["login"] });
    Some(entry)
}
