//! Reading projects: merge requests with their notes, and what GitLab has beside them.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use serde_json::{Value, json};

use super::fake::FakeGitlab;
use super::nodes::person;
use super::{PROJECT, Rig};
use crate::dashboard::history::stamp;
use crate::forges::{list, queue, settles_on};
use crate::support::Server;
use crate::sync::same_second::{assert_shows_the_second, twins};
use crate::sync::story::{Story, hour, user};

const HOUR: i64 = 3600;

async fn pull(server: &Server, number: i64) -> Value {
    server.json(&format!("/api/v1/repos/{PROJECT}/pulls/{number}")).await
}

fn now() -> String {
    stamp(chrono::Utc::now())
}

fn noted(story: Story, actor: &str, at: i64, text: &str) -> Story {
    story.event("system_note", actor, at, json!({ "body": text }))
}

/// A draft for two hours, a request for changes at 5, a push at 6, an approval at 9 and a merge at 10.
fn two_rounds(number: i64) -> Story {
    let story = Story::pull(number, "ann", 0).event("ready_for_review", "ann", 2, json!({}));
    let story = story.request("bob", 2).review("bob", 5, "CHANGES_REQUESTED").commit(6);
    let story = noted(story, "ann", 7, "did something that a later GitLab has learnt to do");
    story.review("bob", 9, "APPROVED").merged("cat", 10)
}

async fn assert_two_rounds(server: &Server, number: i64) {
    let pull = pull(server, number).await;
    let fields = ["time_to_merge", "open_to_merge", "first_review", "rounds"];
    assert_eq!(
        fields.map(|field| pull[field].as_i64().unwrap()),
        [8 * HOUR, 10 * HOUR, 3 * HOUR, 2]
    );
    let turns = ["on_reviewers", "on_author", "on_merge"].map(|turn| &pull["stage_times"][turn]);
    assert_eq!(turns, [6 * HOUR, HOUR, HOUR].map(Value::from).each_ref());
    assert_eq!(pull["requests"][0]["response_time"], 3 * HOUR);
}

#[tokio::test]
async fn notes_give_the_figures_and_the_queue() {
    let rig = Rig::new().await;
    let approved = |number| Story::pull(number, "ann", 0).review("bob", 1, "APPROVED");
    let mut crowded = Story::pull(7, "ann", 0);
    for at in 1..=120 {
        crowded = crowded.comment("bob", at, "One more thing");
    }
    let mut summed_up = approved(8);
    summed_up.events[0]["body"] = "The tests convince me.".into();
    for story in [
        two_rounds(1),
        Story::pull(2, "ann", 0).request("bob", 1).request("cat", 1),
        // Whoever has reviewed stays among the reviewers.
        Story::pull(3, "ann", 0).request("bob", 1).on_line("bob", 2, false),
        approved(4),
        noted(approved(5), "ann", 2, "reset approvals from @bob by pushing to the branch"),
        // A person's words are no system note.
        Story::pull(6, "ann", 0).comment("bob", 1, "approved this merge request"),
        crowded.commit(121),
        summed_up.merged("ann", 2),
        Story::pull(9, "ann", 0)
            .closed("ann", 1)
            .event("reopened", "ann", 3, json!({}))
            .merged("bob", 4),
    ] {
        rig.gitlab.world().put(PROJECT, story);
    }
    assert!(rig.sync(&format!("{}/{PROJECT}", rig.gitlab.url)).await.contains("9 new"));

    let server = rig.test.cli().serve().await;
    assert_two_rounds(&server, 1).await;
    let turns = [
        "reviewers: bob cat",
        "author: ann",
        "merge: ann",
        "reviewers: bob",
        "author: ann",
        "reviewers:",
    ];
    assert_eq!(queue(&server).await, (2..).zip(turns.map(str::to_owned)).collect());
    assert_eq!(pull(&server, 7).await["events"].as_array().unwrap().len(), 1 + 120 + 1);
    let summed_up = &pull(&server, 8).await["reviewers"][0];
    assert_eq!([&summed_up["reviews"], &summed_up["comments"]], [1, 0]);
    assert_eq!(pull(&server, 9).await["time_to_merge"], 2 * HOUR, "only REST tells of a close");
}

#[tokio::test]
async fn the_next_sync_replaces_what_was_read_between_two_changes_of_one_second() {
    let rig = Rig::new().await;
    for story in twins() {
        rig.gitlab.world().put(PROJECT, story);
        rig.sync(PROJECT).await;
    }
    assert_shows_the_second(&rig.test.cli().serve().await, PROJECT).await;
}

