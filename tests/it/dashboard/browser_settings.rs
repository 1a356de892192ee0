//! Settings that admins make in the browser, on the real binary.

use reqwest::Method;
use scraper::{Html, Selector};

use super::history::{Item, pull};
use crate::support::{Server, TestDb, eventually};

/// The texts, or an attribute, of what the selector picks.
pub(super) fn picked(page: &str, selector: &str, attribute: Option<&str>) -> Vec<String> {
    let (page, selector) = (Html::parse_document(page), Selector::parse(selector).unwrap());
    page.select(&selector)
        .map(|it| {
            attribute.map_or_else(|| it.text().collect(), |name| it.attr(name).unwrap().to_owned())
        })
        .collect()
}

async fn version(server: &Server, page: &str, section: &str) -> String {
    let page = server.text(&format!("/settings/{page}?edit={section}")).await;
    picked(&page, &format!("#{section} [name=version]"), Some("value")).pop().unwrap_or_default()
}

pub(super) async fn post(server: &Server, path: &str, form: &[(&str, &str)]) -> (u16, String) {
    let reply = server.request(Method::POST, path).form(form).send().await.unwrap();
    (reply.status().as_u16(), reply.text().await.unwrap())
}

/// As the form does that was loaded just now.
pub(super) async fn save(
    server: &Server,
    page: &str,
    section: &str,
    fields: &[(&str, &str)],
) -> (u16, String) {
    let version = version(server, page, section).await;
    post(
        server,
        &format!("/settings/{page}"),
        &[fields, &[("section", section), ("version", &version), ("action", "save")]].concat(),
    )
    .await
}

async fn with_history() -> (TestDb, tempfile::TempDir) {
    with_pulls((1..=6).map(|number| {
        pull(number, "ana").say(0.01, "previews", "Built").say(1, "bo", "ACK 1234abc").merge(2)
    }))
    .await
}

/// A database that has imported these into acme/api, and the folder that holds them.
pub(super) async fn with_pulls(
    pulls: impl IntoIterator<Item = Item>,
) -> (TestDb, tempfile::TempDir) {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let history = pulls.into_iter();
    let lines =
        String::from_iter(history.map(|item| format!("{}\n", item.saved("acme/api", 1, &[]))));
    std::fs::write(folder.path().join("history.jsonl"), lines).unwrap();
    test.cli().arg("import").arg(folder.path()).run().await.success();
    (test, folder)
}

#[tokio::test]
async fn they_survive_a_restart_a_second_server_and_a_restore_and_the_file_comes_first() {
    let (test, folder) = with_history().await;
    let (first, second) = (test.cli().serve().await, test.cli().serve().await);
    assert_eq!(
        save(&first, "teams", "teams", &[("name", "web"), ("value", "ana, bo")]).await.0,
        303
    );
    assert_eq!(save(&first, "targets", "targets", &[("time_to_merge", "90 minutes")]).await.0, 303);
    let seen = async |server: &Server| {
        let report = server.json("/api/v1/time-to-merge?range=all&team=web").await;
        (
            report["merged"].as_i64().unwrap(),
            report["targets"][1]["target"].as_str().unwrap_or("none").to_owned(),
        )
    };
    let expected = (6, "90 minutes".to_owned());
    eventually("the second server has both", async || {
        second.status("/?team=web").await == 200 && seen(&second).await == expected
    })
    .await;
    let toml = second.text("/settings.toml").await;
    drop((first, second));

    let with_file = test.cli().config("[targets]\nreview_wait = '2 hours'").serve().await;
    assert_eq!(seen(&with_file).await, (6, "none".to_owned()));
    let page = with_file.text("/settings/targets").await;
    assert!(
        picked(&page, "#targets", None)[0].contains("settings.toml")
            && picked(&page, "#targets-form", None).is_empty()
    );
    assert_eq!(save(&with_file, "targets", "targets", &[("review_wait", "1 hour")]).await.0, 409);
    drop(with_file);
    let restarted = test.cli().config("# Nothing is set.").serve().await;
    assert_eq!(seen(&restarted).await, expected);

    let (copy, export) = (TestDb::new().await, folder.path().join("export.gz"));
    test.cli().args(["export", "--out"]).arg(&export).run().await.success();
    copy.cli().arg("import").arg(&export).run().await.success();
    let restored = copy.cli().serve().await;
    assert_eq!(seen(&restored).await, expected);
    assert_eq!(
        picked(&restored.text("/settings/history").await, ".listed .title", None),
        ["The company's targets", "Teams"]
    );
    drop(restored);
    assert_eq!(seen(&copy.cli().config(&toml).serve().await).await, expected);

    test.cli().args(["forget", "person", "bo"]).run().await.success();
    let settings = restarted.text("/settings.toml").await;
    assert!(
        settings.contains("\"ana\", \"anonymous.") && !settings.contains("\"bo\""),
        "{settings}"
    );
    assert_eq!(
        picked(&restarted.text("/settings/history").await, ".listed .title", None),
        ["The company's targets", "Teams"]
    );
}

