//! `POST /webhooks/github`.

use nix::sys::signal::Signal;
use reqwest::Method;
use ring::hmac;
use serde_json::{Value, json};

use super::Rig;
use super::fake::Fault;
use super::story::{REPO, Story, repository, user};
use crate::support::{Cli, Server, eventually};

const SECRET: &str = "a shared secret";

/// With webhooks on and no way to a token.
pub fn without_token(cli: Cli) -> Cli {
    cli.env("GITHUB_WEBHOOK_SECRET", SECRET).env_remove("GITHUB_TOKEN").env("PATH", "/nonexistent")
}

async fn post(server: &Server, event: &str, body: String, secret: &str) -> u16 {
    let digest = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes());
    let kind = if body.starts_with("payload=") {
        "application/x-www-form-urlencoded"
    } else {
        "application/json"
    };
    let request = server.request(Method::POST, "/webhooks/github").header("content-type", kind);
    let request = request.header("x-hub-signature-256", format!("sha256={}", hex::encode(digest)));
    request.header("x-github-event", event).body(body).send().await.unwrap().status().as_u16()
}

pub async fn deliver(server: &Server, event: &str, payload: &Value) -> u16 {
    post(server, event, payload.to_string(), SECRET).await
}

fn payload(action: &str, story: &Story) -> Value {
    json!({ "action": action, "pull_request": story.item, "repository": repository(REPO), "sender": user("bob") })
}

/// The delivery that GitHub sends for the story's last step, where it sends one.
pub fn last_delivery(story: &Story) -> Option<(&'static str, Value)> {
    let last = story.events.last()?;
    let mut body = payload(last["event"].as_str()?, story);
    body["sender"] = last["actor"].clone();
    match last["event"].as_str()? {
        "reviewed" => {
            (body["action"], body["review"]) = ("submitted".into(), last.clone());
            return Some(("pull_request_review", body));
        }
        "commented" => {
            let issue = story.clone().set("pull_request", json!({})).item;
            let body = json!({ "action": "created", "issue": issue, "comment": last, "repository": repository(REPO) });
            return Some(("issue_comment", body));
        }
        "committed" => {
            (body["action"], body["after"]) = ("synchronize".into(), last["sha"].clone())
        }
        "convert_to_draft" => body["action"] = "converted_to_draft".into(),
        "head_ref_force_pushed" => body["action"] = "edited".into(),
        _ => {}
    }
    for field in ["label", "requested_reviewer", "requested_team"] {
        body[field] = last[field].clone();
    }
    body["milestone"] = story.item["milestone"].clone();
    Some(("pull_request", body))
}

impl Rig {
    pub(super) async fn drained(&self) {
        eventually("the deliveries are handled", async || {
            self.count("webhook_deliveries").await == 0
        })
        .await;
    }

    pub(super) async fn serve_hooked(&self) -> Server {
        let server = self.cli().env("GITHUB_WEBHOOK_SECRET", SECRET).arg(REPO).serve().await;
        let is_idle = "sync_jobs WHERE succeeded_at IS NOT NULL";
        eventually("the first pass is over", async || self.count(is_idle).await == 1).await;
        server
    }
}

#[tokio::test]
async fn only_signed_deliveries_for_configured_repositories_change_anything() {
    let rig = Rig::new(&[]).await;
    let opened = payload("opened", &Story::pull(1, "ann", 0));
    let closed_door = rig.cli().env("GITHUB_WEBHOOK_SECRET", "").serve().await;
    assert_eq!(post(&closed_door, "pull_request", opened.to_string(), "").await, 403);

    let server = without_token(rig.cli()).arg("acme/*").serve().await;
    assert_eq!(post(&server, "pull_request", opened.to_string(), "another").await, 401);
    let unsigned = server.request(Method::POST, "/webhooks/github").json(&opened);
    assert_eq!(unsigned.send().await.unwrap().status(), 401);
    assert_eq!(post(&server, "pull_request", "{\"action\":".into(), SECRET).await, 400);
    assert_eq!(
        deliver(&server, "pull_request", &json!({ "repository": repository(REPO) })).await,
        400
    );
    assert_eq!(deliver(&server, "ping", &json!({ "zen": "Hello" })).await, 200);
    let mut foreign = opened.clone();
    foreign["repository"] = repository("other/web");
    assert_eq!(deliver(&server, "pull_request", &foreign).await, 200);
    // One that cannot be decoded does not block the queue.
    let broken = payload("opened", &Story::pull(2, "ann", 0).set("created_at", "soon"));
    assert_eq!(deliver(&server, "pull_request", &broken).await, 202);
    rig.drained().await;
    assert_eq!(rig.count("repos").await, 0);

    let titled = payload("opened", &Story::pull(1, "ann", 0).set("title", "a+b & 100% é"));
    let form = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("payload", &titled.to_string())
        .finish();
    assert_eq!(post(&server, "pull_request", form, SECRET).await, 202);
    rig.drained().await;
    assert_eq!(rig.count("items WHERE header->'title'->>'value' = 'a+b & 100% é'").await, 1);
    assert!(rig.github.requests().is_empty());
}

