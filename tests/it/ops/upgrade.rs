//! A database from before the newest migrations.

use sqlx::AssertSqlSafe;

use super::fixtures::{History, contents, reports};
use crate::support::TestDb;

const BEFORE_PACKS: i64 = 5;

#[tokio::test]
async fn a_database_from_before_packs_gives_the_same_reports() {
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
    sqlx::migrate!().run_to(BEFORE_PACKS, test.db.primary()).await.unwrap();
    run("DELETE FROM state; DELETE FROM actors".into()).await.unwrap();
    let tables = "state repos repo_names actors actor_logins teams milestones items events \
                  pull_facts review_facts milestone_facts";
    for table in tables.split_whitespace() {
        let copy = format!(
            "INSERT INTO {table} SELECT old.* FROM newer.{table} t,
                 jsonb_populate_record(NULL::{table}, to_jsonb(t)) old"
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
    assert_eq!(upgraded, answers);

    // A new import brings what the old tables had no room for.
    history.import(test.cli()).run().await.success();
    assert!(contents(&test.db).await == stored);
}

#[tokio::test]
async fn a_database_that_a_newer_release_wrote_is_neither_read_nor_written() {
    let history = History::generate(20).await;
    for upgrade in [
        "UPDATE state SET facts_version = facts_version + 1, version = version + 1",
        "INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0);
         UPDATE state SET version = version + 1",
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