#[tokio::test]
async fn a_mistake_stands_beside_its_field_and_keeps_what_was_typed() {
    let test = TestDb::new().await;
    let server = test.cli().serve().await;
    let hours =
        [("days", "Mon"), ("start", "09:00"), ("end", "17:00"), ("timezone", "Mars/Olympus")];
    for (page, section, fields, field, cause) in [
        ("hours", "working_hours", &hours[..], "timezone", "is not a time zone"),
        ("targets", "targets", &[("review_wait", "soon")], "review_wait", "is not a target"),
        (
            "reviews",
            "approval_patterns",
            &[("value", "ok\n(")],
            "value",
            "is not a regular expression",
        ),
        (
            "reviews",
            "required_approvals",
            &[("name", "*"), ("value", "0")],
            "value",
            "whole number",
        ),
        ("repositories", "exclude", &[("filter", "lable=x")], "filter", "is not a dimension"),
        (
            "people",
            "people",
            &[("login", "bo"), ("hours.start", "9am")],
            "hours.start",
            "is not a time of day",
        ),
        (
            "people",
            "people",
            &[("login", "bo"), ("email", "bo@")],
            "email",
            "is not an email address",
        ),
        ("calendar", "markers", &[("text", "Queue on")], "date", "is required"),
        ("messages", "destinations", &[("name", "chat"), ("kind", "teams")], "webhook", "needs it"),
    ] {
        let (status, page) = save(&server, page, section, fields).await;
        let beside =
            picked(&page, &format!("#{section} .field:has([name='{field}']) .mistake"), None)
                .concat();
        assert!(
            status == 400 && beside.contains(cause),
            "{section}: {status} {beside:?} {:?}",
            picked(&page, "[role=alert]", None)
        );
        assert!(page.contains(fields[0].1), "{section}");
    }
    assert_eq!(server.text("/settings.toml").await.trim(), "");
}

#[tokio::test]
async fn two_admins_cannot_overwrite_each_other_and_a_change_can_be_undone() {
    let test = TestDb::new().await;
    let server = test.cli().serve().await;
    let stale = version(&server, "targets", "targets").await;
    save(&server, "targets", "targets", &[("review_wait", "2 hours")]).await;
    let late = [
        ("section", "targets"),
        ("action", "save"),
        ("version", &stale),
        ("review_wait", "5 hours"),
    ];
    let (status, page) = post(&server, "/settings/targets", &late).await;
    assert!(
        status == 409 && page.contains("no longer as you saw it") && page.contains("2 hours"),
        "{page}"
    );

    save(&server, "targets", "targets", &[("review_wait", "3 hours")]).await;
    let undo = async |change| post(&server, "/settings/history", &[("change", change)]).await.0;
    assert_eq!([undo("1").await, undo("2").await], [409, 303]);
    assert_eq!(server.json("/api/v1/queue").await["target"], "2 hours");
    assert_eq!(undo("1").await, 303);
    assert_eq!(server.json("/api/v1/queue").await["target"], "1 business day");
}

