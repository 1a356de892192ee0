//! Verdicts, requests, turns and rounds on single pull requests.

use serde_json::json;

use super::history::{HOUR, Item, hour, pull};
use super::site::{assert_has, repo};

fn ana() -> Item {
    pull(1, "ana")
}

#[test]
fn the_turn_is_the_first_rule_that_fits() {
    let reviewed = || ana().review(1, "bo");
    let cases = [
        ("new", ana(), "reviewers", 0),
        ("a draft", ana().draft().approve(1, "bo"), "author", 0),
        ("made ready", ana().draft().review(1, "bo").ready(2), "reviewers", 2),
        ("reviewed", reviewed().review(2, "cy"), "author", 1),
        ("commented on", ana().say(1, "bo", "Why?"), "author", 1),
        ("force-pushed", reviewed().force_push(2), "reviewers", 2),
        ("committed", reviewed().commit(2).commit(3), "reviewers", 2),
        ("an old commit", reviewed().commit(-5), "author", 1),
        ("replied", reviewed().say(2, "ana", "Because."), "reviewers", 2),
        ("replied in a thread", reviewed().line_comment(2, "ana", Some(9)), "reviewers", 2),
        ("asked again", reviewed().ask(2, "bo"), "reviewers", 2),
        ("a bare command", ana().say(1, "bo", "/retest"), "reviewers", 0),
        ("a bot's review", ana().request_changes(1, "coderabbitai[bot]"), "reviewers", 0),
        ("a bot's comment", reviewed().say(2, "codecov[bot]", "94%"), "author", 1),
        (
            "a bot's push",
            reviewed().event(2, "head_ref_force_pushed", "mergify[bot]", json!({})),
            "author",
            1,
        ),
        ("a bot's own", pull(1, "dependabot[bot]").review(1, "bo"), "reviewers", 0),
        ("approved", ana().approve(1, "bo").force_push(2).review(3, "bo"), "merge", 1),
        ("half approved", ana().request_changes(1, "cy").approve(2, "bo"), "author", 1),
        ("won over", ana().request_changes(1, "bo").approve(2, "bo"), "merge", 2),
        (
            "objection dismissed",
            ana().approve(1, "bo").request_changes(2, "cy").dismiss(3),
            "merge",
            3,
        ),
        ("reopened", ana().close(1).reopen(5), "reviewers", 5),
    ];
    let numbered = |(number, case): (i32, &(&str, Item, _, _))| {
        let mut item = case.1.clone();
        item.number = number;
        item
    };
    let repo = repo((1..).zip(&cases).map(numbered));
    for (number, (what, _, turn, since)) in (1..).zip(cases) {
        let pull = repo.pull(number);
        let found = json!([pull["waiting_on"], pull["waiting_since"]]);
        assert_eq!(found, json!([turn, hour(since)]), "{what}");
    }
}

#[test]
fn a_round_is_one_stretch_of_waiting_on_reviewers() {
    let three_rounds = ana()
        .request_changes(2, "bo")
        .force_push(5)
        .say(6, "ana", "Done.")
        .review(9, "bo")
        .commit(10)
        .approve(18, "bo")
        .merge(20);
    let repo = repo([three_rounds]);
    assert_has!(repo.pull(1), {"rounds": 3});
    assert_has!(repo.report("time-to-merge?range=all")["rounds"], {
        "mean": 3,
        "re_review": {"count": 2, "p50": 6 * HOUR},
        "total_on_reviewers": (2 + 4 + 8) * HOUR,
        "total_on_author": (3 + 1) * HOUR,
    });
}

#[test]
fn a_request_to_review_a_draft_starts_when_it_is_ready() {
    let repo = repo([
        ana().draft().ask(1, "bo").ready(10).say(13, "bo", "Why?"),
        pull(2, "ana").draft().ask(1, "cy"),
    ]);
    assert_has!(repo.pull(1)["requests"], [{"at": hour(10), "response_time": 3 * HOUR}]);
    assert_has!(repo.pull(2)["requests"], []);
}

#[test]
fn asking_again_starts_a_request_only_when_none_is_pending() {
    let item = ana().ask(1, "bo").ask(2, "bo").review(4, "bo").ask(6, "bo");
    let repo = repo([item.ask(7, "cy").withdraw(8, "cy").review(9, "cy")]);
    assert_has!(repo.pull(1)["requests"], [
        {"reviewer": "bo", "at": hour(1), "outcome": "answered", "response_time": 3 * HOUR},
        {"reviewer": "bo", "at": hour(6), "outcome": "pending"},
        {"reviewer": "cy", "at": hour(7), "outcome": "withdrawn", "response_time": null},
    ]);
    assert_has!(repo.report(&format!("reviewers?range=all&as_of={}", hour(10)))["reviewers"], [
        {"login": "bo", "requests": 2, "pulls_asked": 1, "pending": 1, "oldest_pending_age": 4 * HOUR},
        {"login": "cy", "requests": 1, "unanswered": 0, "pending": 0},
    ]);
}

#[test]
fn a_command_or_a_review_after_the_close_answers_no_request() {
    let repo = repo([ana().ask(1, "bo").say(2, "bo", "/retest").close(3).review(4, "bo")]);
    assert_has!(repo.pull(1)["requests"], [{"outcome": "unanswered"}]);
}

#[test]
fn anyone_answers_for_a_team_whose_members_are_unknown() {
    let repo = repo([ana().ask(1, "@strangers").review(1.5, "coderabbitai[bot]").review(3, "di")]);
    assert_has!(repo.pull(1)["requests"], [{"is_team": true, "response_time": 2 * HOUR}]);
}

#[test]
fn a_comment_on_a_line_happens_when_its_review_is_submitted() {
    let submitted = json!({"state": "commented", "id": 5});
    let repo = repo([
        ana().line_comment(1, "bo", Some(5)).event(4, "reviewed", "bo", submitted),
        pull(2, "ana").line_comment(1, "cy", Some(6)).line_comment(2, "cy", Some(6)),
        pull(3, "ana").line_comment(2, "di", None),
    ]);
    for (number, hours) in [(1, 4), (2, 1), (3, 2)] {
        assert_has!(repo.pull(number), {
            "first_review": hours * HOUR,
            "stage": "in_review",
            "reviewers": [{"reviews": 1}],
        });
    }
}
