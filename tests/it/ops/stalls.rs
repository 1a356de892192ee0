//! Waits that must end, or be explained: silent connections, locks and stalled readers.

use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::net::{TcpListener, UnixStream};
use tokio::sync::watch;

use super::fixtures::{History, only_line, pull_count};
use super::postgres::Postgres;
use crate::support::{BINARY, Server, TestDb, cli, eventually};

/// Passes connections on to Postgres. Sending on the channel makes those that are open go silent,
/// without closing them, as a failover does.
async fn relay(postgres: &Postgres) -> (String, watch::Sender<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("postgres://test@{}/postgres", listener.local_addr().unwrap());
    let (silence, socket) = (watch::Sender::new(()), postgres.path().join(".s.PGSQL.5432"));
    let signal = silence.clone();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            client.set_nodelay(true).unwrap();
            let (mut server, mut silenced) =
                (UnixStream::connect(&socket).await.unwrap(), signal.subscribe());
            tokio::spawn(async move {
                tokio::select! {
                    _ = tokio::io::copy_bidirectional(&mut client, &mut server) => {}
                    _ = silenced.changed() => std::future::pending().await,
                }
            });
        }
    });
    (url, silence)
}

async fn count(connection: &mut PgConnection, sql: &'static str) -> i64 {
    sqlx::query_scalar(sql).fetch_one(connection).await.unwrap()
}

const WAITING: &str =
    "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'item_facts'::regclass
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

/// Has servers load their facts again, and keeps them waiting for those.
async fn block_loading(blocker: &mut PgConnection) {
    let restamp =
        "UPDATE part_stamps SET stamp = new_stamp(); UPDATE state SET stamp = new_stamp()";
    sqlx::raw_sql(restamp).execute(&mut *blocker).await.unwrap();
    sqlx::raw_sql("BEGIN; LOCK item_facts").execute(blocker).await.unwrap();
}

/// Also prints how long that takes, which is the figure in the docs.
#[tokio::test]
async fn reports_work_again_after_every_connection_goes_silent() {
    let (postgres, history) = tokio::join!(Postgres::primary(), History::generate(30));
    let (url, silence) = relay(&postgres).await;
    let cli = cli().env("DATABASE_URL", url).env("TURNAROUND_REQUEST_TIMEOUT", "3600");
    let server = cli.arg(&history.path).serve().await;
    let report = |n: usize| format!("/api/v1/time-to-merge?range=all&utm_id={n}");
    let statuses = async |numbers: std::ops::Range<usize>| {
        let asked = numbers.map(async |n| server.status(&report(n)).await);
        futures_util::future::join_all(asked).await
    };
    assert_eq!(statuses(0..12).await, [200; 12]);

    // Once while the connections are idle, and once while reports hold every slot of their lane.
    for (is_busy, mut asked) in [(false, 100), (true, 10_000)] {
        let mut blocker = PgConnection::connect(&postgres.url()).await.unwrap();
        if is_busy {
            block_loading(&mut blocker).await;
        }
        let stranded = statuses(20..if is_busy { 24 } else { 20 });
        let recovery = async {
            if is_busy {
                eventually("reports wait", async || count(&mut blocker, WAITING).await > 0).await;
            }
            silence.send_replace(());
            let start = Instant::now();
            blocker.close().await.unwrap();
            eventually("a report is served", async || {
                asked += 1;
                server.status(&report(asked)).await == 200
            })
            .await;
            println!("Reports worked again after {:.1?} (busy: {is_busy})", start.elapsed());
        };
        let (stranded, ()) = tokio::join!(stranded, recovery);
        assert_eq!(stranded.contains(&503), is_busy);
    }
    assert_eq!((server.status("/healthz").await, pull_count(&server).await), (200, 30));
}

#[tokio::test]
async fn a_load_that_cannot_go_on_fails_the_health_check_and_spares_other_organisations() {
    let (test, history) = tokio::join!(TestDb::new(), History::generate(400));
    for file in std::fs::read_dir(&history.path).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&file).unwrap();
        std::fs::write(file, text.replace("acme/api", "other/api")).unwrap();
    }
    let server = test.cli().arg(&history.path).serve().await;
    // This loads one repository of three.
    assert_eq!(server.status("/?repo=other/api").await, 200);
    let mut blocker = PgConnection::connect(&test.url).await.unwrap();
    sqlx::raw_sql("BEGIN; LOCK item_facts").execute(&mut blocker).await.unwrap();
    let ask = |n| server.request(reqwest::Method::GET, &format!("/reviewers?range=all&utm_id={n}"));
    let stuck = Vec::from_iter((0..8).map(|n| tokio::spawn(ask(n).send())));
    eventually("the load waits", async || count(&mut blocker, WAITING).await == 1).await;
    assert_eq!(server.status("/time-to-merge?repo=other/api").await, 200);
    assert!(!stuck.iter().any(tokio::task::JoinHandle::is_finished));
    assert_eq!(server.status("/healthz").await, 503);

    // Their queries end with their requests.
    stuck.iter().for_each(tokio::task::JoinHandle::abort);
    eventually("nothing waits", async || count(&mut blocker, WAITING).await == 0).await;
    blocker.close().await.unwrap();
    assert_eq!(server.status("/healthz").await, 200);
}

