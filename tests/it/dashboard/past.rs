//! Editing a team, a target or a rule leaves past figures alone, unless the past is corrected.

use serde_json::{Value, json};
use turnaround::testing::ingest;
use turnaround::testing::model::{Body, GITHUB_HOST, Record, RepoDetails, RepoRef, Seen};

use super::browser_settings::{picked, post, save, with_pulls};
use super::history::{HOUR, hour, milestone, pull, stamp, time};
use super::site::{Site, assert_has, block_on, rows};
use crate::support::{Server, TestDb, eventually};

/// Waits until the changes are in force, and gives the reply.
async fn settled(server: &Server, path: &str) -> Value {
    let is_done = async || !server.text("/settings/history").await.contains("being worked out");
    eventually("the change is in force", is_done).await;
    server.json(&format!("/api/v1/{path}")).await
}

async fn merged_by_team(server: &Server) -> Value {
    let report = settled(server, "compare?range=all&group=team&metric=merged&sort=name").await;
    let row = |group: &Value| json!([group["key"], group["figures"]["merged"]["count"]]);
    rows(&report["groups"]).iter().map(row).collect()
}

/// Gives the id of the change.
async fn correct(server: &Server, page: &str, section: &str, name: &str) -> String {
    let path = format!("/settings/{page}");
    let offered = picked(
        &server.text(&path).await,
        &format!("#{section} .earlier [name=name]"),
        Some("value"),
    );
    assert!(offered.iter().any(|offer| offer == name), "{offered:?}");
    let form = [("section", section), ("action", "correct_past"), ("name", name)];
    assert_eq!(post(server, &path, &form).await.0, 303);
    last_change(server).await
}

async fn last_change(server: &Server) -> String {
    picked(&server.text("/settings/history").await, "[name=change]", Some("value")).remove(0)
}

async fn undo(server: &Server, change: &str) {
    assert_eq!(post(server, "/settings/history", &[("change", change)]).await.0, 303);
}

async fn apply(test: &TestDb, history: &tempfile::TempDir, file: &str) {
    test.cli().config(file).arg("import").arg(history.path()).run().await.success();
}

fn just_now() -> String {
    stamp(chrono::Utc::now())
}

#[tokio::test]
async fn a_team_that_is_edited_in_the_browser_keeps_its_past() {
    let old = [pull(1, "ana").merge(1), pull(2, "ana").merge(1), pull(3, "bo").merge(1)];
    let (test, history) = with_pulls(old).await;
    let server = test.cli().serve().await;
    let team = async |fields: &[(&str, &str)]| {
        assert_eq!(save(&server, "teams", "teams", fields).await.0, 303);
        merged_by_team(&server).await
    };
    team(&[("name", "core"), ("value", "cy")]).await;
    assert_eq!(team(&[("name", "web"), ("value", "ana, bo")]).await, json!([["web", 3]]));
    team(&[("entry", "1"), ("name", "web"), ("value", "bo")]).await;
    assert_eq!(
        team(&[("entry", "0"), ("name", "core"), ("value", "cy, ana")]).await,
        json!([["web", 3]])
    );

    let new = pull(4, "ana").opened(&just_now()).saved("acme/api", 1, &[]);
    std::fs::write(history.path().join("new.json"), new.to_string()).unwrap();
    test.cli().arg("import").arg(history.path()).run().await.success();
    assert_has!(server.json("/api/v1/repos/acme/api/pulls/4").await, {"team": ["core"]});

    // No member stays, so only the form can tell that it is the same team.
    let renamed = team(&[("entry", "1"), ("name", "front"), ("value", "di")]).await;
    assert_eq!(renamed, json!([["front", 3]]));
    assert_eq!(server.json("/api/v1/time-to-merge?range=all&team=web").await["merged"], 3);
    undo(&server, &last_change(&server).await).await;
    assert_eq!(merged_by_team(&server).await, json!([["web", 3]]));

    let correction = correct(&server, "teams", "teams", "web").await;
    assert_eq!(merged_by_team(&server).await, json!([["web", 1]]));
    undo(&server, &correction).await;
    let never = [("entry", "1"), ("name", "web"), ("value", ""), ("correct_past", "true")];
    assert_eq!(team(&never).await, json!([["web", 2]]));

    let (copy, export) = (TestDb::new().await, history.path().join("export.gz"));
    test.cli().args(["export", "--out"]).arg(&export).run().await.success();
    copy.cli().arg("import").arg(&export).run().await.success();
    assert_eq!(merged_by_team(&copy.cli().serve().await).await, json!([["web", 2]]));
}