#[tokio::test]
async fn a_suggestion_is_a_button_and_pages_answer_while_it_is_applied() {
    let (test, _folder) = with_history().await;
    let server = test.cli().serve().await;
    let page = server.text("/bots?range=all").await;
    let did = picked(&page, ".suggestion a", Some("href")).remove(0);
    assert_eq!(server.json(&format!("/api/v1{did}")).await["total"], 6);
    let [names, values] = ["name", "value"]
        .map(|it| picked(&page, ".suggestion input, .suggestion button[value=bot]", Some(it)));
    let form =
        Vec::from_iter(names.iter().map(String::as_str).zip(values.iter().map(String::as_str)));

    // A long import holds the writer's lock.
    let mut import = test.db.primary().begin().await.unwrap();
    sqlx::query("SELECT FROM state FOR UPDATE").execute(&mut *import).await.unwrap();
    assert_eq!(post(&server, "/settings/suggestion", &form).await.0, 303);
    assert!(server.text("/settings/bots").await.contains("being worked out again"));
    let bots =
        async || server.json("/api/v1/bots?range=all").await["bots"].as_array().unwrap().len();
    assert_eq!(bots().await, 0);
    import.rollback().await.unwrap();
    eventually("it is a bot", async || bots().await == 1).await;
    assert_eq!(post(&server, "/settings/suggestion", &form).await.0, 303);
    assert_eq!(server.text("/settings.toml").await.trim(), "[bots]\npreviews = \"ci\"");
}

#[tokio::test]
async fn a_refused_file_is_reported_on_the_page() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let file = folder.path().join("turnaround.toml");
    std::fs::write(&file, "not_bots = ['a']").unwrap();
    let server = test.cli().current_dir(folder.path()).serve().await;
    let is_refused =
        async || server.text("/settings").await.contains("turnaround.toml:2: unknown field");
    std::fs::write(&file, "not_bots = ['a']\nbot = 1").unwrap();
    eventually("the page says so", async || is_refused().await).await;
    std::fs::write(&file, "not_bots = ['b']").unwrap();
    eventually("the page no longer says so", async || !is_refused().await).await;
}

#[tokio::test]
async fn a_secret_is_encrypted_never_shown_and_opens_only_with_the_key() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let (key, export) = (folder.path().join("keys/secret.key"), folder.path().join("export.jsonl"));
    let server = test
        .cli()
        .env("TURNAROUND_KEY_FILE", &key)
        .env("RUST_LOG", "turnaround=trace")
        .serve()
        .await;
    let other = test.cli().env("TURNAROUND_KEY_FILE", &key).serve().await;
    let address = format!("{}/hunter2", server.url);
    assert_eq!(
        save(
            &server,
            "messages",
            "destinations",
            &[("name", "chat"), ("kind", "teams"), ("webhook", &address)]
        )
        .await
        .0,
        303
    );
    let (status, refusal) = save(
        &server,
        "messages",
        "secrets",
        &[("TURNAROUND_SMTP_URL", "smtp://me:hunter2@mail.test")],
    )
    .await;
    assert!(status == 400 && refusal.contains("in the clear"));

    let has_it = async |server: &Server| {
        server
            .text("/settings/messages?edit=destinations&entry=0")
            .await
            .contains("Stored. Type here")
    };
    eventually("the other server has it", async || has_it(&other).await).await;
    post(&other, "/messages/test", &[("destination", "chat")]).await;
    test.cli().args(["export", "--out"]).arg(&export).run().await.success();
    let sealed: Vec<u8> = sqlx::query_scalar("SELECT sealed FROM secrets")
        .fetch_one(test.db.primary())
        .await
        .unwrap();
    let mut seen = vec![
        refusal,
        std::fs::read_to_string(export).unwrap(),
        String::from_utf8_lossy(&sealed).into_owned(),
    ];
    for path in [
        "/settings/messages?edit=destinations&entry=0",
        "/settings/history",
        "/settings.toml",
        "/messages",
    ] {
        seen.push(server.text(path).await);
    }
    assert!(seen[6].contains("Teams refused the message: 404"), "{}", seen[6]);
    seen.push(server.stop().await.stderr);
    assert_eq!(seen.iter().position(|text| text.contains("hunter2")), None);

    let without_key = test.cli().serve().await;
    assert!(
        !has_it(&without_key).await
            && without_key.text("/setup").await.contains("does not open the secrets")
    );
}

