//! Pages saved from a browser.

use turnaround::testing::model::{Coverage, EventKind, Moment, Size, Tone, Verdict};

use super::{HTML, at, edited, read};

const MERGE: &str = "merged commit";
const COLLAPSED: &str =
    r#"<form class="ajax-pagination-form"><button>48 hidden items</button></form>"#;

#[test]
fn verbs_and_exact_times_are_used() {
    let reading = read(HTML);
    assert_eq!(
        reading.story(),
        [
            "committed a1b2c3d4e5",
            "ana labeled bug",
            "ana unlabeled idea",
            "ci[bot] commented",
            "ana ready_for_review",
            "ana review_requested",
            "ana review_requested bo",
            "ana review_requested dee",
            "ana review_request_removed cy",
            "bo reviewed",
            "bo line_commented",
            "ana line_commented",
            "ana force_pushed",
            "ana review_dismissed",
            "bo demilestoned v1",
            "bo milestoned v2",
            "cy commented",
            "bo merged",
        ]
    );
    let (item, header) = (reading.item(), reading.header());
    assert_eq!(
        [Some(header.opened), header.merged],
        ["09:00", "15:00"].map(|t| Some(Moment::exact(at(t))))
    );
    assert_eq!((&*header.title.value, header.author.github_id), ("Fix a < b in the café", Some(1)));
    assert_eq!(header.base.as_ref().unwrap().value, "release/2");
    assert_eq!(header.size.as_ref().unwrap().value, Size { additions: 1200, deletions: 3 });
    assert_eq!([item.events[3].tone, item.events[16].tone], [Tone::Plain, Tone::Approval]);
    assert_eq!([item.events[10].review_id, item.events[11].review_id], [Some(21), None]);
    assert_eq!(reading.event(EventKind::ReviewDismissed).verdict, Some(Verdict::Approved));
    assert_eq!(item.coverage, Coverage::whole(at("15:00")));
}

#[test]
fn a_browser_that_makes_links_absolute_changes_nothing() {
    let absolute = edited(HTML, "href=\"#", "href=\"/acme/api/pull/7#");
    let absolute = edited(&absolute, "href=\"/", "href=\"https://github.com/");
    assert_eq!(read(&absolute), read(HTML));
    let stale = edited(&absolute, "content=\"https://github.com/acme/api/pull/7", "content=\"x");
    assert_eq!(read(stale), read(HTML));
}

#[test]
fn the_state_follows_the_last_verb() {
    for (badge, verb, is_closed, is_draft) in [
        ("Closed", "closed this in", true, false),
        ("Open", "reopened this", false, false),
        ("Draft", "marked this pull request as draft", false, true),
    ] {
        let reading = read(edited(&edited(HTML, MERGE, verb), "Merged", badge));
        let header = reading.header();
        assert_eq!((header.merged, header.closed.value.is_some()), (None, is_closed));
        assert_eq!(header.draft.as_ref().unwrap().value, is_draft);
    }
}

#[test]
fn a_collapsed_stretch_limits_coverage_and_is_mentioned() {
    let reading = read(edited(HTML, "<!-- middle -->", COLLAPSED));
    assert_eq!(reading.item().coverage, Coverage::whole(at("10:01")));
    assert_eq!(reading.story(), read(HTML).story());
    assert!(reading.notes[0].contains("after 2026-03-02 10:01 UTC"), "{:?}", reading.notes);
}

#[test]
fn a_merge_that_the_page_does_not_show_is_not_guessed() {
    assert!(read(edited(HTML, MERGE, "deployed")).refusal().contains("Load more"));
}
