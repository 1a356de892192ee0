//! An alert fires once until it clears.

use super::{CHAT, Office, text};
use crate::dashboard::history::{issue, milestone, pull};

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
        .with([issue(1).join(0, &due[0]), issue(2).join(0, &due[1])]);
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
