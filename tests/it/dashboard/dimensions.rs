//! The values of single dimensions, and the exclusions in the settings.

use serde_json::{Value, json};

use super::history::{HOUR, Item, START, account, hour, pull, time};
use super::pages::{notices, select};
use super::site::{Repo, Site, assert_has, repo, rows};

/// One value for each pull request, by number.
fn values(repo: &Repo, dimension: &str) -> Value {
    let mut pulls = rows(&repo.report("pulls?range=all")["pulls"]).to_vec();
    pulls.sort_by_key(|pull| pull["number"].as_i64());
    pulls.iter().map(|pull| pull["dimensions"][dimension][0].clone()).collect()
}

fn from_branch(item: Item, head: &str) -> Item {
    item.set("/head", json!({"ref": head}))
}

#[test]
fn oversight_is_the_first_that_fits() {
    let by = |item: Item, who: &str| item.merge(9).set("/merged_by", account(who));
    let repo = repo([
        by(pull(1, "ana").approve(1, "bo"), "ana"),
        by(pull(2, "ana").review(1, "bo"), "cy"),
        by(pull(3, "ana").review(1, "coderabbitai[bot]"), "cy"),
        by(pull(4, "Copilot").assign(0, "ana").approve(1, "ana"), "ana"),
        by(pull(5, "ana").approve(1, "coderabbitai[bot]"), "mergify[bot]"),
        by(pull(6, "ana").approve(10, "bo"), "ana"),
        pull(7, "ana").approve(1, "bo"),
    ]);
    assert_eq!(
        values(&repo, "oversight"),
        json!(["approved", "reviewed", "merger_only", "owner_only", "bot_only", "none", null])
    );
}

#[test]
fn a_first_pull_request_does_not_depend_on_the_order_of_import() {
    let later =
        [pull(1, "ana").opened(&hour(50)), pull(3, "Copilot").opened(&hour(60)).assign(0, "bo")];
    let repo = super::site::shared().lone_repo().with(later);
    assert_eq!(values(&repo, "contributor"), json!(["first", "first"]));
    let repo = repo.with([pull(2, "ana").close(1), pull(4, "bo").opened(&hour(70)), pull(5, "")]);
    let settled = json!(["returning", "first", "first", "returning", "unknown"]);
    assert_eq!(values(&repo, "contributor"), settled);
    assert_eq!(repo.listed("range=all&contributor=first"), [3, 2]);

    let repo = repo.backfilling(time("2025-04-01T00:00:00Z"), true);
    assert_eq!(values(&repo, "contributor"), json!(vec!["unknown"; 5]));
    let repo = repo.backfilling(time("2025-04-02T00:00:00Z"), false);
    assert_eq!(values(&repo, "contributor"), settled);
}

#[test]
fn a_member_is_one_by_githubs_word_by_a_team_or_by_merging() {
    let said = |n, who, association: &str| pull(n, who).set("/author_association", association);
    let repo = repo([
        said(1, "max", "COLLABORATOR"),
        said(2, "ana", "NONE"),
        said(3, "private", "CONTRIBUTOR"),
        said(4, "guest", "CONTRIBUTOR").merge(1).set("/merged_by", account("private")),
        pull(5, "unsaid"),
    ]);
    assert_eq!(
        values(&repo, "affiliation"),
        json!(["member", "member", "member", "outside", "unknown"])
    );
}

#[test]
fn a_star_in_a_branch_matches_any_text() {
    let repo = repo([
        from_branch(pull(1, "ana"), "fix/a").base("release/1.0"),
        from_branch(pull(2, "ana"), "fix_b"),
        pull(3, "ana"),
    ]);
    for (filter, expected) in [
        ("head=fix/*", &[1][..]),
        ("head=fix_*", &[2]),
        ("base=*/1.*", &[1]),
        ("head=unknown", &[3]),
        ("not_head=fix*", &[3]),
        ("not_base=release/*&not_head=unknown", &[2]),
    ] {
        assert_eq!(repo.listed(&format!("range=all&{filter}")), expected, "{filter}");
    }
}

#[test]
fn the_settings_exclude_pull_requests_from_every_figure_and_pages_say_how_many() {
    let site = Site::new(
        "[[exclude]]\nkind = 'promotion'\n[[exclude]]\nlabel = ['release', 'chore']\nnot_author = 'bo'",
    );
    let repo = site.repo().with([
        pull(1, "ana").review(1, "cy").merge(10),
        from_branch(pull(2, "ana"), "develop").review(1, "cy").merge(1),
        pull(3, "ana").label(0, "Release").review(1, "cy").merge(2),
        pull(4, "bo").label(0, "chore").merge(20),
        pull(5, "ana").label(0, "chore"),
    ]);
    assert_has!(repo.report("time-to-merge"), {
        "merged": 2, "time_to_merge": {"p50": 15 * HOUR}, "data": {"excluded": 3},
    });
    assert_has!(repo.report("reviewers"), {"pulls_reviewed": 1});
    assert_has!(repo.report("queue"), {"total": 0});
    assert_has!(repo.report("time-to-merge?excluded=include"), {"merged": 4});
    assert_has!(repo.report(&format!("compare?metric=opened&as_of={START}"))["overall"], {
        "opened": {"value": 2},
    });
    assert_has!(repo.pull(2), {"state": "merged"});

    let page = site.page("/time-to-merge");
    assert!(notices(&page).contains("3 pull requests"), "{}", notices(&page));
    let link = select(&page, ".notice a[href^='/pulls']")[0].attr("href").unwrap();
    assert_has!(site.json(&format!("/api/v1{link}"))["pulls"], [{"number": 2}, {"number": 3}, {"number": 5}]);

    site.configure("");
    assert_has!(repo.report("time-to-merge"), {"merged": 4, "data": {"excluded": 0}});
}
