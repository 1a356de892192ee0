//! A pull request changes between the requests that read it.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;

use super::repo::Repo;
use super::server::{Gitea, SCOPES};
use crate::forges::queue;
use crate::support::{TestDb, client};

const API: &str = "acme/api";

/// Passes each request on to Gitea, and marks the draft ready before the first for a timeline.
async fn relay(gitea: Arc<Gitea>) -> String {
    let is_ready = Arc::new(OnceCell::new());
    let pass_on = async move |request: Request| {
        let ((parts, _), repo) = (request.into_parts(), Repo { gitea: &gitea, name: API });
        if parts.uri.path().ends_with("/timeline") {
            is_ready.get_or_init(|| repo.edit("di", 1, json!({ "title": "Ready soon" }))).await;
        }
        let onward = client().get(format!("{}{}", gitea.url, parts.uri)).headers(parts.headers);
        Response::from(onward.send().await.unwrap())
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(pass_on)).into_future());
    url
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_draft_that_becomes_ready_while_it_is_read_does_not_stay_a_draft() {
    let (gitea, test) = (Arc::new(Gitea::start().await), TestDb::new().await);
    gitea.add_acme(&["bo", "di"], &["api"]).await;
    gitea.add_team("core", &["bo", "di"], &["api"]).await;
    let repo = Repo { gitea: &gitea, name: API };
    repo.open("di", 1, "WIP: Ready soon", "main").await;
    repo.request("POST", "di", 1, "bo").await;

    let (url, token) = (relay(gitea.clone()).await, gitea.token("ines", &SCOPES).await);
    for _ in 0..2 {
        let cli = gitea.configure(test.cli(), &token).env("GITEA_URL", &url);
        cli.args(["sync", API]).run().await.success();
    }
    let server = test.cli().serve().await;
    assert_eq!(queue(&server).await[&1], "reviewers: bo");
    assert_eq!(server.json("/api/v1/queue").await["pulls"][0]["title"], "Ready soon");
}
