//! Files, checks and CODEOWNERS, through sync and webhooks.

use serde_json::{Value, json};

use super::fake::Fault;
use super::story::{REPO, Story, hour, repository};
use super::webhooks::{deliver, without_token};
use super::{Rig, save};
use crate::support::eventually;

const PULL: &str = "/api/v1/repos/acme/web/pulls/1";

fn approved() -> Story {
    let story = Story::pull(1, "ann", 0).commit(0).review("bob", 1, "APPROVED");
    let head = json!({ "ref": "change", "sha": story.events[0]["sha"] });
    story.set("head", head)
}

fn run(id: i64, name: &str, conclusion: &str) -> Value {
    json!({
        "id": id, "name": name, "conclusion": conclusion, "head_sha": approved().events[0]["sha"],
        "started_at": hour(id), "completed_at": hour(id + 1),
    })
}

/// With 130 files, which take two pages.
fn with_code(story: Story, runs: &[Value]) -> Value {
    let file = |n| json!({ "filename": format!("api/{n}.rs"), "additions": 1, "deletions": 0 });
    let mut backup = Value::from(story);
    (backup["files"], backup["check_runs"]) = ((0..130).map(file).collect(), runs.into());
    backup
}

#[tokio::test]
async fn sync_reads_files_owners_and_checks_and_follows_an_open_pull_request() {
    let rig = Rig::new(&[]).await;
    let mut runs = vec![run(1, "test", "failure"), run(2, "optional", "failure")];
    rig.github.put(REPO, with_code(approved(), &runs));
    rig.github.change(|world| world.repo(REPO).code_owners = Some("/api/ @cat".into()));
    rig.sync().run().await.success();
    let server = rig.test.cli().serve().await;
    let pull = server.json(PULL).await;
    assert_eq!(pull["files"].as_array().unwrap().len(), 130);
    assert_eq!(pull["dimensions"]["code_owner"], json!(["@cat"]));
    assert_eq!(pull["waiting_on"], "author");

    // Neither a check nor a conflict moves the pull request's time of change.
    runs.push(run(3, "test", "success"));
    for (mergeable, turn) in [(true, "merge"), (false, "author")] {
        rig.github.put(REPO, with_code(approved().set("mergeable", mergeable), &runs));
        rig.sync().run().await.success();
        let pull = server.json(PULL).await;
        assert_eq!(pull["waiting_on"], turn);
        assert_eq!(pull["pushes"][0]["time_to_green"], 3 * 3600);
        assert_eq!(pull["pushes"][0]["checks"][1]["flaky"], true);
    }
}

/// 37 suites. The first has 130 runs, and the check that fails is the last of the last suite.
fn many_runs() -> Vec<Value> {
    let in_suite = |suite: i64, id: i64, name: &str, conclusion| {
        let mut run = run(1, name, conclusion);
        (run["id"], run["check_suite"]) = (id.into(), json!({ "id": suite }));
        run
    };
    let mut runs =
        Vec::from_iter((0..130).map(|n| in_suite(1, 100 + n, &format!("a{n:03}"), "success")));
    runs.extend((2..37).map(|suite| in_suite(suite, suite, &format!("b{suite:02}"), "success")));
    // Earlier attempts show only in their suites: past the first page of runs, and of suites.
    runs.extend([in_suite(1, 900, "x", "cancelled"), in_suite(1, 901, "x", "success")]);
    runs.extend([in_suite(37, 902, "z", "cancelled"), in_suite(37, 903, "z", "failure")]);
    runs
}

#[tokio::test]
async fn sync_reads_checks_past_every_page_or_says_that_it_could_not() {
    let rig = Rig::new(&[]).await;
    rig.github.put(REPO, with_code(approved(), &many_runs()));
    rig.github.script(|request| {
        let is_for_checks = request.variables["id0"].as_str().is_some_and(|id| id.contains('@'));
        is_for_checks.then_some(Fault::Status(502))
    });
    let gap = "failed to give all the checks of 1 pull request";
    assert!(rig.sync().run().await.success().stdout.contains(gap));
    let server = rig.test.cli().serve().await;
    assert!(server.text("/status").await.contains(gap));

    rig.github.script(|_| None);
    assert!(!rig.sync().run().await.success().stdout.contains(gap));
    assert_eq!(rig.count("commit_checks, jsonb_array_elements(runs)").await, 130 + 35 + 4);
    let pull = server.json(PULL).await;
    let last = pull["pushes"][0]["checks"].as_array().unwrap().last().unwrap();
    assert_eq!(
        json!([last["name"], last["required"], pull["waiting_on"]]),
        json!(["z", true, "author"])
    );
}

#[tokio::test]
async fn a_long_code_owners_file_is_read_whole_unless_github_ignores_it() {
    for (bytes, owners) in [(600_000, json!(["@last"])), (3_000_000, json!([]))] {
        let rig = Rig::new(&[]).await;
        rig.github.put(REPO, with_code(approved(), &[]));
        let text = format!("* @first\n#{}\n/api/ @last\n", "-".repeat(bytes));
        rig.github.change(|world| world.repo(REPO).code_owners = Some(text));
        rig.sync().run().await.success();
        assert_eq!(
            rig.test.cli().serve().await.json(PULL).await["dimensions"]["code_owner"],
            owners
        );
    }
}

