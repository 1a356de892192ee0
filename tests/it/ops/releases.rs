//! What each release stored opens whole. `tests/releases/make` records a release.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sqlx::AssertSqlSafe;
use turnaround::testing::Db;

use crate::support::{Server, TestDb};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")
}

fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let releases = Vec::from_iter(entries.filter(|path| path.is_dir()));
    assert!(!releases.is_empty());
    releases
}

fn read(release: &Path, name: &str) -> String {
    std::fs::read_to_string(release.join(name)).unwrap()
}

/// Whether `now` has all that `then` had. Later releases may add fields.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(name, value)| keeps(&now[name], value))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

/// What the first release did not have.
async fn assert_made_in_the_browser(server: &Server, release: &Path) {
    let parse = |text: &str| toml::from_str::<Value>(text).unwrap();
    let settings = parse(&server.text("/settings.toml").await);
    assert!(keeps(&settings, &parse(&read(release, "settings.toml"))), "{settings}");
    let board = server.text(read(release, "board.txt").trim()).await;
    for words in ["Spring review", "The first month with a target", "Median time to merge is 7 h"] {
        assert!(board.contains(words), "{words}");
    }
    assert!(server.text("/messages").await.contains("Weekly"));
    // Ana opened hers on her last day in `apps`. Those of `core` are Bo's and Cy's.
    for (team, total) in [("apps", 1), ("core", 2)] {
        assert_eq!(
            server.json(&format!("/api/v1/pulls?range=all&team={team}")).await["total"],
            total
        );
    }
    let checks = server.text("/api/v1/checks?range=all").await;
    assert!(checks.contains("\"test\"") && checks.contains("\"lint\""), "{checks}");
}

/// Puts what a release stored in place of this database's tables.
pub(super) async fn load_database(db: &Db, release: &str) {
    let dump = read(&folder().join(release), "database.sql");
    let sql = format!("DROP SCHEMA public CASCADE; CREATE SCHEMA public; {dump}");
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(db.primary()).await.unwrap();
}

async fn assert_whole(test: &TestDb, release: &Path) {
    let exported = test.cli().args(["export", "--out", "-"]).run().await.success().stdout;
    let parse = |line: &str| serde_json::from_str::<Value>(line).unwrap();
    let entries = Vec::from_iter(exported.lines().map(parse));
    for line in read(release, "export.jsonl").lines().skip(1) {
        let then = parse(line);
        let is_kept = then["end"].is_object() || entries.iter().any(|now| keeps(now, &then));
        assert!(is_kept, "{} lost {line}", release.display());
    }

    // The forgotten person stays forgotten, though this file names them.
    test.cli().arg("import").arg(folder().join("history.jsonl")).run().await.success();
    let settings = folder().join("turnaround.toml");
    let server = test.cli().env("TURNAROUND_CONFIG", settings).serve().await;
    let pulls = server.json("/api/v1/pulls?range=all&bots=include").await;
    assert!(keeps(&pulls["pulls"], &parse(&read(release, "pulls.json"))), "{pulls}");
    assert!(!server.text("/api/v1/reviewers?range=all").await.contains("leaver"));
    let milestones = server.json("/api/v1/milestones").await;
    assert_eq!(milestones["milestones"][0]["open"], 1);
    assert_eq!(milestones["milestones"][0]["closed"], 2);

    if release.join("board.txt").exists() {
        assert_made_in_the_browser(&server, release).await;
    }

    let link = read(release, "frozen-link.txt").trim().to_owned();
    assert!(server.text(&link).await.contains("Median time to merge is 7 h"));
    let csv = server.get(&format!("{link}.csv")).await.bytes().await.unwrap();
    assert_eq!(csv, read(release, "frozen.csv"));

    let request = server.request(reqwest::Method::GET, "/api/v1/pulls?range=all&bots=include");
    let reply = request.bearer_auth(read(release, "token.txt").trim()).send().await.unwrap();
    let limited: Value = reply.json().await.unwrap();
    assert_eq!(limited["data"]["repository"], "acme/web");
    assert_eq!(limited["total"], 2);
}

#[tokio::test]
async fn the_database_of_each_release_opens_whole() {
    for release in releases() {
        let test = TestDb::new().await;
        load_database(&test.db, release.file_name().unwrap().to_str().unwrap()).await;
        assert_whole(&test, &release).await;
    }
}

#[tokio::test]
async fn the_export_of_each_release_opens_whole() {
    for release in releases() {
        let test = TestDb::new().await;
        test.cli().arg("import").arg(release.join("export.jsonl")).run().await.success();
        assert_whole(&test, &release).await;
    }
}
