//! Who is nudged about what, and what they can do about it.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::{CHAT, Office, text};
use crate::dashboard::history::{Item, pull, stamp};
use crate::dashboard::site::block_on;

const ON: &str = "[nudges]\nenabled = true\n";

fn person(login: &str) -> String {
    format!("[[people]]\nlogin = '{login}'\nslack = 'U{}'\n", login.to_uppercase())
}

/// The data of a repository ends at its last event, so this keeps it fresh through the first week.
fn recent() -> Item {
    pull(99, "zoe").merge(100).in_public()
}

fn recipients(messages: &[Value]) -> Vec<&str> {
    messages.iter().map(|message| message["channel"].as_str().unwrap()).collect()
}

/// Opened so many days ago.
fn aged(number: i32, author: &str, days: i64) -> Item {
    pull(number, author).opened(&stamp(Utc::now() - TimeDelta::days(days))).in_public()
}

fn dry_run(office: &Office) -> Value {
    let output =
        block_on(office.site.test.cli().args(["nudge", "--dry-run", "--format", "json"]).run())
            .success();
    let pulls = |it: &Value| {
        Value::from_iter(
            it["pulls"]
                .as_array()
                .unwrap()
                .iter()
                .map(|pull| json!([pull["number"], pull["reason"]])),
        )
    };
    let plan: Vec<Value> = serde_json::from_str(&output.stdout).unwrap();
    plan.iter().map(|it| (it["person"].as_str().unwrap(), pulls(it))).collect()
}

#[test]
fn each_person_gets_one_message_a_working_day_in_their_own_hours() {
    let people =
        format!("{}{}hours = {{ timezone = 'America/New_York' }}\n", person("bo"), person("ana"));
    let office = Office::new(&people);
    let asked = pull(1, "cy").titled("Ping <@U1>").ask(0, "bo").in_public();
    office.site.repo().with([asked, pull(2, "ana").request_changes(0, "cy").in_public(), recent()]);
    assert!(
        office.tick("2025-03-04T10:00:00Z").is_empty(),
        "nudges are off until they are switched on"
    );

    office.site.configure(&format!("{people}{ON}"));
    assert!(office.tick("2025-03-05T08:45:00Z").is_empty());
    let messages = office.tick("2025-03-05T09:00:00Z");
    assert_eq!(recipients(&messages), ["UBO"]);
    assert!(text(&messages[0]).starts_with("1 pull request is waiting on you"), "{}", messages[0]);
    assert!(text(&messages[0]).contains("Ping &lt;@\u{200b}U1&gt;"), "{}", messages[0]);
    assert!(
        text(&messages[0]).contains("#1 · you were asked to review, waiting for 2 d"),
        "{}",
        messages[0]
    );
    assert!(office.tick("2025-03-05T13:45:00Z").is_empty());
    let messages = office.tick("2025-03-05T14:00:00Z");
    assert_eq!(recipients(&messages), ["UANA"]);
    assert!(
        text(&messages[0]).contains("Your own (1)")
            && text(&messages[0]).contains("changes requested")
    );
    assert!(office.tick("2025-03-05T16:00:00Z").is_empty());
    assert_eq!(office.tick("2025-03-06T15:00:00Z").len(), 2);
    assert!(office.tick("2025-03-08T15:00:00Z").is_empty(), "it is a Saturday");
    assert!(office.tick("2025-03-17T15:00:00Z").is_empty(), "the data is ten days old");
}

#[test]
fn a_private_repository_is_named_only_to_someone_who_can_still_read_it() {
    let office =
        Office::new(&format!("{}{}{}{ON}", person("bo"), person("leaver"), person("unlucky")));
    let hidden = |item: Item| {
        item.set("/html_url", "https://127.0.0.1/acme/zebra/pull/1").set("/base/repo/private", true)
    };
    let asked = pull(1, "ana")
        .titled("zebra stripes")
        .ask(0, "bo")
        .ask(0, "leaver")
        .ask(0, "unlucky")
        .say(40, "ana", "Please");
    office.site.repo_named("acme/zebra").with([hidden(asked)]);
    office.slack.world().readers.push("bo");
    let messages = office.tick("2025-03-05T10:00:00Z");
    assert_eq!(messages.len(), 3);
    for message in messages {
        let is_reader = message["channel"] == "UBO";
        assert_eq!(message.to_string().contains("zebra"), is_reader, "{message}");
        assert_eq!(text(&message).contains("In private repositories (1)"), !is_reader, "{message}");
        assert!(message.to_string().contains("https://reviews.test/"));
    }
}

