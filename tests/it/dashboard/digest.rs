//! `turnaround digest`

use std::sync::{Arc, Mutex};

use axum::http::{StatusCode, Uri};
use serde_json::Value;

use super::pages::BUSY;
use super::site::{Site, block_on};
use crate::support::Output;

const SECRET: &str = "/services/s3cret";

/// Posts the digest to a mock webhook that gives these answers in turn, and returns what it got.
pub fn post(
    site: &Site,
    service: &str,
    filter: &str,
    answers: &'static [u16],
) -> (Output, Vec<Value>) {
    let received = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&received);
    let hook = async move |uri: Uri, axum::Json(body): axum::Json<Value>| {
        let mut kept = kept.lock().unwrap();
        let status = StatusCode::from_u16(answers[kept.len()]).unwrap();
        kept.push(body);
        (status, [("retry-after", "0")], format!("about {uri}"))
    };
    let output = block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}{SECRET}", listener.local_addr().unwrap());
        let router = axum::Router::new().route(SECRET, axum::routing::post(hook));
        let mock = tokio::spawn(axum::serve(listener, router).into_future());
        let output =
            site.test.cli().args(["digest", "--filter", filter, service, &url]).run().await;
        mock.abort();
        output
    });
    (output, received.lock().unwrap().clone())
}

#[test]
fn it_prints_what_the_server_serves() {
    let query = "as_of=2025-04-14T14:00:00Z&repo=acme/api&team=core";
    let print = |format| {
        let cli = BUSY.test.cli().env("TURNAROUND_PUBLIC_URL", &BUSY.url);
        let cli = cli.args(["digest", "--repo", "acme/api", "--team", "core", "--format", format]);
        block_on(cli.args(["--filter", "as_of=2025-04-14T14:00:00Z"]).run()).success().stdout
    };
    let json: Value = serde_json::from_str(&print("json")).unwrap();
    assert!(json["stuck"]["total"].as_i64() > Some(0), "{json}");
    assert_eq!(json, BUSY.json(&format!("/standup.json?{query}")));
    assert_eq!(print("markdown"), BUSY.text(&format!("/standup.md?{query}")));
}

#[test]
fn it_waits_when_told_to_and_a_refusal_keeps_the_address_secret() {
    let (output, received) = post(&BUSY, "--slack", "", &[429, 200]);
    output.success();
    assert_eq!(received.len(), 2);
    for answers in [&[404][..], &[429, 429, 429]] {
        let (output, received) = post(&BUSY, "--teams", "", answers);
        let stderr = output.failure().stderr;
        assert_eq!(received.len(), answers.len());
        assert!(stderr.contains(&answers[0].to_string()) && !stderr.contains("s3cret"), "{stderr}");
    }
}