#[tokio::test]
async fn issue_5_and_merge_request_5_stay_apart() {
    let rig = Rig::new().await;
    let issue = Story::issue(5, "bob", 0).set("title", "An open issue").in_milestone(1, 1);
    rig.gitlab.world().put(PROJECT, issue);
    rig.gitlab.world().put(PROJECT, two_rounds(5).set("title", "A change").in_milestone(1, 11));
    rig.sync(PROJECT).await;

    let (server, root) = (rig.test.cli().serve().await, format!("{}/{PROJECT}/-", rig.gitlab.url));
    assert_two_rounds(&server, 5).await;
    assert_eq!(pull(&server, 5).await["url"], format!("{root}/merge_requests/5"));
    let milestone = &server.json("/api/v1/milestones").await["milestones"][0];
    assert_eq!([&milestone["open"], &milestone["closed"]], [1, 1]);
    let page = server.text(&format!("/repos/{PROJECT}/milestones/1")).await;
    let own = server.text(&format!("/repos/{PROJECT}/pulls/5")).await;
    assert!(own.contains(&format!("Merge request {PROJECT}!5")) && own.contains("Open on GitLab"));
    let found = server.json(&format!("/api/v1/pulls?range=all&q={root}/merge_requests/5")).await;
    assert_eq!(found["pulls"][0]["title"], "A change");
    for part in [
        "An open issue",
        "Issue #5",
        "Merge request !5",
        &format!("{root}/issues/5"),
        &format!("{root}/milestones/1"),
    ] {
        assert!(page.contains(part), "{part} in {page}");
    }
}

#[tokio::test]
async fn a_group_brings_its_projects_teams_files_pipelines_and_rules() {
    let rig = Rig::new().await;
    {
        let mut world = rig.gitlab.world();
        world.put("acme/tools", Story::pull(1, "bob", 0).merged("ann", 1));
        world.group("acme/platform")["groupMembers"] = json!([{ "user": person(&user("ann")) }]);
        let rule =
            json!({ "rule_type": "regular", "approvals_required": 2, "protected_branches": [] });
        world.approval_rules = Some(json!([rule]));
        let owners = json!({ "path": ".gitlab/CODEOWNERS", "rawTextBlob": "[Data] @cat\ndb/" });
        world.project(PROJECT)["repository"]["blobs"] = json!([owners]);
        world.put(PROJECT, Story::pull(2, "ann", 0).review("bob", 1, "APPROVED"));
        let story =
            Story::pull(3, "ann", 0).review("bob", 1, "APPROVED").review("cat", 2, "APPROVED");
        let pull = world.put(PROJECT, story);
        pull["diffStats"] = json!([{ "path": "db/1.sql", "additions": 3, "deletions": 3 }]);
        let job = |id: i64| {
            json!({
                "id": format!("gid://gitlab/Ci::Build/{id}"), "name": format!("job {id}"),
                "status": if id > 100 { "FAILED" } else { "SUCCESS" }, "allowFailure": id == 101,
                "startedAt": hour(0), "finishedAt": hour(1),
            })
        };
        pull["headPipeline"] = json!({
            "id": "gid://gitlab/Ci::Pipeline/9", "iid": "9", "sha": pull["diffHeadSha"], "status": "FAILED",
            "createdAt": hour(0), "updatedAt": hour(1), "mergeRequestEventType": "DETACHED",
            "project": { "fullPath": PROJECT }, "jobs": Vec::from_iter((1..=102).map(job)),
        });
        pull["pipelines"] = json!([pull["headPipeline"]]);
    }
    let server = rig.cli().env("TURNAROUND_SYNC_INTERVAL", "1").arg("acme/*").serve().await;

    // One approval is not enough, and a job that must pass has failed.
    let turns = [(2, "reviewers:".to_owned()), (3, "author: ann".to_owned())];
    settles_on(&turns.into(), async || queue(&server).await).await;
    let facts = async || {
        let pull = pull(&server, 3).await;
        let checks = list(&pull["pushes"][0]["checks"]);
        let required = checks.iter().filter(|check| check["required"] == true).count();
        json!([pull["team"], pull["dimensions"]["code_owner"], checks.len(), required])
    };
    settles_on(&json!([["platform"], ["@cat"], 102, 101]), facts).await;
    let merged = async || server.json("/api/v1/time-to-merge?range=all").await["merged"].take();
    settles_on(&json!(1), merged).await;

    // A survey finds a later change.
    rig.gitlab.world().put(PROJECT, two_rounds(4).set("updated_at", now()));
    settles_on(&json!(2), merged).await;
}

