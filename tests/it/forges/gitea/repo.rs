//! What people do in one repository, through Gitea's API.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::server::Gitea;
use crate::support::eventually;

pub struct Repo<'a> {
    pub gitea: &'a Gitea,
    pub name: &'a str,
}

impl Repo<'_> {
    /// The request's path starts at the repository, as in `POST /labels`.
    pub async fn call(&self, person: &str, request: &str, body: Value) -> Value {
        let request = request.replacen(' ', &format!(" /repos/{}", self.name), 1);
        self.gitea.call(person, &request, body).await
    }

    /// Commits new files, each with this text, onto `from` and leaves them on `branch`.
    pub async fn commit(
        &self,
        person: &str,
        [from, branch]: [&str; 2],
        paths: &[&str],
        text: &str,
    ) {
        let content = STANDARD.encode(text);
        let file = |path| json!({ "operation": "create", "path": path, "content": content });
        let files = Vec::from_iter(paths.iter().map(file));
        let commit = json!({ "branch": from, "new_branch": branch, "files": files });
        self.call(person, "POST /contents", commit).await;
    }

    /// Opens a pull request from the branch `change-NUMBER`, which adds one line.
    pub async fn open(&self, person: &str, number: i64, title: &str, base: &str) -> Value {
        let (head, path) = (format!("change-{number}"), format!("web/{number}.txt"));
        self.commit(person, [base, &head], &[&path], "line\n").await;
        self.propose(person, number, title, base).await
    }

    /// Opens a pull request from the branch `change-NUMBER`, which exists.
    pub async fn propose(&self, person: &str, number: i64, title: &str, base: &str) -> Value {
        let pull = json!({ "title": title, "head": format!("change-{number}"), "base": base });
        let pull = self.call(person, "POST /pulls", pull).await;
        assert_eq!(pull["number"], number);
        pull
    }

    pub async fn edit(&self, person: &str, number: i64, change: Value) -> Value {
        self.call(person, &format!("PATCH /pulls/{number}"), change).await
    }

    /// Returns when Gitea, which does so in the background, has put the push on the timeline.
    pub async fn push(&self, person: &str, number: i64, paths: &[&str]) {
        let (branch, before) = (format!("change-{number}"), self.count(number, "pull_push").await);
        self.commit(person, [&branch, &branch], paths, "line\n").await;
        eventually("the push is noted", async || self.count(number, "pull_push").await > before)
            .await;
    }

    /// The entries of one type on a timeline.
    pub async fn entries(&self, number: i64, kind: &str) -> Vec<Value> {
        let all = self.call("ines", &format!("GET /issues/{number}/timeline"), Value::Null).await;
        all.as_array().into_iter().flatten().filter(|one| one["type"] == kind).cloned().collect()
    }

    async fn count(&self, number: i64, kind: &str) -> usize {
        self.entries(number, kind).await.len()
    }

    /// `POST` asks a person or an `@team`, and `DELETE` takes that back.
    pub async fn request(&self, method: &str, person: &str, number: i64, asked: &str) {
        let body = match asked.strip_prefix('@') {
            Some(team) => json!({ "team_reviewers": [team] }),
            None => json!({ "reviewers": [asked] }),
        };
        self.call(person, &format!("{method} /pulls/{number}/requested_reviewers"), body).await;
    }

    pub async fn review(&self, person: &str, number: i64, event: &str) -> Value {
        let review = json!({ "event": event, "body": "I have read it through." });
        self.call(person, &format!("POST /pulls/{number}/reviews"), review).await
    }

    /// Merges it and deletes its branch, and gives the pull request as it is then.
    pub async fn merge(&self, person: &str, number: i64) -> Value {
        let request = format!("POST /repos/{}/pulls/{number}/merge", self.name);
        let how = json!({ "Do": "merge", "delete_branch_after_merge": true });
        // Gitea refuses while it is still trying the merge.
        eventually("it is merged", async || {
            self.gitea.send(person, &request, &how).await.status().is_success()
        })
        .await;
        self.call(person, &format!("GET /pulls/{number}"), Value::Null).await
    }
}
