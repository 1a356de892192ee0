//! The search field, and `q` on the list of pull requests.

use serde_json::json;
use turnaround::testing::model::Query;

use super::history::{hour, milestone, pull};
use super::pages::{link_to, select};
use super::site::{Site, TEAMS, numbers};

fn site() -> Site {
    let (site, release) = (Site::new(TEAMS), [milestone(3, "Spring release")]);
    site.repo_named("acme/api").with_milestones(&release).with([
        pull(1, "ana")
            .titled("Fix the Überlauf in cache_keys")
            .opened("2020-01-01T00:00:00Z")
            .merge(1),
        pull(2, "Bobbie").titled("Cache 100% of it").join(0, &release[0]),
        pull(7, "dependabot[bot]").titled("Bump serde").opened(&hour(1)).merge(1),
    ]);
    site.repo_named("acme/website").with([pull(7, "ana").titled("修复缓存")]);
    site
}

#[test]
fn a_number_an_address_or_words_find_pull_requests_over_all_time() {
    let site = site();
    let found = |text: &str, window: &str| {
        let query = Query::default().and("q", text);
        numbers(&site.json(&format!("/api/v1/pulls{query}{window}"))["pulls"])
    };
    for (text, expected) in [
        ("7", &[7, 7][..]),
        ("#1", &[1]),
        ("ACME/api#7", &[7]),
        ("website#7", &[7]),
        ("API 2", &[2]),
        ("PR 7", &[7, 7]),
        ("100", &[2]),
        ("#100", &[]),
        ("https://github.com/acme/api/pull/2/files", &[2]),
        ("https://github.com/acme/gone/pull/2", &[]),
        ("cach", &[2, 1]),
        ("keys überlauf", &[1]),
        ("缓存", &[7]),
        ("100%", &[2]),
        ("' | !:* \\", &[]),
        ("cache serde", &[]),
    ] {
        assert_eq!(found(text, ""), expected, "{text}");
    }
    assert_eq!(found("cache", "&from=2025-01-01"), [2]);
}

/// Common and rare words are looked up in different ways.
#[test]
fn a_common_word_and_a_rare_one_both_page_from_the_newest() {
    let site = Site::new("");
    let title = |n: i32| if n % 10 == 0 { "Fixes a leak" } else { "Fixes a test" };
    site.repo().with((1..=40).map(|n| pull(n, "ana").titled(title(n)).opened(&hour(n))));
    for (text, total, pages) in
        [("fix", 40, [[40, 39], [38, 37]]), ("fi+lea", 4, [[40, 30], [20, 10]])]
    {
        let first = site.json(&format!("/api/v1/pulls?q={text}&limit=2"));
        let cursor = Query::default().and("cursor", first["next"].as_str().unwrap());
        let second = site.json(&format!("/api/v1/pulls{cursor}&q={text}&limit=2"));
        assert_eq!([numbers(&first["pulls"]), numbers(&second["pulls"])], pages, "{text}");
        assert_eq!(first["total"], total);
    }
}

#[test]
fn the_field_in_the_header_finds_people_repositories_and_milestones_too() {
    let site = site();
    assert_eq!(select(&site.page("/"), "header form[action='/search'] input[name=q]").len(), 1);
    for (text, name, address) in [
        ("bobb", "Bobbie", "/people/Bobbie"),
        ("websi", "acme/website", "/?repo=acme/website"),
        ("cor", "core", "/?team=core"),
        ("spring", "Spring release in acme/api", "/repos/acme/api/milestones/3"),
    ] {
        let link = link_to(&site.page(&format!("/search?q={text}")), name);
        assert_eq!(link.replace("%2F", "/"), address);
    }
    assert_eq!(site.get("/search?q=2").header("location"), "/repos/acme/api/pulls/2");
}

#[test]
fn a_page_past_the_end_does_not_say_that_nothing_fits() {
    let page = site().text("/pulls?range=all&page=999");
    assert!(
        page.contains("The list ends before this page") && !page.contains("No pull request fits")
    );
}

#[test]
fn a_branchs_name_leads_to_its_pull_requests() {
    let site = site();
    let old = pull(9, "ana").opened("2019-01-01T00:00:00Z").merge(1);
    site.repo_named("acme/ops").with([old.set("/head", json!({"ref": "hotfix/rounding"}))]);
    let list = link_to(&site.page("/search?q=Round"), "hotfix/rounding");
    assert_eq!(numbers(&site.json(&format!("/api/v1{list}"))["pulls"]), [9]);
}
