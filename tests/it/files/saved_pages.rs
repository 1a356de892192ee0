//! Pages saved as a table of links.

use chrono::TimeDelta;
use turnaround::testing::model::{Body, EventKind, Moment, Verdict};

use super::{PAGE, Reading, at, edited, read};

const PULL: &str = "https://github.com/acme/api/pull/7";
const DAY: &str = "Mar 5, 2026";
const MINUTE: &str = "March 5, 2026 10:00";

fn link(text: &str, path: &str) -> String {
    format!("| {text} | https://github.com/{path} |\n")
}

fn person(login: &str) -> String {
    format!("| https://github.com/{login} |\n{}", link(login, login))
}

pub fn action(actor: &str, objects: &[String], date: &str) -> String {
    format!("{}{}| {date} | {PULL}#event-ID |\n", person(actor), objects.concat())
}

/// The fixture's pull request, not merged, with this timeline and these assignees.
pub fn page(timeline: &[String], assignees: &[&str]) -> String {
    let reload = format!("| Please reload this page | {PULL} |\n");
    let opened = &PAGE[..PAGE.find(&reload).unwrap()];
    let opened = opened.replacen(&link("bo", "bo"), &link("ana", "ana"), 1);
    let numbered = timeline.iter().zip(1..).map(|(rows, id)| rows.replace("ID", &id.to_string()));
    let assignees = String::from_iter(assignees.iter().map(|login| person(login)));
    let tail = &PAGE[PAGE.find("| Sign up for free").unwrap()..];
    let tail = tail.replacen(&reload, &format!("{reload}{assignees}"), 1);
    format!("{opened}{reload}{}{tail}", String::from_iter(numbered))
}

fn is_closed(reading: &Reading) -> bool {
    reading.header().closed.value.is_some()
}

#[test]
fn a_merged_page_gives_its_events_and_none_from_comment_bodies() {
    let reading = read(PAGE);
    assert_eq!(
        reading.story(),
        [
            "committed a1b2c3d4e5",
            "ci[bot] commented",
            "ana labeled good first",
            "ana review_requested bo",
            "ana review_requested core",
            "bo reviewed",
            "bo line_commented",
            "ana line_commented",
            "ana force_pushed",
            "ana review_dismissed",
            "bo milestoned v2 draft",
            "bo merged",
        ]
    );
    let (item, header) = (reading.item(), reading.header());
    assert_eq!((&*header.title.value, &*header.author.login), ("Fix a | b in the café", "ana"));
    assert_eq!(header.merged_by.as_ref().unwrap().login, "bo");
    assert_eq!([item.events[6].review_id, item.events[7].review_id], [Some(21), None]);
    assert_eq!(item.events[5].verdict, Some(Verdict::Dismissed));
    assert!(item.coverage.requests.is_some() && item.coverage.states.is_none());
    assert_eq!(header.draft, None);
}

#[test]
fn a_day_is_narrowed_by_its_neighbours_and_no_further() {
    let reading = read(PAGE);
    let between = |from, to| Moment { earliest: at(from), latest: at(to) + TimeDelta::seconds(59) };
    assert_eq!(reading.header().opened, between("00:00", "10:01"));
    assert_eq!(reading.event(EventKind::Reviewed).at, between("10:01", "12:00"));
    assert_eq!(reading.header().merged, Some(Moment::day("2026-03-04".parse().unwrap())));
}

#[test]
fn the_sidebar_has_the_newest_title_of_a_milestone() {
    let titles = read(PAGE).records.into_iter().filter_map(|record| match record.body {
        Body::Milestone(milestone) => Some((record.seen_at, milestone.title)),
        _ => None,
    });
    let [(former_at, former), (current_at, current)] = &Vec::from_iter(titles)[..] else {
        panic!()
    };
    assert_eq!((&**former, &**current, former_at < current_at), ("v2 draft", "v2", true));
}

#[test]
fn another_repository_on_another_host_reads_alike() {
    let moved = PAGE.replace("//github.com/", "//git.example/").replace("acme/api", "Org/x.js");
    let reading = read(moved);
    assert_eq!(reading.story(), read(PAGE).story());
    let repo = &reading.records[0].repo;
    assert_eq!((&*repo.host, &*repo.name, repo.github_id), ("git.example", "Org/x.js", Some(99)));
}

#[test]
fn pages_joined_in_one_file_all_load() {
    let second = PAGE.replace("/pull/7", "/pull/70");
    assert_eq!(read(format!("{}{second}", PAGE.trim_end())).numbers(), [7, 70]);
}