#[tokio::test]
async fn a_cue_has_the_item_read_again_and_the_payload_serves_when_it_cannot_be() {
    let open = Story::pull(1, "ann", 0);
    let rig = Rig::new(std::slice::from_ref(&open)).await;
    let server = rig.serve_hooked().await;
    let merged = open.review("bob", 2, "APPROVED").in_milestone(1, 3).merged("bob", 4);
    rig.github.put(REPO, merged.clone());
    let misleading = payload("closed", &merged.clone().set("title", "Only in the payload"));
    assert_eq!(deliver(&server, "pull_request", &misleading).await, 202);
    rig.drained().await;
    assert_eq!(rig.count("items WHERE header->'title'->>'value' = 'Change 1'").await, 1);
    assert_eq!(rig.count("milestones WHERE newest->>'closed_items' = '1'").await, 1);
    rig.assert_holds(&[merged]).await;

    rig.github.script(|_| Some(Fault::RateLimited(3000)));
    assert_eq!(
        deliver(&server, "pull_request", &payload("opened", &Story::pull(2, "ann", 9))).await,
        202
    );
    rig.drained().await;
    assert_eq!(rig.count("pull_facts").await, 2);
}

#[tokio::test]
async fn an_acknowledged_delivery_outlives_its_server() {
    let rig = Rig::new(&[Story::pull(1, "ann", 0)]).await;
    let mut first = rig.serve_hooked().await;
    let (merged, hung) = (Story::pull(1, "ann", 0).merged("bob", 4), rig.github.requests().len());
    rig.github.put(REPO, merged.clone());
    rig.github.script(move |request| (request.index == hung).then_some(Fault::Hang));
    assert_eq!(deliver(&first, "pull_request", &payload("closed", &merged)).await, 202);
    eventually("it is being handled", async || rig.github.requests().len() > hung).await;
    first.process.signal(Signal::SIGKILL);
    assert_eq!(rig.count("webhook_deliveries").await, 1);

    let _second = rig.serve_hooked().await;
    rig.drained().await;
    assert_eq!(rig.github.requests().len(), hung + 2);
    rig.assert_holds(&[merged]).await;
}

/// Also prints how long that takes, which is the figure in the docs.
#[tokio::test]
async fn a_signed_delivery_shows_on_the_dashboard() {
    let rig = Rig::new(&super::story::ordinary(100)).await;
    let server = rig.serve_hooked().await;
    let merged =
        async || server.json("/api/v1/time-to-merge?range=all").await["merged"].as_i64().unwrap();
    let (before, mut times) = (merged().await, Vec::new());
    for count in 1..=20 {
        let story = Story::pull(100 + count, "ann", 0).merged("bob", 4);
        rig.github.put(REPO, story.clone());
        let start = std::time::Instant::now();
        assert_eq!(deliver(&server, "pull_request", &payload("closed", &story)).await, 202);
        eventually("the merge shows", async || merged().await == before + count).await;
        times.push(start.elapsed());
    }
    times.sort();
    println!("from delivery to dashboard: median {:?}, slowest {:?}", times[10], times[19]);
    let passes = rig.github.requests().into_iter().filter(|request| request.operation == "Changes");
    assert_eq!(passes.count(), 1, "the deliveries did it, not a poll");
}
