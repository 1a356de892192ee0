//! Cases that review-metrics tools are known to get wrong.

use serde_json::json;

use super::history::{HOUR, Item, hour, issue, milestone, pull, time};
use super::site::{Site, assert_has, column, repo, rows, shared};

const MERGES: &str = "time-to-merge?range=all";
const REVIEWERS: &str = "reviewers?range=all";

fn times(count: i32, item: Item, add: impl Fn(Item, f64) -> Item) -> Item {
    (0..count).fold(item, |item, index| add(item, 1.0 + f64::from(index) / 100.0))
}

#[test]
fn time_as_a_draft_is_not_time_to_merge() {
    let repo = repo([pull(1, "ana").draft().ready(100).merge(104)]);
    assert_has!(repo.pull(1), {"time_to_merge": 4 * HOUR, "open_to_merge": 104 * HOUR});
    assert_has!(repo.report(MERGES), {
        "time_to_merge": {"p50": 4 * HOUR},
        "open_to_merge": {"p50": 104 * HOUR},
    });
}

#[test]
fn going_back_to_draft_stops_the_clock() {
    let repo = repo([pull(1, "ana").back_to_draft(2).ready(50).merge(51)]);
    assert_has!(repo.pull(1), {"time_to_merge": 3 * HOUR, "stages": {"draft": 48 * HOUR}});
}

#[test]
fn a_reopened_pull_request_is_one_merge_and_no_close() {
    let repo = repo([pull(1, "ana").close(1).reopen(200).merge(202)]);
    assert_has!(repo.pull(1), {"time_to_merge": 3 * HOUR, "stages": {"closed": 199 * HOUR}});
    assert_eq!(repo.listed("range=all&dated=merged"), [1]);
    assert_has!(repo.report("pulls?range=all&dated=closed"), {"total": 0});
}

#[test]
fn a_review_of_a_draft_is_a_wait_of_zero() {
    let repo = repo([pull(1, "ana").draft().review(5, "bo").ready(10).merge(12)]);
    assert_has!(repo.pull(1), {"first_review": 0, "first_response": 0});
}

#[test]
fn a_merge_without_review_is_counted_apart() {
    let repo = repo([pull(1, "ana").merge(1), pull(2, "ana").review(6, "bo").merge(7)]);
    assert_has!(repo.report(MERGES), {
        "merged": 2,
        "unreviewed": 1,
        "first_review": {"count": 1, "p50": 6 * HOUR},
    });
    assert_eq!(repo.listed("range=all&unreviewed=true"), [1]);
}

#[test]
fn a_review_after_the_merge_is_only_load() {
    let repo = repo([pull(1, "ana").merge(1).approve(30, "bo")]);
    assert_has!(repo.report(MERGES), {"unreviewed": 1, "first_review": {"count": 0, "p50": null}});
    assert_has!(repo.report(REVIEWERS), {"reviewers": [{"login": "bo", "pulls_reviewed": 1}]});
}

#[test]
fn the_authors_answers_are_no_review_and_no_response() {
    let item = times(10, pull(1, "ana"), |item, at| item.review(at, "ana"));
    let repo = repo([item.line_comment(2, "ana", Some(7)).say(3, "ana", "/lgtm").merge(5)]);
    assert_has!(repo.pull(1), {
        "first_review": null,
        "first_response": null,
        "stages": {"awaiting_review": 5 * HOUR},
    });
    assert_has!(repo.report(REVIEWERS), {"reviewers": []});
}

#[test]
fn ten_threads_are_one_pull_request_reviewed() {
    let repo = repo([times(10, pull(1, "ana"), |item, at| item.review(at, "bo"))]);
    assert_has!(repo.report(REVIEWERS)["reviewers"], [{"pulls_reviewed": 1, "reviews": 10}]);
}

#[test]
fn a_review_that_was_never_submitted_is_nothing() {
    let begun = pull(1, "ana").event(1, "reviewed", "bo", json!({"state": "pending", "id": 77}));
    let repo = repo([begun.merge(5)]);
    assert_has!(repo.report(MERGES), {"unreviewed": 1, "without_response": 1});
    assert_has!(repo.report(REVIEWERS), {"reviewers": []});
}

