//! `turnaround digest`

use std::sync::{Arc, Mutex};

use axum::http::{StatusCode, Uri};
use serde_json::Value;

use super::history::pull;
use super::pages::{BUSY, select, text_of};
use super::site::{Site, block_on};
use crate::support::Output;

const SECRET: &str = "/services/s3cret";

/// The address of a webhook that gives these answers in turn, and what it is sent.
fn mock_webhook(answers: &'static [u16]) -> (String, Arc<Mutex<Vec<Value>>>) {
    let received = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&received);
    let hook = async move |uri: Uri, axum::Json(body): axum::Json<Value>| {
        let mut kept = kept.lock().unwrap();
        let status = StatusCode::from_u16(answers[kept.len()]).unwrap();
        kept.push(body);
        (status, [("retry-after", "0")], format!("about {uri}"))
    };
    block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}{SECRET}", listener.local_addr().unwrap());
        let router = axum::Router::new().route(SECRET, axum::routing::post(hook));
        tokio::spawn(axum::serve(listener, router).into_future());
        (url, received)
    })
}

/// Posts the digest to a mock webhook, and returns what that got.
pub fn post(
    site: &Site,
    service: &str,
    filter: &str,
    answers: &'static [u16],
) -> (Output, Vec<Value>) {
    let (url, received) = mock_webhook(answers);
    let output =
        block_on(site.test.cli().args(["digest", "--filter", filter, service, &url]).run());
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

#[test]
fn a_chat_that_refuses_does_not_keep_the_digest_from_the_other() {
    let (slack, received) = mock_webhook(&[404]);
    let (teams, delivered) = mock_webhook(&[200]);
    let cli = BUSY.test.cli().args(["digest", "--slack", &slack, "--teams", &teams]);
    let output = block_on(cli.run()).failure();
    assert!(output.stderr.contains("Slack refused") && output.stdout.contains("to Teams"));
    assert_eq!([received, delivered].map(|bodies| bodies.lock().unwrap().len()), [1, 1]);
}

#[test]
fn its_link_opens_the_standup_from_the_same_day() {
    let (teams, received) = mock_webhook(&[200]);
    let cli = BUSY.test.cli().env("TURNAROUND_PUBLIC_URL", &BUSY.url);
    block_on(cli.args(["digest", "--since", "2025-04-07", "--teams", &teams]).run()).success();
    let card = received.lock().unwrap()[0]["attachments"][0]["content"].take();
    let path = card["actions"][0]["url"].as_str().unwrap().strip_prefix(&BUSY.url).unwrap();
    assert!(text_of(select(&BUSY.page(path), ".heading p")[0]).contains("since Monday 7 April"));
}

/// The saved page gives only the day of its opening, and so of the wait's start.
#[test]
fn a_wait_that_is_known_only_roughly_is_marked() {
    let site = Site::new("");
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/files/fixtures/page.txt");
    block_on(site.test.cli().args(["import", page]).run()).success();
    let standup = site.text("/standup.md?as_of=2026-03-03T18:00:00Z");
    assert!(standup.contains("api#7 · ≈"), "{standup}");
}

#[test]
fn commands_that_only_read_leave_the_servers_settings_alone() {
    let site = Site::new("[teams]\ncore = ['ana']");
    site.repo().with([pull(1, "ana")]);
    for command in
        [&["digest"][..], &["export", "--out", "-"], &["token", "list"], &["share", "list"]]
    {
        let cli =
            site.test.cli().config("[teams]\nother = ['bo']").env("TURNAROUND_SLACK_WEBHOOK", "");
        let output = block_on(cli.args(command).run()).success();
        assert!(output.stderr.contains("settings file differs"), "{command:?}: {}", output.stderr);
        assert_eq!(site.json("/api/v1/choices?field=team")["values"], serde_json::json!(["core"]));
    }
}

#[test]
fn an_empty_database_posts_no_all_clear_and_the_sample_can_be_read() {
    let site = Site::new("");
    let (output, received) = post(&site, "--slack", "", &[]);
    assert!(output.failure().stderr.contains("--demo") && received.is_empty());
    let sample = block_on(site.test.cli().args(["digest", "--demo"]).run()).success().stdout;
    assert!(sample.contains("Generated data") && sample.contains("## Stuck"), "{sample}");
}

#[test]
fn slack_gets_the_whole_text_for_screen_readers_and_no_italics_from_a_title() {
    let site = Site::new("");
    site.repo().with([pull(1, "ana").titled("Keep _really_ old snake_case").merge(1)]);
    let (_, received) = post(&site, "--slack", "as_of=2025-03-04", &[200]);
    for text in [&received[0]["text"], &received[0]["blocks"][2]["text"]["text"]] {
        assert!(text.as_str().unwrap().contains("Keep ˍreallyˍ old snake_case"), "{text}");
    }
}

#[test]
fn a_teams_card_stays_under_the_size_that_a_workflow_can_post() {
    let labels =
        Vec::from_iter((0..30).map(|n| format!("label=some-long-label-name-{n}"))).join("&");
    let (teams, received) = mock_webhook(&[200]);
    let cli = BUSY.test.cli().env("TURNAROUND_PUBLIC_URL", &BUSY.url);
    let filter = format!("as_of=2025-04-14T14:00:00Z&label=bug&{labels}");
    let cli = cli.args(["digest", "--since", "2025-03-03", "--filter", &filter, "--teams", &teams]);
    block_on(cli.run()).success();
    let card = received.lock().unwrap()[0].to_string();
    assert!((15_000..24_000).contains(&card.len()) && card.contains(" more"), "{}", card.len());
}
