//! GitLab's webhooks, each of which only tells what to read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Method;
use ring::hmac;
use serde_json::{Value, json};

use super::{PROJECT, Rig};
use crate::forges::{queue, settles_on};
use crate::support::Server;
use crate::sync::story::{Story, repo_id};

pub async fn deliver(server: &Server, headers: &[(&str, &str)], payload: &Value) -> u16 {
    let request = server.request(Method::POST, "/webhooks/gitlab").json(payload);
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    request.header("x-gitlab-event", "Merge Request Hook").send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_delivery_with_the_token_or_a_signature_has_its_merge_request_read() {
    let (rig, key) = (Rig::new().await, [7; 32]);
    let (secret, story) = (format!("whsec_{}", STANDARD.encode(key)), Story::pull(1, "ann", 0));
    rig.gitlab.world().put(PROJECT, story.clone());
    rig.sync(PROJECT).await;
    let cli =
        rig.cli().env("GITLAB_WEBHOOK_SECRET", &secret).env("TURNAROUND_SYNC_INTERVAL", "86400");
    let server = cli.arg(PROJECT).serve().await;
    let turn = async || queue(&server).await[&1].clone();
    let mut payload = json!({
        "object_kind": "merge_request", "object_attributes": { "iid": 1, "action": "update" },
        "project": { "id": repo_id(PROJECT), "path_with_namespace": PROJECT },
    });

    let story = story.request("bob", 1);
    rig.gitlab.world().put(PROJECT, story.clone());
    assert_eq!(deliver(&server, &[], &payload).await, 401);
    assert_eq!(deliver(&server, &[("x-gitlab-token", "a guess")], &payload).await, 401);
    assert_eq!(deliver(&server, &[("x-gitlab-token", &secret)], &payload).await, 202);
    settles_on(&"reviewers: bob".to_owned(), turn).await;

    rig.gitlab.world().put(PROJECT, story.review("bob", 2, "APPROVED"));
    let message = format!("first.1700000000.{payload}");
    let digest = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), message.as_bytes());
    let signature = format!("v1,{}", STANDARD.encode(digest));
    for (id, status) in [("another", 401), ("first", 202)] {
        let headers = [
            ("webhook-id", id),
            ("webhook-timestamp", "1700000000"),
            ("webhook-signature", &signature),
        ];
        assert_eq!(deliver(&server, &headers, &payload).await, status);
    }
    settles_on(&"merge: ann".to_owned(), turn).await;

    // GitLab switches off a hook that keeps failing, so what is of no use is still acknowledged.
    payload["object_kind"] = "wiki_page".into();
    assert_eq!(deliver(&server, &[("x-gitlab-token", &secret)], &payload).await, 200);
}
