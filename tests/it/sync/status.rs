//! `/status` and `/api/v1/status`.

use serde_json::{Value, json};

use super::Rig;
use super::fake::{Fault, TOKEN};
use super::story::{REPO, Story, ordinary};
use super::webhooks::without_token;
use crate::support::{Server, eventually};

/// The row for `repo`, once it is in `state`.
pub async fn once(server: &Server, repo: &str, state: &str) -> Value {
    let mut found = None;
    eventually(&format!("{repo} is {state}"), async || {
        let status = server.json("/api/v1/status").await;
        let mut rows = status["repositories"].as_array().unwrap().iter();
        found = rows.find(|row| row["repo"] == repo && row["state"] == state).cloned();
        found.is_some()
    })
    .await;
    found.unwrap()
}

#[tokio::test]
async fn each_repository_shows_its_last_success_lag_and_error() {
    let rig = Rig::new(&ordinary(120)).await;
    for name in ["acme/api", "acme/once"] {
        rig.github.put(name, Story::pull(1, "ann", 0));
    }
    rig.cli().args(["sync", "acme/once"]).run().await.success();
    rig.github.script(|request| {
        request.variables["after"].is_string().then_some(Fault::RateLimited(1800))
    });
    let server = rig.cli().args([REPO, "acme/api", "acme/absent"]).serve().await;

    let limited = once(&server, REPO, "rate_limited").await;
    assert_eq!(limited["backfill"], json!({ "read": 25, "total": 120 }));
    let current = once(&server, "acme/api", "current").await;
    assert!(current["last_success"].is_string() && current["last_error"].is_null());
    assert!((0..600).contains(&current["lag"].as_i64().unwrap()));
    let failing = once(&server, "acme/absent", "failing").await;
    assert!(failing["last_success"].is_null() && failing["lag"].is_null());
    once(&server, "acme/once", "stopped").await;

    let page = server.text("/status").await;
    for words in
        ["acme/absent was not found on GitHub", "25 of 120", "History is incomplete", "Data up to"]
    {
        assert!(page.contains(words), "{words} in {page}");
    }
    assert_eq!(server.status("/api/v1/status?repo=acme/web").await, 400);

    // The rate limit holds up the others too.
    let age =
        "UPDATE sync_jobs SET survey_at = now() - interval '20 minutes' WHERE source = 'acme/api'";
    sqlx::query(age).execute(rig.test.db.primary()).await.unwrap();
    once(&server, "acme/api", "behind").await;
}

#[tokio::test]
async fn a_server_with_a_bad_or_missing_token_stays_up_and_says_so_once() {
    let rig = Rig::new(&ordinary(1)).await;
    assert!(
        rig.cli()
            .serve()
            .await
            .text("/status")
            .await
            .contains("Connect a forge and choose repositories")
    );
    let listed = || {
        rig.cli()
            .config("repositories = ['acme/web', 'acme/api']")
            .env("TURNAROUND_SYNC_INTERVAL", "1")
    };
    let mentions = |log: String| log.lines().filter(|line| line.contains("GITHUB_TOKEN")).count();

    let server = without_token(listed()).serve().await;
    let row = once(&server, REPO, "failing").await;
    assert!(row["last_error"].as_str().unwrap().contains("gh auth login"));
    eventually("it is logged", async || mentions(server.process.stderr()) > 0).await;
    assert_eq!(mentions(server.stop().await.stderr), 1);

    rig.github.change(|world| world.tokens.clear());
    let server = listed().serve().await;
    eventually("both were tried twice", async || rig.github.requests().len() > 4).await;
    assert!(server.text("/status").await.contains("is wrong or has expired"));
    assert_eq!(mentions(server.process.stderr()), 1);

    rig.github.change(|world| world.tokens.push(TOKEN.into()));
    assert!(once(&server, REPO, "current").await["last_error"].is_string());
}
