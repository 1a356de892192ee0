//! When a scheduled message is sent, how often, and what it holds.

use ring::hmac;

use super::slack::{CHANNEL_ID, Fault};
use super::{CHAT, HOOK_PATH, Office, SIGNING_KEY, TEAMS, text};
use crate::dashboard::history::pull;
use crate::dashboard::site::block_on;
use crate::support::{cli, eventually};

pub const CHANNEL: &str =
    "[[destinations]]\nname = 'chat'\nkind = 'slack_channel'\naddress = '#reviews'\n";
pub const AT_NINE: &str = "[[schedules]]\nname = 'Daily'\ntime = '09:00'\ndestination = 'chat'\n";

/// A server has run on Monday evening, and one pull request is stuck for the rest of March.
pub fn office(settings: &str) -> Office {
    let office = Office::new(settings);
    let stuck =
        pull(1, "ana").titled("Tell <!channel> *now*").ask(0, "bo").say(500, "ana", "Anyone?");
    office.site.repo().with([stuck, pull(2, "cy").approve(1, "bo").merge(2)]);
    assert!(office.tick("2025-03-03T18:00:00Z").is_empty());
    office
}

#[test]
fn it_keeps_its_local_time_through_a_change_of_daylight_saving_and_skips_holidays() {
    let hours = "[working_hours]\nholidays = ['2025-04-01']\n";
    let office = office(&format!("{CHAT}{AT_NINE}timezone = 'Europe/Berlin'\n{hours}"));
    let sent = |at: &str| office.tick(&format!("2025-{at}:00Z")).len();
    assert_eq!(
        ["03-28T07:00", "03-28T07:59", "03-28T08:00", "03-28T08:01"].map(sent),
        [0, 0, 1, 0]
    );
    assert_eq!(["03-29T08:00", "03-30T07:00", "03-30T08:00"].map(sent), [0, 0, 0]);
    assert_eq!(["03-31T06:59", "03-31T07:00", "03-31T08:00"].map(sent), [0, 1, 0]);
    assert_eq!(["04-01T07:00", "04-02T07:00"].map(sent), [0, 1]);
}

#[test]
fn a_time_that_the_clocks_skip_or_repeat_is_sent_once() {
    let nightly = "[[schedules]]\nname = 'Night'\ndays = ['sun']\ntime = '02:30'\ntimezone = 'Europe/Berlin'\ndestination = 'chat'\n";
    let office = office(&format!("{CHAT}{nightly}[targets]\ndormant_after = '400 days'"));
    let sent = |at: &str| office.tick(&format!("2025-{at}:00Z")).len();
    assert_eq!(["03-30T00:59", "03-30T01:00", "03-30T01:30"].map(sent), [0, 1, 0]);
    assert_eq!(["10-25T12:00", "10-26T00:30", "10-26T01:30"].map(sent), [0, 1, 0]);
}

#[test]
fn a_restart_at_the_due_minute_loses_nothing_and_a_long_outage_drops_it() {
    let office = office(&format!("{CHAT}{AT_NINE}"));
    let [message] = &office.tick("2025-03-05T09:03:00Z")[..] else {
        panic!("expected one message")
    };
    assert!(text(message).starts_with("Standup, Wednesday 5 March 2025"), "{message}");
    assert!(text(message).contains("Stuck (1)\n• Tell &lt;!channel&gt; ∗now∗"), "{message}");
    assert!(
        !text(message).contains("Merged") && !text(message).contains("Overloaded"),
        "{message}"
    );
    assert!(office.tick("2025-03-05T09:04:00Z").is_empty());
    let log = office.log();
    assert_eq!(
        [">Sent<", "Dropped as too late"].map(|it| log.matches(it).count()),
        [1, 1],
        "{log}"
    );
}

#[test]
fn of_several_servers_one_sends_it() {
    let office = office(&format!("{CHAT}{AT_NINE}"));
    for day in 4..=7 {
        let servers = [(); 3].map(|()| office.server_at(&format!("2025-03-0{day}T09:00:00Z")));
        block_on(futures_util::future::try_join_all(servers.iter().map(|it| it.tick()))).unwrap();
        assert_eq!(office.slack.take().len(), 1);
    }
}