#[tokio::test]
async fn a_removed_destinations_address_is_deleted_with_it() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let start = || test.cli().env("TURNAROUND_KEY_FILE", folder.path().join("secret.key")).serve();
    let server = start().await;
    let stored = async || {
        let names = sqlx::query_scalar::<_, String>("SELECT name FROM secrets ORDER BY name");
        names.fetch_all(test.db.primary()).await.unwrap()
    };
    for name in ["chat", "other"] {
        let fields = [("name", name), ("kind", "teams"), ("webhook", &server.url)];
        assert_eq!(save(&server, "messages", "destinations", &fields).await.0, 303);
    }
    let version = version(&server, "messages", "destinations").await;
    let removal =
        [("section", "destinations"), ("version", &version), ("entry", "0"), ("action", "remove")];
    assert_eq!(post(&server, "/settings/messages", &removal).await.0, 303);
    assert_eq!(stored().await, ["TURNAROUND_DESTINATION_OTHER"]);
    let again = [("name", "chat"), ("kind", "teams")];
    let (status, page) = save(&server, "messages", "destinations", &again).await;
    assert!(status == 400 && page.contains("needs it"));

    let left_by_a_release = "INSERT INTO secrets VALUES ('TURNAROUND_DESTINATION_OLD', 'sealed')";
    sqlx::query(left_by_a_release).execute(test.db.primary()).await.unwrap();
    start().await;
    assert_eq!(stored().await, ["TURNAROUND_DESTINATION_OTHER"]);
}

#[tokio::test]
async fn a_destination_in_use_can_be_renamed_and_names_in_any_script_stay_apart() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let server = test.cli().env("TURNAROUND_KEY_FILE", folder.path().join("secret.key"));
    let server = server.args(["--public-url", "http://localhost"]).serve().await;
    for name in ["営業", "開発"] {
        let fields = [("name", name), ("kind", "teams"), ("webhook", &server.url)];
        assert_eq!(save(&server, "messages", "destinations", &fields).await.0, 303);
    }
    let schedule =
        [("name", "Daily"), ("time", "09:00"), ("destination", "営業"), ("send", "standup")];
    assert_eq!(save(&server, "messages", "schedules", &schedule).await.0, 303);
    let renamed = [("entry", "0"), ("name", "Sales"), ("kind", "teams")];
    assert_eq!(save(&server, "messages", "destinations", &renamed).await.0, 303);
    assert!(server.text("/messages").await.contains("The standup, to Sales"));
    let secrets = sqlx::query_scalar::<_, i64>("SELECT count(*) FROM secrets");
    assert_eq!(secrets.fetch_one(test.db.primary()).await.unwrap(), 2);
}

#[tokio::test]
async fn a_refused_form_keeps_what_was_typed_and_its_address_can_be_reloaded() {
    let (test, _folder) = with_history().await;
    let server = test.cli().serve().await;
    let away = |from, to| [("action", "away"), ("from", from), ("to", to)];
    let (status, page) =
        post(&server, "/nudges?person=bo", &away("2099-03-05", "2099-03-04")).await;
    assert_eq!(status, 400);
    assert_eq!(picked(&page, "[type=date]", Some("value")), ["2099-03-05", "2099-03-04"]);
    assert!(picked(&page, "[role=alert]", None)[0].contains("on or after the first day"));
    post(&server, "/nudges?person=bo", &away("2099-03-04", "2099-03-05")).await;
    assert!(server.text("/nudges?person=bo").await.contains("bo will be away"));
    let reloaded = server.request(Method::GET, "/setup/token").send().await.unwrap();
    assert_eq!(reloaded.headers()["location"], "/setup");
}

#[tokio::test]
async fn files_dropped_on_the_page_load_with_the_importers_refusals() {
    let test = TestDb::new().await;
    let server = test.cli().serve().await;
    let part = |name: &str, text: &str| {
        format!(
            "--cut\r\nContent-Disposition: form-data; name=\"files\"; filename=\"{name}\"\r\n\r\n{text}\r\n"
        )
    };
    let good = pull(1, "ana").merge(2).saved("acme/api", 1, &[]).to_string();
    let body =
        format!("{}{}--cut--\r\n", part("../../1.json", &good), part("<b>.json", "{\"number\": "));
    let reply = server
        .request(Method::POST, "/setup/files")
        .header("content-type", "multipart/form-data; boundary=cut")
        .body(body);
    let said =
        picked(&reply.send().await.unwrap().text().await.unwrap(), "#files .notice", None).concat();
    assert!(said.contains("refused: <b>.json") && said.contains("1 new"), "{said}");
    assert_eq!(server.json("/api/v1/time-to-merge?range=all").await["merged"], 1);
}
