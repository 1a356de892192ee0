//! The queue, reviewer load and the standup.

use serde_json::json;

use super::history::{HOUR, hour, issue, milestone, pull};
use super::site::{Site, assert_has, column, numbers, repo, shared};

#[test]
fn the_queue_says_who_is_waited_for_and_against_which_target() {
    let repo = repo([
        pull(1, "ana").ask(0, "bo"),
        pull(2, "ana").opened(&hour(4)).ask(0, "@core"),
        pull(3, "di").review(1, "cy").force_push(2),
        pull(4, "ana").review(3, "bo"),
        pull(5, "di").approve(1, "bo"),
        pull(6, "ana").merge(1),
    ]);
    // Tuesday 11:00, ten business hours after Monday 9:00. The target is eight.
    let queue = |picks: &str| repo.report(&format!("queue?as_of={}&{picks}", hour(26)));
    assert_has!(queue("from=2020-01-01&to=2020-01-02"), {
        "target": "1 business day",
        "on_reviewers": 3, "on_author": 1, "on_merge": 1, "overdue": 1,
        "pulls": [
            {"number": 1, "waited": 26 * HOUR, "overdue": true, "people": ["bo"]},
            {"number": 3, "waited": 24 * HOUR, "overdue": false, "people": ["cy"]},
            {"number": 2, "overdue": false, "people": [], "teams": ["core"]},
            {"number": 4, "waiting_on": "author", "people": ["ana"]},
            {"number": 5, "waiting_on": "merge", "people": ["di"]},
        ],
        "people": [
            {"login": "bo", "to_review": 2, "own": 0, "overdue": 1},
            {"login": "cy", "to_review": 2, "own": 0, "overdue": 0},
            {"login": "ana", "to_review": 0, "own": 1},
            {"login": "di", "to_review": 0, "own": 1},
        ],
    });
    assert_has!(queue("clock=business")["pulls"][0], {"waited": 10 * HOUR});
    for (picks, wanted) in [
        ("person=bo", &[1, 2][..]),
        ("person=CY&person=ana", &[3, 2, 4]),
        ("person=nobody", &[]),
        ("waiting_on=merge", &[5]),
        ("overdue=true", &[1]),
        ("author=di", &[3, 5]),
        ("sort=longest", &[1, 5, 3, 4, 2]),
        ("sort=shortest", &[2, 4, 3, 5, 1]),
    ] {
        assert_eq!(numbers(&queue(picks)["pulls"]), wanted, "{picks}");
    }
}

#[test]
fn those_with_room_who_know_the_author_are_suggested_and_a_label_is_no_expertise() {
    let past = [
        pull(1, "ana").review(1, "cy").review(1, "bo").merge(2),
        pull(2, "ana").review(1, "cy").review(1, "coderabbitai[bot]").merge(2),
        pull(3, "ed").label(0, "sql").review(1, "di").review(1, "ana").merge(2),
        pull(4, "ed").review(1, "flo").merge(2),
        pull(5, "ana").opened("2023-01-02T09:00:00Z").review(1, "gone").merge(2),
    ];
    let on_bo = (11..=15).map(|number| pull(number, "ana").opened(&hour(10)).ask(0, "bo"));
    let open = [pull(6, "ana").label(0, "sql"), pull(7, "ana").ask(0, "flo")];
    let queue = repo(past.into_iter().chain(on_bo).chain(open)).report("queue?limit=3");
    assert_has!(queue["pulls"], [
        {"number": 6, "suggestions": [
            {"login": "cy", "reason": "reviewed 2 by ana; 0 pending"},
            {"login": "di", "reason": "reviewed 1 here lately; 0 pending"},
            {"login": "flo", "reason": "reviewed 1 here lately; 1 pending"},
        ]},
        {"number": 7, "suggestions": []},
        {"number": 11, "suggestions": [{"login": "cy"}, {"login": "di"}, {"login": "flo"}]},
    ]);
    assert_has!(queue["people"][0], {"login": "bo", "pending": 5, "overloaded": true});
}

