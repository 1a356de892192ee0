//! GraphQL replies and `gh` output that people saved.

use serde_json::{Value, json};
use turnaround::testing::graphql;
use turnaround::testing::model::{ApprovalPatterns, Body, Coverage, EventKind, Time};

use super::order::as_gh;
use super::story::{Story, hour};
use super::{Rig, assert_one_line, save};
use crate::support::shared;

fn at(hours: i64) -> Option<Time> {
    hour(hours).parse().ok()
}

fn just_before(hours: i64) -> Option<Time> {
    at(hours).map(|at| at - chrono::TimeDelta::seconds(1))
}

/// Decodes a pull request that was merged at hour 500, with these fields besides.
fn decode(fields: Value) -> (Coverage, Vec<EventKind>) {
    let mut node = as_gh(&Story::pull(1, "ann", 0).merged("bob", 500));
    let all = node.as_object_mut().unwrap();
    all.retain(|name, _| name != "reviews" && name != "comments");
    all.extend(fields.as_object().unwrap().clone());
    let reply = json!({ "data": { "search": { "edges": [{ "node": node }] } } });
    let decoded = graphql::decode(&reply, None, &ApprovalPatterns::default()).unwrap();
    let Body::Item(item) = &decoded.records[0].body else { panic!() };
    (item.coverage, item.events.iter().map(|event| event.kind).collect())
}

fn comment(hours: i64) -> Value {
    json!({ "__typename": "IssueComment", "createdAt": hour(hours), "body": "Hm", "author": { "login": "bob" } })
}

#[test]
fn a_source_covers_only_what_it_shows() {
    let bare = |name: &str| json!({ "__typename": name });
    let timeline = |nodes: Vec<Value>| json!({ "timelineItems": { "nodes": nodes } });
    let commit = || bare("PullRequestCommit");
    assert_eq!(decode(json!({})).0, Coverage::default());

    let (lists, _) = decode(json!({ "reviews": [], "comments": [comment(1)] }));
    assert_eq!(
        lists,
        Coverage { requests: None, states: None, ..Coverage::whole(at(500).unwrap()) }
    );

    let (whole, _) = decode(timeline(vec![commit(), comment(1), bare("SubscribedEvent")]));
    assert_eq!(whole, Coverage { reviews: None, ..Coverage::whole(at(500).unwrap()) });

    let (cut, _) = decode(timeline([commit()].into_iter().chain((1..100).map(comment)).collect()));
    assert_eq!(cut, Coverage { reviews: None, ..Coverage::whole(just_before(99).unwrap()) });

    let (timeless, _) =
        decode(timeline(vec![commit(), comment(3), bare("ReadyForReviewEvent"), comment(9)]));
    assert_eq!((timeless.states, timeless.requests), (just_before(3), at(500)));

    let (filtered, _) = decode(timeline(vec![comment(3)]));
    assert_eq!(filtered, Coverage { comments: at(500), ..Coverage::default() });

    let paged =
        |info: Value| decode(json!({ "comments": { "nodes": [comment(3)], "pageInfo": info } })).0;
    assert_eq!(paged(json!({ "hasNextPage": true })).comments, just_before(3));
    assert_eq!(paged(json!({ "hasNextPage": false, "hasPreviousPage": true })).comments, None);
}

#[test]
fn what_two_connections_show_is_one_event_and_a_pending_review_is_none() {
    let pending = json!({ "state": "PENDING", "submittedAt": null, "author": { "login": "bob" } });
    let (coverage, kinds) = decode(json!({
        "comments": { "nodes": [comment(1)] },
        "timelineItems": { "nodes": [comment(1)] },
        "reviews": { "nodes": [pending] },
        "reviewThreads": { "nodes": [{ "comments": { "nodes": [comment(2)] } }] },
    }));
    assert_eq!((coverage.reviews, kinds), (at(500), vec![EventKind::Commented]));
}

