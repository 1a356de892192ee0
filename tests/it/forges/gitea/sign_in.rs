//! A browser sets an empty server up against Gitea, and people sign in through it.

use serde_json::json;

use super::repo::Repo;
use super::server::{Gitea, PASSWORD, SCOPES};
use crate::support::TestDb;

#[tokio::test]
#[ignore = "needs Gitea and Chromium"]
async fn a_browser_sets_it_up_and_a_member_sees_what_gitea_lets_them_read() {
    let gitea = Gitea::start().await;
    gitea.add_acme(&["bo", "otto"], &["api", "vault", "web"]).await;
    let team = gitea.add_team("core", &["bo"], &["api", "web"]).await;
    for name in ["acme/api", "acme/vault", "acme/web"] {
        Repo { gitea: &gitea, name }.open("ines", 1, &format!("Change {name}"), "main").await;
    }
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let cli = test.cli().args(["--setup", "--recheck", "1", "--key-file"]);
    let server = cli.arg(folder.path().join("key")).serve().await;
    let application = json!({
        "name": "Turnaround", "confidential_client": true,
        "redirect_uris": [format!("{}/sign-in/callback", server.url)],
    });
    let application = gitea.call("ines", "POST /user/applications/oauth2", application).await;
    let given = json!({
        "turnaround": server.url,
        "code": server.process.stderr().rsplit("setup?code=").next().unwrap()[..64],
        "gitea": gitea.url,
        "host": gitea.host(),
        "token": gitea.token("ines", &SCOPES).await,
        "id": application["client_id"],
        "secret": application["client_secret"],
        "password": PASSWORD,
        "team": team,
    });
    let mut node = tokio::process::Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/browser/gitea.js")).arg(given.to_string());
    assert!(node.status().await.unwrap().success());
    assert_eq!([server.status("/setup").await, server.status("/api/v1/pulls").await], [401, 401]);
}
