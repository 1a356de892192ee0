//! Sync, webhooks and the GraphQL decoders, against a fake GitHub.

mod budget;
mod code;
mod credentials;
mod doctor;
pub mod fake;
mod faults;
mod first_contact;
mod order;
mod passes;
mod present;
pub mod real;
pub mod same_second;
mod saved;
mod servers;
mod setup;
mod shipments;
mod simulation;
mod status;
pub mod story;
pub mod webhooks;

use std::path::Path;

use fake::FakeGithub;
use serde_json::Value;
use sqlx::AssertSqlSafe;
use story::{REPO, Story};

use crate::support::{Cli, TestDb};

/// A fake GitHub and an empty database.
struct Rig {
    github: FakeGithub,
    test: TestDb,
}

impl Rig {
    async fn new(stories: &[Story]) -> Self {
        let rig = Self { github: FakeGithub::start().await, test: TestDb::new().await };
        stories.iter().for_each(|story| rig.github.put(REPO, story.clone()));
        rig
    }

    fn cli(&self) -> Cli {
        self.github.configure(self.test.cli())
    }

    fn sync(&self) -> Cli {
        self.cli().args(["sync", REPO])
    }

    async fn count(&self, rows: &str) -> i64 {
        let sql = AssertSqlSafe(format!("SELECT count(*) FROM {rows}"));
        sqlx::query_scalar(sql).fetch_one(self.test.db.primary()).await.unwrap()
    }

    /// How many pull requests come from a source that cannot tell when they were drafts.
    async fn drafts_unknown(&self) -> usize {
        let (server, mut unknown) = (self.test.cli().serve().await, 0);
        let list = server.json("/api/v1/pulls?range=all&bots=include&limit=1000").await;
        for pull in list["pulls"].as_array().unwrap() {
            let path = format!(
                "/api/v1/repos/{}/pulls/{}",
                pull["repo"].as_str().unwrap(),
                pull["number"]
            );
            unknown += usize::from(server.json(&path).await["drafts_known"] != true);
        }
        unknown
    }

    /// The other road to the same history: files, through the REST decoders.
    async fn assert_holds(&self, stories: &[Story]) {
        let (other, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
        let mut backups = Vec::from_iter(stories.iter().cloned().map(Value::from));
        // What the fake answers where a story says nothing.
        for pull in backups.iter_mut().filter_map(|backup| backup.get_mut("pull")) {
            pull["head"]["ref"] = pull["head"]["ref"].as_str().unwrap_or("change").into();
            pull["author_association"] =
                pull["author_association"].as_str().unwrap_or("MEMBER").into();
        }
        let file = save(folder.path(), "history.json", &backups.into());
        other.cli().arg("import").arg(file).run().await.success();
        assert_same(&rows(&self.test, FACTS).await, &rows(&other, FACTS).await, "sync and import");
    }
}

const FACTS: &[&str] = &["pull_facts", "review_facts", "request_facts", "item_facts"];
const TRUTH: &[&str] = &["items", "events", "actors"];

/// Every row, without what depends on when or in which database it was written.
async fn rows(test: &TestDb, tables: &[&str]) -> Vec<String> {
    let mut all = Vec::new();
    for table in tables {
        let sql = format!(
            "SELECT '{table} ' || (to_jsonb(t) - 'repo_id' - 'seen_at')::text FROM {table} t"
        );
        let found = sqlx::query_scalar::<_, String>(AssertSqlSafe(sql));
        all.extend(found.fetch_all(test.db.primary()).await.unwrap());
    }
    all.sort();
    all
}

async fn everything(test: &TestDb) -> Vec<String> {
    rows(test, &[FACTS, TRUTH].concat()).await
}

#[track_caller]
fn assert_same(left: &[String], right: &[String], what: &str) {
    assert!(!left.is_empty(), "{what}: nothing is stored");
    if left != right {
        let only = |these: &[String], those: &[String]| {
            let unmatched = these.iter().filter(|row| those.binary_search(row).is_err());
            Vec::from_iter(unmatched.take(4).cloned()).join("\n")
        };
        let (ours, theirs) = (only(left, right), only(right, left));
        panic!(
            "{what} differ, in {} and {} rows:\n{ours}\n-- against --\n{theirs}",
            left.len(),
            right.len()
        );
    }
}

fn save(folder: &Path, name: &str, value: &Value) -> std::path::PathBuf {
    std::fs::write(folder.join(name), value.to_string()).unwrap();
    folder.join(name)
}

/// Asserts that `stderr` is one line with all of `words`.
#[track_caller]
fn assert_one_line(stderr: &str, words: &[&str]) {
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(words.iter().all(|word| stderr.contains(word)), "{words:?} in {stderr}");
}