#[tokio::test]
async fn the_settings_file_follows_the_same_rules() {
    let late = pull(2, "ana").opened(&hour(72)).merge(1);
    let asked = pull(3, "bo").ask(0, "@web").review(1, "di").review(2, "ana").merge(3);
    let (test, history) = with_pulls([pull(1, "ana").merge(1), late, asked]).await;
    apply(&test, &history, "teams.web = ['ana', 'bo']").await;
    let server = test.cli().serve().await;
    let renamed = "teams.front = ['cy']\nrenamed_teams.web = 'front'\n";
    for (file, expected) in [
        ("teams.web = ['bo']".to_owned(), json!([["web", 3]])),
        (renamed.to_owned(), json!([["front", 3]])),
        (
            format!(
                "{renamed}memberships = [{{team = 'core', person = 'ana', from = 2025-03-05}}]"
            ),
            json!([["core", 1], ["front", 2]]),
        ),
    ] {
        apply(&test, &history, &file).await;
        assert_eq!(merged_by_team(&server).await, expected, "{file}");
        let asked = server.json("/api/v1/repos/acme/api/pulls/3").await;
        assert_has!(asked, {"requests": [{"response_time": 2 * HOUR}]});
    }
    correct(&server, "teams", "teams", "front").await;
    assert_eq!(merged_by_team(&server).await, json!([["core", 1]]));
}

#[test]
fn a_team_that_was_renamed_on_github_can_be_joined_to_its_past() {
    let site = Site::new("renamed_teams.web = 'front'");
    let pulls = [0, 48].map(|at| pull(at + 1, "ana").opened(&hour(at)).merge(1));
    let repo = site.repo().with(pulls).seeing_team(time(&hour(5)), "web", &["ana"]);
    let repo = repo.seeing_team(time(&hour(24)), "front", &["bo"]);
    for name in ["front", "web"] {
        assert_eq!(repo.listed(&format!("range=all&team={name}")), [1]);
    }
}

#[tokio::test]
async fn a_later_target_applies_from_its_day() {
    let merged = [pull(1, "ana").review(3, "bo").merge(4), pull(2, "cy").review(3, "bo").merge(4)];
    let (test, history) = with_pulls(merged.into_iter().chain([pull(3, "ana").ask(0, "bo")])).await;
    let file = |company: u8, own: u8| {
        format!(
            "teams.web = ['cy']\nteam_targets.web.first_response = '{own} hours'\n\
             targets = {{first_response = '{company} hours', review_wait = '{company} hours'}}"
        )
    };
    apply(&test, &history, &file(4, 5)).await;
    apply(&test, &history, &file(2, 2)).await;
    let server = test.cli().serve().await;
    let march = "from=2025-03-01&to=2025-03-31";
    let on_target =
        async || settled(&server, &format!("time-to-merge?{march}")).await["targets"][0].clone();
    assert_has!(on_target().await, {"target": "4 hours", "met": 2, "of": 2});
    let counted = format!("/api/v1/pulls?{march}&counted_by=response_on_target&in_share=true");
    assert_eq!(server.json(&counted).await["total"], 2);
    assert_eq!(server.json("/api/v1/queue").await["target"], "2 hours");
    let then = server.json(&format!("/api/v1/queue?as_of={}", hour(10))).await;
    assert_has!(then, {"target": "4 hours", "pulls": [{"past_target_since": hour(4)}]});

    correct(&server, "targets", "targets", "").await;
    assert_has!(on_target().await, {"target": "2 hours", "met": 1, "of": 2});
    correct(&server, "targets", "team_targets", "web").await;
    assert_has!(on_target().await, {"met": 0, "of": 2});
}

