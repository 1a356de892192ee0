//! REST objects, as backups hold them, turned into the nodes that GraphQL shows for the same
//! history.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnaround::testing::model::GraphCommit;

use crate::dashboard::graph::ancestors;
use crate::dashboard::history::stamp;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn big(id: &Value) -> Value {
    id.as_i64().map(|id| id.to_string()).into()
}

fn upper(text: &Value) -> Value {
    text.as_str().map(str::to_uppercase).into()
}

pub fn actor(user: &Value) -> Value {
    match user["login"].as_str() {
        None | Some("ghost") => Value::Null,
        Some(login) => json!({
            "__typename": user["type"],
            "login": login.trim_end_matches("[bot]"),
            "databaseId": user["id"],
        }),
    }
}

pub fn milestone(rest: &Value) -> Value {
    json!({
        "__typename": "Milestone",
        "number": rest["number"],
        "title": rest["title"],
        "closed": rest["state"] == "closed",
        "createdAt": rest["created_at"],
        "updatedAt": rest["updated_at"],
        "closedAt": rest["closed_at"],
        "dueOn": rest["due_on"],
    })
}

pub fn item(repo: &str, backup: &Value) -> Value {
    let is_pull = backup.get("pull").is_some();
    let rest = &backup[if is_pull { "pull" } else { "issue" }];
    let id = format!("{repo}#{}", rest["number"]);
    let label = |label: &Value| json!({ "__typename": "Label", "name": label["name"] });
    let mut node = json!({
        "__typename": if is_pull { "PullRequest" } else { "Issue" },
        "id": id,
        "number": rest["number"],
        "title": rest["title"],
        "state": if rest["merged_at"].is_null() { upper(&rest["state"]) } else { "MERGED".into() },
        "closed": rest["state"] == "closed",
        "createdAt": rest["created_at"],
        "updatedAt": rest["updated_at"],
        "closedAt": rest["closed_at"],
        "stateReason": upper(&rest["state_reason"]),
        "mergedAt": rest["merged_at"],
        "isDraft": rest["draft"],
        "baseRefName": rest["base"]["ref"],
        "headRefName": rest["head"]["ref"].as_str().unwrap_or("change"),
        "isCrossRepository": rest["head"]["label"].as_str().map(|label| label.split(':').next())
            != rest["base"]["label"].as_str().map(|label| label.split(':').next()),
        "authorAssociation": association(rest),
        "reviewDecision": rest["review_decision"],
        "reviewRequests": requests(rest),
        "assignees": Vec::from_iter(list(&rest["assignees"]).iter().map(actor)),
        "additions": rest["additions"],
        "deletions": rest["deletions"],
        "author": actor(&rest["user"]),
        "mergedBy": actor(&rest["merged_by"]),
        "labels": Vec::from_iter(list(&rest["labels"]).iter().map(label)),
        "milestone": rest["milestone"].as_object().map(|_| milestone(&rest["milestone"])),
        "timelineItems": Vec::from_iter(list(&backup["events"]).iter().filter_map(event)),
        "reviews": reviews(backup),
        "reviewThreads": threads(&id, backup),
    });
    node.as_object_mut().unwrap().append(code(repo, rest, backup).as_object_mut().unwrap());
    node
}

fn code(repo: &str, rest: &Value, backup: &Value) -> Value {
    let file = |file: &Value| {
        json!({
            "__typename": "PullRequestChangedFile",
            "path": file["filename"], "additions": file["additions"], "deletions": file["deletions"],
        })
    };
    let files = backup["files"].as_array();
    json!({
        "url": format!("https://github.com/{repo}/pull/{}", rest["number"]),
        "body": rest["body"].as_str().unwrap_or_default(),
        "headRefOid": rest["head"]["sha"].as_str().unwrap_or_default(),
        "mergeCommit": rest["merge_commit_sha"].as_str().map(|oid| json!({ "__typename": "Commit", "oid": oid })),
        "mergeable": match rest["mergeable"].as_bool() {
            None => "UNKNOWN",
            Some(true) => "MERGEABLE",
            Some(false) => "CONFLICTING",
        },
        "changedFiles": rest["changed_files"].as_u64().or(files.map(|it| it.len() as u64)).unwrap_or(1),
        "files": files.map(|files| Vec::from_iter(files.iter().map(file))),
        "commits": checked_commits(repo, backup),
    })
}