#[test]
fn a_person_can_snooze_be_away_and_opt_out() {
    let office = Office::new("[targets]\nreview_wait = '1 day'");
    let repo = office.site.repo().with([
        aged(1, "ana", 5).ask(0, "bo"),
        aged(2, "ana", 4).ask(0, "bo").ask(95, "cy"),
        aged(3, "di", 4).approve(1, "cy"),
        aged(4, "ana", 4).draft().ask(0, "bo"),
        aged(5, "ana", 40).ask(0, "bo"),
        aged(6, "ana", 4).request_changes(1, "uninvited").commit(2),
        aged(7, "ana", 4).ask(0, "ed").request_changes(1, "ed").commit(2),
        aged(8, "zoe", 1).approve(1, "bo").merge(23.9),
    ]);
    let others =
        |bo: Value| json!({"bo": bo, "di": [[3, "approved"]], "ed": [[7, "reviewed_before"]]});
    assert_eq!(dry_run(&office), others(json!([[1, "requested"], [2, "requested"]])));

    let snooze = |days| {
        office.post(
            "/nudges?person=Bo",
            &[("action", "snooze"), ("repo", &repo.name), ("number", "1"), ("days", days)],
        )
    };
    snooze("3");
    assert_eq!(dry_run(&office), others(json!([[2, "requested"]])));
    assert!(office.site.text("/nudges?person=bo").contains("Snoozed until"));
    snooze("0");
    office.post("/nudges?person=di", &[("action", "opt_out")]);
    assert_eq!(dry_run(&office).get("di"), None);

    let suggested = || {
        office.site.json(&format!("/api/v1/repos/{}/pulls/6", repo.name))["suggested_reviewers"]
            .to_string()
    };
    assert!(suggested().contains("\"bo\""));
    let day = |days| (Utc::now() + TimeDelta::days(days)).date_naive().to_string();
    office.post("/nudges?person=bo", &[("action", "away"), ("from", &day(-1)), ("to", &day(3))]);
    assert_eq!(dry_run(&office).get("bo"), None);
    assert!(!suggested().contains("\"bo\"") && office.site.text("/queue").contains("bo (away)"));
    office.post("/nudges?person=bo", &[("action", "back")]);
    assert_eq!(dry_run(&office)["bo"].as_array().unwrap().len(), 2);
}

#[test]
fn the_team_hears_of_what_waits_on_nobody_on_a_team_or_on_someone_away() {
    let schedule =
        "[[schedules]]\nname = 'n'\ntime = '09:00'\nsend = 'nudges'\ndestination = 'chat'\n";
    let office = Office::new(&format!("{CHAT}{schedule}[teams]\ncore = ['cy']"));
    office.site.repo().with([
        pull(1, "ana"),
        pull(2, "ana").ask(0, "@core"),
        pull(3, "ana").ask(0, "di"),
        pull(4, "ana").ask(0, "bo"),
        pull(5, "zoe").approve(1, "bo").approve(1, "cy").approve(1, "di").merge(2),
        pull(6, "zoe").approve(1, "bo").approve(1, "di").merge(2),
        pull(7, "zoe").approve(1, "di").merge(2),
    ]);
    office.post(
        "/nudges?person=di",
        &[("action", "away"), ("from", "2025-03-04"), ("to", "2025-03-05")],
    );
    office.tick("2025-03-05T08:00:00Z");
    let message = office.tick("2025-03-05T09:00:00Z").remove(0);
    for expected in [
        "(3)",
        "#1 · 2 d on nobody · try bo,",
        "#2 · 2 d on team core · try cy,",
        "#3 · 2 d on di (away) · try bo,",
    ] {
        assert!(text(&message).contains(expected), "{expected}: {message}");
    }
}

#[test]
fn the_page_shows_how_many_moved_within_a_working_day_and_a_link_manages_one_persons_nudges() {
    let office = Office::new(&format!("{}{ON}", person("bo")));
    let asked = |number| pull(number, "ana").ask(0, "bo").in_public();
    // The nudge is sent at hour 49, and is judged at hour 73.
    let history = [
        asked(1).approve(72, "bo"),
        asked(2).close(50),
        asked(3).approve(74, "bo"),
        asked(4).say(60, "ci[bot]", "Built"),
        recent(),
    ];
    office.site.repo().with(history);
    let message = office.tick("2025-03-05T10:00:00Z").remove(0).to_string();
    let link = &message[message.find("/nudges?key=").unwrap()..][..76];
    let page = office.site.text(link);
    assert!(
        page.contains("Nudges for bo") && page.contains("2 of 4 in the last 30 days"),
        "{page}"
    );
    office.post(link, &[("action", "opt_out")]);
    assert!(office.tick("2025-03-06T10:00:00Z").is_empty());
    assert_eq!(office.site.get(&format!("/nudges?key={}", "0".repeat(64))).status, 404);
}

#[test]
fn no_nudge_goes_out_without_its_link_and_a_closed_messages_tab_is_explained() {
    let office = Office::new(&format!("{}{ON}", person("bo")));
    office.site.repo().with([pull(1, "ana").ask(0, "bo").in_public(), recent()]);
    let without_url = office.app_at(None).messenger();
    block_on(without_url.at("2025-03-05T10:00:00Z".parse().unwrap()).tick()).unwrap();
    assert!(office.slack.take().is_empty());
    assert!(office.log().contains("nudges need --public-url"));

    office.slack.world().has_no_messages_tab = true;
    assert!(office.tick("2025-03-05T10:01:00Z").is_empty());
    assert!(office.log().contains("switch on the Messages Tab"));
}
