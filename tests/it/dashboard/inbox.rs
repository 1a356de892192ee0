//! What a person and a team owe, what is stuck, and what is dormant.

use serde_json::json;

use super::history::{HOUR, Item, hour, pull};
use super::pages::{link_to, notices, select, text_of};
use super::site::{Repo, Site, assert_has, column, numbers, repo};

const DAY: i32 = 24;

fn headings(repo: &Repo, path: &str) -> Vec<String> {
    let page = repo.site.page(&format!("{path}&repo={}", repo.name));
    select(&page, ".queue h2").into_iter().map(text_of).collect()
}

#[test]
fn a_persons_queue_has_each_request_with_their_own_reason_and_time() {
    let repo = repo([
        pull(1, "ana").ask(0, "cy").ask(100, "bo"),
        pull(2, "bo").request_changes(3, "ana"),
        pull(3, "bo").approve(4, "ana"),
        pull(4, "ana").ask(1, "bo").request_changes(5, "di"),
        pull(5, "ana").approve(1, "di").ask(6, "bo"),
        pull(6, "ana").review(1, "bo").force_push(7),
        pull(7, "ana").ask(0, "di"),
    ]);
    let at = format!("as_of={}", hour(101));
    assert_has!(repo.report(&format!("queue?person=bo&{at}"))["pulls"], [
        {"number": 5, "section": "review", "reason": "requested", "since": hour(6)},
        {"number": 6, "section": "review", "reason": "reviewed_before", "since": hour(7)},
        {"number": 1, "section": "review", "waited": HOUR, "overdue": false, "holders": [
            {"login": "bo", "since": hour(100), "reason": "requested"},
            {"login": "cy", "since": hour(0), "reason": "requested"},
        ]},
        {"number": 2, "section": "reply", "reason": "changes_requested", "since": hour(3)},
        {"number": 3, "section": "merge", "reason": "approved", "since": hour(4)},
        {"number": 4, "section": "also_asked", "since": hour(1), "stuck": false},
    ]);
    let of_cy = repo.report(&format!("queue?person=cy&{at}"));
    assert_has!(of_cy["pulls"], [{"number": 1, "waited": 101 * HOUR, "overdue": true}]);
    assert_eq!(
        headings(&repo, &format!("/queue?person=bo&{at}")),
        [
            "Review these 3",
            "Back with them 1",
            "Ready to merge 1",
            "Also asked, but someone else's turn 1"
        ]
    );
}

#[test]
fn a_team_sees_what_it_owes_and_what_it_wrote() {
    let repo = repo([
        pull(1, "ana").ask(0, "bo"),
        pull(2, "di").ask(1, "@core"),
        pull(3, "bo").ask(2, "di"),
        pull(4, "cy").review(3, "ana"),
        pull(5, "ana").ask(0, "di"),
    ]);
    let at = format!("as_of={}", hour(3 * DAY));
    let queue = |picks: &str| numbers(&repo.report(&format!("queue?{at}&{picks}"))["pulls"]);
    assert_eq!(queue("owed_by=core"), [1, 2, 4]);
    assert_eq!(queue("team=core"), [3, 4]);
    assert_eq!(queue("team=core&with_owed=true"), [1, 2, 4, 3]);
    assert_eq!(
        headings(&repo, &format!("/queue?team=core&{at}")),
        [
            "Reviews that the team owes 2",
            "Back with the team's authors 1",
            "Written by the team, waiting on others 1"
        ]
    );
    let chart = repo.site.json(&format!("/charts/queue.json?team=core&{at}&repo={}", repo.name));
    assert_has!(chart["rows"], [
        {"key": "bo", "values": [2, 0, 2]},
        {"key": "cy", "values": [1, 1, 1]},
        {"key": "di", "values": [1, 0, 1]},
    ]);
    assert_has!(repo.report(&format!("standup?team=core&{at}"))["team_stuck"], {
        "owed": {"total": 3}, "elsewhere": {"pulls": [{"number": 3}]},
    });
    assert_eq!(
        headings(&repo, &format!("/people/bo?team=core&{at}")),
        ["Review these 2", "Their own, waiting on others 1"]
    );
    let reviewers = repo.site.page(&format!("/reviewers?team=core&repo={}", repo.name));
    assert!(notices(&reviewers).contains("team core picks the reviewers"));
}