/// The rollup has each check's last attempt, and the suites have them all.
fn checked_commits(repo: &str, backup: &Value) -> Vec<Value> {
    let run = |run: &Value| {
        json!({
            "__typename": "CheckRun",
            "databaseId": run["id"], "name": run["name"], "conclusion": upper(&run["conclusion"]),
            "startedAt": run["started_at"], "completedAt": run["completed_at"],
            "isRequired": run["name"] != "optional",
            "checkSuite": {"databaseId": run["check_suite"]["id"]},
        })
    };
    let checked = |event: &Value| {
        let runs = list(&backup["check_runs"]).iter().filter(|it| it["head_sha"] == event["sha"]);
        let id = format!("{repo}@{}", event["sha"].as_str().unwrap_or_default());
        let (mut last, mut suites) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for rest in runs {
            last.insert(rest["name"].as_str(), run(rest));
            suites
                .entry(rest["check_suite"]["id"].as_i64().unwrap_or(0))
                .or_default()
                .push(run(rest));
        }
        let rollup = json!({
            "__typename": "StatusCheckRollup", "id": format!("{id}/rollup"), "contexts": Vec::from_iter(last.values()),
        });
        let suite = |(suite, runs)| json!({ "__typename": "CheckSuite", "id": format!("{id}/{suite}"), "checkRuns": runs });
        json!({ "__typename": "PullRequestCommit", "commit": {
            "__typename": "Commit",
            "id": id,
            "oid": event["sha"],
            "statusCheckRollup": (!last.is_empty()).then_some(rollup),
            "checkSuites": Vec::from_iter(suites.into_iter().map(suite)),
        }})
    };
    list(&backup["events"]).iter().filter(|it| it["event"] == "committed").map(checked).collect()
}

fn association(rest: &Value) -> &str {
    rest["author_association"].as_str().unwrap_or("MEMBER")
}

fn requests(rest: &Value) -> Vec<Value> {
    let team = |team: &Value| json!({ "__typename": "Team", "slug": team["slug"] });
    let people = list(&rest["requested_reviewers"]).iter().map(actor);
    let asked = people.chain(list(&rest["requested_teams"]).iter().map(team));
    asked.map(|who| json!({ "__typename": "ReviewRequest", "requestedReviewer": who })).collect()
}

fn commit(rest: &Value) -> Value {
    let signature = |rest: &Value| {
        let user = actor(&rest["user"]);
        json!({ "__typename": "GitActor", "name": rest["name"], "email": rest["email"], "user": user })
    };
    json!({
        "__typename": "Commit",
        "oid": rest["sha"],
        "committedDate": rest["committer"]["date"],
        "authoredDate": rest["author"].get("date").unwrap_or(&rest["committer"]["date"]),
        "messageHeadline": rest["message"].as_str().and_then(|m| m.lines().next()).unwrap_or_default(),
        "messageBody": rest["message"].as_str().and_then(|m| m.split_once('\n')).map_or("", |it| it.1.trim()),
        "author": signature(&rest["author"]),
        "committer": signature(&rest["committer"]),
    })
}

