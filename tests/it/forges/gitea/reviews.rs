//! Reviews are played out on Gitea, and reach Turnaround by polling, by webhook and by a sync.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::repo::Repo;
use super::server::{Gitea, PAGE, SCOPES};
use crate::forges::{WEBHOOK_SECRET, list, queue, settles_on};
use crate::support::{Server, TestDb, eventually};

const API: &str = "acme/api";
const PULLS: i64 = 12;
const CORE: [&str; 4] = ["bo", "cy", "di", "eli"];

/// Each open pull request, with whose turn it is by the manual's table, and who holds it.
const QUEUE: [(i64, &str); 9] = [
    // A team was asked.
    (2, "reviewers: @core"),
    // Changes were requested.
    (3, "author: bo"),
    // Its approval was dismissed, and its reviewer has not approved since.
    (4, "reviewers: cy"),
    // It is a draft.
    (5, "author: di"),
    // It was a draft. Two were asked, and one request was withdrawn.
    (6, "reviewers: bo"),
    // It is approved.
    (7, "merge: ana"),
    // It stands on the last, and has a request.
    (8, "reviewers: eli"),
    // Its parent was merged. The new base is no push, so the request for changes stands.
    (10, "author: ana"),
    // Gitea asked the owner of its files, who commented like three others.
    (11, "author: ana"),
];

/// The seconds that Gitea's own replies give. It stamps events with the present time.
struct Durations {
    first_review: i64,
    time_to_merge: i64,
    draft: i64,
}

fn seconds(from: &Value, to: &Value) -> i64 {
    let [from, to] =
        [from, to].map(|time| time.as_str().unwrap().parse::<DateTime<Utc>>().unwrap());
    (to - from).num_seconds()
}

/// There are more than a page of repositories, teams, members and milestones.
async fn prepare(repo: &Repo<'_>) {
    let gitea = repo.gitea;
    gitea.add_acme(&["ana", "bo", "cy", "di", "eli"], &["api", "docs", "ops", "web"]).await;
    for (team, members) in [("apps", &["ana"][..]), ("books", &[]), ("core", &CORE)] {
        gitea.add_team(team, members, &["api"]).await;
    }
    repo.commit("ines", ["main", "main"], &["CODEOWNERS"], "db/.*\\\\.sql @eli\n").await;
    for title in ["v1", "v2", "v3", "v4"] {
        repo.call("ines", "POST /milestones", json!({ "title": title })).await;
    }
}

async fn play(repo: &Repo<'_>) -> Durations {
    let next_second = || tokio::time::sleep(Duration::from_millis(1100));
    let first = repo.open("ana", 1, "Two rounds", "main").await;
    repo.edit("ana", 1, json!({ "milestone": 4 })).await;
    repo.request("POST", "ana", 1, "bo").await;
    next_second().await;
    let on_line = json!({ "path": "web/1.txt", "new_position": 1, "body": "Why?" });
    let review = json!({ "event": "REQUEST_CHANGES", "body": "See below.", "comments": vec![on_line; PAGE + 1] });
    repo.call("bo", "POST /pulls/1/reviews", review).await;
    let reviewed = repo.entries(1, "review").await.pop().unwrap();
    repo.push("ana", 1, &["web/more.txt"]).await;
    repo.request("POST", "ana", 1, "bo").await;
    next_second().await;
    repo.review("bo", 1, "APPROVED").await;
    let merged = repo.merge("ines", 1).await;

    repo.open("ana", 2, "For a team", "main").await;
    repo.request("POST", "ana", 2, "@core").await;

    repo.open("bo", 3, "Needs work", "main").await;
    repo.review("cy", 3, "REQUEST_CHANGES").await;

    repo.open("ana", 4, "Dismissed", "main").await;
    let approval = repo.review("cy", 4, "APPROVED").await;
    let dismissal = format!("POST /pulls/4/reviews/{}/dismissals", approval["id"]);
    repo.call("ines", &dismissal, json!({ "message": "Too early" })).await;

    repo.open("di", 5, "WIP: Not yet", "main").await;

    let draft = repo.open("di", 6, "WIP: Ready soon", "main").await;
    next_second().await;
    repo.edit("di", 6, json!({ "title": "Ready soon" })).await;
    let ready = repo.entries(6, "change_title").await.pop().unwrap();
    for (method, asked) in [("POST", "bo"), ("POST", "cy"), ("DELETE", "cy")] {
        repo.request(method, "di", 6, asked).await;
    }

    repo.open("ana", 7, "A parent", "main").await;
    repo.open("ana", 8, "Its child", "change-7").await;
    repo.review("bo", 7, "APPROVED").await;
    repo.request("POST", "ana", 8, "eli").await;

    repo.open("ana", 9, "A parent that lands", "main").await;
    repo.open("ana", 10, "Its child", "change-9").await;
    repo.review("di", 10, "REQUEST_CHANGES").await;
    next_second().await;
    repo.merge("ines", 9).await;

    // It has more than a page of files, commits, reviews and statuses.
    repo.commit("ana", ["main", "change-11"], &["db/0.sql"], "line\n").await;
    for path in ["db/1.sql", "db/2.sql", "db/3.sql"] {
        repo.commit("ana", ["change-11"; 2], &[path], "line\n").await;
    }
    let head = repo.propose("ana", 11, "Crowded", "main").await["head"]["sha"].take();
    next_second().await;
    for person in CORE {
        repo.review(person, 11, "COMMENT").await;
    }
    for (name, state) in [("a", "success"), ("b", "success"), ("c", "success"), ("d", "failure")] {
        let request = format!("POST /statuses/{}", head.as_str().unwrap());
        repo.call("ines", &request, json!({ "context": name, "state": state })).await;
    }

    repo.open("bo", 12, "Given up", "main").await;
    repo.edit("bo", 12, json!({ "state": "closed" })).await;

    for title in ["One", "Two", "Three", "Four"] {
        repo.call("ines", "POST /issues", json!({ "title": title, "milestone": 4 })).await;
    }
    repo.call("ines", "PATCH /issues/13", json!({ "state": "closed" })).await;
    Durations {
        first_review: seconds(&first["created_at"], &reviewed["created_at"]),
        time_to_merge: seconds(&first["created_at"], &merged["merged_at"]),
        draft: seconds(&draft["created_at"], &ready["created_at"]),
    }
}

