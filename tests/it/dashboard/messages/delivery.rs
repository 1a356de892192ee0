//! A message is sent, or an admin can see that it was not and send it again.

use futures_util::future::try_join_all;

use super::schedules::{AT_NINE, CHANNEL, office};
use super::slack::{CHANNEL_ID, Fault};
use super::{CHAT, Office, TEAMS, text};
use crate::dashboard::history::pull;
use crate::dashboard::site::{block_on, rows};
use crate::support::eventually;

#[test]
fn destinations_that_hang_hold_up_no_other() {
    let names = ["a", "b", "c", "d", "e"];
    let listeners = names.map(|_| block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap());
    let (mut settings, mut secrets) = (String::new(), Vec::new());
    for (name, listener) in names.iter().zip(&listeners) {
        settings += &format!("{CHAT}{AT_NINE}").replace("chat", name).replace("Daily", name);
        let variable = format!("TURNAROUND_DESTINATION_{}", name.to_uppercase());
        secrets
            .push((&*variable.leak(), format!("http://{}/hook", listener.local_addr().unwrap())));
    }
    let office = Office::with_secrets(&(settings + CHAT + &AT_NINE.replace("Daily", "z")), secrets);
    office.site.repo().with([pull(1, "ana").ask(0, "bo")]);
    office.tick("2025-03-05T08:00:00Z");
    let server = office.server_at("2025-03-05T09:00:00Z");
    let others_wait = async {
        let connections = try_join_all(listeners.iter().map(|listener| listener.accept())).await;
        eventually("the last one arrives", async || !office.slack.take().is_empty()).await;
        let count = "SELECT count(*) FROM jobs WHERE state = 'sending' AND payload->>'name' <> 'z'";
        let count = sqlx::query_scalar(count).fetch_one(office.site.test.db.primary()).await;
        (connections.unwrap().len(), count.unwrap())
    };
    let waiting = block_on(async {
        tokio::select! {
            _ = server.tick() => panic!("every destination answered"),
            waiting = others_wait => waiting,
        }
    });
    assert_eq!(waiting, (5, 5_i64));
}

#[test]
fn a_gateway_that_gives_up_does_not_have_the_message_sent_twice() {
    let office = office(&format!("{CHAT}{AT_NINE}"));
    for (day, status) in [(4, 504), (5, 502)] {
        office.slack.world().faults.push_back(Fault::Gateway(status));
        let sent = |time| office.tick(&format!("2025-03-0{day}T{time}:00Z")).len();
        assert_eq!(["09:00", "09:05", "10:00"].map(sent), [1, 0, 0]);
    }
    assert_eq!(office.log().matches("May not have arrived").count(), 2);
}

#[test]
fn only_the_start_of_a_refusal_is_read() {
    let office = office(&format!("{CHAT}{AT_NINE}"));
    office.slack.world().faults.push_back(Fault::Endless);
    office.tick("2025-03-04T09:00:00Z");
    let log = office.log();
    assert!(log.contains(&format!("400 Bad Request {}…", "x".repeat(199))), "{log}");
}

#[test]
fn a_message_that_failed_or_was_dropped_is_sent_again_with_a_click_and_only_once() {
    let office = office(&format!("{CHAT}{AT_NINE}"));
    office.slack.world().faults.push_back(Fault::Status(410, "channel_is_archived"));
    assert!(office.tick("2025-03-04T09:00:00Z").is_empty());
    assert!(office.log().contains("410 Gone channel_is_archived"));
    let id = office.click("again");
    assert_eq!(office.tick("2025-03-04T15:00:00Z").len(), 1);
    office.post("/messages", &[("again", &id)]);
    assert!(office.tick("2025-03-04T15:01:00Z").is_empty());

    assert!(office.tick("2025-03-05T15:00:00Z").is_empty());
    assert!(office.log().contains("Dropped as too late"));
    office.click("again");
    assert_eq!(office.tick("2025-03-05T15:01:00Z").len(), 1);
    assert!(!office.log().contains("Send again"));

    office.slack.world().faults.push_back(Fault::Status(404, "no_service"));
    office.post("/messages/test", &[("destination", "chat")]);
    assert!(office.log().contains("name=\"destination\" value=\"chat\">Send again"));
}

#[test]
fn pictures_that_slack_refuses_are_reported_and_sent_later_without_the_text() {
    let office = office("");
    let board = office.board();
    office.site.configure(&format!("{CHANNEL}{AT_NINE}send = 'board'\nboard = '{board}'"));
    office.tick("2025-03-04T08:00:00Z");
    office.slack.world().most_files = Some(1);
    assert_eq!(office.tick("2025-03-04T09:00:00Z").len(), 1);
    let log = office.site.text("/messages?failed=true");
    assert!(log.contains("Sent in part") && log.contains("files:write"), "{log}");

    office.slack.world().most_files = None;
    office.click("again");
    assert!(office.tick("2025-03-04T09:30:00Z").is_empty());
    let channels = Vec::from_iter(office.slack.world().files.iter().map(|file| file.2.clone()));
    assert_eq!(channels, [CHANNEL_ID; 2]);
    assert!(office.log().contains(">Sent<"));
}

#[test]
fn a_long_standup_is_cut_to_what_slack_and_teams_take_and_says_how_many_more_there_are() {
    let labels = String::from_iter((0..16).map(|n| format!("&label=some-long-label-name-{n}")));
    let schedule = format!("{AT_NINE}filter = 'label=bug{labels}'\n");
    let to_teams = schedule.replace("chat", "teams").replace("Daily", "Other");
    let office = Office::new(&format!("{CHANNEL}{TEAMS}{schedule}{to_teams}"));
    let bug = |number| pull(number, "ana").titled(&"<&> ".repeat(20)).label(0, "bug");
    let stuck = (1..=9).map(|number| bug(number).ask(0, "bo"));
    let merged = (11..=19).map(|number| bug(number).opened("2025-03-04T10:00:00Z").merge(1));
    office.site.repo().with(stuck.chain(merged));
    office.tick("2025-03-05T08:00:00Z");
    let mut messages = office.tick("2025-03-05T09:00:00Z");
    assert_eq!(messages.len(), 2, "{}", office.log());
    messages.sort_by_key(|message| message["channel"].is_null());

    assert!(text(&messages[0]).chars().count() <= 4000);
    let blocks = rows(&messages[0]["blocks"]).iter();
    let shown =
        Vec::from_iter(blocks.filter_map(|block| block["text"]["text"].as_str())).join("\n");
    let merged = shown.split("*Merged (9)*").nth(1).unwrap().split("*Opened").next().unwrap();
    let listed = merged.matches("/pulls/").count();
    assert!(
        (1..6).contains(&listed) && merged.contains(&format!("and {} more", 9 - listed)),
        "{shown}"
    );
    assert!(messages[1].to_string().contains("https://reviews.test/repos/"));
}

#[test]
fn a_refusal_that_teams_hides_in_a_200_is_not_taken_for_success() {
    let office = office(&format!("{TEAMS}{}", AT_NINE.replace("chat", "teams")));
    let throttled = "Microsoft Teams endpoint returned HTTP error 429 with ContextId 1";
    office.slack.world().faults.push_back(Fault::Status(200, throttled));
    let sent = |time| office.tick(&format!("2025-03-04T{time}:00Z")).len();
    assert_eq!(["09:00", "09:01", "09:05"].map(sent), [0, 1, 0]);
}