#[test]
fn stuck_has_every_turn_with_the_newest_first_and_leads_to_the_rest() {
    let opened = |number, day: i32| pull(number, "ana").opened(&hour(day * DAY));
    let mut items = Vec::from_iter((1..=7).map(|number| opened(number, 42).ask(0, "bo")));
    items.extend([
        opened(8, 43).request_changes(1, "bo"),
        opened(9, 44).approve(1, "bo"),
        opened(10, 44).draft(),
        opened(11, 0).ask(0, "bo"),
        opened(12, 0).review(1, "bo").say(40 * DAY, "stale[bot]", "Anyone?"),
    ]);
    let repo = repo(items);
    // A Monday, which starts the week.
    let at = format!("as_of={}", hour(49 * DAY));
    let standup = repo.report(&format!("standup?{at}"));
    assert_eq!(numbers(&standup["stuck"]["pulls"]), [9, 8, 1, 2, 3, 4, 5, 6, 7]);
    assert_has!(standup, {"dormant": 2, "unanswered": {"pulls": [{"number": 11}]}});
    assert_has!(repo.report(&format!("standup?as_of={}", hour(50 * DAY))), {"unanswered": null});

    let page = repo.site.page(&format!("/standup?{at}&repo={}", repo.name));
    for (text, rows) in [("and 3 stuck for longer", 9), ("2 dormant, counted apart", 2)] {
        assert_eq!(select(&repo.site.page(&link_to(&page, text)), ".queue tbody tr").len(), rows);
    }
    let queue = repo.report(&format!("queue?{at}"));
    assert_eq!(numbers(&queue["pulls"])[9..], [10, 11, 12]);
    assert_has!(queue["pulls"][10], {"dormant": true, "stuck": false, "section": "unanswered"});
}

#[test]
fn the_settings_give_each_turn_a_target_and_say_when_one_is_dormant() {
    let site = Site::new("[targets]\nauthor_wait = '5 days'\ndormant_after = '3 days'");
    let late = |item: Item| item.opened(&hour(2 * DAY));
    let repo = site.repo().with([
        pull(1, "ana"),
        late(pull(2, "ana")).review(0, "bo"),
        late(pull(3, "ana")).approve(0, "bo"),
    ]);
    let pulls = &repo.report(&format!("queue?as_of={}", hour(4 * DAY)))["pulls"];
    assert_eq!(numbers(pulls), [2, 3, 1]);
    assert_eq!(column(pulls, "stuck"), json!([false, true, false]));
    assert_eq!(column(pulls, "dormant"), json!([false, false, true]));
}

#[test]
fn a_name_that_matches_nothing_is_pointed_out_with_the_nearest_one() {
    let site = Site::new("[teams]\ncore = ['marianne', 'bartholomwe']");
    site.repo().with([pull(1, "marianne").label(0, "backend").ask(0, "bartholomew")]);
    for (query, parameter, suggestion) in [
        ("person=bartolomew", "person", "bartholomew"),
        ("author=mariane", "author", "marianne"),
        ("label=bakend", "label", "backend"),
        ("label=backend&label=bakend", "label", "backend"),
        ("base=ma*&base=m?in&base=maim", "base", "main"),
        ("team=core", "team", "bartholomew"),
    ] {
        let data = &site.json(&format!("/api/v1/queue?{query}"))["data"];
        assert_has!(data["unmatched"], [{"parameter": parameter, "suggestion": suggestion}]);
        let said = notices(&site.page(&format!("/queue?{query}")));
        assert!(said.contains(&format!("Did you mean {suggestion}?")), "{said}");
    }
    let mended = link_to(&site.page("/queue?person=bartolomew"), "Did you mean bartholomew?");
    assert_eq!(select(&site.page(&mended), ".queue tbody tr").len(), 1);
    assert_has!(site.json("/api/v1/queue?author=Marianne&label=backend")["data"], {"unmatched": []});
}

#[test]
fn a_teams_requests_are_the_same_whenever_a_members_new_login_is_seen() {
    let asked = pull(1, "ana").ask(0, "@core").review(2, "old-name#77").merge(3);
    let renamed = pull(2, "new-name#77").opened(&hour(50));
    for order in [[&asked, &renamed], [&renamed, &asked]] {
        let site = Site::new("[teams]\ncore = ['new-name']");
        let repo = order.iter().fold(site.repo(), |repo, item| repo.with([(*item).clone()]));
        assert_has!(repo.pull(1)["requests"], [{"reviewer": "core", "response_time": 2 * HOUR}]);
    }
}

#[test]
fn teams_whose_names_differ_only_in_case_are_one() {
    let site = Site::new("[teams]\nCore = ['ana']\ncore = ['bo']");
    let repo = site.repo().with([pull(1, "ana"), pull(2, "bo"), pull(3, "cy")]);
    assert_eq!(repo.listed("range=all&team=CORE"), [1, 2]);
}