async fn pull(server: &Server, number: i64) -> Value {
    let reply = server.get(&format!("/api/v1/repos/{API}/pulls/{number}")).await;
    reply.json().await.unwrap()
}

/// A field of each row, by the row's name.
fn column(rows: &Value, name: &str, field: &str) -> Value {
    let rows = list(rows).iter().filter(|row| row[field] != 0);
    rows.map(|row| (row[name].as_str().unwrap(), row[field].clone())).collect()
}

async fn figures(server: &Server) -> Value {
    let api = async |report: &str| server.json(&format!("/api/v1/{report}?range=all")).await;
    let (first, milestones) = (pull(server, 1).await, api("milestones").await);
    let reviewers = api("reviewers").await;
    json!({
        "pulls": api("pulls").await["total"],
        "merged": api("time-to-merge").await["merged"],
        "first": [first["first_review"], first["time_to_merge"], first["rounds"], first["merged_by"]],
        "its branch and teams": [first["dimensions"]["head"], first["team"]],
        "its link": first["url"],
        "dismissed": pull(server, 4).await["reviewers"][0]["dismissed"],
        "draft": pull(server, 6).await["stages"]["draft"],
        "bases": [pull(server, 8).await["base"], pull(server, 10).await["base"]],
        "parents": [pull(server, 8).await["parent"], pull(server, 10).await["parent"]],
        "given up": pull(server, 12).await["state"],
        "reviewed": column(&reviewers["reviewers"], "login", "pulls_reviewed"),
        "open in milestones": column(&milestones["milestones"], "title", "open"),
        "closed in milestones": column(&milestones["milestones"], "title", "closed"),
        "owed by core": server.json("/api/v1/queue?owed_by=core").await["total"],
    })
}

async fn assert_shows(server: &Server, gitea: &Gitea, took: &Durations) {
    let expected = BTreeMap::from(QUEUE.map(|(number, turn)| (number, turn.to_owned())));
    settles_on(&expected, async || queue(server).await).await;
    let expected = json!({
        "pulls": PULLS,
        "merged": 2,
        "first": [took.first_review, took.time_to_merge, 2, "ines"],
        "its branch and teams": [["change-1"], ["apps"]],
        "its link": format!("{}/{API}/pulls/1", gitea.url),
        "dismissed": true,
        "draft": took.draft,
        "bases": ["change-7", "main"],
        "parents": [7, 9],
        "given up": "closed",
        "reviewed": { "bo": 3, "cy": 3, "di": 2, "eli": 1 },
        "open in milestones": { "v4": 3 },
        "closed in milestones": { "v4": 2 },
        "owed by core": 6,
    });
    settles_on(&expected, async || figures(server).await).await;
}

