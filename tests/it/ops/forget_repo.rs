//! A forgotten repository stays out until someone asks for it.

use super::fixtures::{History, add_setting, contents, export, file_of, tables_holding};
use crate::support::{TestDb, eventually};
use crate::sync::fake::FakeGithub;
use crate::sync::story::Story;

async fn stored(test: &TestDb) -> Vec<String> {
    let names = sqlx::query_scalar("SELECT name FROM repos ORDER BY name");
    names.fetch_all(test.db.primary()).await.unwrap()
}

async fn forget(test: &TestDb) {
    test.cli().args(["forget", "repo", "acme/api"]).run().await.success();
}

#[tokio::test]
async fn neither_a_restart_nor_an_older_export_brings_it_back_and_an_import_does() {
    let (test, history) = tokio::join!(TestDb::new(), History::generate(30));
    history.import(test.cli()).run().await.success();
    let (whole, older) = (contents(&test.db).await, file_of(&export(&test).await));
    forget(&test).await;
    let (rest, newer) = (contents(&test.db).await, file_of(&export(&test).await));
    assert!(rest.len() < whole.len());

    let restarted = test.cli().arg(&history.path).serve().await.stop().await.stdout;
    let restored = test.cli().arg("import").arg(older.path()).run().await.success().stdout;
    for said in [restarted, restored] {
        assert!(said.contains("acme/api was forgotten, so it is left out"), "{said}");
    }
    assert!(contents(&test.db).await == rest);
    assert_eq!(tables_holding(&test, "acme/api").await, [""; 0]);

    // An export carries the decision.
    let copy = TestDb::new().await;
    copy.cli().arg("import").args([newer.path(), older.path()]).run().await.success();
    assert!(contents(&copy.db).await == rest);
    copy.cli().args(["import", "--repo", "acme/api"]).arg(older.path()).run().await.success();
    assert!(contents(&copy.db).await == whole);

    let said = history.import(test.cli()).run().await.success().stdout;
    assert!(said.contains("acme/api had been forgotten, and is now stored again"), "{said}");
    assert!(contents(&test.db).await == whole);
}

#[tokio::test]
async fn sync_brings_it_back_only_when_it_is_named_or_added_on_the_settings_page() {
    let (test, github) = tokio::join!(TestDb::new(), FakeGithub::start());
    for repo in ["acme/api", "acme/web"] {
        github.put(repo, Story::pull(1, "ann", 0));
    }
    let cli = || github.configure(test.cli());
    cli().args(["sync", "acme/*"]).run().await.success();
    forget(&test).await;
    cli().args(["sync", "acme/*"]).run().await.success();
    assert_eq!(stored(&test).await, ["acme/web"]);
    cli().args(["sync", "acme/api"]).run().await.success();
    assert_eq!(stored(&test).await, ["acme/api", "acme/web"]);

    forget(&test).await;
    github.put("acme/new", Story::pull(1, "ann", 0));
    let server = cli().args(["acme/api", "acme/new"]).serve().await;
    eventually("the other is read", async || stored(&test).await.len() > 1).await;
    assert_eq!(stored(&test).await, ["acme/new", "acme/web"]);
    for _ in 0..2 {
        add_setting(&server, "repositories", "repositories", &[("value", "acme/api")]).await;
        eventually("it is read again", async || {
            contents(&test.db).await.contains_key(&("acme/api".to_owned(), 1))
        })
        .await;
        // That takes it off the list, so that it can be added once more.
        forget(&test).await;
        assert!(!server.text("/settings.toml").await.contains("acme/api"));
    }
}
