//! Owners, passers-by, commands, drafts, approvals and requests, from a file to a report.

use serde_json::json;

use super::history::{HOUR, account, hour, pull};
use super::pages::{notices, select, text_of};
use super::site::{Site, assert_has, column, numbers, repo};

#[test]
fn an_agents_pull_request_counts_as_its_owners_and_stays_under_the_agent() {
    let repo = repo([
        pull(1, "Copilot")
            .assign(0, "Copilot")
            .assign(0, "ana")
            .ask(1, "ana")
            .request_changes(2, "ana")
            .approve(7, "bo")
            .merge(9),
        pull(2, "Copilot").set("/assignees", [account("ana")]).request_changes(3, "bo"),
        pull(3, "dependabot[bot]").assign(0, "ana").approve(1, "bo").merge(2),
    ]);
    assert_has!(repo.pull(1), {
        "author": "Copilot", "owner": "ana", "first_review": 7 * HOUR, "requests": [],
    });
    assert_has!(repo.pull(3), {"owner": null});
    assert_has!(repo.report("time-to-merge?range=all"), {
        "merged": 1, "bots_left_out": 1, "time_to_merge": {"p50": 9 * HOUR},
    });
    assert_has!(repo.report("time-to-merge?range=all&team=web"), {"merged": 1});
    assert_has!(repo.report("time-to-merge?range=all&bots=only"), {"merged": 2});
    for author in ["ana", "Copilot"] {
        assert_eq!(repo.listed(&format!("range=all&author={author}")), [1, 2], "{author}");
    }
    assert_eq!(column(&repo.report("reviewers?range=all")["reviewers"], "login"), json!(["bo"]));
    assert_has!(repo.report("queue?person=ana")["pulls"], [{"number": 2, "section": "reply"}]);
    let bots = repo.report("bots?range=all");
    assert_has!(bots["bots"][0], {"login": "Copilot", "pulls_opened": 2});
}

