//! Tags, releases and deployments from the fake GitLab.

use serde_json::json;

use super::{PROJECT, Rig};
use crate::dashboard::graph::{Graph, hash};
use crate::dashboard::site::assert_has;
use crate::sync::story::{Story, hour};

#[tokio::test]
async fn a_squashed_fast_forward_ships_with_its_release_and_its_deployment() {
    let rig = Rig::new().await;
    {
        let mut world = rig.gitlab.world();
        world.commits = Graph::of(["a b"]).0.commits;
        let pull = world.put(PROJECT, Story::pull(1, "ann", 0).commit(1).merged("bob", 2));
        (pull["mergeCommitSha"], pull["squash_commit_sha"]) = (json!(null), hash("b").into());
        let project = world.project(PROJECT);
        project["tags"] =
            json!([{ "name": "v1.0", "commit": { "id": hash("b"), "committed_date": hour(2) } }]);
        project["releases"] = json!([{ "tag_name": "v1.0", "released_at": hour(7) }]);
        project["deployments"] = json!([{
            "id": 5, "sha": hash("b"), "status": "success", "environment": { "name": "production" },
            "updated_at": hour(99), "deployable": { "finished_at": hour(9) },
        }]);
    }
    rig.sync(PROJECT).await;
    let server = rig.test.cli().serve().await;
    assert_has!(server.json(&format!("/api/v1/repos/{PROJECT}/pulls/1")).await, {
        "shipped": {"id": "gitlab-5", "at": hour(9)}, "dimensions": {"release": ["v1.0"]},
    });
    assert!(server.text(&format!("/repos/{PROJECT}/releases/v1.0")).await.contains("!1"));
}
