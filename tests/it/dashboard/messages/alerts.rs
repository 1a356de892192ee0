//! An alert fires once until it clears.

use super::slack::Fault;
use super::{CHAT, Office, text};
use crate::dashboard::history::{hour, issue, milestone, pull, time};

#[test]
fn a_metric_fires_when_it_passes_its_target_and_again_only_after_it_has_cleared() {
    let alert = "[[alerts]]\nname = 'Slow'\nmetric = 'time_to_merge'\nfilter = 'range=7d'\ndestination = 'chat'\n";
    let office = Office::new(&format!("{CHAT}{alert}[targets]\ntime_to_merge = '4 hours'"));
    let week = |first: i32, day: &'static str, hours: i32| {
        (first..first + 5).map(move |it| pull(it, "ana").opened(day).merge(hours))
    };
    let weeks = week(1, "2025-03-03T09:00:00Z", 6)
        .chain(week(11, "2025-03-17T09:00:00Z", 2))
        .chain(week(21, "2025-03-31T09:00:00Z", 5));
    office.site.repo().with(weeks);
    let sent = |day: &str| office.tick(&format!("2025-{day}T20:00:00Z"));
    let [message] = &sent("03-03")[..] else { panic!("expected one message") };
    assert!(
        text(message).contains("Time to merge is 6 h · above the limit of 4 hours"),
        "{message}"
    );
    assert!(office.log().contains("Firing"));
    // A week without merges says nothing either way.
    assert_eq!(["03-04", "03-12", "03-05", "03-17"].map(|day| sent(day).len()), [0; 4]);
    assert!(office.log().contains("Quiet"));
    assert_eq!(["03-31", "04-01"].map(|day| sent(day).len()), [1, 0]);
}

#[test]
fn each_milestone_at_risk_fires_once() {
    let office = Office::new(&format!(
        "{CHAT}[[alerts]]\nname = 'Late'\nwhen = 'milestone_at_risk'\ndestination = 'chat'"
    ));
    let due = [milestone(1, "One").due("2025-03-10"), milestone(2, "Two").due("2025-03-20")];
    office
        .site
        .repo()
        .with_milestones(&due)
        .with([issue(1).join(0, &due[0]), issue(2).join(0, &due[1])])
        .known_until(time("2025-03-22T00:00:00Z"));
    let sent = |day: &str| {
        Vec::from_iter(
            office
                .tick(&format!("2025-03-{day}T12:00:00Z"))
                .iter()
                .map(|it| text(it).contains("• One")),
        )
    };
    assert_eq!(
        ["04", "11", "12", "21", "22"].map(sent),
        [vec![], vec![true], vec![], vec![false], vec![]]
    );
}

/// Five pull requests took six hours each to merge on 3 March.
fn slow_office(alert: &str) -> Office {
    let office = Office::new(&slow(alert));
    office.site.repo().with((1..=5).map(|number| pull(number, "ana").merge(6)));
    office
}

fn slow(rest: &str) -> String {
    format!(
        "{CHAT}[[alerts]]\nname = 'Slow'\ndestination = 'chat'\nmetric = 'time_to_merge'\n{rest}\n"
    )
}

#[test]
fn one_whose_message_reached_nobody_is_sent_at_a_later_check() {
    let office = slow_office("above = '4 hours'");
    let sent = |at: &str| office.tick(&format!("2025-03-{at}:00Z")).len();
    let faults = [Fault::Status(404, "no_service"), Fault::RateLimited(200_000)];
    office.slack.world().faults.extend(faults);
    assert_eq!(["04T09:00", "04T09:15", "04T09:30"].map(sent), [0; 3]);
    // By now it has been dropped as too late.
    assert_eq!(["05T10:00", "05T10:15"].map(sent), [1, 0]);
    assert_eq!(office.log().matches("Alert: Slow").count(), 1);
}

#[test]
fn one_that_is_edited_starts_afresh() {
    let office = slow_office("above = '4 hours'");
    let sent = |minute: &str| office.tick(&format!("2025-03-04T09:{minute}:00Z"));
    assert_eq!(sent("00").len(), 1);
    office.site.configure(&slow("above = '5 hours'"));
    assert!(office.log().contains("Not checked yet"));
    assert!(text(&sent("01")[0]).contains("above the limit of 5 hours"));
    assert!(sent("15").is_empty());
}

#[test]
fn the_page_says_why_one_cannot_be_measured() {
    let office = slow_office("above = '4 hours'");
    for (filter, day, tag, reason) in [
        ("repo=acme/typo", "04", "Has a mistake", "acme/typo is not known"),
        ("label=typo", "04", "Cannot be measured", "nothing matches label=typo"),
        ("size=xl", "04", "Cannot be measured", "it needs 5 pull requests, and has 0"),
        ("range=all", "20", "Cannot be measured", "its data ends on 3 Mar 2025"),
    ] {
        office.site.configure(&slow(&format!("above = '4 hours'\nfilter = '{filter}'")));
        assert!(office.tick(&format!("2025-03-{day}T09:00:00Z")).is_empty());
        let log = office.log();
        assert!(log.contains(tag) && log.contains(reason), "{filter}: {log}");
        assert!(!log.contains("Firing") && !log.contains("Quiet"), "{filter}: {log}");
    }
}

#[test]
fn a_milestone_in_a_repository_whose_data_has_ended_does_not_fire() {
    let alert = "[[alerts]]\nname = 'Late'\nwhen = 'milestone_at_risk'\ndestination = 'chat'";
    let office = Office::new(&format!("{CHAT}{alert}"));
    for (title, end) in [("Old", "2025-03-04T00:00:00Z"), ("New", "2025-06-01T00:00:00Z")] {
        let due = [milestone(1, title).due("2025-03-10")];
        let repo = office.site.repo().with_milestones(&due);
        repo.with([issue(1).join(0, &due[0])]).known_until(time(end));
    }
    let [message] = &office.tick("2025-06-02T09:00:00Z")[..] else {
        panic!("expected one message")
    };
    assert!(text(message).contains("• New"), "{message}");
}

#[test]
fn a_finding_is_sent_once() {
    let office = Office::new(&format!(
        "{CHAT}[[alerts]]\nname = 'Jams'\nwhen = 'finding'\ndestination = 'chat'"
    ));
    // One is opened on each day, and those of the first 30 days are merged.
    let daily = (0..45).map(|day| {
        let item = pull(day + 1, ["ana", "bo", "cy"][day as usize % 3]).opened(&hour(day * 24));
        if day < 30 { item.merge(2) } else { item }
    });
    office.site.repo().with(daily).known_until(time("2025-04-18T00:00:00Z"));
    let sent = |day: &str| office.tick(&format!("2025-{day}T20:00:00Z"));
    assert_eq!(sent("04-01").len(), 0);
    let [message] = &sent("04-14")[..] else { panic!("expected one message") };
    assert!(text(message).contains("1 Apr"), "{message}");
    assert_eq!(sent("04-15").len(), 0);
}