#[test]
fn a_crash_while_sending_is_reported_and_never_sent_twice() {
    let office = office(&format!("{CHAT}{AT_NINE}"));
    office.slack.world().faults.push_back(Fault::Silent);
    let server = office.server_at("2025-03-04T09:00:00Z");
    block_on(async {
        tokio::select! {
            _ = server.tick() => panic!("Slack answered"),
            () = eventually("Slack has it", async || !office.slack.take().is_empty()) => {}
        }
    });
    assert!(
        ["09:01", "09:10", "10:30"]
            .iter()
            .all(|at| office.tick(&format!("2025-03-04T{at}:00Z")).is_empty())
    );
    assert!(office.log().contains("May not have arrived"));
}

#[test]
fn it_waits_as_slack_asks_backs_off_after_errors_and_gives_up_on_a_refusal() {
    let office = office(&format!("{CHANNEL}{AT_NINE}"));
    let step = |at: &str| {
        (office.tick(&format!("2025-03-{at}:00Z")).len(), office.slack.world().faults.len())
    };
    office.slack.world().faults.extend([
        Fault::RateLimited(600),
        Fault::Status(503, ""),
        Fault::NotOk("ratelimited"),
    ]);
    assert_eq!(
        ["04T09:00", "04T09:09", "04T09:10", "04T09:11"].map(step),
        [(0, 2), (0, 2), (0, 1), (0, 1)]
    );
    assert!(office.site.text("/messages").contains("Will be retried"));
    assert_eq!(
        ["04T09:12", "04T09:15", "04T09:16", "04T10:00"].map(step),
        [(0, 0), (0, 0), (1, 0), (0, 0)]
    );

    office.slack.world().faults.push_back(Fault::NotOk("not_in_channel"));
    assert_eq!(["05T09:00", "05T09:30"].map(step), [(0, 0), (0, 0)]);
    assert!(office.log().contains("not_in_channel. Invite the app"));

    office.site.configure(&format!("{CHAT}{AT_NINE}"));
    office
        .slack
        .world()
        .faults
        .push_back(Fault::Status(500, "cannot POST /hooks/very-secret-path"));
    assert_eq!(["06T09:00", "06T11:00"].map(step), [(0, 0), (0, 0)]);
    assert!(office.log().contains("500 Internal Server Error cannot POST …"));
}

#[test]
fn a_board_arrives_with_its_pictures_and_can_be_previewed_and_tested() {
    let office = office("");
    let board = office.board();
    office.site.configure(&format!("{CHANNEL}{AT_NINE}send = 'board'\nboard = '{board}'"));
    office.tick("2025-03-04T08:00:00Z");
    let [message] = &office.tick("2025-03-04T09:00:00Z")[..] else {
        panic!("expected one message")
    };
    assert_eq!(message["channel"], "#reviews");
    assert!(
        text(message).starts_with("Q1 &lt;b&gt;review")
            && text(message).contains("Ask &lt;!channel&gt; why"),
        "{message}"
    );
    let files = std::mem::take(&mut office.slack.world().files);
    assert_eq!(files.len(), 2);
    assert!(files.iter().all(|(length, bytes, channel)| bytes.len() == *length
        && bytes.starts_with(b"\x89PNG")
        && channel == CHANNEL_ID));

    assert_eq!(office.site.text("/messages/preview?schedule=Daily").matches("<figure").count(), 2);
    assert!(office.slack.take().is_empty());
    office.post("/messages/test", &[("schedule", "Daily")]);
    assert!(text(&office.slack.take()[0]).starts_with("Test: Q1"));
    assert!(office.log().contains("Test: Daily"));
}

#[test]
fn deleting_a_scheduled_board_asks_first() {
    let office = office("");
    let board = office.board();
    office.site.configure(&format!("{CHAT}{AT_NINE}send = 'board'\nboard = '{board}'"));
    let (path, site) = (format!("/boards/{board}"), &office.site);
    let asked = site.send(site.request(reqwest::Method::POST, &path).form(&[("action", "delete")]));
    assert!(asked.text().contains("The schedule “Daily” sends this board"), "{}", asked.text());
    assert_eq!(site.get(&path).status, 200);
    office.post(&path, &[("action", "delete"), ("confirmed", "yes")]);
    assert_eq!(site.get(&path).status, 404);
    assert!(office.log().contains("It cannot be sent: there is no board"));
}

