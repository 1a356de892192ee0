//! A fix is backported and released on Gitea.

use serde_json::json;

use super::repo::Repo;
use super::server::{Gitea, SCOPES};
use crate::dashboard::site::assert_has;
use crate::support::TestDb;

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_fix_ships_with_the_release_of_its_backport() {
    let (gitea, test) = (Gitea::start().await, TestDb::new().await);
    gitea.add_acme(&[], &["api"]).await;
    let repo = Repo { gitea: &gitea, name: "acme/api" };
    let release = async |tag: &str, branch: &str| {
        // Gitea's times are whole seconds.
        tokio::time::sleep(std::time::Duration::from_millis(1100)).await;
        repo.call("ines", "POST /releases", json!({ "tag_name": tag, "target_commitish": branch }))
            .await
    };
    release("v1.0.0", "main").await;
    repo.commit("ines", ["main", "1.x"], &["VERSION"], "1\n").await;
    let pulls =
        [("Fix a leak", "main"), ("Add a cache", "main"), ("Fix a leak (backport #1)", "1.x")];
    for (number, (title, base)) in (1..).zip(pulls) {
        repo.open("ines", number, title, base).await;
        repo.merge("ines", number).await;
    }
    release("v1.0.1", "1.x").await;
    release("v2.0.0-rc1", "main").await;

    let token = gitea.token("ines", &SCOPES).await;
    let sync = || gitea.configure(test.cli(), &token).args(["sync", "acme/api"]).run();
    sync().await.success();
    let server = test.cli().serve().await;
    let pull = async |number| server.json(&format!("/api/v1/repos/acme/api/pulls/{number}")).await;
    assert_has!(pull(1).await["shipped"], {"name": "v1.0.1"});
    assert_has!(pull(2).await, {"shipped": null, "dimensions": {"release": ["unreleased"]}});

    release("v2.0.0", "main").await;
    sync().await.success();
    assert_has!(server.json("/api/v1/delivery?range=all").await["services"], [{
        "unshipped": 0, "unknown": [],
        "history": [{"name": "v2.0.0", "pulls": 1}, {"name": "v1.0.1", "pulls": 1, "direct_commits": 1}, {"name": "v1.0.0"}],
    }]);
}
