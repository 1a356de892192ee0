//! Moving between pages: the filter stays, slips are mended, and lists page and sort.

use reqwest::Method;
use scraper::Html;
use serde_json::json;

use super::history::{milestone, pull};
use super::pages::{BUSY, DASHBOARDS, link_to, notices, select, text_of};
use super::site::{Reply, Site, column};

fn in_a_browser(site: &Site, path: &str) -> Reply {
    site.send(site.request(Method::GET, path).header("accept", "text/html"))
}

#[test]
fn the_header_leads_back_to_the_readers_own_filter_after_any_drill_down() {
    let own = "label=bug&from=2025-03-03&to=2025-05-20";
    let mut followed = 0;
    for path in DASHBOARDS {
        let page = BUSY.page(&format!("{path}?{own}"));
        for link in select(&page, "header a[href^='/'], footer a, a[href^='/definitions']") {
            assert!(link.attr("href").unwrap().contains(own), "{path}: {}", link.html());
        }
        for link in select(&page, "#content a[data-count]").into_iter().step_by(9) {
            let href = link.attr("href").unwrap();
            assert_eq!(
                link_to(&BUSY.page(href), "Bots and AI"),
                format!("/bots?{own}"),
                "{path}: {href}"
            );
            followed += 1;
        }
    }
    assert!(followed > 20, "only {followed} links");
}

#[test]
fn an_obvious_slip_is_mended_for_a_browser_and_refused_to_a_program() {
    for (slip, meant, status) in [
        ("tz=berlin", "tz=Europe/Berlin", 400),
        ("repo=web", "repo=acme/web", 404),
        ("from=2025-04-09&to=2025-04-01", "from=2025-04-01&to=2025-04-09", 400),
    ] {
        let reply = in_a_browser(&BUSY, &format!("/bots?label=bug&{slip}"));
        assert_eq!(reply.header("location"), format!("/bots?label=bug&{meant}"));
        assert_eq!(in_a_browser(&BUSY, &format!("/api/v1/bots?{slip}")).status, status);
    }
}

#[test]
fn any_other_slip_is_shown_in_its_field_with_the_rest_of_the_filter_kept() {
    let reply = in_a_browser(&BUSY, "/bots?label=bug&tz=%3CAtlantis%3E");
    assert_eq!(reply.status, 400);
    let page = Html::parse_document(reply.text());
    let value = |css| select(&page, css)[0].attr("value").unwrap();
    assert_eq!(value("form.stack [name=tz][aria-invalid]"), "<Atlantis>");
    assert_eq!(value("form.stack [name=label]"), "bug");
    assert_eq!(link_to(&page, "Show it without this part"), "/bots?label=bug");
}

#[test]
fn a_list_says_where_it_is_and_pages_both_ways_in_its_order() {
    let site = Site::new("");
    site.repo_named("acme/api").with((1..=120).map(|n| pull(n, "ana").merge(n)));
    let place = |page: &Html| text_of(select(page, ".pager > span")[0]);
    let first_row = |page: &Html| text_of(select(page, "tbody .ref a")[0]);
    let first = site.page("/pulls?range=all&dated=merged&sort=slowest");
    let second = site.page(&link_to(&first, "Next →"));
    let third = site.page(&link_to(&second, "Next →"));
    let pages = [&first, &second, &third];
    assert_eq!(pages.map(place), ["1 to 50 of 120", "51 to 100 of 120", "101 to 120 of 120"]);
    assert_eq!(pages.map(first_row), ["acme/api#120", "acme/api#70", "acme/api#20"]);
    assert_eq!(first_row(&site.page(&link_to(&third, "← Previous"))), "acme/api#70");
    assert_eq!(first_row(&site.page(&link_to(&third, "Opened"))), "acme/api#120");
}

#[test]
fn milestones_sort_by_name_share_done_and_due_date() {
    let site = Site::new("");
    let [b, c, a] = [(1, "B", "2025-06-01"), (2, "C", "2025-05-01"), (3, "A", "2025-07-01")]
        .map(|(number, title, due)| milestone(number, title).due(due));
    let open = [(1, &a), (2, &b), (3, &c)].map(|(n, of)| pull(n, "ana").join(0, of));
    let done = [(4, &b), (5, &b), (6, &c)].map(|(n, of)| pull(n, "ana").join(0, of).merge(1));
    let repo = site.repo().with_milestones(&[a, b, c]).with(open.into_iter().chain(done));
    for (sort, titles) in
        [("name", ["A", "B", "C"]), ("done", ["B", "C", "A"]), ("due", ["C", "B", "A"])]
    {
        let report = repo.report(&format!("milestones?sort={sort}"));
        assert_eq!(column(&report["milestones"], "title"), json!(titles), "{sort}");
    }
}

#[test]
fn an_empty_server_says_so_on_every_dashboard() {
    let site = Site::new("");
    for path in &DASHBOARDS[1..] {
        assert!(notices(&site.page(path)).contains("There is no data yet"), "{path}");
    }
    assert!(!notices(&BUSY.page("/standup")).contains("There is no data yet"));
}
