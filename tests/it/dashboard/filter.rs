//! The one filter, its window, and the list of pull requests.

use chrono::{TimeDelta, Utc};
use serde_json::json;

use super::history::{HOUR, Item, hour, milestone, pull, stamp};
use super::site::{Site, assert_has, column, numbers, repo, rows, shared};

#[test]
fn values_are_alternatives_and_parameters_must_all_hold() {
    let release = milestone(7, "1.0");
    let repo = shared().repo().with_milestones(std::slice::from_ref(&release)).with([
        pull(1, "ana").label(0, "bug").review(1, "bo").merge(2),
        pull(2, "bo").label(0, "needs docs, tests").base("stable").review(1, "cy").merge(2),
        pull(3, "cy").label(0, "bug").unlabel(1, "bug").join(0, &release).merge(2),
        pull(4, "di").join(0, &release).leave(1, &release).ask(0, "bo").merge(2),
        pull(5, "dependabot[bot]").label(0, "bug").review(1, "bo").merge(2),
    ]);
    for (filter, wanted) in [
        ("", &[1, 2, 3, 4][..]),
        ("author=ana", &[1]),
        ("author=ANA&author=cy", &[1, 3]),
        ("author=nobody", &[]),
        ("team=core", &[2, 3]),
        ("team=core&team=web", &[1, 2, 3, 4]),
        ("team=core&author=cy&author=ana", &[3]),
        ("reviewer=bo", &[1]),
        ("reviewer=bo&reviewer=cy", &[1, 2]),
        ("label=bug", &[1]),
        ("label=BUG", &[1]),
        ("label=needs+docs,+tests&label=bug", &[1, 2]),
        ("label=bug&base=stable", &[]),
        ("base=stable", &[2]),
        ("milestone=1.0", &[3]),
        ("milestone=%237", &[3]),
        ("bots=include&label=bug", &[1, 5]),
        ("bots=only", &[5]),
        ("label=&utm_source=chat&fbclid=1", &[1, 2, 3, 4]),
    ] {
        assert_eq!(repo.listed(&format!("range=all&dated=merged&{filter}")), wanted, "{filter}");
        let report = repo.report(&format!("time-to-merge?range=all&{filter}"));
        assert_eq!(report["merged"], wanted.len(), "{filter}");
    }
    assert_has!(repo.report("time-to-merge?range=all&team=web&clock=business"), {
        "filter": {"repo": [repo.name], "team": ["web"], "from": "2025-03-03", "tz": "UTC",
                   "bots": "exclude", "clock": "business", "window_is_default": false},
    });
    assert_has!(repo.report("time-to-merge?range=all"), {"bots_left_out": 1});
    let other = super::site::repo([pull(1, "ana").merge(1)]);
    assert_has!(repo.report(&format!("time-to-merge?range=all&repo={}", other.name.to_uppercase())), {
        "merged": 5,
        "data": {"repositories": 2},
    });
}

#[test]
fn the_default_window_is_the_shortest_that_holds_twenty_merges() {
    let merged = |number, author, day: &str| {
        pull(number, author).opened(&format!("{day}T00:00:00Z")).merge(0)
    };
    let people =
        (1..=20).map(|n| merged(n, "ana", if n == 1 { "2025-03-04" } else { "2025-03-10" }));
    let repo = repo(people.chain((21..=40).map(|n| merged(n, "dependabot[bot]", "2025-03-10"))));
    // 4 March is the first of the 28, 90 and 365 days that end on these.
    for (today, range) in [
        ("2025-03-09", "all"),
        ("2025-03-31", "28d"),
        ("2025-04-01", "90d"),
        ("2025-06-01", "90d"),
        ("2025-06-02", "1y"),
        ("2026-03-03", "1y"),
        ("2026-03-04", "all"),
    ] {
        let report = repo.report(&format!("time-to-merge?as_of={today}"));
        assert_has!(report["filter"], {"range": range, "to": today, "window_is_default": true});
    }
}

#[test]
fn a_range_is_relative_to_today() {
    let ago = |number, days| {
        pull(number, "ana").opened(&stamp(Utc::now() - TimeDelta::days(days))).merge(1)
    };
    let repo = repo([ago(1, 2), ago(2, 40), ago(3, 200), ago(4, 400)]);
    for (range, merged) in [("28d", 1), ("90d", 2), ("1y", 3), ("all", 4)] {
        assert_has!(repo.report(&format!("time-to-merge?range={range}")), {"merged": merged});
    }
}

#[test]
fn days_and_buckets_are_those_of_the_time_zone() {
    // Sunday 30 March at 20:00 UTC, which is Monday in Tokyo; and Monday at 22:30 UTC, which is
    // April in Berlin since the clocks went forward.
    let repo = repo([
        pull(1, "ana").opened("2025-03-30T19:00:00Z").merge(1),
        pull(2, "ana").opened("2025-03-31T21:30:00Z").merge(1),
    ]);
    for (zone, by, merged) in [
        ("UTC", "week", json!([1, 1])),
        ("Asia/Tokyo", "week", json!([0, 2])),
        ("UTC", "month", json!([2, 0])),
        ("Europe/Berlin", "month", json!([1, 1])),
        ("Etc/GMT+12", "day", json!([0, 1, 1, 0])),
    ] {
        let query = format!("time-to-merge?from=2025-03-29&to=2025-04-01&tz={zone}&by={by}");
        assert_eq!(column(&repo.report(&query)["series"], "merged"), merged, "{zone} by {by}");
    }
    assert_eq!(repo.listed("from=2025-04-01&tz=Europe/Berlin&dated=merged"), [2]);
    assert_eq!(repo.listed("as_of=2025-03-31&tz=Europe/Berlin&dated=merged"), [1]);
}

