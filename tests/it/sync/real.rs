//! The fake serves a real history, and real webhook bodies arrive.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::LazyLock;

use nix::sys::signal::Signal;
use serde_json::Value;

use super::fake::{Fault, World};
use super::faults::every_fault;
use super::webhooks::{deliver, without_token};
use super::{Rig, assert_same, everything};
use crate::dashboard::expected::assert_agrees;
use crate::support::{eventually, shared};

const SECP: &str = "bitcoin-core/secp256k1";

/// The path and content of each JSON file.
pub fn unpack(archive: &str) -> Vec<(String, Value)> {
    let file = std::fs::File::open(shared(archive)).unwrap();
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file));
    let files = archive.entries().unwrap().map(Result::unwrap).filter_map(|mut entry| {
        let (path, mut bytes) = (entry.path().unwrap().display().to_string(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        path.ends_with(".json").then(|| (path, serde_json::from_slice(&bytes).unwrap()))
    });
    files.collect()
}

/// The entries of `pulls/N/files` for secp256k1, by number.
pub fn changed_files() -> BTreeMap<i64, Value> {
    let numbered =
        |(path, files): (String, _)| (path.rsplit('/').nth(1).unwrap().parse().unwrap(), files);
    unpack("data/secp256k1-files.tar.gz").into_iter().map(numbered).collect()
}

fn world_of(repo: &str, archive: &str) -> World {
    let (mut world, files) = (World::default(), unpack(archive));
    let items = files.iter().filter(|(path, _)| !path.ends_with("state.json"));
    let changed = if repo == SECP { changed_files() } else { BTreeMap::new() };
    for mut backup in items.map(|(_, backup)| backup.clone()) {
        let files = backup["pull"]["number"].as_i64().and_then(|number| changed.get(&number));
        backup["files"] = files.cloned().into();
        world.put(repo, &backup);
    }
    world
}

async fn secp256k1() -> Rig {
    static HISTORY: LazyLock<World> = LazyLock::new(|| world_of(SECP, "data/secp256k1.tar.gz"));
    let rig = Rig::new(&[]).await;
    rig.github.change(|world| world.repos.clone_from(&HISTORY.repos));
    rig
}

async fn assert_expected(rig: &Rig) {
    assert_agrees(&rig.test.cli().serve().await, "secp256k1").await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_sync_gives_the_expected_figures_within_its_budget() {
    let rig = secp256k1().await;
    rig.cli().args(["sync", SECP]).run().await.success();
    let requests = rig.github.requests().len();
    println!(
        "1,308 pull requests and 517 issues took {} requests, and {requests} with files and checks",
        rig.github.requests_for_history()
    );
    assert!(requests * 1000 <= 120 * 1308, "{requests} requests");
    assert!(rig.github.requests_for_history() * 1000 <= 60 * 1308);
    assert_eq!(rig.count("items WHERE kind = 'pull' AND files_are_due").await, 0);
    let before = rig.github.requests_for_history();
    rig.cli().args(["sync", SECP]).run().await.success();
    assert_eq!(rig.github.requests_for_history(), before + 1);
    assert_expected(&rig).await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn so_does_one_that_is_killed_midway_and_resumed_through_every_fault() {
    let rig = secp256k1().await;
    rig.github.script(|request| (request.index == 20).then_some(Fault::Hang));
    let mut process = rig.cli().args(["sync", SECP]).spawn();
    eventually("it is midway", async || rig.github.requests().len() == 21).await;
    process.signal(Signal::SIGKILL);
    process.wait().await;
    assert!((100..1200).contains(&rig.count("pull_facts").await));

    rig.github.script(every_fault(262));
    rig.cli().args(["sync", SECP]).run().await.success();
    assert_eq!(rig.github.too_early(), 0);
    assert_expected(&rig).await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn so_does_one_of_the_second_history() {
    const GUI: &str = "bitcoin-core/gui";
    let rig = Rig::new(&[]).await;
    rig.github.change(|world| *world = world_of(GUI, "data/bitcoin-gui.tar.gz"));
    rig.cli().args(["sync", GUI]).run().await.success();
    assert_agrees(&rig.test.cli().serve().await, "bitcoin-gui").await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn so_does_one_on_top_of_the_file_import() {
    let rig = secp256k1().await;
    rig.cli().arg("import").arg(shared("data/secp256k1.tar.gz")).run().await.success();
    let unwritten = "events WHERE kind <> 'reviewed'";
    let imported = rig.count(unwritten).await;
    rig.cli().args(["sync", SECP]).run().await.success();
    assert_eq!(rig.count(unwritten).await, imported, "GraphQL adds only the reviews of replies");
    assert_expected(&rig).await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn real_webhook_bodies_give_one_result_in_any_order_and_repeated() {
    let mut bodies = unpack("data/webhooks.tar.gz");
    assert_eq!(bodies.len(), 90);
    let mut results = Vec::new();
    for repeats in [1, 2] {
        let rig = Rig::new(&[]).await;
        let server = without_token(rig.cli()).arg("Codertocat/Hello-World").serve().await;
        for (path, body) in bodies.iter().cycle().take(90 * repeats) {
            let status = deliver(&server, path.rsplit('/').nth(1).unwrap(), body).await;
            assert!([200, 202].contains(&status), "{path}: {status}");
        }
        rig.drained().await;
        assert_eq!(rig.count("repos").await, 1);
        assert_eq!(rig.count("pull_facts WHERE number = 2").await, 1);
        assert!(!server.process.stderr().contains("malformed"), "{}", server.process.stderr());
        results.push(everything(&rig.test).await);
        bodies.reverse();
    }
    assert_same(&results[0], &results[1], "forwards, and backwards twice");
}
