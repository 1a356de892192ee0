//! Two servers, a primary and a streaming replica.

use super::fixtures::{History, pull_count, reports};
use super::postgres::Postgres;
use crate::support::{cli, eventually};

#[tokio::test]
async fn two_servers_agree_and_an_answer_lags_only_as_the_replica_does() {
    let (primary, history) = tokio::join!(Postgres::primary(), History::generate(120));
    let replica = Postgres::replica_of(&primary).await;
    let on_primary = || cli().env("DATABASE_URL", primary.url());
    let with_replica = on_primary().env("DATABASE_READ_URL", replica.url());
    let (direct, replicated) = tokio::join!(on_primary().serve(), with_replica.serve());
    assert_eq!(pull_count(&replicated).await, 0);

    // Only a server that really reads the replica can miss this import.
    replica.execute("SELECT pg_wal_replay_pause()").await;
    history.import(on_primary()).run().await.success();
    assert_eq!(pull_count(&direct).await, 120);
    assert_eq!(pull_count(&replicated).await, 0);
    let stale = reports(&replicated).await;

    replica.execute("SELECT pg_wal_replay_resume()").await;
    eventually("the replica catches up", async || pull_count(&replicated).await == 120).await;
    let fresh = reports(&replicated).await;
    assert_ne!(fresh, stale);
    assert_eq!(fresh, reports(&direct).await);

    let swapped = history.import(cli().env("DATABASE_URL", replica.url())).run().await.failure();
    assert!(swapped.stderr.contains("DATABASE_URL names a replica"), "{}", swapped.stderr);
}
