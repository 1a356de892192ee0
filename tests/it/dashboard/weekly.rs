//! The standup as a weekly meeting's one bookmark.

use super::history::{START, after, hour, issue, milestone, pull, time};
use super::pages::{assert_says, select};
use super::site::{Site, assert_has, numbers};

const DAY: i32 = 24;

#[test]
fn one_bookmark_shows_what_changed_since_the_last_meeting() {
    let (site, one) = (Site::new(""), milestone(1, "1.0"));
    // The meetings are on days 28 and 35.
    let recent = |number| pull(number, "ana").opened(&hour(21 * DAY)).ask(0, "bo");
    let repo = site.repo().with_milestones(std::slice::from_ref(&one)).with([
        pull(1, "ana").ask(0, "bo"),
        recent(2),
        recent(3).request_changes(14 * DAY - 1, "bo"),
        recent(4).approve(8 * DAY, "bo").merge(8 * DAY),
        recent(5).close(8 * DAY),
        pull(6, "ana").opened(&hour(29 * DAY)).ask(0, "bo"),
        issue(7).join(0, &one).close(30 * DAY).set("/state_reason", "not_planned"),
        issue(8).join(31 * DAY, &one),
    ]);
    let repo = repo.known_until(after(time(START), 35 * DAY));
    let standup = repo.report(&format!("standup?since=7d&as_of={}", hour(35 * DAY)));
    let listed = |list: &str| numbers(&standup[list]["pulls"]);
    assert_eq!(
        ["merged", "closed", "stuck", "unstuck", "newly_dormant"].map(listed),
        [vec![4], vec![5], vec![6, 2], vec![3, 4], vec![1]]
    );
    assert_has!(standup, {"filter": {"from": "2025-03-31"}, "newly_stuck": 1, "milestones_moved": [{"outlook": {"added": 1, "dropped": 1}}]});

    for window in ["since=7d", "range=7d", "since=2025-03-31"] {
        let said = site.says(&format!("/standup?{window}&as_of={}", hour(35 * DAY)));
        assert_says(
            &said,
            &[
                "since Monday 31 March",
                "Closed 1",
                "Unstuck 2",
                "1 newly stuck",
                "Newly dormant 1",
                "1 dropped and 1 added",
            ],
            &[],
        );
    }
    let page = site.page(&format!("/standup?since=7d&as_of={}", hour(35 * DAY)));
    assert_eq!(select(&page, "input[name=since]")[0].attr("value"), Some("7d"));
    let preview = |name| {
        select(&page, &format!("meta[property='og:{name}']"))[0].attr("content").unwrap().to_owned()
    };
    assert_says(&preview("description"), &["Merged: 1, Opened: 1, Stuck: 2"], &[]);
    let markdown = site.text("/standup.md?since=7d");
    let drawn = markdown
        .lines()
        .filter_map(|line| line.strip_prefix("[![")?.split(['(', ')']).nth(1).map(str::to_owned));
    let pictures = Vec::from_iter(drawn.chain([preview("image")]));
    assert_eq!(pictures.len(), 3);
    for picture in pictures {
        assert_eq!(
            site.get(picture.strip_prefix(&site.url).unwrap()).header("content-type"),
            "image/png"
        );
    }
}

#[test]
fn a_board_unfurls_and_comes_as_markdown_and_as_a_picture() {
    let site = Site::new("");
    site.repo().with([pull(1, "ana").approve(1, "bo").merge(2)]);
    let pin = site
        .request(reqwest::Method::POST, "/charts/time-to-merge/pin?range=all")
        .form(&[("name", "Q1 [draft]"), ("note", "See @bo")]);
    site.send(pin);
    let path =
        format!("/boards/{}", site.json("/api/v1/boards")["boards"][0]["id"].as_str().unwrap());
    let markdown = site.text(&format!("{path}.md"));
    assert_says(
        &markdown,
        &[
            r"# [Q1 \[draft\]]",
            "[![Median time to merge is 2 h](",
            "/charts/time-to-merge.png?range=all",
        ],
        &["@bo"],
    );
    let page = site.page(&path);
    let picture = select(&page, "meta[property='og:image']")[0].attr("content").unwrap();
    assert!(site.get(picture.strip_prefix(&site.url).unwrap()).body.starts_with(b"\x89PNG"));
    assert_eq!(site.get(&format!("{path}.pdf")).status, 404);
}