#[test]
fn a_dismissed_approval_holds_until_it_is_dismissed() {
    let repo = repo([pull(1, "ana").approve(2, "bo").dismiss(3).approve(8, "bo").merge(9)]);
    assert_has!(repo.pull(1)["stages"], {
        "awaiting_review": 2 * HOUR,
        "approved": 2 * HOUR,
        "in_review": 5 * HOUR,
    });
    assert_has!(repo.report(REVIEWERS)["reviewers"], [{"reviews": 2}]);
}

#[test]
fn a_bot_is_never_the_first_to_respond() {
    let item = pull(1, "ana").say(0.01, "codecov[bot]", "94%").approve(0.01, "coderabbitai[bot]");
    let repo = repo([item.say(6, "bo", "Why?").merge(7)]);
    assert_has!(repo.pull(1), {
        "first_response": 6 * HOUR,
        "first_review": null,
        "stages": {"approved": 0},
    });
}

#[test]
fn a_bare_command_is_no_response() {
    let saying = |number, body| pull(number, "ana").say(1, "bo", body).merge(2);
    let repo = repo([
        saying(1, "/ok to test"),
        saying(2, "/ok-to-test\r\n"),
        saying(3, "/usr/lib is wrong"),
        saying(4, "/retest\nIt failed on the network."),
    ]);
    assert_eq!(repo.listed("range=all&responded=false"), [1, 2]);
}

#[test]
fn lgtm_is_an_approving_review() {
    let saying = |number, body| pull(number, "ana").say(1, "bo", body).merge(3);
    let repo = repo([
        saying(1, "/lgtm"),
        saying(2, "Thanks!\r\n/approve"),
        saying(3, "bors r+"),
        saying(4, "/lgtm cancel"),
        saying(5, "I cannot say /lgtm yet"),
    ]);
    assert_has!(repo.pull(1), {"first_review": HOUR, "stages": {"approved": 2 * HOUR}});
    assert_eq!(repo.listed("range=all&measure=approved&min=2h"), [1, 2, 3]);
    assert_has!(repo.report(REVIEWERS)["reviewers"], [{"login": "bo", "pulls_reviewed": 3}]);
}

#[test]
fn the_two_copilots_are_told_apart_by_id() {
    let repo = repo([pull(1, "Copilot#198982749").review(1, "Copilot#175728472").merge(2)]);
    assert_has!(repo.report("bots?range=all")["bots"], [
        {"id": 198_982_749, "role": "ai_coding", "reviews": 0, "pulls_opened": 1},
        {"id": 175_728_472, "role": "ai_review", "reviews": 1, "pulls_opened": 0},
    ]);
}

#[test]
fn deleted_accounts_and_teams_load() {
    let repo = repo([pull(1, "").merge(1), pull(2, "ana").ask(1, "@").review(3, "").merge(4)]);
    assert_has!(repo.pull(1), {"author": "ghost"});
    assert_has!(repo.report(REVIEWERS), {
        "reviewers": [{"login": "ghost", "pulls_reviewed": 1}],
        "teams": [{"team": "unknown team", "requests": 1, "response_time": {"p50": 2 * HOUR}}],
    });
}

#[test]
fn a_name_that_holds_bot_is_a_person() {
    let repo =
        repo([pull(1, "abbot").review(1, "robotics-fan").say(2, "robotics-fan", "Hi").merge(3)]);
    assert_has!(repo.report(MERGES), {"merged": 1, "first_review": {"p50": HOUR}});
    assert_has!(repo.report("bots?range=all"), {"bots": [], "suggestions": []});
}

#[test]
fn response_time_runs_from_the_request() {
    let repo = repo([pull(1, "ana").ask(40, "bo").review(41, "bo")]);
    assert_has!(repo.report(REVIEWERS)["reviewers"], [
        {"login": "bo", "requests": 1, "pending": 0, "response_time": {"count": 1, "p50": HOUR}},
    ]);
}