#[test]
fn the_list_narrows_and_sorts() {
    let repo = repo([
        pull(1, "ana").lines(5).review(1, "bo").merge(30),
        pull(2, "ana").lines(500).opened(&hour(24)).merge(2),
        pull(3, "ana").lines(50).opened(&hour(25)).close(3),
        pull(4, "ana").opened(&hour(-100)).draft(),
        pull(5, "ana").opened(&hour(-100)).merge(1).review(124, "bo"),
        pull(6, "ana").opened(&hour(100)),
    ]);
    for (narrowing, wanted) in [
        ("", &[3, 2, 1, 4][..]),
        ("sort=oldest", &[4, 1, 2, 3]),
        ("sort=largest", &[2, 3, 1, 4]),
        ("dated=opened", &[3, 2]),
        ("dated=merged", &[1, 2]),
        ("dated=merged&sort=fastest", &[2, 1]),
        ("dated=closed", &[3]),
        ("dated=reviewed", &[5]),
        ("state=open", &[4]),
        ("stage=draft", &[4]),
        ("size=m", &[3]),
        ("min=2h&max=7200", &[2]),
        ("min=7201", &[1]),
        ("state=merged&unreviewed=true", &[2]),
    ] {
        let query = format!("from=2025-03-04&to=2025-03-04&{narrowing}");
        assert_eq!(repo.listed(&query), wanted, "{narrowing}");
    }
}

#[test]
fn paging_gives_each_row_once_through_ties_and_new_rows() {
    let site = Site::new("");
    let tied =
        || (1..=12).map(|n| if n % 2 == 0 { pull(n, "ana").merge(n % 4) } else { pull(n, "ana") });
    let (first, _second) = (site.repo().with(tied()), site.repo().with(tied()));
    for list in ["pulls?range=all", "pulls?range=all&sort=slowest", "queue?range=all"] {
        let whole = site.json(&format!("/api/v1/{list}&as_of={}", hour(9)));
        let (mut seen, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(place) = cursor {
            let page =
                site.json(&format!("/api/v1/{list}&as_of={}&limit=5&cursor={place}", hour(9)));
            assert_eq!(page["total"], whole["total"]);
            seen.extend_from_slice(rows(&page["pulls"]));
            cursor = page["next"].as_str().map(str::to_owned);
        }
        assert_eq!(seen, rows(&whole["pulls"]), "{list}");
        assert_eq!(seen.len(), if list.starts_with("queue") { 12 } else { 24 });
    }
    let next = first.report("pulls?range=all&limit=6")["next"].as_str().unwrap().to_owned();
    let first = first.with([pull(13, "ana").opened(&hour(5))]);
    let page = first.report(&format!("pulls?range=all&limit=6&cursor={next}"));
    assert_eq!(numbers(&page["pulls"]), [7, 8, 9, 10, 11, 12]);
    assert_has!(page, {"total": 13, "next": null});
}

#[test]
fn percentiles_interpolate_and_groups_add_up() {
    let repo = repo([
        pull(1, "ana").lines(9).label(0, "a").label(0, "b").say(0.5, "bo", "Hm").merge(1),
        pull(2, "bo").lines(10).label(0, "A").merge(2),
        pull(3, "cy").lines(10).base("stable").merge(4),
        pull(4, "ed").say(25, "bo", "Hm").merge(34),
    ]);
    let group = |name, count, hours: f64| json!({"name": name, "time_to_merge": {"count": count, "p50": hours * 3600.0}});
    assert_has!(repo.report("time-to-merge?range=all"), {
        "time_to_merge": {"count": 4, "p50": 3 * HOUR, "p75": 23 * HOUR / 2, "p90": 25 * HOUR},
        "breakdowns": {
            "team": [group("core", 2, 3.0), group("web", 1, 1.0)],
            "size": [group("xs", 1, 1.0), group("s", 2, 3.0)],
            "label": [group("a", 2, 1.5), group("b", 1, 1.0)],
            "base": [group("main", 3, 2.0), group("stable", 1, 4.0)],
        },
        "targets": [{"measure": "first_response", "seconds": 8 * HOUR, "met": 1, "of": 2}],
        "slowest": [{"number": 4}, {"number": 3}, {"number": 2}, {"number": 1}],
    });
}

#[test]
fn a_change_is_called_one_only_when_the_samples_support_it() {
    let week = |week: i32, count: i32, least: f64| {
        let item = move |n| pull(week * 100 + n, "ana").opened(&hour(week * 168));
        (0..count).map(move |n| -> Item { item(n).merge(least + f64::from(n)) })
    };
    let weeks = [(11, 5.0), (11, 25.0), (11, 26.0), (11, 1.0), (3, 90.0)];
    let repo = repo((1..).zip(weeks).flat_map(|(n, (count, least))| week(n, count, least)));
    for (from, to, trend, ratio) in [
        ("03-10", "03-16", "too_few", None),
        ("03-17", "03-23", "slower", Some(3.0)),
        ("03-24", "03-30", "no_clear_change", Some(31.0 / 30.0)),
        ("03-31", "04-06", "faster", Some(6.0 / 31.0)),
        ("04-07", "04-13", "too_few", Some(91.0 / 6.0)),
    ] {
        let report = repo.report(&format!("time-to-merge?from=2025-{from}&to=2025-{to}"));
        assert_has!(report["change"]["time_to_merge"], {"trend": trend, "ratio": ratio});
    }
}
