//! Which repositories a schedule or an alert speaks of.

use super::schedules::AT_NINE;
use super::{CHAT, Office, text};
use crate::dashboard::history::{Item, issue, milestone, pull};

fn stuck(title: &str) -> Item {
    pull(1, "ana").titled(title).ask(0, "bo").say(100, "ana", "Anyone?")
}

fn private(item: Item) -> Item {
    item.set("/base/repo/private", true)
}

/// A server has seen its schedules with one public repository.
fn office(settings: &str) -> Office {
    let office = Office::new(&format!("{CHAT}{settings}"));
    office.site.repo_named("acme/site").with([stuck("Plain").in_public()]);
    office.tick("2025-03-04T18:00:00Z");
    office
}

fn sent_on(office: &Office, day: u32) -> String {
    let messages = office.tick(&format!("2025-03-{day:02}T09:00:00Z"));
    assert_eq!(messages.len(), 1, "{}", office.log());
    messages[0].to_string()
}

#[test]
fn a_private_repository_that_comes_later_is_held_back_until_an_admin_accepts_it() {
    let office = office(AT_NINE);
    office.site.repo_named("acme/zebra").with([private(stuck("Stripes"))]);
    office.site.repo_named("acme/docs").with([stuck("Manual").in_public()]);
    let message = sent_on(&office, 5);
    assert!(message.contains("Manual") && message.contains("without 1 repository"), "{message}");
    assert!(!message.contains("zebra") && !message.contains("Stripes"), "{message}");
    assert!(office.log().contains("acme/zebra is held back"));
    assert!(!office.site.text("/messages/preview?schedule=Daily").contains("Stripes"));

    // Neither an edit nor a new name releases it.
    office
        .site
        .configure(&format!("{CHAT}{}filter = 'bots=exclude'", AT_NINE.replace("Daily", "New")));
    office.tick("2025-03-05T18:00:00Z");
    assert!(!sent_on(&office, 6).contains("Stripes"));

    let id = office.value_of("accept");
    office.post("/messages", &[("kind", "schedule"), ("name", "New"), ("accept", &id)]);
    // A repository that is not known to be public counts as private.
    office.site.repo_named("acme/okapi").with([stuck("Hooves")]);
    let message = sent_on(&office, 7);
    assert!(message.contains("Stripes") && !message.contains("Hooves"), "{message}");
}

#[test]
fn a_schedule_that_covered_a_private_repository_from_the_start_takes_later_ones() {
    let office = Office::new(&format!("{CHAT}{AT_NINE}"));
    office.tick("2025-03-04T17:00:00Z");
    office.site.repo_named("acme/zebra").with([private(stuck("Stripes"))]);
    office.tick("2025-03-04T18:00:00Z");
    office.site.repo_named("acme/okapi").with([private(stuck("Hooves"))]);
    let message = sent_on(&office, 5);
    assert!(message.contains("Stripes") && message.contains("Hooves"), "{message}");
    assert!(!office.log().contains("held back"));
}

#[test]
fn a_filter_may_name_a_private_repository_or_leave_one_out() {
    let office = office(AT_NINE);
    office.site.repo_named("acme/zebra").with([private(stuck("Stripes"))]);
    office.site.repo_named("acme/okapi").with([private(stuck("Hooves"))]);
    let shown = |filter: &str, day| {
        office.site.configure(&format!("{CHAT}{AT_NINE}filter = '{filter}'"));
        let message = sent_on(&office, day);
        ["Plain", "Stripes", "Hooves"].map(|title| message.contains(title))
    };
    assert_eq!(shown("not_repo=acme/zebra", 5), [true, false, false]);
    assert_eq!(shown("repo=acme/zebra", 6), [false, true, false]);
}

#[test]
fn an_alert_holds_back_a_private_repository_too() {
    let office =
        office("[[alerts]]\nname = 'Late'\nwhen = 'milestone_at_risk'\ndestination = 'chat'");
    let due = [milestone(1, "Stripes").due("2025-03-04")];
    let zebra = office.site.repo_named("acme/zebra").with_milestones(&due);
    zebra.with([issue(2).join(0, &due[0]), private(stuck("Any"))]);
    assert!(office.tick("2025-03-06T09:00:00Z").is_empty());
    let id = office.value_of("accept");
    office.post("/messages", &[("kind", "alert"), ("name", "Late"), ("accept", &id)]);
    assert!(text(&office.tick("2025-03-06T09:15:00Z")[0]).contains("Stripes"));
}

#[test]
fn a_board_holds_back_a_later_chart_about_a_private_repository_with_its_note() {
    let office = office("");
    let board = office.board();
    office.site.configure(&format!("{CHAT}{AT_NINE}send = 'board'\nboard = '{board}'"));
    office.tick("2025-03-04T19:00:00Z");
    office.site.repo_named("acme/zebra").with([private(stuck("Stripes"))]);
    office.post("/charts/queue/pin?repo=acme/zebra", &[("board", &board), ("note", "On zebra")]);
    office.post("/charts/queue/pin?not_repo=acme/zebra", &[("board", &board)]);
    let message = sent_on(&office, 5);
    assert!(message.contains("Charts (4)") && message.contains("It is held back"), "{message}");
    assert!(!message.contains("On zebra") && !message.contains("cannot be drawn"), "{message}");
}

#[test]
fn the_list_of_late_pull_requests_leaves_out_a_repository_whose_data_has_ended() {
    let office = Office::new(&format!("{CHAT}{AT_NINE}send = 'nudges'"));
    office.site.repo_named("acme/old").with([pull(1, "ana").titled("Forgotten")]);
    office
        .site
        .repo_named("acme/new")
        .with([pull(1, "ana").titled("Recent").opened("2025-03-10T09:00:00Z")]);
    office.tick("2025-03-12T18:00:00Z");
    let message = sent_on(&office, 13);
    assert!(message.contains("Recent") && !message.contains("Forgotten"), "{message}");
    assert!(office.tick("2025-03-18T09:00:00Z").is_empty());
    assert!(office.log().contains("its data ends on 10 Mar 2025"), "{}", office.log());
}
