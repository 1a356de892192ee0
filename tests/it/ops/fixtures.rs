//! Generated history, data folders, and ways to compare what is stored.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use sqlx::{Connection, PgConnection};
use tempfile::{NamedTempFile, TempDir};
use turnaround::testing::Db;
use turnaround::testing::embedded::Embedded;

use crate::support::{BINARY, Cli, Server, TestDb, cli, eventually};
use crate::sync::story::Story;

/// Files written by `generate`.
pub struct History {
    pub path: PathBuf,
    _folder: TempDir,
}

impl History {
    pub async fn generate(pulls: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history");
        let plan = format!("generate --pulls {pulls} --repos 3 --seed 7 --ends 2026-06-01 --out");
        cli().args(plan.split(' ')).arg(&path).run().await.success();
        Self { path, _folder: folder }
    }

    pub fn import(&self, cli: Cli) -> Cli {
        cli.arg("import").arg(&self.path)
    }
}

/// A data folder with an embedded server of its own.
pub struct DataDir {
    pub path: PathBuf,
    _parent: TempDir,
}

impl DataDir {
    pub fn new() -> Self {
        Self::named("data")
    }

    pub fn named(name: &str) -> Self {
        let parent = tempfile::tempdir().unwrap();
        Self { path: parent.path().join(name), _parent: parent }
    }

    pub fn within(folder: &Path) -> Self {
        let parent = tempfile::tempdir_in(folder).unwrap();
        Self { path: parent.path().join("data"), _parent: parent }
    }

    pub fn cli(&self) -> Cli {
        cli().env("TURNAROUND_DATA_DIR", &self.path)
    }

    /// Makes the test one more user of the server.
    pub async fn join(&self) -> (Db, Embedded) {
        let server = Embedded::start(&self.path, Path::new(BINARY)).await.unwrap();
        (Db::connect(&server.url("postgres")).await.unwrap(), server)
    }

    pub fn postmaster(&self) -> Option<Pid> {
        let text = std::fs::read_to_string(self.path.join("postgres/postmaster.pid")).ok()?;
        Some(Pid::from_raw(text.lines().next()?.parse().ok()?))
    }

    /// Does nothing if it is not running.
    pub fn kill_postgres(&self) {
        if let Some(postmaster) = self.postmaster() {
            kill(postmaster, Signal::SIGKILL).unwrap();
        }
    }

    /// Postgres removes its pid file last of all, and only when it stops in good order.
    pub async fn wait_until_stopped(&self) {
        eventually("Postgres has stopped", async || self.postmaster().is_none()).await;
    }
}

/// Lets Postgres finish with the folder before it is removed.
impl Drop for DataDir {
    fn drop(&mut self) {
        let Ok(lock) = std::fs::File::open(self.path.join("server.lock")) else { return };
        let deadline = Instant::now() + Duration::from_secs(30);
        while lock.try_lock().is_err() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// A digest of all that is stored about each pull request and issue, by repository and number.
pub type Contents = BTreeMap<(String, i32), String>;

pub async fn contents(db: &Db) -> Contents {
    let tables = ["items", "events", "item_facts", "pull_facts", "review_facts", "request_facts"];
    let rows = tables.map(|table| {
        format!("SELECT repo_id, number, (to_jsonb(t) - 'repo_id')::text FROM {table} t")
    });
    let sql = format!(
        "SELECT name, number, md5(string_agg(row, '' ORDER BY row))
         FROM ({}) AS rows (repo_id, number, row) JOIN repos ON id = repo_id GROUP BY 1, 2",
        rows.join(" UNION ALL ")
    );
    // Not through the pool, whose patience is short on purpose.
    let mut connection = PgConnection::connect_with(&db.primary().connect_options()).await.unwrap();
    let rows: Vec<(String, i32, String)> =
        sqlx::query_as(sqlx::AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap();
    rows.into_iter().map(|(repo, number, digest)| ((repo, number), digest)).collect()
}

/// Whether a server would find every stored item.
pub async fn parts_are_stamped(db: &Db) -> bool {
    let sql = "SELECT NOT EXISTS (
        SELECT repo_id, number / 1024 FROM items EXCEPT SELECT repo_id, part FROM part_stamps)";
    let mut connection = PgConnection::connect_with(&db.primary().connect_options()).await.unwrap();
    sqlx::query_scalar(sql).fetch_one(&mut connection).await.unwrap()
}

/// Every report over the whole of a [`History`], as it stood at its end.
pub async fn reports(server: &Server) -> BTreeMap<String, Value> {
    let mut replies = BTreeMap::new();
    for report in ["time-to-merge", "reviewers", "bots", "milestones", "queue", "pulls"] {
        let path = format!("/api/v1/{report}?range=all&as_of=2026-06-02T00:00:00Z");
        replies.insert(path.clone(), server.json(&path).await);
    }
    // These two do not move with the clock, so they can be asked without `as_of`.
    for report in ["time-to-merge", "bots"] {
        let path = format!("/api/v1/{report}?from=2021-01-01&to=2026-06-02");
        replies.insert(path.clone(), server.json(&path).await);
    }
    replies
}

pub async fn pull_count(server: &Server) -> u64 {
    server.json("/api/v1/pulls?range=all&bots=include").await["total"].as_u64().unwrap()
}

/// The one line that a failed command logged.
#[track_caller]
pub fn only_line(stderr: &str) -> &str {
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    stderr.trim_end()
}

pub async fn export(test: &TestDb) -> String {
    test.cli().args(["export", "--out", "-"]).run().await.success().stdout
}

/// Freezes a chart as its share menu does, and gives the link's path.
pub async fn freeze(server: &Server, chart: &str, query: &str) -> String {
    let request = server.request(reqwest::Method::POST, &format!("/charts/{chart}/freeze?{query}"));
    let reply = request.header("origin", &server.url).send().await.unwrap();
    assert_eq!(reply.status(), 303);
    reply.headers()["location"].to_str().unwrap().to_owned()
}

/// Every table that holds `text` anywhere, in any case.
pub async fn tables_holding(test: &TestDb, text: &str) -> Vec<String> {
    sqlx::query_scalar(
        "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()
         AND query_to_xml(format('TABLE %I', tablename), false, false, '')::text ILIKE '%' || $1 || '%'",
    )
    .bind(text)
    .fetch_all(test.db.primary())
    .await
    .unwrap()
}

pub fn file_of(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

pub fn history_of(stories: impl IntoIterator<Item = Story>) -> NamedTempFile {
    file_of(&Value::from_iter(stories.into_iter().map(Value::from)).to_string())
}

pub async fn settings_in_force(test: &TestDb) -> Value {
    sqlx::query_scalar("SELECT settings FROM state").fetch_one(test.db.primary()).await.unwrap()
}

/// Submits a form of the settings, which adds an entry to a list or sets a plain value.
pub async fn add_setting(server: &Server, page: &str, section: &str, fields: &[(&str, &str)]) {
    let form = server.text(&format!("/settings/{page}?edit={section}")).await;
    let selector = scraper::Selector::parse(&format!("#{section} [name=version]")).unwrap();
    let form = scraper::Html::parse_document(&form);
    let version = form.select(&selector).next_back().and_then(|input| input.attr("value"));
    let fixed =
        [("section", section), ("action", "save"), ("version", version.unwrap_or_default())];
    let request = server.request(reqwest::Method::POST, &format!("/settings/{page}"));
    let reply = request.form(&[fields, &fixed].concat()).send().await.unwrap();
    assert_eq!(reply.status(), 303, "{}", reply.text().await.unwrap());
}