#[tokio::test]
async fn a_later_number_of_approvals_applies_from_its_day() {
    let merged = pull(1, "ana").approve(1, "bo").approve(20, "cy").merge(21);
    let (test, _history) = with_pulls([merged, pull(2, "ana").approve(1, "bo")]).await;
    let server = test.cli().serve().await;
    let require = async |fields: &[(&str, &str)]| {
        let fields = [fields, &[("name", "acme/api")]].concat();
        assert_eq!(save(&server, "reviews", "required_approvals", &fields).await.0, 303);
        settled(&server, "repos/acme/api/pulls/1").await["stages"]["approved"].clone()
    };
    let turn = async |query: &str| {
        server.json(&format!("/api/v1/queue{query}")).await["pulls"][0]["waiting_on"].clone()
    };
    assert_eq!(require(&[("value", "1")]).await, 20 * HOUR);
    assert_eq!(require(&[("entry", "0"), ("value", "2")]).await, 20 * HOUR);
    assert_eq!(
        [turn(&format!("?as_of={}", hour(48))).await, turn("").await],
        ["merge", "reviewers"]
    );
    assert_eq!(require(&[("entry", "0"), ("value", "2"), ("correct_past", "true")]).await, HOUR);
}

#[test]
fn a_rule_that_changes_on_github_applies_from_the_day_on_which_it_is_read() {
    let site = Site::new("");
    let opened = |at: i32| pull(at + 1, "ana").opened(&hour(at)).approve(1, "bo");
    let twice = [0, 72].map(|at| opened(at).approve(3, "cy").merge(4));
    let repo = site.repo().with(twice.into_iter().chain([opened(1).merge(100)]));
    // The readings arrive out of order. The second day starts at hour 39.
    for (at, count) in [(50, 1), (10, 2), (200, 1)] {
        let (host, name, seen_at) = (GITHUB_HOST.to_owned(), repo.name.clone(), time(&hour(at)));
        let required_approvals = Some(Seen::new(seen_at, count));
        let body = Body::RepoDetails(RepoDetails { required_approvals, ..RepoDetails::default() });
        let repo = RepoRef { host, github_id: Some(repo.id as i64), name };
        block_on(ingest::write(&site.test.db, vec![Record { repo, seen_at, body }])).unwrap();
    }
    let approved = [1, 73, 2].map(|number| repo.pull(number)["stages"]["approved"].clone());
    assert_eq!(approved, [HOUR, 3 * HOUR, (101 - 39) * HOUR]);
}

#[tokio::test]
async fn as_of_shows_the_due_date_of_its_time() {
    let (test, history) = with_pulls([pull(1, "ana")]).await;
    // The copies arrive out of order.
    for (updated_at, due) in
        [(hour(48), "2025-05-01"), (hour(0), "2025-04-01"), (hour(96), "2025-06-01")]
    {
        let one = milestone(1, "One").due(due);
        let mut saved = pull(2, "ana").join(0, &one).saved("acme/api", 1, &[one]);
        saved["pull"]["milestone"]["updated_at"] = updated_at.into();
        std::fs::write(history.path().join("2.json"), saved.to_string()).unwrap();
        test.cli().arg("import").arg(history.path()).run().await.success();
    }
    let server = test.cli().serve().await;
    for (at, due) in
        [(-24, "2025-04-01"), (47, "2025-04-01"), (49, "2025-05-01"), (97, "2025-06-01")]
    {
        let then = server.json(&format!("/api/v1/milestones?as_of={}", hour(at))).await;
        assert_has!(then["milestones"], [{"due_on": due}]);
    }
}
