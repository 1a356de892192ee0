//! Every table downloads whole as CSV.

use std::collections::{BTreeMap, BTreeSet};

use super::history::{hour, pull};
use super::pages::{BUSY, DASHBOARDS, records, select, text_of};
use super::site::{Site, repo};

fn download(site: &Site, path: &str) -> Vec<BTreeMap<String, String>> {
    let reply = site.get(path);
    assert_eq!(
        (reply.status, reply.header("content-type")),
        (200, "text/csv; charset=utf-8"),
        "{path}"
    );
    let mut lines = records(reply.text(), b',').into_iter();
    let headings = lines.next().unwrap();
    assert_eq!(BTreeSet::from_iter(&headings).len(), headings.len(), "{path}: {headings:?}");
    lines.map(|line| headings.iter().cloned().zip(line).collect()).collect()
}

#[test]
fn every_table_has_a_file_with_its_rows_and_counts_and_no_column_that_is_always_empty() {
    let (mut columns, mut without_a_file) = (BTreeMap::new(), Vec::new());
    let details =
        ["/people/bo", "/repos/acme/api/milestones/1", "/queue?person=bo&", "/search?q=change&"];
    let filters = ["", "team=core&", "area=api&", "bots=include&"];
    for (page, filter) in
        DASHBOARDS.into_iter().chain(details).flat_map(|page| filters.map(|filter| (page, filter)))
    {
        let joint = if page.contains('?') { "" } else { "?" };
        let html = BUSY.page(&format!("{page}{joint}{filter}from=2025-04-01"));
        for table in select(&html, ".scroll:not(figure *)") {
            let shown = select(table, "tbody tr").len();
            let below = table.next_siblings().find_map(scraper::ElementRef::wrap);
            let link = below.map_or(Vec::new(), |below| select(below, "a[href*='.csv']"));
            if link.is_empty() {
                without_a_file.push((page, table.attr("aria-label").map(str::to_owned)));
            }
            for href in link.iter().filter_map(|link| link.attr("href")) {
                let rows = download(&BUSY, href);
                let is_paged =
                    below.is_some_and(|below| !text_of(select(below, "span")[0]).is_empty());
                let is_excerpt =
                    is_paged || href.starts_with("/pulls.csv") || href.starts_with("/queue.csv");
                assert!(rows.len() == shown || (is_excerpt && rows.len() > shown), "{href}");
                for (line, row) in select(table, "tbody tr").into_iter().zip(&rows) {
                    let counts = select(line, "td.num").into_iter().filter_map(|cell| {
                        cell.text().next()?.replace(',', "").parse::<i64>().ok()
                    });
                    for count in counts {
                        assert!(
                            row.values().any(|cell| *cell == count.to_string()),
                            "{href}: {count} is not in {row:?}"
                        );
                    }
                }
                for (heading, cell) in rows.into_iter().flatten() {
                    *columns.entry(heading).or_insert(false) |= !cell.is_empty();
                }
            }
        }
    }
    without_a_file.dedup();
    // The overview has excerpts of the pages that it links to.
    without_a_file.retain(|(page, _)| *page != "/");
    assert_eq!(without_a_file, []);
    assert!(columns.len() > 80, "{}", columns.len());
    columns.retain(|_, is_filled| !*is_filled);
    // This history has no assignees, no projects, no open pull request with checks, and no word on workflows or on which are required.
    assert_eq!(
        Vec::from_iter(columns.keys()),
        ["assignees", "blocked_by", "failing_checks", "project", "required", "workflow"]
    );
}

#[test]
fn a_list_is_whole_whatever_its_page_and_its_text_stays_text() {
    let first = pull(1, "ana")
        .titled("=1+1, \"a\"\nb")
        .label(0, "x")
        .label(0, "y")
        .approve(1, "bo")
        .merge(3);
    let repo = repo((2..=120).map(|n| pull(n, "ed").opened(&hour(n))).chain([first]));
    let path = format!("/pulls.csv?repo={}&range=all&sort=oldest&limit=5", repo.name);
    let rows = download(repo.site, &path);
    assert_eq!(rows.len(), 120);
    let columns = ["title", "owner", "team", "label", "awaiting_review", "on_merge", "oversight"];
    assert_eq!(
        columns.map(|column| rows[0][column].as_str()),
        ["'=1+1, \"a\"\nb", "ana", "web", "x, y", "3600", "7200", "approved"]
    );
}
