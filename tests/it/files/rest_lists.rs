//! Replies of the REST API, as `gh api --paginate` saves them.

use serde_json::{Value, json};
use turnaround::testing::files::Context;
use turnaround::testing::model::{Coverage, ItemKind};

use super::{BACKUP, LISTS, at, edited, read, read_as};

fn list(index: usize) -> &'static str {
    LISTS.lines().nth(index).unwrap()
}

fn timeline() -> Vec<Value> {
    serde_json::from_str::<Value>(BACKUP).unwrap()["events"].as_array().unwrap().clone()
}

#[test]
fn each_list_covers_only_what_it_holds() {
    let none = Coverage::default();
    for (index, story, coverage) in [
        (0, &[][..], none),
        (1, &["bo reviewed"], Coverage { reviews: Some(at("11:00")), ..none }),
        (2, &["cy commented"], Coverage { comments: Some(at("09:30")), ..none }),
        (3, &["bo line_commented"], none),
    ] {
        let reading = read(list(index));
        assert_eq!(reading.story(), story);
        let item = reading.item();
        assert_eq!((item.kind, item.number, item.coverage), (ItemKind::Pull, 7, coverage));
        assert_eq!(item.header.is_some(), index == 0);
    }
}

#[test]
fn a_repositorys_events_cover_only_items_opened_within_them() {
    let states = |text: &str| read(text).items().filter_map(|item| item.coverage.states).max();
    assert_eq!(states(list(4)), None);
    let older = edited(&edited(list(4), "T10:00", "T08:00"), "\"number\": 7", "\"number\": 6");
    assert_eq!(states(&format!("{}{older}", list(4))), Some(at("10:00")));
}

#[test]
fn a_list_with_a_refused_entry_covers_nothing() {
    let reading = read(format!("{}{}", list(1), edited(list(1), "2026-03-02T11:00:00Z", "noon")));
    assert_eq!(reading.refused.len(), 1);
    assert_eq!(Vec::from_iter(reading.items().map(|item| item.coverage)), [Coverage::default()]);
}

#[test]
fn comments_on_issues_are_not_kept() {
    assert_eq!(read(edited(list(2), "/pull/7#", "/issues/7#")), Default::default());
}

#[test]
fn a_timeline_in_pages_is_placed_by_the_entries_that_name_their_pull_request() {
    let entries = timeline();
    let reading = read(format!("{}{}", json!(entries[..5]), json!(entries[5..])));
    assert_eq!(reading.story(), read(BACKUP).story()[..13]);
    assert_eq!((reading.item().number, reading.item().coverage), (7, Coverage::whole(at("15:00"))));
}

#[test]
fn events_that_name_no_pull_request_are_placed_by_the_files_name() {
    let mut event = timeline().swap_remove(5);
    event["url"] = "https://api.github.com/repos/acme/api/issues/events/55".into();
    let text = json!([event]).to_string();
    for name in ["2026/events-12.json", "pulls/12/events.json"] {
        let reading = read_as(name, &text, &Context::default());
        let coverage = reading.item().coverage;
        assert_eq!((reading.item().number, reading.item().kind), (12, ItemKind::Pull));
        assert_eq!((coverage.requests, coverage.reviews), (Some(at("10:01")), None));
    }
    for name in ["events.json", "events-12-2.json"] {
        assert!(read_as(name, &text, &Context::default()).refusal().contains("which pull request"));
    }
}

#[test]
fn timelines_of_two_pull_requests_in_one_array_are_refused() {
    let both = [timeline(), timeline()].concat();
    let text = json!(both).to_string().replacen("/pull/7#", "/pull/8#", 1);
    assert!(read(text).refusal().contains("timelines run together"));
}

#[test]
fn search_results_and_lists_of_issues_give_pull_requests_too() {
    let issue = &serde_json::from_str::<Value>(list(4)).unwrap()[0]["issue"];
    for text in [json!([issue]), json!({"total_count": 1, "items": [issue]})] {
        let reading = read(text.to_string());
        assert_eq!(reading.item().kind, ItemKind::Pull);
        assert_eq!(reading.header().merged.unwrap().earliest, at("15:00"));
    }
}
