//! `POST /webhooks/github`.

use nix::sys::signal::Signal;
use reqwest::Method;
use ring::hmac;
use serde_json::{Value, json};

use super::Rig;
use super::fake::Fault;
use super::story::{REPO, Story, repository, user};
use crate::support::{Cli, Server, eventually};

const GUID: &str = "72d3162e-cc78-11e3-81ab-4c9367dc0958";
pub(super) const SECRET: &str = "a shared secret";

/// With webhooks on and no way to a token.
pub fn without_token(cli: Cli) -> Cli {
    cli.env("GITHUB_WEBHOOK_SECRET", SECRET).env_remove("GITHUB_TOKEN").env("PATH", "/nonexistent")
}

pub(super) async fn post(server: &Server, event: &str, body: String, secret: &str) -> u16 {
    let digest = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes());
    let kind = if body.starts_with("payload=") {
        "application/x-www-form-urlencoded"
    } else {
        "application/json"
    };
    let request = server.request(Method::POST, "/webhooks/github").header("content-type", kind);
    let request = request.header("x-hub-signature-256", format!("sha256={}", hex::encode(digest)));
    request
        .header("x-github-delivery", GUID)
        .header("x-github-event", event)
        .body(body)
        .send()
        .await
        .unwrap()
        .status()
        .as_u16()
}

pub async fn deliver(server: &Server, event: &str, payload: &Value) -> u16 {
    post(server, event, payload.to_string(), SECRET).await
}

pub(super) fn payload(action: &str, story: &Story) -> Value {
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
        // No survey comes to the webhooks' aid.
        let cli = self.cli().env("TURNAROUND_SYNC_INTERVAL", "3600");
        let server = cli.env("GITHUB_WEBHOOK_SECRET", SECRET).arg(REPO).serve().await;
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
    drop(closed_door);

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
    // One that could never be stored is not acknowledged.
    let broken = payload("opened", &Story::pull(2, "ann", 0).set("created_at", "soon"));
    assert_eq!(deliver(&server, "pull_request", &broken).await, 400);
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

#[tokio::test]
async fn a_delivery_that_cannot_be_stored_is_kept_shown_and_tried_again() {
    // A cancelled or timed-out statement, a read-only database, and a fault of our own.
    for code in ["57014", "25006", "23514"] {
        let rig = Rig::new(&[]).await;
        let server = without_token(rig.cli()).arg(REPO).serve().await;
        let refuse = format!(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
                 $$ BEGIN RAISE 'not just now' USING ERRCODE = '{code}'; END $$;
             CREATE TRIGGER refuse BEFORE INSERT ON items FOR EACH ROW WHEN (NEW.number = 1) EXECUTE FUNCTION refuse()"
        );
        sqlx::raw_sql(sqlx::AssertSqlSafe(refuse)).execute(rig.test.db.primary()).await.unwrap();
        for number in [1, 2] {
            let opened = payload("opened", &Story::pull(number, "ann", 0));
            assert_eq!(deliver(&server, "pull_request", &opened).await, 202);
        }
        let webhooks = async || server.json("/api/v1/status").await["webhooks"].take();
        eventually("one has failed twice, and has not held up the other", async || {
            let status = webhooks().await;
            status["waiting"] == 1 && status["failing"][0]["attempts"].as_i64() >= Some(2)
        })
        .await;
        assert_eq!(rig.count("pull_facts").await, 1);
        let page = server.text("/status").await;
        assert!(page.contains(GUID) && page.contains("not just now"), "{page}");
        assert!(server.process.stderr().contains(GUID));

        sqlx::query("DROP TRIGGER refuse ON items").execute(rig.test.db.primary()).await.unwrap();
        rig.drained().await;
        assert_eq!(rig.count("pull_facts").await, 2);
        let status = webhooks().await;
        assert!(
            status["last_handled_at"].is_string() && status["failing"] == json!([]),
            "{status}"
        );
    }
}

#[tokio::test]
async fn a_server_without_the_secret_handles_what_was_left_behind() {
    let rig = Rig::new(&[]).await;
    let left = "INSERT INTO webhook_deliveries (host, repo, event, payload, received_at)
                VALUES ('github.com', 'acme/web', 'pull_request', $1, now() - interval '1 hour')";
    let body = payload("opened", &Story::pull(1, "ann", 0)).to_string().into_bytes();
    sqlx::query(left).bind(body).execute(rig.test.db.primary()).await.unwrap();
    let _server = without_token(rig.cli()).env_remove("GITHUB_WEBHOOK_SECRET").serve().await;
    rig.drained().await;
    assert_eq!(rig.count("pull_facts").await, 1);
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