#[tokio::test]
async fn a_field_that_an_edition_lacks_costs_only_its_own_figure() {
    let rig = Rig::new().await;
    rig.gitlab.world().put(PROJECT, two_rounds(1));
    rig.gitlab.world().lacks = vec!["diffStatsSummary", "mergeRequestInteraction", "diffStats"];
    rig.sync(PROJECT).await;
    let server = rig.test.cli().serve().await;
    assert_two_rounds(&server, 1).await;
    assert_eq!(pull(&server, 1).await["lines"], Value::Null);
}

#[tokio::test]
async fn a_query_that_is_too_complex_is_split() {
    let rig = Rig::new().await;
    (1..=3).for_each(|number| _ = rig.gitlab.world().put(PROJECT, two_rounds(number)));
    rig.gitlab.world().most_complexity = 100;
    assert!(rig.sync(PROJECT).await.contains("3 new"));
    assert!(rig.gitlab.world().requests.contains(&"MoreNotes".into()));
    assert_two_rounds(&rig.test.cli().serve().await, 2).await;
}

#[tokio::test]
async fn a_project_that_has_moved_keeps_its_history() {
    let rig = Rig::new().await;
    rig.gitlab.world().put("acme/old", two_rounds(1));
    rig.sync("acme/old").await;
    {
        let mut world = rig.gitlab.world();
        let project = world.project("acme/old");
        (project["formerPath"], project["fullPath"]) = ("acme/old".into(), PROJECT.into());
    }
    rig.sync("acme/old").await;
    let server = rig.test.cli().serve().await;
    assert_two_rounds(&server, 1).await;
    assert_eq!(server.json("/api/v1/choices?field=repo").await["values"], json!([PROJECT]));
}

#[tokio::test]
async fn a_groups_milestone_counts_where_it_is_used_and_follows_its_issues() {
    let (rig, issue) = (Rig::new().await, Story::issue(1, "bob", 0).in_milestone(1, 1));
    let put = |issue: Story, title: &str| {
        let mut world = rig.gitlab.world();
        let shared = &mut world.put(PROJECT, issue)["milestone"];
        (shared["projectMilestone"], shared["title"]) = (false.into(), title.into());
        shared["updatedAt"] = if title == "v1" { hour(0) } else { now() }.into();
        let (used, mut unused) = (shared.clone(), shared.clone());
        (unused["id"], unused["title"]) =
            ("gid://gitlab/Milestone/2".into(), "Another project's".into());
        world.project(PROJECT)["milestones"] = json!([used, unused]);
    };
    let shown = async || {
        rig.sync(PROJECT).await;
        let all = rig.test.cli().serve().await.json("/api/v1/milestones").await;
        let row = |one: &Value| json!([one["title"], one["open"], one["closed"]]);
        Value::from_iter(list(&all["milestones"]).iter().map(row))
    };
    put(issue.clone(), "v1");
    assert_eq!(shown().await, json!([["v1", 1, 0]]));
    put(issue.closed("bob", 5).set("updated_at", now()), "Spring");
    assert_eq!(shown().await, json!([["Spring", 0, 1]]));
}

#[tokio::test]
async fn a_merge_request_that_fails_is_named_and_the_rest_is_read() {
    let rig = Rig::new().await;
    (1..=3).for_each(|number| _ = rig.gitlab.world().put(PROJECT, two_rounds(number)));
    rig.gitlab.world().broken = Some("2");
    let output = rig.cli().args(["sync", PROJECT]).run().await.failure();
    assert!(output.stdout.contains("2 new") && output.stderr.contains("!2"), "{output:?}");
    rig.gitlab.world().broken = None;
    assert!(rig.sync(PROJECT).await.contains("1 new"));
}

#[tokio::test]
async fn a_rate_limit_and_a_short_outage_are_waited_out() {
    let rig = Rig::new().await;
    rig.gitlab.world().put(PROJECT, two_rounds(1));
    let limit = (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "2")], "Retry later");
    rig.gitlab.world().faults =
        vec![StatusCode::BAD_GATEWAY.into_response(), limit.into_response()];
    let output = rig.cli().args(["sync", PROJECT]).run().await.success();
    assert!(output.stdout.contains("1 new"), "{output:?}");
    assert!(output.stderr.contains("for GitLab's rate limit"), "{output:?}");
}

#[tokio::test]
async fn the_token_follows_no_redirect_to_another_host() {
    let (rig, other) = (Rig::new().await, FakeGitlab::start().await);
    let redirect = Redirect::temporary(&format!("{}/api/graphql", other.url));
    rig.gitlab.world().faults.push(redirect.into_response());
    let said = rig.cli().args(["sync", PROJECT]).run().await.failure().stderr;
    assert!(said.contains("check GITLAB_URL"), "{said}");
    assert_eq!(other.world().requests, [""; 0]);
}
