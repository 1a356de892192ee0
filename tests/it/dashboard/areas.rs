//! Changed files, areas, code owners and suggested reviewers.

use serde_json::json;

use super::history::{HOUR, hour, pull};
use super::site::{Site, assert_has, repo};

#[test]
fn files_give_paths_areas_and_owners_and_generated_ones_no_size() {
    let site = Site::new("[areas]\nBilling = ['/services/pay/', '*.invoice']");
    let repo = site.repo().with([
        pull(1, "ana").changing(&[("services/pay/a.rs", 5), ("Cargo.lock", 900)]).merge(1),
        pull(2, "ana").changing(&[("docs/b.md", 20), ("packages/ui/c.ts", 20)]).merge(2),
        pull(3, "ana").lines(7).merge(3),
    ]);
    let repo = repo.owned_by("* @bo\r\n!broken @ed\r*.md @cy @acme/web\n/packages/\n");
    assert_has!(repo.pull(1), {"lines": 5, "dimensions": {"area": ["(root)", "Billing"], "code_owner": ["@bo"]}});
    assert_has!(repo.pull(2), {"lines": 40, "dimensions": {"area": ["docs", "packages/ui"], "code_owner": ["@acme/web", "@cy"]}});
    assert_has!(repo.pull(3), {"files": null, "dimensions": {"area": ["unknown"]}});
    for (filter, numbers) in [
        ("path=docs/b.md", &[2][..]),
        ("path=services/pay", &[1]),
        ("area=Billing", &[1]),
        ("code_owner=@cy", &[2]),
        ("not_area=docs&not_area=unknown", &[1]),
    ] {
        assert_eq!(repo.listed(&format!("range=all&{filter}")), numbers, "{filter}");
    }
    site.configure("generated_files = []");
    assert_has!(repo.pull(1), {"lines": 905, "dimensions": {"area": ["(root)", "services/pay"]}});
}

#[test]
fn a_list_with_fewer_files_than_github_counts_is_marked() {
    let item =
        |number, count: i32| pull(number, "ana").changing(&[("a", 1)]).set("/changed_files", count);
    let repo = repo([item(1, 1), item(2, 4000)]);
    assert_eq!([1, 2].map(|number| repo.pull(number)["files_cut_off"].take()), [false, true]);
}

#[test]
fn a_lone_reviewer_and_an_owner_who_never_reviews_are_called_out() {
    let item = |n: i32| match n {
        ..=6 => pull(n, "ana").changing(&[("api/a.rs", 1)]).review(1, "bo").merge(n),
        _ => pull(n, "ana")
            .changing(&[("web/a.ts", 1)])
            .review(1, ["cy", "di"][n as usize % 2])
            .merge(2),
    };
    let repo = repo((1..=11).map(item)).owned_by("/api/ @ed\n/web/ @cy");
    assert_has!(repo.report("areas?range=all"), {
        "areas": [
            {"name": "api", "merged": 6, "time_to_merge": {"p50": 7 * HOUR / 2}, "rests_on": "bo"},
            {"name": "web", "merged": 5, "rests_on": null, "reviewers": [
                {"login": "di", "pulls_reviewed": 3}, {"login": "cy", "pulls_reviewed": 2},
            ]},
        ],
        "absent_owners": [{"owner": "@ed", "pulls": 6}],
    });
}

#[test]
fn who_knows_the_files_is_suggested_before_who_reviews_most() {
    let past = (1..=9).map(|n| {
        let (path, reviewer) = if n <= 3 { ("db/index.rs", "cy") } else { ("web/a.ts", "bo") };
        pull(n, "ana").changing(&[(path, 1)]).review(1, reviewer).merge(2)
    });
    let open = pull(10, "ed").opened(&hour(5)).changing(&[("db/index.rs", 1)]);
    assert_eq!(
        repo(past.chain([open])).pull(10)["suggested_reviewers"],
        json!([
            {"login": "cy", "reason": "reviewed 3 that changed db/index.rs; 0 pending"},
            {"login": "bo", "reason": "reviewed 6 here lately; 0 pending"},
        ])
    );
}