#[tokio::test]
async fn files_are_read_again_after_a_push_and_not_after_a_comment() {
    let rig = Rig::new(&[]).await;
    let commented = approved().comment("bob", 2, "Nice");
    let pushed = commented.clone().commit(3);
    let head = json!({ "ref": "change", "sha": pushed.events[3]["sha"] });
    for (story, readings) in [(approved(), 1), (commented, 1), (pushed.set("head", head), 2)] {
        rig.github.put(REPO, with_code(story, &[]));
        rig.sync().run().await.success();
        assert_eq!(
            rig.github.requests().iter().filter(|request| request.operation == "Files").count(),
            readings
        );
    }
}

#[tokio::test]
async fn the_dashboards_fill_before_files_and_checks_are_read() {
    let rig = Rig::new(&super::story::ordinary(60)).await;
    let is_for_code = |operation: &str| ["Files", "Checks"].contains(&operation);
    rig.github.script(move |request| is_for_code(&request.operation).then_some(Fault::Hang));
    let _sync = rig.sync().spawn();
    let has_asked = async || rig.github.requests().iter().any(|it| is_for_code(&it.operation));
    eventually("it asks for files or checks", has_asked).await;
    assert_eq!(rig.count("pull_facts").await, 60);
    assert_eq!(rig.count("repos WHERE backfilling").await, 0);
}

#[tokio::test]
async fn a_stored_copy_that_is_newer_than_githubs_is_asked_about_once_a_pass() {
    let (rig, folder) = (Rig::new(&[approved()]).await, tempfile::tempdir().unwrap());
    let file = save(folder.path(), "1.json", &approved().comment("bob", 9, "Later").into());
    rig.cli().arg("import").arg(file).run().await.success();
    for passes in [1, 2] {
        rig.sync().run().await.success();
        assert_eq!(
            rig.github.requests().iter().filter(|it| it.operation == "Files").count(),
            passes
        );
    }
}

#[tokio::test]
async fn a_token_that_may_not_read_checks_or_contents_loses_only_those() {
    let rig = Rig::new(&[]).await;
    rig.github.put(REPO, with_code(approved().merged("bob", 5), &[run(1, "test", "success")]));
    let hide = |is_hidden| {
        rig.github
            .change(|world| (world.hides_checks, world.hides_commits) = (is_hidden, is_hidden));
    };
    hide(true);
    rig.sync().run().await.success();
    let server = rig.test.cli().serve().await;
    let pull = server.json(PULL).await;
    assert_eq!((&pull["time_to_merge"], &pull["pushes"]), (&json!(5 * 3600), &json!([])));
    assert_eq!(pull["dimensions"]["area"], json!(["api"]));
    assert!(server.text("/checks").await.contains("Commit statuses"));
    assert!(server.text("/areas").await.contains("Contents"));
}

#[tokio::test]
async fn a_check_run_rewrites_no_pull_request_and_survives_an_export() {
    let (rig, folder) = (Rig::new(&[]).await, tempfile::tempdir().unwrap());
    let file = save(folder.path(), "1.json", &with_code(approved(), &[]));
    rig.cli().arg("import").arg(file).run().await.success();
    let owners = folder.path().join("CODEOWNERS");
    std::fs::write(&owners, "* @cat").unwrap();
    rig.cli().args(["import", "--repo", REPO]).arg(owners).run().await.success();
    let server = without_token(rig.cli()).arg(REPO).serve().await;
    let writers = async || {
        let sql = "SELECT array_agg(xmin::text) FROM (SELECT xmin FROM items UNION ALL
                   SELECT xmin FROM pull_facts UNION ALL SELECT xmin FROM events UNION ALL SELECT xmin FROM item_facts) rows";
        sqlx::query_scalar::<_, Vec<String>>(sql).fetch_one(rig.test.db.primary()).await.unwrap()
    };
    let mut before = None;
    // The first delivery also brings what the file did not say about the repository.
    for (id, conclusion, turn) in [(1, "failure", "author"), (2, "success", "merge")] {
        before = Some(writers().await);
        let body = json!({ "action": "completed", "check_run": run(id, "test", conclusion), "repository": repository(REPO) });
        assert_eq!(deliver(&server, "check_run", &body).await, 202);
        rig.drained().await;
        assert_eq!(server.json(PULL).await["waiting_on"], turn);
    }
    assert_eq!(Some(writers().await), before);

    let (copy, export) = (Rig::new(&[]).await, folder.path().join("export.jsonl.gz"));
    rig.cli().args(["export", "--out"]).arg(&export).run().await.success();
    copy.cli().arg("import").arg(&export).run().await.success();
    let (ours, theirs) = (server.json(PULL).await, copy.test.cli().serve().await.json(PULL).await);
    for part in ["files", "pushes", "dimensions"] {
        assert_eq!(ours[part], theirs[part], "{part}");
    }
}
