//! Whose turn it is now, beyond what the reviews say.

use serde_json::json;

use super::history::{HOUR, Item, START, after, hour, pull, time};
use super::pages::assert_says;
use super::site::{Site, assert_fits, assert_has, column, numbers, repo};

fn approved(number: i32) -> Item {
    pull(number, "ana").approve(1, "bo")
}

fn outsiders(number: i32) -> Item {
    pull(number, "zed").in_public().set("/author_association", "CONTRIBUTOR")
}

#[test]
fn the_first_rule_that_fits_says_who_holds_it_or_what_blocks_it() {
    let held = |turn: &str, by: &str, reason: &str, since: i32| json!({"waiting_on": turn, "blocked_by": null, "waiting_since": hour(since), "holders": [{"login": by, "reason": reason}]});
    let blocked =
        |turn: &str, by: &str| json!({"waiting_on": turn, "blocked_by": by, "holders": []});
    let unheld = || json!({"waiting_on": "reviewers", "blocked_by": null, "holders": []});
    let cases = [
        (approved(1).commit(0).check("test", [1, 1], ""), blocked("merge", "checks")),
        (approved(2).enqueue(2), blocked("merge", "merge_queue")),
        (pull(3, "ana").head("part-1"), unheld()),
        (approved(4).base("part-1"), blocked("merge", "parent")),
        (pull(5, "ana").base("part-1"), unheld()),
        (pull(6, "ana").label(1, "Blocked by: other PR"), blocked("reviewers", "label")),
        (approved(7).label(2, "do-not-merge/hold"), blocked("merge", "label")),
        (pull(8, "ana").label(2, "hold"), unheld()),
        (pull(9, "ana").draft().label(2, "blocked"), held("author", "ana", "draft", 0)),
        (approved(10).enqueue(2).dequeue(3), held("author", "ana", "ejected", 3)),
        (approved(11).enqueue(2).dequeue(3).force_push(4), held("merge", "ana", "approved", 1)),
        (
            pull(12, "ana").label(2, "S-waiting_on_Author").force_push(3),
            held("author", "ana", "labelled", 2),
        ),
        (outsiders(13).label(2, "needs-rebase"), held("author", "zed", "labelled", 2)),
        (outsiders(14).label(2, "needs-rebase").force_push(3), unheld()),
        (outsiders(15).approve(1, "bo"), held("merge", "bo", "approved", 1)),
        (pull(16, "ana").say(1, "bo", "Concept ACK"), unheld()),
        (
            pull(17, "ana").say(1, "bo", "Concept ACK, but why the lock?"),
            held("author", "ana", "commented", 1),
        ),
        (pull(18, "ana").assign(2, "cy").assign(2, "ana"), held("reviewers", "cy", "assigned", 0)),
        (pull(19, "ana").assign(2, "cy").ask(3, "di"), held("reviewers", "di", "requested", 0)),
    ];
    let repo = repo(cases.iter().map(|case| case.0.clone()));
    for (item, expected) in &cases {
        assert_fits(&repo.pull(item.number), expected, &format!("#{}", item.number));
    }
    assert_has!(repo.pull(16), {"first_response": HOUR});
    assert_eq!(
        numbers(&repo.report("queue?section=blocked&sort=longest")["pulls"]),
        [6, 1, 2, 4, 7]
    );
    assert_eq!(numbers(&repo.report("queue?section=merge")["pulls"]), [11, 15]);
    assert_has!(repo.report("reviewers?range=all&reviewer=cy")["reviewers"], [{"pending": 1, "requests": 0}]);
    // Checks that have run for a day are stuck.
    let repo = repo.known_until(after(time(START), 26));
    assert_has!(repo.pull(1), {"blocked_by": null, "holders": [{"login": "ana"}]});
}

#[test]
fn the_settings_can_change_both_lists_of_labels() {
    let site = Site::new("[turn_labels]\nblocked = ['parked']\nauthor = ['your move']");
    let repo = site.repo().with(
        ["parked", "blocked", "Your-Move"]
            .into_iter()
            .zip(1..)
            .map(|(label, n)| pull(n, "ana").label(1, label)),
    );
    let rows = [1, 2, 3].map(|number| repo.pull(number));
    assert_has!(json!(rows), [{"blocked_by": "label"}, {"blocked_by": null}, {"waiting_on": "author"}]);
}

#[test]
fn a_blocked_one_keeps_its_target_and_its_pending_requests() {
    let repo =
        repo([pull(1, "ana").ask(0, "bo").label(1, "on-hold")]).known_until(after(time(START), 72));
    assert_has!(repo.report("queue?person=bo")["pulls"], [{"section": "also_asked", "blocked_by": "label", "stuck": false}]);
    let standup = repo.report(&format!("standup?team=web&as_of={}", hour(72)));
    assert_has!(standup["stuck"]["pulls"], [{"number": 1, "section": "blocked", "suggestions": []}]);
}

