//! Tags, releases and deployments, from the fake GitHub and from its webhooks.

use serde_json::{Value, json};

use super::Rig;
use super::story::{REPO, Story, hour, repository};
use super::webhooks::{deliver, without_token};
use crate::dashboard::graph::{Graph, hash};
use crate::dashboard::history::time;
use crate::dashboard::site::assert_has;
use crate::support::{Server, eventually};

/// Pull requests 1 to 3 were merged at those hours, as the commits `b`, `c` and `d`.
async fn rig() -> Rig {
    let story = |(number, commit)| {
        Story::pull(number, "ann", 0).merged("bob", number).set("merge_commit_sha", hash(commit))
    };
    let rig = Rig::new(&Vec::from_iter((1..).zip(["b", "c", "d"]).map(story))).await;
    rig.github.change(|world| world.repo(REPO).commits = Graph::of(["a b c d"]).0.commits);
    rig
}

async fn delivery(server: &Server) -> Value {
    server.json("/api/v1/delivery?from=2020-01-01").await
}

/// The statuses are in order of time, each at its hour.
fn deployment(id: i64, commit: &str, state: &str, statuses: &[(&str, i64)]) -> Value {
    let listed =
        statuses.iter().rev().map(|(state, at)| json!({ "state": state, "createdAt": hour(*at) }));
    json!({
        "databaseId": id, "commitOid": hash(commit), "environment": "Production", "state": state,
        "createdAt": hour(id), "statuses": Vec::from_iter(listed),
    })
}

#[tokio::test]
async fn tags_ship_when_published_and_deployments_at_their_first_success() {
    let rig = rig().await;
    rig.github.change(|world| {
        world.hides_deployments = true;
        let repo = world.repo(REPO);
        // The last two are on the second page.
        (0..100).for_each(|build| repo.tag(&format!("build{build}"), &hash("d"), None));
        repo.tag("v1.0", &hash("b"), Some(time(&hour(5))));
        repo.tag("v1.1", &hash("c"), None);
        repo.releases
            .push(json!({ "tagName": "v1.1", "publishedAt": hour(50), "isPrerelease": false }));
        repo.deployments = vec![
            deployment(40, "d", "FAILURE", &[("QUEUED", 40), ("FAILURE", 41)]),
            deployment(30, "d", "QUEUED", &[("QUEUED", 30)]),
            deployment(20, "c", "INACTIVE", &[("SUCCESS", 21), ("SUCCESS", 22), ("INACTIVE", 160)]),
            // GitHub has deleted its earlier statuses.
            deployment(10, "b", "INACTIVE", &[("INACTIVE", 21)]),
        ];
    });
    rig.sync().run().await.success();
    let server = rig.test.cli().serve().await;
    assert_has!(delivery(&server).await, {
        "deployments_hidden": [REPO],
        "services": [{"history": [{"name": "v1.1", "at": hour(50)}, {"name": "v1.0", "at": hour(5)}], "unshipped": 1}],
    });
    assert!(server.text("/delivery").await.contains("may not read"));

    rig.github.change(|world| world.hides_deployments = false);
    rig.sync().run().await.success();
    assert_has!(delivery(&server).await, {
        "deployments_hidden": [],
        "services": [{
            "history": [{"at": hour(21), "at_is_estimate": false}, {"at": hour(10), "at_is_estimate": true}],
            "waiting": [{"number": 3}],
        }],
    });
    // They began at the newest release and at the merge after it, and the second sync needed none.
    assert_eq!(rig.github.requests().iter().filter(|it| it.operation == "History").count(), 2);
}

#[tokio::test]
async fn only_the_webhook_of_a_success_is_a_shipment() {
    let rig = rig().await;
    rig.sync().run().await.success();
    assert_eq!(rig.count("commits").await, 0);
    let server = without_token(rig.test.cli()).serve().await;
    for (id, state) in [(1, "failure"), (2, "in_progress"), (3, "success")] {
        let payload = json!({
            "action": "created", "repository": repository(REPO),
            "deployment": { "id": id, "sha": hash("c"), "environment": "production" },
            "deployment_status": { "state": state, "created_at": hour(id) },
        });
        assert!(deliver(&server, "deployment_status", &payload).await < 300);
    }
    eventually("it is stored", async || rig.count("shipments").await > 0).await;
    rig.sync().run().await.success();
    assert_has!(delivery(&server).await["services"], [{"history": [{"id": "github-3", "pulls": 2}]}]);
}