#[test]
fn load_counts_pull_requests_lines_weeks_and_pairs() {
    let repo = repo([
        pull(1, "ana").lines(100).review(1, "bo").review(2, "bo").review(170, "bo").review(2, "cy"),
        pull(2, "ana").lines(20).review(1, "bo").review(1, "di"),
        pull(3, "dependabot[bot]").lines(3).approve(171, "bo").review(1, "coderabbitai[bot]"),
        pull(4, "di").review(1, "ana"),
    ]);
    assert_has!(repo.report("reviewers?from=2025-03-03&to=2025-03-16"), {
        "active": 4, "pulls_reviewed": 6, "carry_half": 1,
        "reviewers": [
            {"login": "bo", "pulls_reviewed": 3, "reviews": 5, "lines_reviewed": 123, "share": 0.5},
            {"login": "ana", "lines_reviewed": null},
            {"login": "cy"},
            {"login": "di"},
        ],
    });
    let only_bo = repo.report("reviewers?from=2025-03-03&to=2025-03-16&reviewer=bo");
    assert_has!(only_bo, {
        "heat_map": {"rows": [{"login": "bo", "pulls_reviewed": [2, 2]}]},
        "pairs": [{"author": "ana", "pulls_reviewed": 2}, {"author": "dependabot[bot]", "pulls_reviewed": 1}],
    });
    // A pull request counts again in a later window in which it is reviewed again.
    let later = repo.report("reviewers?from=2025-03-10&to=2025-03-16");
    assert_has!(later, {"reviewers": [{"pulls_reviewed": 2, "reviews": 2}], "previous_carry_half": 2});
    let team = repo.report("reviewers?range=all&team=web");
    assert_eq!(column(&team["reviewers"], "login"), json!(["ana", "di"]));
}

#[test]
fn mondays_standup_covers_the_weekend() {
    let merged = |number, at| pull(number, "ana").opened(at).merge(1);
    let late = milestone(1, "Late").due("2025-03-05").counted();
    let on_bo = (11..=15).map(|number| pull(number, "di").ask(0, "bo"));
    let items = [
        merged(1, "2025-03-06T22:00:00Z"),
        merged(2, "2025-03-07T10:00:00Z"),
        merged(3, "2025-03-09T10:00:00Z"),
        merged(4, "2025-03-10T10:00:00Z"),
        pull(5, "ana").review(5 * 24, "cy"),
        issue(6).join(0, &late),
    ];
    let repo = shared().repo().with_milestones(&[late]).with(items.into_iter().chain(on_bo));
    assert_has!(repo.report("standup?as_of=2025-03-10T09:30:00Z"), {
        "filter": {"from": "2025-03-07", "to": "2025-03-10"},
        "merged": {"total": 2, "pulls": [{"number": 3}, {"number": 2}]},
        "opened": {"total": 2},
        "stuck": {"total": 5},
        "moved": {"pulls": [{"number": 5, "waiting_on": "author"}]},
        "overloaded": [{"login": "bo", "pending": 5}],
        "milestones_at_risk": [{"title": "Late", "outlook": {"status": "overdue"}}],
    });
    assert_has!(repo.report("standup?as_of=2025-03-11T09:30:00Z"), {
        "filter": {"from": "2025-03-10"},
        "merged": {"pulls": [{"number": 4}]},
        "moved": {"total": 0},
    });
    assert_has!(repo.report("standup?as_of=2025-03-11&since=2025-03-06"), {"merged": {"total": 4}});
}

#[test]
fn the_standup_follows_the_teams_days_holidays_and_time_zone() {
    let site = Site::new(
        "[working_hours]
         days = ['sun', 'mon', 'tue', 'wed', 'thu']
         timezone = 'Asia/Jerusalem'
         holidays = [2025-03-06]",
    );
    // Half past midnight on Sunday there.
    assert_has!(site.json("/api/v1/standup?as_of=2025-03-08T22:30:00Z")["filter"], {
        "from": "2025-03-05", "to": "2025-03-09", "tz": "Asia/Jerusalem",
    });
}
