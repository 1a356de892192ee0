//! Bots' figures, and accounts that might be bots.

use serde_json::json;

use super::history::{HOUR, hour, pull};
use super::site::{Site, assert_has, column, repo};

#[test]
fn each_bot_has_its_work_its_share_and_its_cost_to_people() {
    let repo = repo([
        pull(1, "dependabot[bot]").review(1, "bo").approve(2, "bo").merge(3),
        pull(2, "dependabot[bot]").approve(1, "coderabbitai[bot]").merge(5),
        pull(3, "dependabot[bot]").close(1),
        pull(4, "dependabot[bot]").say(1, "dependabot[bot]", "Rebased."),
        pull(5, "ana").say(0.1, "DrahtBot", "Hi").say(1, "DrahtBot", "Rebase").say(2, "bo", "Why?"),
        pull(6, "ana").opened(&hour(-48)).say(1, "homemade[bot]", "Hi"),
    ]);
    assert_has!(repo.report("bots?from=2025-03-03&to=2025-03-09"), {
        "bots": [
            {"login": "dependabot[bot]", "role": "dependencies", "pulls_opened": 4, "comments": 1,
             "pulls_merged": 2, "merge_rate": 1.0, "outcomes": {"merged": 2, "superseded": 1, "open": 1}, "time_to_merge": {"p50": 4 * HOUR},
             "human_reviews": 2, "pulls_human_reviewed": 1, "share": 5.0 / 12.0},
            {"login": "DrahtBot", "role": "triage", "comments": 2, "pulls_commented": 1,
             "comment_share": 0.5, "merge_rate": null},
            {"login": "coderabbitai[bot]", "role": "ai_review", "reviews": 1},
        ],
        "by_bots": {"pulls_opened": 4, "reviews": 1, "comments": 3},
        "by_everyone": {"pulls_opened": 5, "reviews": 3, "comments": 4},
        "share": 8.0 / 12.0,
        "previous_share": 0.5,
        "merged_on_bot_review": 1,
    });
    assert_has!(repo.report("bots?from=2025-03-01&to=2025-03-02"), {
        "bots": [{"login": "homemade[bot]", "role": "other"}],
        "series": [{"share": 0.5}, {"share": null}],
    });
}

#[test]
fn a_likely_bot_is_suggested_with_a_line_that_marks_it() {
    let site = Site::new("");
    let commented = |number| {
        pull(number, "ana").say(0.01, "previews", "Deployed.").say(2, "bo", "Why?").merge(3)
    };
    let repo = site.repo().with((1..=5).map(commented).chain([pull(6, "deploy-bot")]));
    let report = repo.report("bots?range=all");
    assert_eq!(column(&report["suggestions"], "login"), json!(["previews", "deploy-bot"]));
    assert_has!(report, {"bots": []});
    assert_has!(repo.pull(1), {"first_response": 36});

    let line = report["suggestions"][0]["setting"].as_str().unwrap();
    site.configure(&format!("not_bots = ['deploy-bot']\n[bots]\n{line}"));
    assert_has!(repo.report("bots?range=all"), {
        "bots": [{"login": "previews", "comments": 5}],
        "suggestions": [],
    });
    assert_has!(repo.pull(1), {"first_response": 2 * HOUR});
}

#[test]
fn the_settings_come_before_the_account_type_and_the_built_in_list() {
    let site = Site::new("not_bots = ['bors', 'relay[bot]']\n[bots]\ncodecov = 'release'");
    let item = pull(1, "ana").review(1, "bors").review(1, "relay[bot]").review(1, "codecov[bot]");
    let repo = site.repo().with([item]);
    assert_has!(repo.report("bots?range=all")["bots"], [{"login": "codecov[bot]", "role": "release"}]);
    assert_has!(repo.report("reviewers?range=all"), {"active": 2});
}