/// No delivery brings these.
async fn assert_shows_files_and_checks(server: &Server) {
    let read = async || {
        let pull = pull(server, 11).await;
        let commits = list(&pull["events"]).iter().filter(|event| event["kind"] == "committed");
        json!({
            "files": list(&pull["files"]).len(),
            "commits": commits.count(),
            "owners": pull["dimensions"]["code_owner"],
            "checks": list(&pull["pushes"][0]["checks"]).len(),
            "failing": pull["failing_checks"],
        })
    };
    let expected =
        json!({ "files": 4, "commits": 4, "owners": ["@eli"], "checks": 4, "failing": ["d"] });
    settles_on(&expected, read).await;
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn reviews_give_the_same_figures_by_polling_by_webhook_and_by_an_interrupted_sync() {
    let mut gitea = Gitea::start().await;
    let repo = Repo { gitea: &gitea, name: API };
    prepare(&repo).await;
    let token = gitea.token("ines", &SCOPES).await;
    let (polled, hooked) = (TestDb::new().await, TestDb::new().await);
    let follow = async |test: &TestDb, source: &str, seconds: &str| {
        let cli = gitea.configure(test.cli(), &token).env("GITEA_WEBHOOK_SECRET", WEBHOOK_SECRET);
        cli.env("TURNAROUND_SYNC_INTERVAL", seconds).arg(source).serve().await
    };
    let states = async |server: &Server| {
        column(&server.json("/api/v1/status").await["repositories"], "repo", "state")
    };
    let polling = follow(&polled, "acme/*", "2").await;
    // After its first pass, this one would not ask again for a day.
    let listening = follow(&hooked, &format!("{}/{API}", gitea.url), "86400").await;
    settles_on(&json!({ API: "current" }), async || states(&listening).await).await;
    let address = format!("{}/webhooks/gitea", listening.url);
    let config = json!({ "url": address, "content_type": "json", "secret": WEBHOOK_SECRET });
    let events = ["pull_request", "issues", "issue_comment", "status"];
    let hook = json!({ "type": "gitea", "active": true, "events": events, "config": config });
    repo.call("ines", "POST /hooks", hook).await;

    let took = play(&repo).await;
    assert_shows(&polling, &gitea, &took).await;
    assert_shows_files_and_checks(&polling).await;
    assert_eq!(states(&polling).await["acme/web"], "current");
    // Gitea sends nothing for a dismissal or for the base that a merge changes, so those come with
    // the next delivery about each.
    for number in [4, 10] {
        repo.edit("ana", number, json!({ "body": "More on this." })).await;
    }
    assert_shows(&listening, &gitea, &took).await;
    drop((polling, listening));

    let test = sync_through_an_outage(&mut gitea, &token).await;
    let server = test.cli().serve().await;
    assert_shows(&server, &gitea, &took).await;
    assert_shows_files_and_checks(&server).await;
    assert_mistakes_get_one_line(&gitea, &token).await;
}

async fn sync_through_an_outage(gitea: &mut Gitea, token: &str) -> TestDb {
    let test = TestDb::new().await;
    let count = async |query| -> i64 {
        sqlx::query_scalar(query).fetch_one(test.db.primary()).await.unwrap()
    };
    // The lock holds the sync at its first page until Gitea is dead.
    let mut lock = test.db.primary().begin().await.unwrap();
    sqlx::raw_sql("LOCK events IN SHARE MODE").execute(&mut *lock).await.unwrap();
    let sync = gitea.configure(test.cli(), token).args(["sync", API]).spawn();
    let waiting =
        "SELECT count(*) FROM pg_locks WHERE relation = 'events'::regclass AND NOT granted";
    eventually("the first page is read", async || count(waiting).await > 0).await;
    gitea.kill();
    lock.rollback().await.unwrap();
    let stopped = sync.wait().await.failure().stderr;
    assert!(stopped.lines().count() == 1 && stopped.contains("cannot reach Gitea"), "{stopped}");
    assert_eq!(count("SELECT count(*) FROM pull_facts").await, PAGE as i64);

    gitea.resume().await;
    let resumed = gitea.configure(test.cli(), token).args(["sync", API]).run().await.success();
    println!("{}", resumed.stdout);
    assert!(resumed.stdout.contains(&format!("{} new", PULLS - PAGE as i64)), "{}", resumed.stdout);
    test
}

async fn assert_mistakes_get_one_line(gitea: &Gitea, token: &str) {
    let (test, narrow) = (TestDb::new().await, gitea.token("ines", &["read:repository"]).await);
    let elsewhere = format!("{}/elsewhere", gitea.url);
    for (url, token, source, advice) in [
        (&gitea.url, "not-a-token-at-all", API, "Gitea refused GITEA_TOKEN"),
        (&gitea.url, &narrow, API, "give the token the scopes read:repository, read:issue"),
        (&gitea.url, token, "acme/none", "acme/none was not found"),
        (&elsewhere, token, API, "check GITEA_URL"),
    ] {
        let cli = gitea.configure(test.cli(), token).env("GITEA_URL", url);
        let said = cli.args(["sync", source]).run().await.failure().stderr;
        assert!(said.lines().count() == 1 && said.contains(advice), "{advice}: {said}");
        assert!(!said.contains(token), "{said}");
    }
    let doctor = gitea.configure(test.cli(), token).args(["doctor", API]).run().await.success();
    let reads = "reads pull requests, commits, issues, branch rules, CODEOWNERS, checks, teams";
    assert!(doctor.stdout.contains(reads), "{}", doctor.stdout);
}
