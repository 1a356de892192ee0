//! Every figure leads to a list of just that many pull requests, and no link is dead.

use std::collections::{BTreeMap, BTreeSet};

use turnaround::testing::catalog;

use super::history::{milestone, pull};
use super::pages::{BUSY, DASHBOARDS, select, text_of};
use super::site::Site;

const WINDOW: &str = "from=2025-04-02&to=2025-04-20&by=week";
const DETAILS: [&str; 6] = [
    "/teams/core",
    "/bots/dependabot",
    "/people/bo",
    "/people/ghost",
    "/repos/acme/api/milestones/1",
    "/repos/acme/api/milestones/2",
];

/// Follows the links on these pages, and gives how many led to a list.
fn follow(site: &Site, paths: impl IntoIterator<Item = String>, query: &str) -> usize {
    let (mut totals, mut visited, mut faults) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    for path in paths {
        for link in select(&site.page(&format!("{path}?{query}")), "a[href^='/']") {
            let (href, text) = (link.attr("href").unwrap(), text_of(link));
            let target = href.split(['?', '#']).next().unwrap();
            let count = link.attr("data-count").map(|count| count.parse::<i64>().unwrap());
            let shown = text.replace(',', "").parse::<i64>().ok();
            let is_mark = link.attr("class") == Some("mark");
            if target == "/pulls" && count.is_none() && (shown.is_some() || is_mark) {
                faults.insert(format!("{path}: {text:?} has no data-count: {href}"));
            }
            if matches!(target, "/pulls" | "/queue") && count.or(shown).is_some() {
                let total = *totals
                    .entry(href.to_owned())
                    .or_insert_with(|| site.json(&format!("/api/v1{href}"))["total"].as_i64());
                if count.or(total) != total || shown.or(total) != total {
                    faults
                        .insert(format!("{path}: {text:?} ({count:?}) leads to {total:?}: {href}"));
                }
            }
            faults.extend(lacks_figures(site, link).map(|fault| format!("{path}: {fault}")));
            // Of the pages that differ only in a number or a parameter's value, one is opened.
            let names = href.split(['?', '&']).skip(1).map(|pair| pair.split('=').next());
            let kind =
                format!("{}{:?}", target.replace(char::is_numeric, ""), Vec::from_iter(names));
            if query == WINDOW && !target.starts_with("/charts/") && visited.insert(kind) {
                let status = site.get(href).status;
                faults.extend((status != 200).then(|| format!("{path}: {href} is a {status}")));
            }
        }
    }
    let first = Vec::from_iter(faults.iter().take(25).map(String::as_str)).join("\n");
    assert!(faults.is_empty(), "{} links are wrong under {query}:\n{first}", faults.len());
    totals.len()
}

/// A sentence in a list whose link leads to another page than a list must find its numbers there.
fn lacks_figures(site: &Site, link: scraper::ElementRef) -> Option<String> {
    let href = link
        .attr("href")
        .filter(|href| href.starts_with("/reviewers") || href.starts_with("/compare"))?;
    let sentence = text_of(
        link.ancestors()
            .filter_map(scraper::ElementRef::wrap)
            .find(|parent| parent.value().name() == "li")?,
    );
    let numbers = |text: &str| {
        BTreeSet::from_iter(
            text.split(|c: char| !c.is_ascii_digit() && c != '.')
                .map(|number| number.trim_matches('.').to_owned()),
        )
    };
    let page = site.page(href);
    let shown = numbers(&Vec::from_iter(select(&page, "main")[0].text()).join(" "));
    (!numbers(&sentence).is_subset(&shown))
        .then(|| format!("{sentence:?} is not borne out by {href}"))
}

fn pages() -> impl Iterator<Item = String> {
    DASHBOARDS.into_iter().chain(DETAILS).map(str::to_owned)
}

fn holds_under(filter: &str) {
    let lists = follow(&BUSY, pages(), &format!("{WINDOW}&{filter}"));
    assert!(lists > 30, "only {lists} lists under {filter}");
}

#[test]
fn on_every_page_and_chart() {
    let charts = catalog::names().into_iter().map(|name| format!("/charts/{name}"));
    let lists = follow(&BUSY, pages().chain(charts), WINDOW);
    assert!(lists > 100, "only {lists} lists");
}

#[test]
fn for_a_team() {
    holds_under("team=core&clock=business&tz=Asia/Tokyo");
}

