//! GraphQL edges, GH Archive hours and migration archives, and files with one bad entry.

use serde_json::{Value, json};
use turnaround::testing::files::{Context, parse_repo};

use super::{at, gzip, read, read_as};

fn node(number: i32) -> Value {
    json!({
        "number": number, "url": format!("https://github.com/acme/api/pull/{number}"),
        "title": "Cache", "state": "OPEN", "author": {"login": "ana"},
        "createdAt": "2026-03-02T09:00:00Z",
    })
}

fn feed_line(kind: &str, repo: &str, payload: Value) -> String {
    let line = json!({
        "id": "41", "type": kind, "actor": {"id": 2, "login": "bo"}, "public": true,
        "repo": {"id": repo.len(), "name": repo}, "created_at": "2026-03-02T11:00:00Z",
        "payload": payload,
    });
    format!("{line}\n")
}

#[test]
fn a_bad_node_is_refused_alone_in_every_wrapping() {
    let mut nodes = [node(1), node(2), node(3)];
    nodes[1]["createdAt"] = "yesterday".into();
    let edges = nodes.clone().map(|node| json!({"cursor": "c", "node": node}));
    for file in [
        json!(nodes).to_string(),
        json!(edges).to_string(),
        json!({"data": {"repository": {"pullRequests": {"edges": edges}}}}).to_string(),
        json!({"data": {"search": {"nodes": nodes}}}).to_string(),
        format!("{}\n{{\"number\": 2, \"tit\n{}\n", nodes[0], nodes[2]),
        json!([nodes[0], 7, nodes[2]]).to_string(),
    ] {
        let reading = read(&file);
        assert_eq!((reading.numbers(), reading.refused.len()), (vec![1, 3], 1), "{file}");
    }
}

#[test]
fn an_hour_of_gh_archive_gives_its_pull_requests_and_skips_other_events() {
    let pull = |repo: &str| {
        json!({
            "number": 7, "html_url": format!("https://github.com/{repo}/pull/7"), "title": "Cache",
            "user": {"login": "ana", "id": 1}, "state": "open",
            "created_at": "2026-03-02T09:00:00Z", "updated_at": "2026-03-02T11:00:00Z",
        })
    };
    let review = json!({
        "id": 5, "user": {"login": "bo", "id": 2}, "state": "approved",
        "submitted_at": "2026-03-02T11:00:00Z",
    });
    let reviewed = |pull| json!({"action": "created", "pull_request": pull, "review": review});
    let hour = gzip(
        [
            feed_line("WatchEvent", "acme/api", json!({"action": "started"})),
            feed_line("PullRequestReviewEvent", "acme/api", reviewed(pull("acme/api"))),
            feed_line("PullRequestReviewEvent", "other/site", reviewed(json!({"number": 8}))),
        ]
        .concat(),
    );
    let all = read(&hour);
    assert_eq!((all.numbers(), all.refused.len()), (vec![7, 8], 0));
    let context = Context { repo: parse_repo("acme/api"), ..Context::default() };
    let picked = read_as("2026-03-02-11.json.gz", &hour, &context);
    assert_eq!(picked.story(), ["bo reviewed"]);
    assert_eq!(picked.header().opened.earliest, at("09:00"));
}

#[test]
fn a_migration_archive_names_people_and_labels_by_their_addresses() {
    let reading = read(
        json!([{
            "type": "pull_request", "url": "https://github.com/acme/api/pull/7", "title": "Cache",
            "user": "https://github.com/ana", "repository": "https://github.com/acme/api",
            "labels": ["https://github.com/acme/api/labels/needs%20docs"],
            "base": {"ref": "main"}, "head": {"ref": "cache"}, "work_in_progress": false,
            "created_at": "2026-03-02T10:00:00+01:00", "merged_at": "2026-03-02T11:00:00Z",
            "closed_at": "2026-03-02T11:00:00Z",
        }])
        .to_string(),
    );
    let header = reading.header();
    assert_eq!((header.author.login.as_str(), header.opened.earliest), ("ana", at("09:00")));
    assert_eq!(header.merged.unwrap().earliest, at("11:00"));
    assert_eq!(header.labels.as_ref().unwrap().value, ["needs docs"]);
}

#[test]
fn a_timeline_entry_that_only_wraps_comments_on_code_is_read() {
    let comment = json!({
        "id": 3, "user": {"login": "bo", "id": 2}, "created_at": "2026-03-02T11:00:00Z",
        "html_url": "https://github.com/acme/api/pull/7#discussion_r3",
    });
    let timeline = json!([
        {"event": "line-commented", "comments": [comment]},
        {"event": "commit-commented", "comments": [comment]},
    ]);
    let reading = read(timeline.to_string());
    assert_eq!((reading.numbers(), reading.story()), (vec![7], vec!["bo line_commented".into()]));
}