fn event(rest: &Value) -> Option<Value> {
    let reviewer = match rest["requested_team"]["slug"].as_str() {
        Some(slug) if slug.starts_with("ent:") => {
            json!({ "__typename": "EnterpriseTeam", "slug": slug })
        }
        Some(slug) => json!({ "__typename": "Team", "slug": slug }),
        None => actor(&rest["requested_reviewer"]),
    };
    let name = match rest["event"].as_str()? {
        "committed" => "PullRequestCommit".into(),
        "commented" => "IssueComment".into(),
        "renamed" => "RenamedTitleEvent".into(),
        "reviewed" | "line-commented" => return None,
        name => {
            let words = name.split(['_', '-']).map(|word| word[..1].to_uppercase() + &word[1..]);
            words.collect::<String>() + "Event"
        }
    };
    let dismissed = &rest["dismissed_review"];
    let landed =
        rest["commit_id"].as_str().map(|oid| json!({ "__typename": "Commit", "oid": oid }));
    Some(json!({
        "__typename": name,
        "createdAt": rest["created_at"],
        "actor": actor(&rest["actor"]),
        "author": actor(&rest["user"]),
        "fullDatabaseId": big(&rest["id"]),
        "body": rest["body"].as_str().unwrap_or_default(),
        "authorAssociation": association(rest),
        "commit": if name == "MergedEvent" { landed.clone() } else { Some(commit(rest)) },
        "closer": landed,
        "reason": rest["reason"],
        "previousTitle": rest["rename"]["from"],
        "previousRefName": rest["old_base"],
        "oldBase": rest["old_base"],
        "requestedReviewer": reviewer,
        "assignee": actor(&rest["assignee"]),
        "label": { "__typename": "Label", "name": rest["label"]["name"] },
        "milestoneTitle": rest["milestone"]["title"],
        "previousReviewState": upper(&dismissed["state"]),
        "review": review_ref(&dismissed["review_id"]),
    }))
}

fn review_ref(id: &Value) -> Value {
    id.as_i64()
        .map(|_| json!({ "__typename": "PullRequestReview", "fullDatabaseId": big(id) }))
        .into()
}

/// A reply in a thread is a review of its own, which the REST timeline omits.
fn reviews(backup: &Value) -> Vec<Value> {
    let mut by_id = BTreeMap::new();
    let listed = list(&backup["events"]).iter().filter(|event| event["event"] == "reviewed");
    let listed =
        listed.map(|r| (&r["id"], upper(&r["state"]), &r["submitted_at"], r["body"].as_str(), r));
    let implied = list(&backup["comments"]).iter();
    let implied = implied
        .map(|c| (&c["pull_request_review_id"], "COMMENTED".into(), &c["created_at"], None, c));
    for (id, state, at, body, rest) in listed.chain(implied) {
        let Some(key) = id.as_i64() else { continue };
        by_id.entry(key).or_insert_with(|| {
            json!({
                "__typename": "PullRequestReview",
                "fullDatabaseId": big(id),
                "state": state,
                "submittedAt": at,
                "body": body.unwrap_or_default(),
                "authorAssociation": association(rest),
                "author": actor(&rest["user"]),
            })
        });
    }
    by_id.into_values().collect()
}

fn threads(item_id: &str, backup: &Value) -> Vec<Value> {
    let mut by_first: BTreeMap<i64, Vec<Value>> = BTreeMap::new();
    for rest in list(&backup["comments"]) {
        let first = rest["in_reply_to_id"].as_i64().or(rest["id"].as_i64()).unwrap();
        by_first.entry(first).or_default().push(json!({
            "__typename": "PullRequestReviewComment",
            "fullDatabaseId": big(&rest["id"]),
            "state": "SUBMITTED",
            "authorAssociation": association(rest),
            "createdAt": rest["created_at"],
            "author": actor(&rest["user"]),
            "pullRequestReview": review_ref(&rest["pull_request_review_id"]),
        }));
    }
    let thread = |(first, comments)| {
        json!({
            "__typename": "PullRequestReviewThread", "id": format!("{item_id}/{first}"),
            "isResolved": false, "isOutdated": false, "comments": comments,
        })
    };
    by_first.into_iter().map(thread).collect()
}

/// The commit with the first page of its history, or null.
pub fn history(commits: &[GraphCommit], oid: &str) -> Value {
    let node = |commit: &GraphCommit| {
        let parents =
            commit.parents.iter().map(|oid| json!({ "__typename": "Commit", "oid": oid }));
        json!({
            "__typename": "Commit", "oid": commit.hash, "committedDate": stamp(commit.at),
            "parents": { "nodes": Vec::from_iter(parents) },
        })
    };
    let nodes = Vec::from_iter(ancestors(commits, oid).take(100).map(node));
    (!nodes.is_empty())
        .then(|| json!({ "__typename": "Commit", "history": { "nodes": nodes } }))
        .into()
}
