//! However a report's facts reach it, and however they came to be stored, it is the same.

use serde_json::Value;

use super::history::{START, after, pull, time};
use super::properties::{milestones, random_items, settings};
use super::site::{Repo, Site, assert_fits, assert_has, block_on};

const REPORTS: [&str; 4] = ["time-to-merge", "reviewers", "bots", "milestones"];
/// Neither begins or ends where a pack does.
const WINDOWS: [&str; 2] = [
    "from=2025-01-01&to=2025-12-31",
    "from=2025-03-29&to=2025-04-27&tz=Asia/Kathmandu&clock=business",
];

/// Every report, less what names the repository or the filter, or moves with the clock.
fn figures(repo: &Repo, filter: &str) -> Value {
    let read = |report: &str, window: &str| {
        let text = repo.report(&format!("{report}?{window}&{filter}")).to_string();
        let mut reply: Value = serde_json::from_str(&text.replace(&repo.name, "REPO")).unwrap();
        reply["filter"].take();
        for list in ["reviewers", "teams", "milestones"] {
            for row in reply.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                (row["oldest_pending_age"], row["github_items"]) = (Value::Null, Value::Null);
            }
        }
        reply
    };
    REPORTS.iter().flat_map(|report| WINDOWS.map(|window| read(report, window))).collect()
}

#[test]
fn stored_packs_follow_a_growing_history_and_agree_with_the_rows() {
    let site = Site::new(&settings());
    let items = random_items(3, 120);
    let mut growing = site.repo().with_milestones(&milestones());
    for hours in [700, 1300, 5000] {
        let until = after(time(START), hours);
        let so_far = || items.iter().filter_map(|item| item.clone().cut(until));
        growing = growing.with(so_far()).known_until(until);
        let at_once = site.repo().with_milestones(&milestones()).with(so_far()).known_until(until);
        let expected = figures(&at_once, "");
        assert!(expected[0]["merged"].as_i64().unwrap() > 5);
        assert_fits(&figures(&growing, ""), &expected, &format!("after {hours} hours: "));

        // As an import leaves them until it ends.
        let empty = "UPDATE packs SET openings = NULL, merges = NULL, bot_merges = NULL,
                         reviews = NULL, comments = NULL, requests = NULL
                     WHERE extract(epoch FROM starts_at) / 86400 / 30 % 2 = 1";
        let emptied = block_on(sqlx::query(empty).execute(site.test.db.primary())).unwrap();
        assert!(emptied.rows_affected() > 0);
        assert_fits(&figures(&growing, "utm_id=uncached"), &expected, "with packs missing: ");
    }
}

#[test]
fn a_fact_that_goes_leaves_its_pack_though_nothing_else_changes_there() {
    let site = Site::new("");
    let repo = site.repo().with([pull(1, "ana").ask(3000, "helper").merge(6000)]);
    let asked = || repo.report("reviewers?range=all");
    assert_has!(asked(), {"reviewers": [{"login": "helper", "requests": 1}]});
    site.configure("[bots]\nhelper = 'ci'");
    assert_has!(asked(), {"reviewers": []});
}

#[test]
fn a_write_to_one_pull_request_leaves_the_packs_of_its_months_others_alone() {
    let site = Site::new("");
    let repo = site.repo().with((1..=700).map(|number| pull(number, "ana").merge(1)));
    let writers = || {
        let sql = "SELECT xmin::text FROM packs ORDER BY part";
        block_on(sqlx::query_scalar::<_, String>(sql).fetch_all(site.test.db.primary())).unwrap()
    };
    let before = writers();
    let repo = repo.with([pull(300, "ana").merge(1).review(2, "bo")]);
    let rewritten = Vec::from_iter(before.iter().zip(writers()).map(|(then, now)| *then != now));
    assert_eq!(rewritten, [false, true, false]);
    assert_has!(repo.report("reviewers?range=all"), {"pulls_reviewed": 1});
    assert_has!(repo.report("time-to-merge?range=all"), {"merged": 700});
}

#[test]
fn as_of_undoes_what_came_after_a_merge_without_replaying_the_pull_request() {
    let site = Site::new("");
    let merged = pull(1, "ana").label(0, "bug").merge(1);
    let repo = site.repo().with([merged.unlabel(50, "bug").label(50, "old").review(50, "bo")]);
    let settled =
        sqlx::query_scalar("SELECT settled_at FROM items").fetch_one(site.test.db.primary());
    assert_eq!(block_on(settled).ok(), Some(after(time(START), 1)));
    for (as_of, label, reviewed) in [("2025-03-04", "bug", 0), ("2025-03-06", "old", 1)] {
        let report =
            |name: &str| repo.report(&format!("{name}?range=all&label={label}&as_of={as_of}"));
        assert_has!(report("time-to-merge")["breakdowns"]["label"], [{"name": label}]);
        assert_has!(report("pulls")["pulls"], [{"labels": [label]}]);
        assert_has!(report("reviewers"), {"pulls_reviewed": reviewed});
    }
}