#[test]
fn a_stack_shows_on_its_pages_and_its_wait_is_not_the_mergers() {
    let moved = json!({});
    let child = approved(2).commit(0).check("test", [0, 1], "success").event(
        49,
        "automatic_base_change_succeeded",
        "ana",
        moved,
    );
    let repo = repo([
        pull(1, "ana").head("part-1").merge(49),
        child.head("part-2").merge(50),
        pull(3, "ana").base("part-2").titled("The top"),
        pull(4, "ana").head("release/2"),
        approved(5).base("release/2"),
    ]);
    assert_has!(repo.pull(2), {"parent": 1, "after_approval": {"on_parent": 48 * HOUR, "on_merger": HOUR}});
    assert_has!(repo.pull(3), {"parent": 2, "stack": [{"number": 1}, {"number": 2}, {"number": 3}]});
    assert_has!(repo.pull(5), {"parent": null, "blocked_by": null, "stack": []});
    assert_says(
        &repo.site.says(&format!("/repos/{}/pulls/1", repo.name)),
        &["#3 The top open, on #2"],
        &[],
    );
}

#[test]
fn a_check_is_a_name_within_a_workflow() {
    let run = |number, first: (&str, i64), second: (&str, i64), hours: [i32; 2]| {
        let failed = approved(number)
            .commit(0)
            .check("build", [0, 2], "failure")
            .in_workflow(first.0, first.1);
        failed.check("build", hours, "success").in_workflow(second.0, second.1)
    };
    let unnamed = |number| approved(number).commit(0).check("build", [0, 2], "failure");
    let repo = repo([
        run(1, ("Linux", 1), ("Docs", 2), [3, 4]),
        run(2, ("Linux", 3), ("Linux", 4), [3, 4]),
        run(3, ("Linux", 5), ("Linux", 5), [3, 4]),
        unnamed(4).check("build", [1, 3], "success"),
        approved(5)
            .commit(0)
            .check("e2e", [0, 0], "skipped")
            .check("e2e", [1, 3], "success")
            .merge(4),
    ]);
    let flaky = |number| column(&repo.pull(number)["pushes"][0]["checks"], "flaky");
    assert_eq!([1, 2, 3].map(flaky), [json!([false, false]), json!([false]), json!([true])]);
    assert_eq!(
        [1, 2, 4].map(|number| repo.pull(number)["waiting_on"].take()),
        ["author", "merge", "author"]
    );
    assert_has!(repo.pull(5)["after_approval"], {"on_checks": 2 * HOUR, "on_merger": HOUR});
}

#[test]
fn a_name_is_shown_with_that_persons_own_wait() {
    let repo = repo([pull(1, "ana").ask(287.5, "bo")]).known_until(after(time(START), 288));
    assert_has!(repo.report("queue")["pulls"], [{"waited": 288 * HOUR, "holders": [{"waited": HOUR / 2}]}]);
    let query = format!("?repo={}&as_of={}", repo.name, hour(288));
    for page in ["/queue", "/standup", &format!("/repos/{}/pulls/1", repo.name)] {
        assert_says(&repo.site.says(&format!("{page}{query}")), &["bo (for 30 min)"], &["d on bo"]);
    }
}

#[test]
fn ignoring_work_does_not_raise_the_share_on_target() {
    let answered = (1..=10).map(|n| pull(n, "ana").approve(1, "bo").merge(100));
    let repo = repo(
        answered
            .chain((11..=20).map(|n| pull(n, "ana").merge(100)))
            .chain([pull(21, "ana").merge(1)]),
    );
    assert_has!(repo.report("time-to-merge?range=all")["targets"][0], {"met": 10, "of": 20});
}

#[test]
fn someone_is_new_once_in_an_organisation_and_spam_is_counted_apart() {
    let site = Site::new("");
    site.repo_named("acme/api").with([pull(1, "ana").merge(1)]);
    site.repo_named("other/api").with([pull(1, "bo").merge(1)]);
    let later = |number, who| pull(number, who).opened(&hour(5));
    let repo = site.repo_named("acme/web").with([
        later(1, "ana"),
        later(2, "bo").close(90),
        later(3, "spammer").closed_by(0.1, "ana"),
    ]);
    assert_eq!(repo.listed("range=all&contributor=first&sort=oldest"), [2, 3]);
    assert_has!(repo.report("newcomers?range=all")["first"], {"unanswered": {"count": 1}, "turned_away": {"in_share": 1, "count": 2}});
}

#[test]
fn suggestions_pass_over_passers_by_and_labels_and_are_spread_over_a_page() {
    let reviewed = |n: i32| {
        pull(n, "ana")
            .in_public()
            .label(0, "CI failed")
            .approve(1, ["bo", "bo", "cy", "di"][n as usize % 4])
            .merge(2)
    };
    let strangers =
        (21..30).map(|n| pull(n, "ana").in_public().review(1, "stranger").by_a_stranger().merge(2));
    let open = (30..36).map(|n| pull(n, "ana").opened(&hour(5)).label(0, "CI failed"));
    let site = Site::new("");
    let queue =
        site.repo().with((1..=20).map(reviewed).chain(strangers).chain(open)).report("queue");
    let first = column(
        &column(&queue["pulls"], "suggestions")
            .as_array()
            .unwrap()
            .iter()
            .map(|three| three[0].clone())
            .collect(),
        "login",
    );
    let times = |login| first.as_array().unwrap().iter().filter(|name| *name == login).count();
    assert!(times("bo") <= 4 && times("cy") > 0 && times("di") > 0, "{first}");
    assert_says(
        &column(&queue["pulls"], "suggestions").to_string(),
        &[],
        &["stranger", "CI failed"],
    );
}
