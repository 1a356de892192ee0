//! What the settings file has set stays in force until a file or an admin says otherwise.

use turnaround::testing::ingest;

use super::browser_settings::{picked, post, save};
use crate::support::{TestDb, eventually};

async fn is_private(test: &TestDb) -> bool {
    ingest::settings(&test.db).await.unwrap().hide_individuals
}

#[tokio::test]
async fn a_second_server_without_the_file_leaves_its_settings_in_force() {
    let test = TestDb::new().await;
    let _first = test.cli().config("hide_individuals = true").serve().await;
    let second = test.cli().serve().await;
    assert!(is_private(&test).await);
    assert_eq!(save(&second, "people", "hide_individuals", &[]).await.0, 409);
}

#[tokio::test]
async fn settings_that_a_release_left_in_no_layer_are_kept() {
    let test = TestDb::new().await;
    let settings = toml::from_str("hide_individuals = true").unwrap();
    ingest::apply_settings(&test.db, &settings).await.unwrap();
    let server = test.cli().serve().await;
    save(&server, "calendar", "markers", &[("text", "Queue on"), ("date", "2025-03-03")]).await;
    assert!(server.text("/settings.toml").await.contains("hide_individuals = true"));
    assert!(is_private(&test).await);
}

#[tokio::test]
async fn an_empty_file_changes_nothing_and_an_admin_can_stop_using_it() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let file = folder.path().join("turnaround.toml");
    std::fs::write(&file, "hide_individuals = true").unwrap();
    let server = test.cli().current_dir(folder.path()).serve().await;
    std::fs::write(&file, "").unwrap();
    let is_reported = async || server.text("/settings").await.contains("turnaround.toml is empty");
    eventually("the page says so", is_reported).await;
    let restarted = test.cli().current_dir(folder.path()).serve().await;
    assert!(restarted.process.stderr().contains("turnaround.toml is empty"));
    assert!(is_private(&test).await);

    let action =
        picked(&server.text("/settings").await, "#settings-file", Some("action")).remove(0);
    assert_eq!(post(&server, &action, &[]).await.0, 303);
    assert!(is_private(&test).await && !is_reported().await);
    assert_eq!(save(&server, "people", "hide_individuals", &[]).await.0, 303);
    eventually("the browser has switched it off", async || !is_private(&test).await).await;
}
