//! Crashes and races, with real processes. `TURNAROUND_FAULT_ROUNDS=50` makes it a long run.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::fixtures::{
    Contents, DataDir, History, contents, parts_are_stamped, pull_count, reports,
};
use super::postgres::Postgres;
use crate::support::{TestDb, cli, eventually};
use crate::sync::story::{REPO, Story};
use crate::sync::webhooks::{deliver, last_delivery, without_token};

/// Enough for several transactions.
const PULLS: u32 = 1200;

fn rounds() -> u64 {
    std::env::var("TURNAROUND_FAULT_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap())
}

/// What an undisturbed import stores.
async fn clean_import(history: &History) -> Contents {
    let test = TestDb::new().await;
    history.import(test.cli()).run().await.success();
    contents(&test.db).await
}

#[tokio::test]
async fn after_kill_9_every_pull_request_is_whole_or_absent_and_a_rerun_completes_it() {
    let history = History::generate(PULLS).await;
    let clean = clean_import(&history).await;
    let mut dice = ChaCha8Rng::seed_from_u64(9);
    let data = DataDir::new();
    // A way to look in that does not keep the server running.
    let onlooker = data.join().await.0;
    let has_rows = async || {
        let row = sqlx::query("SELECT FROM items LIMIT 1").fetch_one(onlooker.primary());
        row.await.is_ok()
    };
    // Measured as it goes, so that the kills land mid-import however loaded the machine is.
    let mut until_first_batch = Duration::ZERO;
    for round in 0..rounds() {
        let start = Instant::now();
        let victim = ["importer", "server", "Postgres"][round as usize % 3];
        let mut process = match victim {
            "server" => data.cli().args(["serve", "--listen", "0"]).arg(&history.path).spawn(),
            _ => history.import(data.cli()).spawn(),
        };
        // Most kills fall among the batches, and the rest on starting and migrating.
        if round % 4 != 3 {
            eventually("a batch is stored", has_rows).await;
            until_first_batch = start.elapsed();
        }
        tokio::time::sleep(until_first_batch.mul_f64(dice.random_range(0.0..0.6))).await;
        if victim == "Postgres" {
            data.kill_postgres();
            let output = process.wait().await;
            assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        } else {
            process.signal(Signal::SIGKILL);
            process.wait().await;
        }

        let (db, _server) = data.join().await;
        let stored = contents(&db).await;
        println!("round {round}: killed the {victim}; {} of {} stored", stored.len(), clean.len());
        for (key, digest) in &stored {
            assert_eq!(Some(digest), clean.get(key), "{key:?} after killing the {victim}");
        }
        assert!(parts_are_stamped(&db).await, "after killing the {victim}");
        history.import(data.cli()).run().await.success();
        assert!(contents(&db).await == clean, "the rerun after killing the {victim} differs");
        assert!(parts_are_stamped(&db).await, "after the rerun");
        let empty = "DROP SCHEMA public CASCADE; CREATE SCHEMA public";
        sqlx::raw_sql(empty).execute(db.primary()).await.unwrap();
    }
}

#[tokio::test]
async fn two_imports_at_once_beside_a_server_give_the_clean_result() {
    let history = History::generate(PULLS / 2).await;
    let clean = clean_import(&history).await;
    let data = DataDir::new();
    // All three race to create the cluster and its tables, too.
    let mut imports = [(); 2].map(|()| history.import(data.cli()).spawn());
    let server = data.cli().serve().await;
    let mut shown = 0;
    eventually("both imports end", async || {
        let now = pull_count(&server).await;
        assert!(now >= std::mem::replace(&mut shown, now));
        imports.iter_mut().all(|import| !import.is_running())
    })
    .await;

    let mut new = 0;
    for import in imports {
        let summary = import.wait().await.success().stdout;
        let count = summary.split(" new").next().unwrap().rsplit(' ').next().unwrap();
        new += count.replace(',', "").parse::<u32>().unwrap();
    }
    assert_eq!((new, pull_count(&server).await), (PULLS / 2, u64::from(PULLS / 2)));
    let (db, _server) = data.join().await;
    assert!(contents(&db).await == clean);
    assert!(parts_are_stamped(&db).await);
}

#[tokio::test]
async fn while_postgres_is_away_the_answer_is_503_and_then_all_is_as_before() {
    let (mut postgres, history) = tokio::join!(Postgres::primary(), History::generate(30));
    let server = cli().env("DATABASE_URL", postgres.url()).arg(&history.path).serve().await;
    let before = reports(&server).await;

    postgres.stop();
    let (api, page, health, metrics) = tokio::join!(
        server.get("/api/v1/time-to-merge"),
        server.get("/"),
        server.status("/healthz"),
        server.text("/metrics")
    );
    assert_eq!(api.headers()["content-type"], "application/problem+json");
    for reply in [api, page] {
        assert_eq!(reply.status(), 503);
        assert!(reply.text().await.unwrap().contains("database"));
    }
    assert_eq!(health, 503);
    assert!(metrics.contains("\nturnaround_database_up 0\n"));

    postgres.start().await;
    assert_eq!(server.status("/healthz").await, 200);
    assert_eq!(reports(&server).await, before);
    server.stop().await.success();
}

#[tokio::test]
async fn a_kill_while_the_cluster_is_being_created_leaves_a_usable_folder() {
    let (history, data) = (History::generate(10).await, DataDir::new());
    let mut import = history.import(data.cli()).spawn();
    let has_begun =
        async || ["postgres.partial", "postgres"].iter().any(|name| data.path.join(name).exists());
    eventually("initdb runs", has_begun).await;
    import.signal(Signal::SIGKILL);
    import.wait().await;
    history.import(data.cli()).run().await.success();
    assert_eq!(data.postmaster(), None);
}

#[tokio::test]
async fn after_kill_9_every_acknowledged_webhook_is_stored() {
    let (data, mut dice) = (DataDir::new(), ChaCha8Rng::seed_from_u64(9));
    let serve = || without_token(data.cli()).arg(REPO).serve();
    let mut acknowledged = 0;
    for round in 0..rounds() {
        let mut server = serve().await;
        for _ in 0..dice.random_range(1..12) {
            acknowledged += 1;
            let story = Story::pull(acknowledged, "ann", 0).merged("bob", 4).closed("bob", 4);
            let (event, payload) = last_delivery(&story).unwrap();
            assert_eq!(deliver(&server, event, &payload).await, 202);
        }
        // Postgres, the server, or both.
        if round % 3 != 1 {
            data.kill_postgres();
        }
        if round % 3 != 0 {
            server.process.signal(Signal::SIGKILL);
            server = serve().await;
        }
        eventually("every delivery is handled", async || {
            let reply = server.get("/api/v1/pulls?range=all").await.json::<serde_json::Value>();
            reply.await.unwrap()["total"] == acknowledged
        })
        .await;
        server.stop().await.success();
    }
}
