//! Small made-up histories, dated back from today so that every page has something to show.

use chrono::{DurationRound, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::TestDb;

/// Whatever is only the private repository's has this in its name.
pub const MARK: &str = "zebra";

#[derive(Clone, Copy)]
pub struct Repo {
    pub host: &'static str,
    pub id: i64,
    pub name: &'static str,
    /// Starts its titles, labels, branches, milestones, teams and its own people's logins.
    pub word: &'static str,
    pub pulls: i64,
}

pub const OPEN: Repo =
    Repo { host: "127.0.0.1", id: 11, name: "acme/site", word: "plain", pulls: 6 };
/// It has enough merges to change the default window, and its history reaches further both ways.
pub const PRIVATE: Repo = Repo { id: 22, name: "acme/zebra", word: MARK, pulls: 45, ..OPEN };

pub async fn import(test: &TestDb, repos: &[Repo]) {
    let folder = tempfile::tempdir().unwrap();
    let pulls = repos.iter().flat_map(|repo| (1..=repo.pulls).map(|number| pull(repo, number)));
    let path = folder.path().join("history.jsonl");
    std::fs::write(&path, String::from_iter(pulls.map(|pull| format!("{pull}\n")))).unwrap();
    test.cli().arg("import").arg(path).run().await.success();
}

fn pull(repo: &Repo, number: i64) -> Value {
    let Repo { host, id, name, word, pulls } = *repo;
    let today = Utc::now().duration_trunc(TimeDelta::days(1)).unwrap();
    let opened = today - TimeDelta::hours(24 + (pulls - number) * 10 + 30 / pulls);
    let at = |hours: i64| (opened + TimeDelta::hours(hours)).format("%FT%TZ").to_string();
    let own = |offset: i64, role: &str| {
        let kind = if role.ends_with("[bot]") { "Bot" } else { "User" };
        json!({"login": format!("{word}-{role}"), "id": id * 100 + offset, "type": kind})
    };
    // These two work in every repository, so a leak would also show in their figures.
    let ana = json!({"login": "ana", "id": 7, "type": "User"});
    let bo = json!({"login": "bo", "id": 8, "type": "User"});
    let (bot, reviewer) = (own(1, "ci[bot]"), own(2, "reviewer"));
    let author = [own(3, "author"), ana.clone(), ana, bot.clone()][number as usize % 4].clone();
    let (url, milestone) = (format!("https://{host}/{name}"), format!("{word}-release"));
    let serial = id * 10_000 + number * 10;
    let merged_at = (number % 3 != 0).then(|| at(6 + number % 7));
    let ask = |key: &str, whom: &Value| json!({"event": "review_requested", "actor": author, "created_at": at(1), key: whom});
    let review = |hour: i64, who: &Value, state: &str| json!({"event": "reviewed", "id": serial + hour, "user": who, "state": state, "submitted_at": at(hour)});
    let mut events = vec![
        json!({"event": "milestoned", "actor": bo, "created_at": at(0), "milestone": {"title": milestone}}),
        json!({"event": "commented", "id": serial, "user": bot, "created_at": at(0), "body": "Built."}),
        ask("requested_reviewer", &reviewer),
        ask("requested_reviewer", &bo),
        ask("requested_team", &json!({"slug": format!("{word}-team")})),
    ];
    if let Some(merged_at) = &merged_at {
        events.extend([review(2, &bo, "commented"), review(4, &reviewer, "approved")]);
        events.push(json!({"event": "merged", "actor": bo, "created_at": merged_at}));
    }
    let files = json!([{"filename": format!("part{}/code.rs", number % 2), "additions": number * 9, "deletions": 1}]);
    json!({"type": "pull", "comments": [], "events": events, "files": files, "pull": {
        "head": {"ref": format!("{}/change", author["login"].as_str().unwrap())}, "changed_files": 1,
        "number": number, "html_url": format!("{url}/pull/{number}"),
        "title": format!("{word} change {number}"), "user": author, "draft": false,
        "state": if merged_at.is_some() { "closed" } else { "open" },
        "created_at": at(0), "updated_at": at(14), "closed_at": merged_at, "merged_at": merged_at,
        "additions": number * 9, "deletions": 1,
        "labels": [{"name": format!("{word}-label")}, {"name": "bug"}],
        "base": {"ref": format!("{word}-branch"), "repo": {"id": (id > 0).then_some(id), "full_name": name}},
        "milestone": {"html_url": format!("{url}/milestone/1"), "number": 1, "title": milestone, "state": "open"},
    }})
}
