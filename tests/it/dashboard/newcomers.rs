//! How first pull requests fare, with those that were never merged.

use super::history::{HOUR, hour, pull, time};
use super::site::{Site, assert_has};

#[test]
fn all_that_were_opened_count() {
    let site = Site::new("[targets]\nfirst_response = '24 hours'");
    let repo = site.repo().with([
        pull(1, "old").opened(&hour(-999)).merge(1),
        pull(2, "old").say(1, "bo", "Thanks").merge(2),
        pull(3, "ana").say(2, "bo", "Thanks").merge(5),
        pull(4, "ana").opened(&hour(9)).say(3, "bo", "Again?").close(4),
        pull(5, "cy").say(40, "bo", "No").close(41),
        pull(6, "di").close(90),
        pull(7, "ed"),
        // It can still be answered in time.
        pull(8, "fay").opened(&hour(95)),
        pull(9, "dependabot[bot]"),
    ]);
    let report =
        repo.known_until(time(&hour(100))).report("newcomers?from=2025-03-03&to=2025-03-09");
    assert_has!(report, {
        "first": {
            "opened": {"value": 5},
            "response_wait": {"value": 21 * HOUR, "count": 2},
            "ignored": {"value": 0.75, "count": 4},
            "unanswered": {"value": 0.5, "count": 4},
            "merge_rate": {"in_share": 1, "count": 3},
            "came_back": {"value": 0.2},
        },
        "returning": {"opened": {"value": 2}, "ignored": {"value": 0}},
        "waiting": {"total": 2, "pulls": [{"number": 7}, {"number": 8}]},
    });
    assert!(site.text("/newcomers").contains("the first in those files"));
}
