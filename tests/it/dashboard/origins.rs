//! Reverts and backports, and what they lead back to.

use super::history::{hour, milestone, pull};
use super::site::{assert_has, repo, shared};

#[test]
fn a_revert_is_linked_by_its_title_branch_or_description() {
    let later = |number| pull(number, "bo").opened(&hour(5));
    let repo = repo([
        pull(1, "ana").titled("Add a cache").merge(1),
        pull(2, "ana").merge(1),
        pull(3, "ana").merge(1),
        later(4).titled("Revert \"Add a cache\"").merge(1),
        later(5).set("/head", serde_json::json!({"ref": "revert-2-index"})).merge(1),
        later(6).set("/body", "It broke.\n\nReverts #3"),
    ]);
    for (original, revert, is_undone) in [(1, 4, "true"), (2, 5, "true"), (3, 6, "false")] {
        assert_has!(repo.pull(revert)["related"], [{"relation": "reverts", "number": original}]);
        assert_has!(repo.pull(original), {
            "related": [{"relation": "reverted_by", "number": revert}],
            "dimensions": {"reverted": [is_undone]},
        });
    }
}

#[test]
fn a_milestone_shows_the_backports_that_are_still_open() {
    let release = milestone(1, "2.1");
    let backport = |number, base| pull(number, "bo").opened(&hour(5)).base(base);
    let repo = shared().repo().with_milestones(std::slice::from_ref(&release)).with([
        pull(1, "ana").titled("Fix a leak").join(0, &release).merge(1),
        backport(2, "2.x").titled("[Backport 2.x] Fix a leak"),
        backport(3, "1.x").titled("Fix a leak (backport #1)").merge(1),
    ]);
    assert_has!(repo.pull(3)["related"], [{"relation": "backport_of", "number": 1}]);
    let detail = repo.site.json(&format!("/api/v1/repos/{}/milestones/1", repo.name));
    assert_has!(detail["open_backports"], [{"number": 2, "original": 1}]);
}
