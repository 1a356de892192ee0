//! What becomes of an export's settings.

use reqwest::Method;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::fixtures::{add_setting, export, file_of, history_of, settings_in_force};
use crate::support::{Server, TestDb, eventually};
use crate::sync::story::Story;

const SETTINGS: &str = "hide_individuals = true
repositories = ['acme/web']
teams = { core = ['ann'] }
targets = { review_wait = '3 hours' }
destinations = [{ name = 'leads', kind = 'email', address = 'leads@example.com' }]
schedules = [{ name = 'Daily', time = '09:00', destination = 'leads' }]";

/// An export whose settings all came from a file.
async fn exported() -> (NamedTempFile, Value) {
    let (source, history) = (TestDb::new().await, history_of([Story::pull(1, "ann", 0)]));
    source.cli().config(SETTINGS).arg("import").arg(history.path()).run().await.success();
    (file_of(&export(&source).await), settings_in_force(&source).await)
}

async fn restore(test: &TestDb, file: &NamedTempFile, flags: &[&str]) -> String {
    test.cli().arg("import").args(flags).arg(file.path()).run().await.success().stdout
}

async fn upload(server: &Server, file: &NamedTempFile, ticks_box: bool) -> String {
    let part = |disposition: &str, text: &str| {
        format!("--cut\r\nContent-Disposition: form-data; {disposition}\r\n\r\n{text}\r\n")
    };
    let text = std::fs::read_to_string(file).unwrap();
    let mut body = part("name=\"files\"; filename=\"backup.jsonl\"", &text);
    body.extend(ticks_box.then(|| part("name=\"take_settings\"", "true")));
    let request = server.request(Method::POST, "/setup/files").body(body + "--cut--\r\n");
    let reply = request.header("content-type", "multipart/form-data; boundary=cut").send().await;
    reply.unwrap().error_for_status().unwrap().text().await.unwrap()
}

#[tokio::test]
async fn settings_that_came_from_a_file_survive_a_start_and_later_saves() {
    let ((file, mut expected), test) = tokio::join!(exported(), TestDb::new());
    let said = restore(&test, &file, &[]).await;
    assert!(said.contains("hide_individuals") && !said.contains("not taken"), "{said}");
    let server = test.cli().serve().await;
    add_setting(&server, "calendar", "markers", &[("date", "2025-01-07"), ("text", "Move")]).await;
    eventually("the marker is in force", async || {
        settings_in_force(&test).await["markers"][0]["text"] == "Move"
    })
    .await;
    let now = settings_in_force(&test).await;
    expected["markers"] = now["markers"].clone();
    assert_eq!(now, expected);
}

#[tokio::test]
async fn on_the_set_up_page_a_restore_after_picking_a_repository_keeps_the_settings() {
    let ((file, expected), test) = tokio::join!(exported(), TestDb::new());
    let server = test.cli().serve().await;
    add_setting(&server, "repositories", "repositories", &[("value", "acme/api")]).await;

    let page = upload(&server, &file, false).await;
    let now = settings_in_force(&test).await;
    for section in ["hide_individuals", "teams", "targets", "destinations", "schedules"] {
        assert_eq!(now[section], expected[section], "{section}");
    }
    assert_eq!(now["repositories"], serde_json::json!(["acme/api"]));
    assert!(page.contains("has its own: repositories."), "{page}");
    assert!(page.contains("name=\"take_settings\"") && !page.contains("lines done"), "{page}");

    let page = upload(&server, &file, true).await;
    assert!(page.contains("lines done") && !page.contains("take_settings"), "{page}");
    let both = serde_json::json!(["acme/api", "acme/web"]);
    assert_eq!(settings_in_force(&test).await["repositories"], both);
}

#[tokio::test]
async fn a_restore_names_the_settings_that_it_leaves_and_takes_them_when_asked() {
    let ((file, expected), test) = tokio::join!(exported(), TestDb::new());
    let server = test.cli().config("targets = { review_wait = '9 hours' }");
    let server = server.env("TURNAROUND_SMTP_URL", "smtp://127.0.0.1:1");
    let server = server.env("TURNAROUND_EMAIL_FROM", "reviews@example.com").serve().await;
    add_setting(&server, "teams", "teams", &[("name", "web"), ("value", "bob")]).await;
    let destination = [("name", "ours"), ("kind", "email"), ("address", "us@example.com")];
    add_setting(&server, "messages", "destinations", &destination).await;
    eventually("they are in force", async || {
        settings_in_force(&test).await["destinations"][0]["name"] == "ours"
    })
    .await;
    let before = settings_in_force(&test).await;

    // The schedule is left because its destination is.
    let said = restore(&test, &file, &[]).await;
    for words in
        ["has its own: destinations, schedules, teams.", "--take-settings", "sets them: targets."]
    {
        assert!(said.contains(words), "{words} in {said}");
    }
    let now = settings_in_force(&test).await;
    assert_eq!(now["hide_individuals"], true);
    for section in ["teams", "targets", "destinations", "schedules"] {
        assert_eq!(now[section], before[section], "{section}");
    }

    let said = restore(&test, &file, &["--take-settings"]).await;
    assert!(said.contains("sets them: targets.") && !said.contains("has its own"), "{said}");
    let now = settings_in_force(&test).await;
    for section in ["teams", "destinations", "schedules"] {
        assert_eq!(now[section], expected[section], "{section}");
    }
    assert_eq!(now["targets"]["review_wait"], "9 hours");
}

#[tokio::test]
async fn a_restore_keeps_the_past_of_a_team_with_or_without_its_file() {
    let pulls =
        [Story::pull(1, "ann", 0).merged("bob", 1), Story::pull(2, "bob", 0).merged("ann", 1)];
    let (source, history) = (TestDb::new().await, history_of(pulls));
    let (earlier, later) = ("teams = { core = ['ann', 'bob'] }", "teams = { core = ['ann'] }");
    for settings in [earlier, later] {
        source.cli().config(settings).arg("import").arg(history.path()).run().await.success();
    }
    let file = file_of(&export(&source).await);
    for has_file in [false, true] {
        let copy = TestDb::new().await;
        let cli = || if has_file { copy.cli().config(later) } else { copy.cli() };
        cli().arg("import").arg(file.path()).run().await.success();
        let report = cli().serve().await.json("/api/v1/time-to-merge?range=all&team=core").await;
        assert_eq!(report["merged"], 2, "with the file: {has_file}");
    }

    // Where there are figures already, their past is not rewritten unasked.
    let other = TestDb::new().await;
    other.cli().config(later).arg("import").arg(history.path()).run().await.success();
    let server = other.cli().serve().await;
    for (flags, merged) in [(&[][..], 1), (&["--take-settings"], 2)] {
        let said = restore(&other, &file, flags).await;
        assert_eq!(said.contains("has its own: the past of teams."), flags.is_empty(), "{said}");
        assert_eq!(
            server.json("/api/v1/time-to-merge?range=all&team=core").await["merged"],
            merged
        );
    }
}
