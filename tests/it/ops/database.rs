//! Connecting through `DATABASE_URL`.

use super::fixtures::only_line;
use crate::support::{TestDb, cli};

#[tokio::test]
async fn connections_are_set_up_for_reports() {
    let test = TestDb::new().await;
    let settings: (String, String, String) = sqlx::query_as(
        "SELECT current_setting('jit'), current_setting('plan_cache_mode'), lower('ÉCOLE')",
    )
    .fetch_one(test.db.replica())
    .await
    .unwrap();
    assert_eq!(settings, ("off".into(), "force_custom_plan".into(), "école".into()));
}

#[tokio::test]
async fn a_database_that_cannot_be_used_is_one_line_with_no_password() {
    let test = TestDb::new().await;
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let unreachable = format!("postgres://me:hunter2@{closed}/reviews");
    let missing = test.url.replace("@", ":hunter2@").replace("/test_", "/absent_");
    let cases = [
        ("DATABASE_URL", &*unreachable, format!("cannot reach the database at {closed}: Conn")),
        ("DATABASE_READ_URL", &unreachable, format!("cannot reach the database at {closed}")),
        ("DATABASE_URL", &missing, "does not exist".into()),
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1:1/x", "DATABASE_URL is not of the".into()),
        ("DATABASE_READ_URL", "postgres://me:hunter2/@[", "DATABASE_READ_URL is not of".into()),
    ];
    for (variable, url, expected) in cases {
        let command = test.cli().env(variable, url).env("RUST_BACKTRACE", "full");
        let stderr = command.args(["import", "."]).run().await.failure().stderr;
        assert!(only_line(&stderr).contains(&expected) && !stderr.contains("hunter2"), "{stderr}");
    }
}

#[tokio::test]
async fn a_database_from_a_newer_version_is_left_alone() {
    let test = TestDb::new().await;
    sqlx::query("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)")
        .execute(test.db.primary())
        .await
        .unwrap();
    let output = cli().env("DATABASE_URL", &test.url).args(["import", "."]).run().await.failure();
    assert!(only_line(&output.stderr).contains("set up by a newer Turnaround"));
}