#[test]
fn a_generic_webhook_is_signed_and_teams_gets_a_card() {
    let settings = format!("{CHAT}{AT_NINE}").replace("slack_webhook", "webhook");
    let office = office(&settings.replace("chat", "program"));
    let message = office.tick("2025-03-05T09:00:00Z").remove(0);
    assert_eq!(message["sections"][0]["lines"][0]["text"], "Tell <!channel> *now*");
    let (body, signature) = office.slack.world().signed.clone();
    let signature = hex::decode(signature.strip_prefix("sha256=").unwrap()).unwrap();
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, SIGNING_KEY.as_bytes()), &body, &signature)
        .unwrap();

    office.site.configure(&format!("{TEAMS}{}", AT_NINE.replace("chat", "teams")));
    assert_eq!(
        office.tick("2025-03-06T09:00:00Z")[0]["attachments"][0]["content"]["type"],
        "AdaptiveCard"
    );
}

#[test]
fn the_real_server_sends_what_came_due_while_it_was_stopped() {
    let settings = format!("{CHAT}{AT_NINE}");
    let office = office(&settings);
    let make_due = "UPDATE jobs SET run_at = now(), expires_at = now() + interval '1 hour' WHERE id = (SELECT min(id) FROM jobs)";
    let opened = crate::dashboard::history::stamp(chrono::Utc::now() - chrono::TimeDelta::hours(1));
    office.site.repo().with([pull(1, "ana").opened(&opened)]);
    block_on(async {
        sqlx::query(make_due).execute(office.site.test.db.primary()).await.unwrap();
        let cli = office
            .secrets
            .iter()
            .fold(office.site.test.cli(), |cli, (name, value)| cli.env(name, value));
        let server = cli.config(&settings).env("RUST_LOG", "turnaround=debug").serve().await;
        eventually("the standup arrives", async || !office.slack.take().is_empty()).await;
        assert!(!server.stop().await.success().stderr.contains(HOOK_PATH));
    });
}

#[tokio::test]
async fn a_mistake_is_refused_with_its_line_and_cause() {
    let alert = "[[alerts]]\nname = 'a'\ndestination = 'chat'\n";
    for (settings, expected) in [
        (AT_NINE.to_owned(), ":4: schedules, destination: no destination is called \"chat\""),
        (
            format!("{CHAT}{}", AT_NINE.replace("09:00", "9 am")),
            ":6: \"9 am\" is not a time of day",
        ),
        (format!("{CHAT}{AT_NINE}timezone = 'Berlin'"), ":8: \"Berlin\" is not a time zone"),
        (format!("{CHAT}{AT_NINE}filter = 'taem=web'"), ":8: in the filter, parameter `taem`"),
        (format!("{CHAT}{AT_NINE}send = 'board'"), ":4: schedules, board:"),
        (format!("{CHAT}{CHAT}"), ":5: destinations, name: an earlier entry"),
        (
            format!("{CHAT}address = 'https://hooks.test/hunter2'"),
            "goes in TURNAROUND_DESTINATION_CHAT",
        ),
        (
            CHANNEL.replace("slack_channel", "email"),
            ":4: destinations, address: \"#reviews\" is not an email address",
        ),
        (
            "[[people]]\nlogin = 'bo'\nslack = '@bo'".to_owned(),
            ":3: people, slack: write the member id",
        ),
        (
            format!("{CHAT}{alert}metric = 'ignored'\nabove = 20"),
            ":8: alerts, above: \"20\" is not a share",
        ),
        (format!("{CHAT}{alert}metric = 'rounds'"), "rounds has no target"),
        (CHAT.to_owned(), "the destination \"chat\": TURNAROUND_DESTINATION_CHAT is not set"),
        (
            CHANNEL.replace("slack_channel", "email").replace("#reviews", "a@b.test"),
            "would send its password in the clear",
        ),
        ("[nudges]\nenabled = true".to_owned(), "nudges need --public-url"),
    ] {
        let serve =
            cli().config(&settings).env("TURNAROUND_SMTP_URL", "smtp://me:hunter2@mail.test");
        let said = serve.args(["serve", "--listen", "0"]).run().await.failure().stderr;
        assert!(said.contains(expected) && !said.contains("hunter2"), "{settings}\n{said}");
    }
}
