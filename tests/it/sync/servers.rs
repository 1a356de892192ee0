//! Sync under `serve`, on one server and on two.

use nix::sys::signal::Signal;

use super::Rig;
use super::fake::Fault;
use super::story::{REPO, Story, ordinary};
use crate::support::eventually;

#[tokio::test]
async fn a_server_fills_itself_stays_current_and_follows_its_settings() {
    let rig = Rig::new(&[Story::pull(1, "ann", 0)]).await;
    rig.github.put("acme/api", Story::pull(7, "ann", 0).comment("bob", 1, "ACK"));
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("settings.toml");
    std::fs::write(&settings, "").unwrap();
    let cli = rig.cli().env("TURNAROUND_CONFIG", &settings).env("TURNAROUND_SYNC_INTERVAL", "1");
    let server = cli.arg(REPO).serve().await;
    eventually("the history is read", async || rig.count("pull_facts").await == 1).await;
    rig.github.put(REPO, Story::pull(1, "ann", 0).merged("bob", 4));
    eventually("the merge is read", async || {
        rig.count("pull_facts WHERE state = 'merged'").await == 1
    })
    .await;

    std::fs::write(&settings, "repositories = ['acme/api']").unwrap();
    eventually("the new repository is read", async || rig.count("pull_facts").await == 2).await;
    std::fs::write(&settings, "repositories = ['acme/api']\napproval_patterns = ['^ACK']").unwrap();
    eventually("it is read again", async || rig.count("review_facts").await == 1).await;
    server.stop().await.success();
    assert_eq!(rig.count("sync_sources").await, 0);
}

#[tokio::test]
async fn each_job_runs_once_and_a_killed_servers_job_is_taken_over() {
    let stories = ordinary(400);
    let rig = Rig::new(&stories).await;
    rig.github.change(|world| world.tokens.extend(["first".into(), "second".into()]));
    rig.github.script(|request| (request.index == 5).then_some(Fault::Hang));
    let mut first = rig.cli().env("GITHUB_TOKEN", "first").arg(REPO).serve().await;
    eventually("the first server is in mid-sync", async || rig.github.requests().len() == 6).await;

    // That the second gets its other job done shows that it has passed over the claimed one.
    rig.github.change(|world| _ = world.repo("solo/api"));
    let _second = rig.cli().env("GITHUB_TOKEN", "second").args([REPO, "solo/api"]).serve().await;
    let is_done = "sync_jobs WHERE source = 'solo/api' AND succeeded_at IS NOT NULL";
    eventually("the second server is at work", async || rig.count(is_done).await == 1).await;
    let pages = |token: &str| {
        let all = rig.github.requests().into_iter();
        all.filter(|r| r.token == token && r.variables["name"] == "web" && r.operation == "Pulls")
            .count()
    };
    assert_eq!((pages("first"), pages("second")), (3, 0));

    first.process.signal(Signal::SIGKILL);
    eventually("the second has finished", async || rig.count("repos WHERE backfilling").await == 0)
        .await;
    let mut asked = rig.github.requests();
    asked.retain(|request| request.operation == "Pulls" && request.variables["name"] == "web");
    assert_eq!(asked[3].token, "second");
    assert_eq!(asked[3].variables["after"], asked[2].variables["after"], "it goes on from there");
    rig.assert_holds(&stories).await;
}

#[tokio::test]
async fn a_sync_that_loses_its_claim_stores_no_more() {
    let rig = Rig::new(&ordinary(100)).await;
    rig.github.script(|request| (request.index >= 4).then_some(Fault::SecondaryLimit(429, 1)));
    let process = rig.sync().spawn();
    eventually("it is in mid-sync", async || rig.github.requests().len() >= 5).await;
    let ended = "pg_locks, pg_terminate_backend(pid, 60000) WHERE locktype = 'advisory'";
    let ours = "(SELECT * FROM pg_locks WHERE locktype = 'advisory' AND database = \
        (SELECT oid FROM pg_database WHERE datname = current_database()) OFFSET 0)";
    assert_eq!(rig.count(&format!("{ours} {ended}")).await, 1);
    rig.github.script(|_| None);
    process.wait().await.failure();
    assert_eq!(rig.count("pull_facts").await, 25);
    rig.sync().run().await.success();
    assert_eq!(rig.count("pull_facts").await, 100);
}