#[tokio::test]
async fn ghs_output_is_read_with_its_bots_and_ghosts_or_refused_with_advice() {
    let (rig, folder) = (Rig::new(&[]).await, tempfile::tempdir().unwrap());
    let import = async |value: Value| {
        rig.cli().arg("import").arg(save(folder.path(), "in.json", &value)).run().await
    };

    let undated =
        import(json!([{ "number": 4, "title": "Tidy", "state": "OPEN" }])).await.failure();
    let said = undated.stdout + &undated.stderr;
    assert!(said.contains("in.json") && said.contains(graphql::GH_FIELDS), "{said}");
    let error =
        import(json!({ "data": null, "errors": [{ "message": "Out of time" }] })).await.failure();
    assert!((error.stdout + &error.stderr).contains("Out of time"));
    assert_eq!(rig.count("repos").await, 0);

    let mut pulls = [1, 2, 3]
        .map(|n| as_gh(&Story::pull(n, "ann", 0).review("bob", 2, "APPROVED").merged("bob", 5)));
    pulls[1]["author"] = json!({ "is_bot": true, "login": "app/some-helper" });
    pulls[2]["author"] = json!({ "is_bot": true, "login": "app/" });
    (pulls[1]["number"], pulls[2]["number"]) = (2.0.into(), "3".into());
    import(json!(pulls)).await.success();
    assert_eq!(rig.count("pull_facts WHERE lifetime = 5 * 3600").await, 3);
    assert_eq!(rig.drafts_unknown().await, 3);
    assert_eq!(rig.count("pull_facts WHERE author_is_bot AND number = 2").await, 1);
    assert_eq!(rig.count("pull_facts WHERE author_id = 0 AND NOT author_is_bot").await, 1);
    assert_eq!(rig.count("actors WHERE login = 'some-helper[bot]'").await, 1);
}

#[tokio::test]
async fn a_wild_date_refuses_its_pull_request_unless_it_is_a_commits() {
    let (rig, folder) = (Rig::new(&[]).await, tempfile::tempdir().unwrap());
    let mut pulls = [1, 2, 3].map(|n| as_gh(&Story::pull(n, "ann", 0).comment("bob", 2, "Hm")));
    pulls[0]["createdAt"] = "9999-01-01T00:00:00Z".into();
    pulls[1]["comments"][0]["createdAt"] = "1970-01-01T00:00:00Z".into();
    pulls[2]["commits"] = json!([
        { "oid": "a1", "committedDate": "2525-01-01T00:00:00Z" },
        { "oid": "b2", "committedDate": hour(1) },
    ]);
    let file = save(folder.path(), "in.json", &json!(pulls));
    let output = rig.cli().arg("import").arg(file).run().await.failure();
    let said = output.stdout + &output.stderr;
    assert!(said.contains("9999-01-01 is not between 1990 and 2099; 2 of its 3"), "{said}");
    assert_eq!((rig.count("items").await, rig.count("items WHERE number = 3").await), (1, 1));
    assert_eq!(rig.count("events WHERE kind = 'committed'").await, 1);
}

#[tokio::test]
async fn a_host_with_a_port_is_one_host_in_every_format() {
    let (rig, folder) = (Rig::new(&[]).await, tempfile::tempdir().unwrap());
    let story =
        Story::pull(1, "ann", 0).set("html_url", "https://git.example:8443/acme/web/pull/1");
    let file = save(folder.path(), "in.json", &json!([as_gh(&story), story.item]));
    rig.cli().arg("import").arg(file).run().await.success();
    assert_eq!((rig.count("repos").await, rig.count("items").await), (1, 1));
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn mathlibs_replies_are_read_and_its_error_replies_refused() {
    let rig = Rig::new(&[]).await;
    let output =
        rig.cli().arg("import").arg(shared("data/mathlib-graphql.tar.gz")).run().await.failure();
    let said = output.stdout + &output.stderr;
    assert!(said.contains("13918.json") && said.contains("18527.json"), "{said}");
    assert_eq!(rig.count("pull_facts").await, 196);
    assert_eq!(rig.count("pull_facts WHERE state = 'open'").await, 121);
    assert_eq!(rig.count("pull_facts WHERE state = 'merged'").await, 4 + 67);
    assert_eq!(rig.count("events WHERE kind = 'reviewed'").await, 317);
    assert_eq!(rig.count("events WHERE verdict = 'approved'").await, 58);
    assert_eq!(rig.drafts_unknown().await, 3);
    assert_eq!(rig.count("actors WHERE login = 'github-actions[bot]' AND role = 'ci'").await, 1);

    let undated = rig.cli().arg("import").arg(shared("data/gh-pr-list.json")).run().await.failure();
    let said = undated.stdout + &undated.stderr;
    assert_one_line(said.lines().find(|line| line.contains("--json")).unwrap(), &["createdAt"]);
}