#[test]
fn a_passer_by_counts_as_load_alone_until_the_settings_exempt_them() {
    let site = Site::new("");
    let approved = |number| pull(number, "ana").approve(1, "visitor").by_a_stranger();
    let public = site.repo().with(
        (1..=5).map(|number| approved(number).in_public().approve(9, "bo").merge(10)).chain([
            pull(6, "ana").in_public().say(1, "guest", "Any news?").by_a_stranger(),
            pull(7, "ana").in_public().ask(0, "guest").approve(2, "guest").by_a_stranger(),
        ]),
    );
    let unknown = site.repo().with([approved(1).approve(9, "bo").merge(10)]);
    assert_has!(unknown.pull(1), {"first_review": HOUR});
    assert_has!(public.pull(1), {"first_response": 9 * HOUR, "stages": {"approved": HOUR}});
    assert_has!(public.pull(6), {"first_response": null, "waiting_on": "reviewers"});
    assert_has!(public.pull(7), {"waiting_on": "merge"});
    let reviewers = public.report("reviewers?range=all&reviewer=visitor");
    assert_has!(reviewers["reviewers"], [{"pulls_reviewed": 5, "discounted_approvals": 5}]);
    let said = notices(&site.page(&format!("/reviewers?range=all&repo={}", public.name)));
    assert!(said.contains("5 approvals came from passers-by"), "{said}");
    assert!(said.contains(r#"passers_by.exempt = ["visitor"]"#), "{said}");

    for settings in [
        r#"passers_by.exempt = ["Visitor"]"#,
        "passers_by.discount = false",
        "teams.qa = ['visitor']",
    ] {
        site.configure(settings);
        assert_has!(public.pull(1), {"first_response": HOUR, "stages": {"approved": 9 * HOUR}});
    }
}

#[test]
fn a_later_copy_never_makes_a_member_a_passer_by() {
    let approved = pull(1, "ana").in_public();
    let as_member = json!({"state": "approved", "author_association": "MEMBER"});
    let copies = [
        approved.clone().event(1, "reviewed", "bo", as_member),
        approved.approve(1, "bo").by_a_stranger().label(2, "bug"),
    ];
    for order in [[0, 1], [1, 0]] {
        let repo = order.iter().fold(repo([]), |repo, &index| repo.with([copies[index].clone()]));
        assert_has!(repo.pull(1), {"waiting_on": "merge"});
    }
}

#[test]
fn marking_a_bot_and_counting_ack_change_history_without_a_new_import() {
    let site = Site::new("");
    let acked = (1..=20).map(|number| pull(number, "ana").say(2, "bo", "utACK 9c1d").merge(5));
    let commanded = pull(21, "ana").say(1, "bo", "@lander rebase").say(4, "cy", "Why?").merge(5);
    let repo = site.repo().with(acked.chain([commanded]));
    assert_has!(repo.pull(1), {"first_review": null});
    assert_has!(repo.pull(21), {"first_response": HOUR});

    let page = site.page("/time-to-merge?range=all");
    assert!(notices(&page).contains("20 of 21 merged pull requests"), "{}", notices(&page));
    let suggested = text_of(select(&page, ".notice code")[0]);
    site.configure(&format!("{suggested}\n[bots]\nlander = 'merge'"));
    assert_has!(repo.pull(1), {
        "first_review": 2 * HOUR, "stages": {"approved": 3 * HOUR},
        "data": {"stale_approvals": false},
    });
    assert_has!(repo.pull(21), {"first_response": 4 * HOUR});
    assert!(!notices(&site.page("/time-to-merge?range=all")).contains("ACK"));
}

#[test]
fn marks_of_work_in_progress_make_a_draft_and_the_settings_choose_them() {
    let site = Site::new("");
    let repo = site.repo().with([
        pull(1, "ana").renamed_from(6, "[wip] Cache").review(7, "bo").merge(9),
        pull(2, "ana").titled("WIP: never tidied").merge(9),
        pull(3, "ana").label(0, "do-not-merge/work-in-progress").ask(1, "bo"),
        pull(4, "ana").titled("Wipe the cache"),
        pull(5, "ana").titled("Sketch: a cache"),
    ]);
    assert_has!(repo.pull(1), {"time_to_merge": 3 * HOUR, "first_review": HOUR});
    assert_has!(repo.pull(2), {"time_to_merge": 9 * HOUR});
    let drafts = || numbers(&repo.report("queue?section=draft")["pulls"]);
    assert_eq!(drafts(), [3]);
    assert_has!(repo.report("queue?person=bo"), {"total": 0});

    site.configure("[drafts]\ntitle_words = ['sketch']\nlabels = []");
    assert_eq!(drafts(), [5]);
    assert_has!(repo.pull(1), {"time_to_merge": 9 * HOUR});
}

#[test]
fn approved_takes_as_many_approvals_as_the_repository_requires() {
    let site = Site::new("[required_approvals]\n'strict/*' = 2");
    let twice = || pull(1, "ana").approve(1, "bo").approve(2, "bo").approve(5, "cy").merge(6);
    let strict = site.repo_named("strict/api").with([twice(), pull(2, "ana").approve(1, "bo")]);
    assert_has!(strict.pull(1)["stages"], {"in_review": 4 * HOUR, "approved": HOUR});
    assert_has!(strict.pull(2), {"waiting_on": "reviewers"});
    assert_has!(site.repo().with([twice()]).pull(1)["stages"], {"approved": 5 * HOUR});
}

#[test]
fn a_close_by_graphite_or_by_a_commit_can_be_a_merge() {
    const GRAPHITE: &str = "graphite-app[bot]";
    let site = Site::new("[[merge_bots]]\nclosed_by = 'lander'\nclosed_by_commit = true");
    let repo = site.repo().with([
        pull(1, "ana").approve(1, "bo").event(4, "closed", GRAPHITE, json!({})),
        pull(2, "ana").event(4, "closed", GRAPHITE, json!({})),
        pull(3, GRAPHITE).approve(1, "bo").close(4),
        pull(4, "ana").event(4, "closed", "lander", json!({"commit_id": "9c1d"})),
        pull(5, "ana").event(4, "closed", "lander", json!({})),
    ]);
    assert_eq!(repo.listed("range=all&bots=include&dated=merged"), [1, 4]);
    assert_has!(repo.pull(4), {"time_to_merge": 4 * HOUR});
}

#[test]
fn requests_count_from_bots_and_from_lists_and_begin_again_after_a_draft() {
    let by_a_bot = json!({"requested_reviewer": account("bo")});
    let repo = repo([
        pull(1, "ana").event(1, "review_requested", "mergify[bot]", by_a_bot),
        pull(2, "ana").ask(1, "bo").back_to_draft(2).ready(6),
        pull(3, "ana").ask(1, "bo").event(3, "merged", "bo", json!({})).close(3),
        pull(4, "ana")
            .set("/requested_reviewers", [account("bo")])
            .set("/requested_teams", [json!({"slug": "web"})]),
        pull(5, "ed")
            .ask(0, "@web")
            .approve(1, "di")
            .set("/requested_teams", [json!({"slug": "web"})]),
    ]);
    assert_has!(repo.report("queue?person=bo")["pulls"], [
        {"number": 4, "since": hour(0), "since_is_rough": true},
        {"number": 1, "since": hour(1), "since_is_rough": false},
        {"number": 2, "since": hour(6)},
    ]);
    assert_has!(repo.pull(3)["requests"], [{"outcome": "answered", "response_time": 2 * HOUR}]);
    assert_has!(repo.pull(5), {"waiting_on": "reviewers", "holders": [{"team": "web"}]});
    assert_eq!(numbers(&repo.report("queue?owed_by=web")["pulls"]), [4, 5]);
}