#[test]
fn a_request_that_the_merge_overtakes_is_unanswered() {
    let repo = repo([pull(1, "ana").ask(1, "bo").approve(2, "cy").merge(3)]);
    assert_has!(repo.report(REVIEWERS)["reviewers"], [
        {"login": "cy", "requests": 0},
        {"login": "bo", "unanswered": 1, "pending": 0, "response_time": {"count": 0, "p50": null}},
    ]);
    let before = repo.report(&format!("{REVIEWERS}&as_of={}", hour(2.5)));
    assert_has!(before["reviewers"][1], {"login": "bo", "unanswered": 0, "pending": 1});
}

#[test]
fn a_teams_request_is_answered_once_and_by_a_member() {
    let item = pull(1, "ana").ask(1, "@core").review(2, "di").review(4, "bo").review(5, "cy");
    let report = repo([item]).report(REVIEWERS);
    assert_has!(report["teams"], [
        {"team": "core", "requests": 1, "pending": 0, "response_time": {"count": 1, "p50": 3 * HOUR}},
    ]);
    assert_eq!(column(&report["reviewers"], "requests"), json!([0, 0, 0]));
}

#[test]
fn all_of_250_reviews_and_comments_count() {
    let add = |item: Item, at| item.review(at, "bo").say(at, "codecov[bot]", "94%");
    let repo = repo([times(250, pull(1, "ana"), add)]);
    assert_has!(repo.report(REVIEWERS)["reviewers"], [{"reviews": 250}]);
    assert_has!(repo.report("bots?range=all")["bots"], [{"comments": 250}]);
}

#[test]
fn a_window_ends_with_the_last_second_of_its_last_day() {
    let merged = |number, opened| pull(number, "ana").opened(opened).merge(1);
    let repo = repo([merged(1, "2025-03-31T22:59:59Z"), merged(2, "2025-03-31T23:00:00Z")]);
    assert_has!(repo.report("time-to-merge?from=2025-03-01&to=2025-03-31"), {"merged": 1});
    assert_eq!(repo.listed("from=2025-03-01&to=2025-03-31&dated=merged"), [1]);
    assert_eq!(repo.listed("from=2025-04-01&to=2025-04-01&dated=merged"), [2]);
}

#[test]
fn a_weekend_is_no_business_time_also_when_the_clocks_change() {
    let site = Site::new("[working_hours]\ntimezone = 'Europe/Berlin'");
    // Each from Friday 17:00 to Monday 10:00 in Berlin.
    let repo = site.repo().with([
        pull(1, "ana").opened("2025-03-07T16:00:00Z").merge(65),
        pull(2, "ana").opened("2025-03-28T16:00:00Z").merge(64),
        pull(3, "ana").opened("2025-10-24T15:00:00Z").merge(66),
    ]);
    let list = repo.report("pulls?range=all&clock=business");
    assert_eq!(column(&list["pulls"], "time_to_merge"), json!([HOUR, HOUR, HOUR]));
}

#[test]
fn what_a_merge_bot_lands_is_merged_at_the_close() {
    let closed_by = |item: Item, who| item.event(5, "closed", who, json!({}));
    let label = json!({"label": {"name": "Merged"}});
    let repo = repo([
        closed_by(pull(1, "ana").titled("[Merged by Bors] - Add a lemma"), "bors[bot]"),
        closed_by(pull(2, "ana").event(5, "labeled", "pytorchmergebot", label), "pytorchmergebot"),
        closed_by(pull(3, "ana"), "stale[bot]"),
    ]);
    assert_has!(repo.pull(1), {"state": "merged", "merged_by": "bors[bot]", "merged_at": hour(5)});
    assert_has!(repo.pull(2), {"state": "merged", "time_to_merge": 5 * HOUR});
    assert_has!(repo.pull(3), {"state": "closed", "time_to_merge": null});
}

