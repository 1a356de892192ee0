//! Checks and the merge queue.

use serde_json::json;

use super::history::{HOUR, Item, hour, pull};
use super::site::{Site, assert_has, repo};

#[test]
fn the_time_after_approval_is_split_into_three_waits() {
    // Checks run until 4, someone queues it at 7, and the queue merges it at 8.
    let item = pull(1, "ana").commit(0).check("test", [1, 4], "success").approve(2, "bo");
    let repo =
        repo([item.enqueue(7).dequeue(8).merge(8), pull(2, "ana").approve(1, "bo").merge(3)]);
    let waits = json!({"on_checks": 2 * HOUR, "on_merger": 3 * HOUR, "in_merge_queue": HOUR});
    assert_has!(repo.pull(1), {"after_approval": waits, "stages": {"approved": 6 * HOUR}});
    assert_has!(repo.pull(2)["after_approval"], {"on_checks": null, "on_merger": null});
    let report = repo.report("checks?range=all");
    assert_has!(report, {"after_approval": waits});
    assert_has!(report["after_approval"], {"merged": 1});
}

#[test]
fn a_push_is_green_at_its_last_required_check() {
    let site = Site::new("required_checks = ['test *', 'lint']");
    let item = pull(1, "ana")
        .commit(0)
        .check("lint", [0, 1], "failure")
        .commit(10)
        .check("preview", [11, 20], "failure")
        .check("lint", [12, 13], "success")
        .check("test (linux)", [12, 15], "success");
    let repo = site.repo().with([item.merge(30)]);
    assert_has!(repo.pull(1)["pushes"], [
        {"time_to_green": null},
        {"started_at": hour(11), "time_to_green": 4 * HOUR},
    ]);
    assert_has!(repo.report("checks?range=all"), {
        "pushes": 2,
        "time_to_green": {"count": 1, "p50": 4 * HOUR},
        "checks": [
            {"name": "test (linux)", "required": true, "duration": {"p50": 3 * HOUR}},
            {"name": "lint", "commits": 2, "failed": 1, "flaky": 0},
            {"name": "preview", "required": false},
        ],
    });
    assert_has!(site.json(&format!("/api/v1/repos/{}/pulls/1?as_of={}", repo.name, hour(14)))["pushes"][1], {
        "time_to_green": null,
    });
}

#[test]
fn a_check_is_flaky_only_when_it_passes_on_the_commit_on_which_it_failed() {
    let failed = |number| pull(number, "ana").commit(0).check("test", [0, 1], "failure");
    let repo = repo([
        failed(1).check("test", [2, 3], "success").merge(5),
        failed(2).commit(2).check("test", [2, 3], "success").merge(5),
        pull(3, "ana")
            .commit(0)
            .check("test", [0, 1], "cancelled")
            .check("test", [2, 3], "success")
            .merge(5),
    ]);
    assert_has!(repo.report("checks?range=all"), {
        "checks": [{"commits": 4, "failed": 1, "flaky": 1, "example": 2}],
        "figures": {"flaky": {"count": 3, "value": 1.0 / 3.0}},
    });
    assert_has!(repo.pull(1)["pushes"], [{"time_to_green": 3 * HOUR, "checks": [{"flaky": true}]}]);
}

#[test]
fn a_removal_on_success_or_by_a_person_is_no_ejection() {
    let queued = |number| pull(number, "ana").approve(1, "bo").enqueue(2);
    let repo = repo([
        queued(1).dequeue(3).merge(3),
        queued(2).dequeue(3).enqueue(5).dequeue(7).merge(7),
        queued(3).event(3, "removed_from_merge_queue", "ana", json!({})).merge(9),
    ]);
    let ejections = [1, 2, 3].map(|number| repo.pull(number)["ejections"].take());
    assert_eq!(ejections, [0, 1, 0]);
    assert_has!(repo.pull(2)["after_approval"], {"in_merge_queue": 3 * HOUR});
    assert_has!(repo.report("checks?range=all"), {"queue_entries": 4, "ejections": 1});
}

#[test]
fn a_failed_required_check_or_a_conflict_passes_an_approved_one_back() {
    let site = Site::new("required_checks = ['test']");
    let approved = |number| pull(number, "ana").commit(0).approve(1, "bo");
    let failing = || approved(1).check("test", [0, 2], "failure");
    let items: [Item; 4] = [
        failing(),
        approved(2).set("/mergeable", false),
        approved(3).check("preview", [0, 2], "failure"),
        pull(4, "ana").commit(0).check("test", [0, 2], "failure"),
    ];
    let repo = site.repo().with(items);
    assert_has!(repo.pull(1), {"waiting_on": "author", "failing_checks": ["test"]});
    assert_has!(repo.pull(2), {"waiting_on": "author", "has_conflict": true});
    assert_has!(repo.pull(3), {"waiting_on": "merge", "failing_checks": ["preview"]});
    assert_has!(repo.pull(4), {"waiting_on": "reviewers", "failing_checks": ["test"]});
    let mut on_author = repo.listed("range=all&waiting_on=author");
    on_author.sort_unstable();
    assert_eq!(on_author, [1, 2]);
    assert!(site.text("/queue?waiting_on=author").contains("conflict"));

    let repo = repo.with([failing().check("test", [3, 4], "success")]);
    assert_has!(repo.pull(1), {"waiting_on": "merge", "failing_checks": []});
}

#[test]
fn the_list_behind_a_wait_shows_that_wait_and_is_sorted_by_it() {
    let waiting = |number, checks_end, merged| {
        let item = pull(number, "ana").commit(0).check("test", [0, checks_end], "success");
        item.approve(1, "bo").merge(merged)
    };
    let repo = repo([waiting(1, 3, 20), waiting(2, 6, 7)]);
    let list = format!(
        "/pulls?repo={}&range=all&dated=merged&counted_by=on_checks&sort=slowest",
        repo.name
    );
    let page = super::site::shared().text(&list);
    assert_eq!(super::browser_settings::picked(&page, "td:last-child", None), ["5 h", "2 h"]);
}