#[test]
fn for_an_area_and_for_bots_alone() {
    for filter in ["area=api", "area=api&team=web", "bots=only", "team=core&team_picks=authors"] {
        assert!(
            follow(&BUSY, pages(), &format!("from=2025-03-03&to=2025-05-27&by=month&{filter}")) > 5,
            "{filter}"
        );
    }
}

#[test]
fn in_messages_and_for_figures_of_a_moment() {
    for filter in ["team=core", "team=web&bots=exclude", "area=api"] {
        let markdown = BUSY.text(&format!("/standup.md?since=14d&as_of=2025-04-20&{filter}"));
        for section in markdown.split("\n## ").skip(1) {
            let total: i64 = section.split(['(', ')']).nth(1).unwrap().parse().unwrap();
            for (text, href) in section
                .lines()
                .filter_map(|line| line.strip_prefix("- [")?.strip_suffix(')')?.split_once("]("))
            {
                let (href, stated) = (
                    href.strip_prefix(&BUSY.url).unwrap(),
                    text.split(' ').next().unwrap().parse().unwrap_or(total),
                );
                if href.starts_with("/pulls") || href.starts_with("/queue") {
                    assert_eq!(
                        BUSY.json(&format!("/api/v1{href}"))["total"],
                        stated,
                        "{text}: {href}"
                    );
                }
            }
        }
    }
    let metrics = "metric=open&metric=stuck&metric=oldest_wait&metric=wait_to_merge";
    assert!(follow(&BUSY, ["/compare".to_owned()], &format!("{WINDOW}&{metrics}")) > 10);
}

#[test]
fn for_reviewers() {
    holds_under("reviewer=bo&reviewer=di&bots=exclude");
}

#[test]
fn for_authors_and_bots() {
    holds_under("author=ana&author=ghost&author=dependabot&bots=include&base=main");
}

#[test]
fn for_a_label_in_one_repository() {
    holds_under("repo=acme/api&label=bug");
}

#[test]
fn for_values_that_are_left_out() {
    holds_under("not_team=web&not_size=xl&contributor=returning&against=2025-03-10..2025-03-20");
}

#[test]
fn in_comparisons_by_dimensions_with_no_value_or_several() {
    let metrics = "metric=opened&metric=ignored&metric=on_merge&metric=rounds&metric=came_back";
    for group in ["reviewer", "milestone", "oversight"] {
        let query = format!("{WINDOW}&group={group}&{metrics}");
        assert!(follow(&BUSY, ["/compare".to_owned()], &query) > 20, "{group}");
    }
}

#[test]
fn for_a_milestone_in_the_past() {
    holds_under("milestone=One&as_of=2025-04-16T12:00:00Z");
}

#[test]
fn where_a_milestones_title_is_anothers_number() {
    let site = Site::new(super::site::TEAMS);
    let milestones = [milestone(1, "2"), milestone(2, "3")];
    let items = (1..=5).map(|n| pull(n, "ana").join(0, &milestones[usize::from(n > 2)]));
    site.repo_named("acme/api")
        .with_milestones(&milestones)
        .with(items.chain([pull(6, "dependabot[bot]")]));
    assert!(follow(&site, pages(), "range=all") >= 2);
}

/// These lack sizes, requests, reviews or exact times, each in its own way.
#[test]
#[ignore = "needs ../shared"]
fn on_real_files_that_say_only_part() {
    let site = Site::new("");
    let paths = ["pages", "data/rest", "data/mathlib-graphql.tar.gz"].map(crate::support::shared);
    super::site::block_on(turnaround::testing::import(&site.test.db, &paths, None)).unwrap();
    let lists = follow(&site, DASHBOARDS.map(str::to_owned), "range=all");
    assert!(lists > 100, "only {lists} lists");
}

#[test]
fn a_filter_of_a_thousand_values_makes_a_page_of_modest_size() {
    let labels =
        String::from_iter((1..1000).map(|n| format!("&label=a-label-that-is-rather-long-{n}")));
    for page in DASHBOARDS {
        let size = BUSY.text(&format!("{page}?range=all&label=bug{labels}")).len();
        assert!(size < 100 * labels.len() + 500_000, "{page}: {size} bytes");
    }
}

#[test]
fn a_preview_names_the_address_of_its_page() {
    for path in ["/reviewers?range=all", "/charts/stages?range=all"] {
        let page = BUSY.page(path);
        let named = select(&page, "meta[property='og:url']")[0].attr("content").unwrap();
        assert_eq!(named, format!("{}{path}", BUSY.url));
    }
}