#[tokio::test]
async fn a_server_starts_beside_another_writer_or_says_that_it_waits_for_it() {
    let (test, history) = tokio::join!(TestDb::new(), History::generate(5));
    history.import(test.cli()).run().await.success();
    let mut writer = test.db.primary().begin().await.unwrap();
    sqlx::query("SELECT FROM state FOR UPDATE").execute(&mut *writer).await.unwrap();
    assert_eq!(pull_count(&test.cli().serve().await).await, 5);

    let waiting = test.cli().config("not_bots = ['x']").args(["serve", "--listen", "0"]).spawn();
    eventually("it says so", async || waiting.stderr().contains("waiting for another")).await;
    writer.rollback().await.unwrap();
    eventually("it serves", async || waiting.stdout().contains("Serving on")).await;
}

#[tokio::test]
async fn an_export_whose_reader_stalls_still_hears_signals() {
    let (test, history) = tokio::join!(TestDb::new(), History::generate(200));
    history.import(test.cli()).run().await.success();
    let mut export = Command::new(BINARY);
    export.env_clear().env("DATABASE_URL", &test.url).args(["export", "--out", "-"]);
    let mut export = export.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut connection = PgConnection::connect(&test.url).await.unwrap();
    let stalled = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND state = 'idle in transaction' AND state_change < now() - interval '1 second'";
    eventually("its pipe is full", async || count(&mut connection, stalled).await == 1).await;
    kill(Pid::from_raw(export.id().try_into().unwrap()), Signal::SIGTERM).unwrap();
    eventually("it ends", async || export.try_wait().unwrap().is_some()).await;
    assert_eq!(export.wait().unwrap().code(), Some(1));
}

#[tokio::test]
async fn a_user_who_may_not_create_tables_is_told_what_to_grant() {
    let postgres = Postgres::primary().await;
    postgres.execute("CREATE USER reviews").await;
    let as_reviews = || cli().env("DATABASE_URL", postgres.url().replace("test@", "reviews@"));
    let stderr = as_reviews().args(["token", "list"]).run().await.failure().stderr;
    assert!(only_line(&stderr).ends_with(r#"GRANT ALL ON SCHEMA public TO "reviews""#), "{stderr}");
    let advised =
        as_reviews().arg("doctor").env("PATH", "/nonexistent").run().await.failure().stdout;
    assert!(advised.contains("GRANT ALL ON SCHEMA public TO reviews"), "{advised}");
    postgres.execute(r#"GRANT ALL ON SCHEMA public TO "reviews""#).await;
    as_reviews().args(["token", "list"]).run().await.success();
}

async fn gauge(server: &Server, name: &str) -> i64 {
    let (metrics, name) = (server.text("/metrics").await, format!("turnaround_{name} "));
    metrics.lines().find_map(|line| line.strip_prefix(&name)?.parse().ok()).unwrap_or(-1)
}

/// It takes the minute that the manual promises.
#[tokio::test]
async fn an_import_that_is_suspended_during_a_copy_is_shown_and_then_loses_its_lock() {
    let (test, history) = tokio::join!(TestDb::new(), History::generate(20));
    let server = test.cli().serve().await;
    let mut blocker = PgConnection::connect(&test.url).await.unwrap();
    let mut watcher = PgConnection::connect(&test.url).await.unwrap();
    sqlx::raw_sql("BEGIN; LOCK events IN SHARE MODE").execute(&mut blocker).await.unwrap();
    let mut suspended = history.import(test.cli()).spawn();
    let copying = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND query LIKE 'COPY events%' AND wait_event_type = 'Lock'";
    eventually("its COPY begins", async || count(&mut watcher, copying).await == 1).await;
    suspended.signal(Signal::SIGSTOP);
    blocker.close().await.unwrap();

    let next = history.import(test.cli()).spawn();
    eventually("both are shown", async || {
        gauge(&server, "writers_blocked").await == 1
            && gauge(&server, "writer_silent_seconds").await >= 5
    })
    .await;
    assert!(server.text("/status").await.contains("Writing is blocked"));
    assert_eq!(server.status("/healthz").await, 200);

    assert!(next.wait().await.success().stdout.contains("20 new"));
    assert_eq!((gauge(&server, "writers_blocked").await, pull_count(&server).await), (0, 20));
    suspended.signal(Signal::SIGCONT);
    suspended.wait().await.failure();
}

#[tokio::test]
async fn a_read_only_database_is_shown_for_as_long_as_it_lasts() {
    let test = TestDb::new().await;
    let server = test.cli().serve().await;
    assert_eq!(gauge(&server, "database_read_only").await, 0);
    let mut admin = PgConnection::connect(&test.url).await.unwrap();
    let name: String =
        sqlx::query_scalar("SELECT current_database()::text").fetch_one(&mut admin).await.unwrap();
    let mut run =
        async |sql: String| sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut admin).await.unwrap();
    run(format!("ALTER DATABASE {name} SET default_transaction_read_only = on")).await;
    // The setting reaches only new sessions.
    run(format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE datname = '{name}' AND application_name = 'turnaround'"
    ))
    .await;
    eventually("it is shown", async || gauge(&server, "database_read_only").await == 1).await;
    assert!(server.text("/status").await.contains("The database is read-only"));
    assert_eq!(server.status("/healthz").await, 200);
    run(format!("ALTER DATABASE {name} RESET default_transaction_read_only")).await;
    eventually("it is over", async || gauge(&server, "database_read_only").await == 0).await;
}