#[test]
fn an_actor_alone_is_told_by_the_rest_of_the_page() {
    let alone = |actor| action(actor, &[], DAY);
    let push = action("ana", &[link("force-pushed", "acme/api/compare/a..b")], MINUTE);
    for (timeline, assignees, story, closed) in [
        (vec![], &[][..], &[][..], false),
        (vec![action("ana", &[], MINUTE)], &[], &["ana unknown"], false),
        (vec![alone("ana")], &["ana"], &["ana assigned ana"], false),
        (vec![alone("bo")], &["ana"], &["bo closed"], true),
        (vec![alone("ana"), alone("ana")], &["ana"], &["ana assigned ana", "ana closed"], true),
        (vec![alone("bo"), alone("ana")], &[], &["bo closed", "ana reopened"], false),
        (vec![alone("bo"); 3], &[], &["bo closed", "bo reopened", "bo closed"], true),
        (vec![alone("ana"), push], &[], &["ana unknown", "ana force_pushed"], false),
        (vec![alone("bo"), alone("acme")], &[], &["bo closed", "acme unknown"], true),
    ] {
        let reading = read(page(&timeline, assignees));
        assert_eq!(reading.story(), story);
        assert_eq!(is_closed(&reading), closed, "{story:?}");
        assert_eq!(reading.notes.len(), usize::from(story.last() == Some(&"ana reopened")));
    }
}

#[test]
fn a_lock_or_a_deleted_branch_rules_out_a_reopening() {
    let twice = page(&[action("bo", &[], DAY), action("cy", &[], DAY)], &[]);
    let locked = read(edited(&twice, "Sign in to comment", "Sign in"));
    assert_eq!(locked.story(), ["bo closed", "cy unknown"]);
    let forkless = read(edited(&twice, &link("ana:menu", "ana/api/tree/menu"), ""));
    assert_eq!(forkless.story(), ["bo unknown", "cy closed"]);
}

#[test]
fn a_commit_that_closes_is_no_merge_and_the_queue_merges_for_the_headliner() {
    let commit = link("9f8e7d6", "acme/api/commit/9f8e7d6");
    let closed = read(page(&[action("cy", std::slice::from_ref(&commit), DAY)], &[]));
    assert_eq!((closed.story(), closed.header().merged), (vec!["cy closed".to_owned()], None));
    let queued = read(page(&[format!("{commit}| {DAY} | {PULL}#event-1 |\n")], &[]));
    assert_eq!(queued.story(), ["ana merged"]);
}

#[test]
fn links_that_come_again_are_removals() {
    let label = [link("bug", "acme/api/labels/bug")];
    let [one, two] = [1, 2].map(|n| link(&format!("v{n}"), &format!("acme/api/milestone/{n}")));
    let asked = [link("bo", "bo"), link("cy", "cy")];
    let timeline = [
        action("ana", &label, DAY),
        action("ana", &label, DAY),
        action("ana", &[one, two.clone()], DAY),
        action("ana", &[two], DAY),
        action("ana", &asked, MINUTE),
        action("ana", &asked[1..], MINUTE),
        action("ana", &[link("code owners", "acme/api/blob/a1/.github/CODEOWNERS#L3")], MINUTE),
    ];
    assert_eq!(
        read(page(&timeline, &[])).story(),
        [
            "ana labeled bug",
            "ana unlabeled bug",
            "ana demilestoned v1",
            "ana milestoned v2",
            "ana demilestoned v2",
            "ana review_requested bo",
            "ana review_requested cy",
            "ana review_request_removed cy",
            "ana review_requested",
        ]
    );
}

#[test]
fn mentions_and_links_in_a_body_are_not_part_of_the_next_event() {
    let body = [
        link("@cy", "cy"),
        link("dee", "dee"),
        link("a1b2c3d", "acme/api/commit/a1b2c3d"),
        link("a1b2c3d", "acme/api/pull/7/commits/a1b2c3d"),
        link("#7 (comment)", "acme/api/pull/7#issuecomment-999"),
        link(DAY, "acme/api/pull/7#issuecomment-1"),
    ];
    let comment = format!("{}| {DAY} | {PULL}#issuecomment-1 |\n{}", person("bo"), body.concat());
    let reading = read(page(&[comment, action("ana", &[], MINUTE)], &[]));
    assert_eq!(reading.story(), ["bo commented", "ana unknown"]);
}

#[test]
fn a_date_that_cannot_be_read_refuses_the_page() {
    let line = PAGE.lines().position(|line| line.contains("#event-6")).unwrap() + 1;
    for (date, cause) in [
        ("Feb 31, 2026", "is not a date"),
        ("yesterday", "is not a date"),
        ("Mar 4, 9999", "is not between"),
    ] {
        let reading = read(edited(PAGE, "Mar 4, 2026", date));
        let refusal = reading.refusal();
        assert!(refusal.contains(&format!("line {line},")) && refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_heading_or_a_code_fence_around_the_table_changes_nothing() {
    assert_eq!(read(format!("Pull Request #7\n\n```\n{PAGE}```\n")), read(PAGE));
}