#[test]
fn a_renamed_repository_person_or_milestone_has_one_history() {
    let (old, new) = (milestone(1, "Next"), milestone(1, "Spring"));
    let first = pull(1, "ana").review(1, "maiden#501").join(1, &old).merge(2);
    let before = shared().repo_named("acme/old-name").with_milestones(&[old]).with([first]);
    let mut after = shared().repo_named("acme/new-name");
    after.id = before.id;
    let second = pull(2, "ana").opened(&hour(100)).review(1, "married#501").join(1, &new).merge(2);
    let after = after.with_milestones(&[new]).with([second]);
    for repo in [before, after] {
        assert_has!(repo.pull(1), {"repo": "acme/new-name", "milestone": {"title": "Spring"}});
        assert_has!(repo.report(REVIEWERS)["reviewers"], [{"login": "married", "pulls_reviewed": 2}]);
        assert_has!(repo.report("milestones")["milestones"], [{"title": "Spring", "closed": 2}]);
        for filter in ["reviewer=maiden", "reviewer=married", "milestone=Next", "milestone=Spring"]
        {
            assert_eq!(repo.listed(&format!("range=all&{filter}")), [2, 1], "{filter}");
        }
    }
}

#[test]
fn no_duration_depends_on_a_commits_date() {
    let life = |item: Item| item.review(2, "bo").approve(5, "bo").merge(6);
    let dated = pull(2, "ana").commit(-500).commit(3).commit(900);
    let repo = repo([life(pull(1, "ana")), life(dated)]);
    for number in [1, 2] {
        assert_has!(repo.pull(number), {
            "time_to_merge": 6 * HOUR,
            "first_review": 2 * HOUR,
            "stages": {"awaiting_review": 2 * HOUR, "in_review": 3 * HOUR, "approved": HOUR},
        });
    }
}

#[test]
fn a_week_without_merges_is_a_gap() {
    let repo = repo([pull(1, "ana").merge(2), pull(2, "ana").opened(&hour(14 * 24)).merge(4)]);
    assert_has!(repo.report("time-to-merge?from=2025-03-03&to=2025-03-23&by=week")["series"], [
        {"merged": 1, "time_to_merge": {"p50": 2 * HOUR}},
        {"merged": 0, "time_to_merge": {"p50": null, "p90": null}},
        {"merged": 1, "time_to_merge": {"p50": 4 * HOUR}},
    ]);
}

#[test]
fn a_backlog_that_flatters_the_median_shows_in_the_survival_curve_and_the_queue() {
    let march = (1..=10).map(|number| pull(number, "ana").merge(if number <= 4 { 1 } else { 100 }));
    let april = (11..=20).map(|number| {
        let item = pull(number, "ana").opened("2025-04-07T09:00:00Z");
        if number <= 14 { item.merge(1) } else { item }
    });
    let repo = repo(march.chain(april)).known_until(time("2025-05-01T00:00:00Z"));
    for (month, median, merged_in_a_week) in [("03", 100, 1.0), ("04", 1, 0.4)] {
        let report = repo.report(&format!("time-to-merge?from=2025-{month}-01&to=2025-{month}-30"));
        assert_has!(report["time_to_merge"], {"p50": median * HOUR});
        let curve = rows(&report["survival"]["curve"]).iter();
        let after_a_week = curve.rev().find(|point| point["seconds"].as_i64() <= Some(168 * HOUR));
        assert_has!(after_a_week.unwrap(), {"merged": merged_in_a_week});
    }
    assert_has!(repo.report("queue"), {"total": 6, "on_reviewers": 6, "overdue": 6});
}

#[test]
fn a_milestone_counts_issues_and_pull_requests() {
    let release = milestone(1, "1.0");
    let issues = (1..=8).map(issue).map(|item| if item.number <= 3 { item.close(9) } else { item });
    let items = issues.chain([pull(9, "ana").merge(5), pull(10, "ana")]);
    let repo = shared().repo().with_milestones(std::slice::from_ref(&release));
    let repo = repo.with(items.map(|item| item.join(1, &release)));
    assert_has!(repo.report("milestones")["milestones"], [{"open": 6, "closed": 4, "pulls": 2}]);
}
