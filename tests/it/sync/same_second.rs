//! Forges give times in whole seconds, so an item that is read between two changes of one second
//! keeps its time of change.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::Rig;
use super::simulation::Simulation;
use super::story::{REPO, Story, hour};
use super::webhooks::{SECRET, deliver, payload};
use crate::dashboard::history::stamp;
use crate::forges::settles_on;
use crate::support::Server;

/// One pull request twice, with one time of change. Each of the first's values sorts last.
pub fn twins() -> [Story; 2] {
    let at = stamp(Utc::now());
    let copy = |title: &str, label: &str, base: &str, lines: i64, head: &str| {
        Story::pull(1, "ann", 0)
            .request("bob", 1)
            .set("updated_at", &*at)
            .set("title", title)
            .set("labels", json!([{ "name": label }]))
            .set("base", json!({ "ref": base }))
            .set("head", json!({ "ref": "change", "sha": head.repeat(40) }))
            .set("additions", lines)
            .set("deletions", 0)
    };
    [copy("WIP: A cache", "triage", "next", 90, "f"), copy("A cache", "bug", "main", 40, "a")]
}

/// What the second of the twins must show.
pub async fn assert_shows_the_second(server: &Server, repo: &str) {
    let expected = json!(["A cache", ["bug"], "main", 40, "reviewers"]);
    settles_on(&expected, async || shown(server, repo).await).await;
}

async fn shown(server: &Server, repo: &str) -> Value {
    let pull = server.json(&format!("/api/v1/repos/{repo}/pulls/1")).await;
    let waiting = &server.json("/api/v1/queue").await["pulls"][0];
    let labels = &pull["dimensions"]["label"];
    json!([pull["title"], labels, pull["base"], pull["lines"], waiting["waiting_on"]])
}

#[tokio::test]
async fn the_next_sync_replaces_what_was_read_between_two_changes() {
    let [first, second] = twins();
    let run = |head: &str, conclusion: &str| {
        let at = &second.item["updated_at"];
        json!({ "id": head.as_bytes()[0], "name": "unit", "head_sha": head.repeat(40), "conclusion": conclusion, "started_at": at, "completed_at": at })
    };
    let rig = Rig::new(&[]).await;
    for (story, run) in [(&first, run("f", "success")), (&second, run("a", "failure"))] {
        let mut story = story.clone().commit(1).set("updated_at", story.item["updated_at"].clone());
        story.events.last_mut().unwrap()["sha"] = run["head_sha"].clone();
        let mut backup = Value::from(story);
        backup["check_runs"] = json!([run]);
        rig.github.put(REPO, backup);
        rig.sync().run().await.success();
    }
    let server = rig.test.cli().serve().await;
    assert_shows_the_second(&server, REPO).await;
    let pull = server.json(&format!("/api/v1/repos/{REPO}/pulls/1")).await;
    assert_eq!(pull["failing_checks"], json!(["unit"]));
}

#[tokio::test]
async fn the_next_delivery_replaces_what_was_read_between_two_changes() {
    // No pass reads one again that changed so long ago.
    let [first, second] = twins().map(|story| story.set("updated_at", hour(1)));
    let rig = Rig::new(&[first]).await;
    rig.sync().run().await.success();
    rig.github.put(REPO, second.clone());
    let server = rig.cli().env("GITHUB_WEBHOOK_SECRET", SECRET).arg(REPO).serve().await;
    assert_eq!(deliver(&server, "pull_request", &payload("edited", &second)).await, 202);
    assert_shows_the_second(&server, REPO).await;
}

#[tokio::test]
async fn without_webhooks_the_next_survey_has_it_read_again() {
    let mut simulation = Simulation::new().await;
    let [first, second] = twins();
    // The first change is made while GitHub answers, and the second just after that.
    let put = |simulation: &Simulation, story: &Story, at: &str| {
        simulation.rig.github.put(REPO, story.clone().set("updated_at", at));
    };
    let mut at = String::new();
    while simulation.rig.count("pull_facts").await == 0 {
        at = stamp(simulation.now() + TimeDelta::seconds(1));
        put(&simulation, &first, &at);
        simulation.step().await;
    }
    put(&simulation, &second, &at);
    let is_renamed = "SELECT header->'title'->>'value' = 'A cache' FROM items";
    simulation.until(is_renamed, TimeDelta::minutes(2)).await;
}
