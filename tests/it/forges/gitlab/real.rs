//! The fake serves a real history, and notes and webhooks that a real GitLab wrote.

use std::collections::BTreeMap;
use std::io::Read;

use serde_json::{Value, json};

use super::webhooks::deliver;
use super::{Rig, nodes};
use crate::dashboard::expected::assert_agrees;
use crate::forges::{WEBHOOK_SECRET, list, settles_on};
use crate::support::{eventually, shared};
use crate::sync::real::unpack;
use crate::sync::story::Story;

const SAVED: &str = "data/gitlab.tar.gz";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs ../shared"]
async fn secp256k1_fills_the_dashboards_within_its_budget_and_gives_the_expected_figures() {
    const SECP: &str = "bitcoin-core/secp256k1";
    let rig = Rig::new().await;
    for (path, backup) in unpack("data/secp256k1.tar.gz") {
        if !path.ends_with("state.json") {
            rig.gitlab.world().put(SECP, backup);
        }
    }
    rig.gitlab.world().project(SECP)["visibility"] = "public".into();
    rig.gitlab.world().holds = Some("Files");
    let sync = rig.cli().args(["sync", SECP]).spawn();
    let server = rig.test.cli().serve().await;
    let asks_for_files =
        async || rig.gitlab.world().requests.last().is_some_and(|it| it == "Files");
    eventually("the history is read", asks_for_files).await;

    let requests = rig.gitlab.world().requests.len();
    let merges = server.json("/api/v1/time-to-merge?range=all&bots=include").await;
    assert!(merges["merged"] == 944 && merges["first_review"]["count"] == 649, "{merges}");
    assert!(requests * 1000 <= 200 * 1308, "{requests} requests");
    rig.gitlab.world().holds = None;
    sync.wait().await.success();
    let all = rig.gitlab.world().requests.len();
    println!("1,308 merge requests took {requests} requests, and {all} with all that comes later");
    assert_agrees(&server, "secp256k1").await;
}

/// The notes in the saved replies, by the project's id and the merge request's number.
fn saved_notes() -> BTreeMap<(String, i64), BTreeMap<i64, Value>> {
    let file = std::fs::File::open(shared(SAVED)).unwrap();
    let (mut archive, mut lines) =
        (tar::Archive::new(flate2::read::GzDecoder::new(file)), String::new());
    for mut entry in archive.entries().unwrap().map(Result::unwrap) {
        if entry.path().unwrap().extension().is_some_and(|extension| extension == "jsonl") {
            entry.read_to_string(&mut lines).unwrap();
        }
    }
    let mut found = BTreeMap::<_, BTreeMap<_, _>>::new();
    for reply in serde_json::Deserializer::from_str(&lines).into_iter::<Value>().map(Result::unwrap)
    {
        let (url, body) = (reply["url"].as_str().unwrap(), &reply["body"]);
        let parts = Vec::from_iter(url.split('/').skip(6));
        let notes = body.as_array().map_or(std::slice::from_ref(body), Vec::as_slice);
        for note in notes.iter().filter(|_| url.contains("/notes")) {
            let kind =
                if note["system"] == true { "system" } else { note["type"].as_str().unwrap_or("") };
            let author = json!({ "id": note["author"]["id"], "login": note["author"]["username"] });
            let (id, text) = (note["id"].as_i64().unwrap(), note["body"].as_str().unwrap());
            let node = nodes::note(kind, id, &note["created_at"], &json!({ "user": author }), text);
            found.entry((parts[0].into(), parts[2].parse().unwrap())).or_default().insert(id, node);
        }
    }
    found
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn saved_notes_give_their_events() {
    let (rig, saved) = (Rig::new().await, saved_notes());
    assert_eq!(saved.values().map(BTreeMap::len).sum::<usize>(), 80);
    for ((project, number), notes) in saved {
        let story = Story::pull(number, "ann", 0).set("created_at", "2019-01-01T00:00:00Z");
        rig.gitlab.world().put(&format!("saved/{project}"), story)["notes"] =
            notes.into_values().collect();
    }
    rig.sync("saved/*").await;
    let server = rig.test.cli().serve().await;
    // These were counted by reading the notes.
    for (pull, expected) in [
        (
            "12345678/pulls/1",
            json!({ "assigned": 2, "unassigned": 1, "committed": 5, "ready_for_review": 1, "commented": 1, "merged": 1 }),
        ),
        ("12345678/pulls/3", json!({ "commented": 3, "assigned": 1, "merged": 1 })),
        ("12345678/pulls/4", json!({ "assigned": 1, "committed": 1 })),
        ("12345678/pulls/29", json!({ "reviewed": 1 })),
        ("12345678/pulls/37", json!({ "reviewed": 2, "review_dismissed": 1 })),
        (
            "14233409/pulls/1",
            json!({ "commented": 3, "committed": 1, "closed": 1, "reopened": 1, "merged": 1, "renamed": 10 }),
        ),
        ("14233409/pulls/19", json!({ "merged": 1, "commented": 1, "reviewed": 1 })),
    ] {
        let (pull, mut counts) =
            (server.json(&format!("/api/v1/repos/saved/{pull}")).await, json!({}));
        for event in &list(&pull["events"])[1..] {
            let count = &mut counts[event["kind"].as_str().unwrap()];
            *count = json!(count.as_i64().unwrap_or(0) + 1);
        }
        assert_eq!(counts, expected, "{}", pull["url"]);
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn saved_webhooks_have_the_merge_requests_that_they_name_read() {
    let (rig, bodies) = (Rig::new().await, unpack(SAVED));
    let named = [
        ("gitlab-org/hello-world", 1),
        ("group1/group2/group3/grp2repo", 1),
        ("packit-service/hello-world", 19),
        ("rathod.meetsatish/meet", 3),
        ("testing/packit/hello-there", 1),
        ("testing/packit/hello-there", 2),
    ];
    let with_pipelines = ["gitlab-org/gitlab-test", "redhat/centos-stream/rpms/luksmeta"];
    let projects = Vec::from_iter(named.iter().map(|(project, _)| *project).chain(with_pipelines));
    projects.iter().for_each(|project| _ = rig.gitlab.world().project(project));
    rig.cli().arg("sync").args(&projects).run().await.success();
    let cli = rig.cli().env("GITLAB_WEBHOOK_SECRET", WEBHOOK_SECRET).args(&projects);
    let server = cli.env("TURNAROUND_SYNC_INTERVAL", "86400").serve().await;
    for (project, number) in named {
        rig.gitlab.world().put(project, Story::pull(number, "ann", 0));
    }

    assert_eq!(bodies.len(), 18);
    for (path, body) in &bodies {
        let is_useless = path.ends_with("release.json") || path.ends_with("tag_push.json");
        let status = deliver(&server, &[("x-gitlab-token", WEBHOOK_SECRET)], body).await;
        assert_eq!(status, if is_useless { 200 } else { 202 }, "{path}");
    }
    let stored = async || {
        let name = |pull: &Value| format!("{}!{}", pull["repo"].as_str().unwrap(), pull["number"]);
        let pulls = server.json("/api/v1/pulls?range=all").await;
        std::collections::BTreeSet::from_iter(list(&pulls["pulls"]).iter().map(name))
    };
    settles_on(&named.map(|(project, number)| format!("{project}!{number}")).into(), stored).await;
}
