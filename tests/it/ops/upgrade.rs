//! A database from before the newest migrations.

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use turnaround::testing::embedded::Embedded;

use super::fixtures::{DataDir, History, contents, reports};
use super::releases::load_database;
use crate::support::{BINARY, TestDb};

const EARLY_MIGRATION: i64 = 5;

#[tokio::test]
async fn an_early_database_gives_the_same_reports() {
    let (test, history) = tokio::join!(TestDb::new(), History::generate(60));
    history.import(test.cli()).run().await.success();
    let stored = contents(&test.db).await;
    let run =
        async |sql: String| sqlx::raw_sql(AssertSqlSafe(sql)).execute(test.db.primary()).await;
    let without_code = "UPDATE items SET code = NULL; TRUNCATE code_owners, commit_checks;
                        UPDATE events SET hints = DEFAULT WHERE kind = 'committed';
                        UPDATE state SET facts_fingerprint = 0";
    run(without_code.into()).await.unwrap();
    let answers = reports(&test.cli().serve().await).await;

    run("ALTER SCHEMA public RENAME TO newer; CREATE SCHEMA public".into()).await.unwrap();
    sqlx::migrate!().run_to(EARLY_MIGRATION, test.db.primary()).await.unwrap();
    run("DELETE FROM state; DELETE FROM actors".into()).await.unwrap();
    let tables = "state repos repo_names actors actor_logins teams milestones items events";
    for table in tables.split_whitespace() {
        let copy = format!(
            "INSERT INTO {table} SELECT old.* FROM newer.{table} t,
                 jsonb_populate_record(NULL::{table}, to_jsonb(t) || '{{\"version\": 1}}') old"
        );
        run(copy).await.unwrap();
    }
    run("DROP SCHEMA newer CASCADE".into()).await.unwrap();

    // Any command upgrades it, with no settings file too.
    let out = tempfile::tempdir().unwrap();
    test.cli().args(["export", "--out"]).arg(out.path().join("export")).run().await.success();
    assert!(contents(&test.db).await.keys().eq(stored.keys()));
    let mut upgraded = reports(&test.cli().serve().await).await;
    for reply in upgraded.values_mut() {
        assert_eq!(std::mem::replace(&mut reply["data"]["needs_import"], false.into()), true);
    }
    // The old tables had no room for threads on the code.
    let mut answers = answers;
    for reply in upgraded.values_mut().chain(answers.values_mut()) {
        for bot in reply.get_mut("bots").and_then(|bots| bots.as_array_mut()).into_iter().flatten()
        {
            bot["threads"].take();
        }
    }
    assert_eq!(upgraded, answers);

    // A new import brings what the old tables had no room for.
    history.import(test.cli()).run().await.success();
    assert!(contents(&test.db).await == stored);
}

#[tokio::test]
async fn a_database_that_a_newer_release_wrote_is_neither_read_nor_written() {
    let history = History::generate(20).await;
    for upgrade in [
        "UPDATE state SET facts_version = facts_version + 1, stamp = new_stamp()",
        "INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0);
         UPDATE state SET stamp = new_stamp()",
    ] {
        let test = TestDb::new().await;
        let running = test.cli().arg(&history.path).serve().await;
        sqlx::raw_sql(upgrade).execute(test.db.primary()).await.unwrap();
        let stored = contents(&test.db).await;
        for path in ["/api/v1/pulls", "/healthz"] {
            let reply = running.get(path).await;
            assert_eq!(reply.status(), 503, "{path}");
            assert!(reply.text().await.unwrap().contains("newer"), "{path}");
        }
        let refused = history.import(test.cli()).run().await.failure();
        assert!(refused.stderr.contains("newer"), "{}", refused.stderr);
        assert!(contents(&test.db).await == stored);
    }
}

/// The number of migrations, and a digest of every table, read without upgrading anything.
async fn as_it_is(url: &str) -> (i64, String) {
    let sql = "SELECT (SELECT count(*) FROM _sqlx_migrations), md5(string_agg(
                   query_to_xml(format('TABLE %I', tablename), false, false, '')::text, '' ORDER BY tablename))
               FROM pg_tables WHERE schemaname = 'public'";
    let mut connection = PgConnection::connect(url).await.unwrap();
    sqlx::query_as(sql).fetch_one(&mut connection).await.unwrap()
}

#[tokio::test]
async fn a_dry_run_upgrades_nothing_and_any_other_command_says_that_it_does() {
    let test = TestDb::new().await;
    for release in ["0006", "0013"] {
        load_database(&test.db, release).await;
        let before = as_it_is(&test.url).await;
        for subject in [["repo", "acme/api"], ["person", "bo"]] {
            let dry = test.cli().args(["forget", "--dry-run"]).args(subject).run().await.failure();
            assert!(dry.stderr.contains("a dry run does not upgrade it"), "{}", dry.stderr);
        }
        assert_eq!(as_it_is(&test.url).await, before);
        let list = async || test.cli().args(["token", "list"]).run().await.success().stderr;
        assert!(list().await.contains("upgrading the database, which the earlier release"));
        assert!(!list().await.contains("earlier release"));
    }
    let absent = DataDir::new();
    absent.cli().args(["forget", "repo", "acme/api", "--dry-run"]).run().await.failure();
    assert!(!absent.path.exists());
}

#[tokio::test]
async fn an_embedded_database_is_copied_before_its_upgrade_until_something_is_forgotten() {
    let data = DataDir::new();
    let (db, server) = data.join().await;
    load_database(&db, "0013").await;
    std::fs::write(data.path.join("secret.key"), "00".repeat(32)).unwrap();
    let before = as_it_is(&server.url("postgres")).await;
    let copy = data.path.join("before-upgrade");

    // Both find it from the earlier release, and the second must not copy what the first upgraded.
    let list = || data.cli().args(["token", "list"]).run();
    let (first, second) = tokio::join!(list(), list());
    assert!((first.success().stderr + &second.success().stderr).contains("/before-upgrade, which"));
    assert!(as_it_is(&server.url("postgres")).await.0 > before.0);
    let opened = Embedded::start(&copy, std::path::Path::new(BINARY)).await.unwrap();
    assert_eq!(as_it_is(&opened.url("postgres")).await, before);
    assert!(copy.join("secret.key").is_file());
    drop(opened);

    let forget = || data.cli().args(["forget", "person", "bo"]);
    let dry = forget().arg("--dry-run").run().await.success().stdout;
    assert!(dry.contains("Would remove the copy") && copy.exists(), "{dry}");
    let done = forget().run().await.success().stdout;
    assert!(done.contains("Removed the copy") && !copy.exists(), "{done}");
}

#[tokio::test]
async fn a_data_folder_of_a_missing_postgres_says_how_to_open_it_and_how_to_move() {
    let data = DataDir::new();
    std::fs::create_dir_all(data.path.join("postgres")).unwrap();
    std::fs::write(data.path.join("postgres/PG_VERSION"), "99").unwrap();
    let stderr = data.cli().args(["token", "list"]).run().await.failure().stderr;
    for words in ["Postgres 99", "TURNAROUND_POSTGRES", "turnaround export"] {
        assert!(stderr.contains(words), "{stderr}");
    }
}
