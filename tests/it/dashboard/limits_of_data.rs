//! Pages say where their data ends and what it leaves out.

use serde_json::json;

use super::history::{HOUR, START, after, hour, issue, milestone, pull, time};
use super::pages::{link_to, notices, records, select, text_of};
use super::site::{Site, assert_has, block_on, column, repo, rows};

const DAY: i32 = 24;

#[test]
fn waits_and_due_dates_are_judged_where_each_repositorys_data_ends() {
    let site = Site::new("");
    let due = milestone(1, "One").due("2025-03-20");
    let items = [pull(1, "ana").ask(0, "bo"), issue(2).join(0, &due), pull(3, "ana").merge(1)];
    for (name, hours) in [("acme/early", 5), ("acme/late", 20 * DAY)] {
        let repo = site.repo_named(name).with_milestones(std::slice::from_ref(&due));
        repo.with(items.clone()).known_until(after(time(START), hours));
    }
    assert_has!(site.json("/api/v1/queue"), {
        "pulls": [
            {"repo": "acme/early", "waited": 5 * HOUR, "overdue": false, "dormant": false},
            {"repo": "acme/late", "waited": 480 * HOUR, "overdue": true, "dormant": false},
        ],
        "data": {"behind": [{"data_ends_at": hour(5)}, {"data_ends_at": hour(20 * DAY)}]},
    });
    assert_has!(site.json("/api/v1/milestones")["milestones"], [
        {"repo": "acme/early", "outlook": {"status": "not_enough_history"}},
        {"repo": "acme/late", "outlook": {"status": "overdue"}},
    ]);
    let said = notices(&site.page("/queue"));
    assert!(said.contains("acme/early (3 Mar 2025) and acme/late (23 Mar 2025)"), "{said}");

    let page = site.page("/time-to-merge?range=28d&repo=acme/late");
    assert!(notices(&page).contains("The chosen days lie after it"), "{}", notices(&page));
    assert!(!page.html().contains("No pull request was merged"));
    let brief = site.text("/brief.md?repo=acme/late");
    assert!(brief.contains("The data ends before this period") && !brief.contains("0 merged"));
    let moved_back = link_to(&page, "Show the last 90 days of data");
    assert_has!(site.json(&format!("/api/v1{moved_back}")), {"merged": 1});
}

#[test]
fn a_day_given_as_as_of_is_that_day_in_the_standups_time_zone() {
    for zone in ["Europe/Berlin", "Pacific/Auckland", "America/Los_Angeles"] {
        let site = Site::new(&format!("[working_hours]\ntimezone = '{zone}'"));
        let standup = site.json("/api/v1/standup?as_of=2025-03-10");
        assert_has!(standup["filter"], {"from": "2025-03-07", "to": "2025-03-10"});
    }
}

#[test]
fn a_list_of_merges_says_how_many_of_bots_it_leaves_out() {
    let repo = repo([pull(1, "ana").merge(1), pull(2, "renovate[bot]").merge(1)]);
    assert_has!(repo.report("pulls?range=all&dated=merged"), {"total": 1, "bots_left_out": 1});
    let page = repo.site.page(&format!("/pulls?range=all&dated=merged&repo={}", repo.name));
    let left_out = repo.site.page(&link_to(&page, "1 by bots left out"));
    assert_eq!(select(&left_out, "tbody tr").len(), 2);
}

#[test]
fn a_timeline_does_not_credit_the_author_with_a_commit_of_unknown_origin() {
    let repo = repo([pull(1, "ana").commit(1)]);
    let page = repo.site.page(&format!("/repos/{}/pulls/1", repo.name));
    let text = text_of(select(&page, "main")[0]);
    assert!(text.contains("A commit was added") && !text.contains("ana committed"), "{text}");
}

#[test]
fn a_saved_page_shows_neither_times_nor_stages_that_it_lacks() {
    let site = Site::new("");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, include_str!("../files/fixtures/page.txt")).unwrap();
    block_on(turnaround::testing::import(&site.test.db, &[file.path().into()], None)).unwrap();
    let pull = &site.json("/api/v1/pulls?range=all")["pulls"][0];
    let path = format!("/repos/{}/pulls/{}", pull["repo"].as_str().unwrap(), pull["number"]);
    let tips = Vec::from_iter(select(&site.page(&path), "main svg title").into_iter().map(text_of));
    for tip in ["bo reviewed\n2 Mar 2026, 10:01 to 12:00", "ana replied on the code\n3 Mar 2026"] {
        assert!(tips.contains(&tip.to_owned()), "{tips:?}");
    }

    let stages = site.json("/api/v1/time-to-merge?range=all")["stages"].clone();
    assert_has!(stages[0], {"stage": "draft", "share": null, "each": {"p50": null}});
    let table = records(&site.text("/charts/stages.csv?range=all"), b',');
    assert!(table[1][0] == "draft" && !table[1].contains(&"0".to_owned()), "{table:?}");
}

#[test]
fn the_heat_map_covers_the_window() {
    let early = (1..=4).map(|number| pull(number, "ana").review(1, "veteran"));
    let late = pull(5, "ana").opened("2025-12-01T09:00:00Z").review(1, "bo");
    let repo = repo(early.chain([late]));
    let query = format!("from=2025-03-03&to=2025-12-07&repo={}", repo.name);
    let chart = repo.site.json(&format!("/charts/reviewer-heat-map.json?{query}"));
    assert_has!(chart, {
        "note": "2 reviewers; 5 pull requests reviewed by anyone",
        "rows": [{"key": "veteran"}, {"key": "bo"}],
    });
    let picture = repo.site.text(&format!("/charts/reviewer-heat-map.svg?{query}"));
    assert!(picture.contains("3 Mar to 1 Dec 2025"), "{picture}");
}

#[test]
fn a_part_of_a_week_is_marked_and_the_survival_curve_stops_above_zero() {
    let merged = (1..=9).map(|number| pull(number, "ana").merge(number * DAY));
    let young = (10..=12).map(|number| pull(number, "ana").opened(&hour(12 * DAY)));
    let repo = repo(merged.chain(young)).known_until(after(time(START), 15 * DAY));
    let chart = |name: &str| {
        let query = format!("from=2025-03-01&to=2025-03-23&by=week&repo={}", repo.name);
        repo.site.json(&format!("/charts/{name}.json?{query}"))
    };
    // The window cuts the first week, and the end of the data cuts the last.
    assert_eq!(
        column(&chart("time-to-merge")["rows"], "partial"),
        json!([true, false, false, true])
    );
    let survival = chart("survival");
    let still_open = rows(&survival["rows"]).last().unwrap()["values"][1].as_f64().unwrap();
    assert!(still_open > 0.1, "{survival}");
}

#[test]
fn a_count_says_when_the_data_covers_less_of_the_period_before() {
    // The data begins on 3 March, so it has five days of the ten before, and all of the window.
    let daily = (0..15).map(|day| pull(day + 1, "ana").opened(&hour(day * DAY)).merge(1));
    let repo = repo(daily);
    let query = format!("repo={}&metric=merged&from=2025-03-08&to=2025-03-17", repo.name);
    let page = repo.site.page(&format!("/compare?{query}&group=repo"));
    let merged = text_of(select(&page, ".scorecard td.num")[0]);
    assert!(merged.starts_with("10") && merged.ends_with("was 5 over fewer days"), "{merged}");
}
