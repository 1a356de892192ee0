//! The forges other than GitHub: a real Gitea, a fake GitLab, and several forges at once.

mod gitea;
mod gitlab;
mod together;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{PATIENCE, Server};

const WEBHOOK_SECRET: &str = "a-secret-of-the-webhook";

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Each open pull request, with whose turn it is and who holds it, as in "reviewers: bo @core".
async fn queue(server: &Server) -> BTreeMap<i64, String> {
    let name = |holder: &Value| match holder["login"].as_str() {
        Some(login) => format!(" {login}"),
        None => format!(" @{}", holder["team"].as_str().unwrap()),
    };
    let row = |pull: &Value| {
        let mut holders = Vec::from_iter(list(&pull["holders"]).iter().map(name));
        holders.sort();
        let turn = pull["waiting_on"].as_str().unwrap();
        (pull["number"].as_i64().unwrap(), format!("{turn}:{}", holders.concat()))
    };
    list(&server.json("/api/v1/queue").await["pulls"]).iter().map(row).collect()
}

/// Waits until `read` gives the expected value, and shows the last one if it never does.
pub async fn settles_on<T: PartialEq + Debug>(expected: &T, mut read: impl AsyncFnMut() -> T) {
    let deadline = Instant::now() + PATIENCE / 3;
    loop {
        let found = read().await;
        if found == *expected {
            return;
        }
        assert!(Instant::now() < deadline, "expected {expected:#?}\nbut found {found:#?}");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
