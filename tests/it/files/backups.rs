//! Repository backups.

use serde_json::json;
use turnaround::testing::files::{Context, parse_repo};
use turnaround::testing::model::{
    Body, Coverage, EventKind, ItemKind, Moment, RepoRef, Size, Tone, Verdict,
};

use super::{BACKUP, at, backup, edited, read, read_as};

#[test]
fn a_pull_request_gives_its_header_timeline_and_milestone() {
    let reading = read(BACKUP);
    assert_eq!(
        reading.story(),
        [
            "committed a1b2c3d4e5",
            "ana labeled bug",
            "ana milestoned v2",
            "ci[bot] commented",
            "ana ready_for_review",
            "ana review_requested bo",
            "ana review_requested core",
            "bo reviewed",
            "ana force_pushed",
            "ana review_dismissed",
            "ghost commented",
            "bo merged",
            "bo closed",
            "bo line_commented",
        ]
    );
    let (item, header) = (reading.item(), reading.header());
    assert_eq!(item.coverage, Coverage::whole(at("15:00")));
    assert_eq!(item.events[10].tone, Tone::Approval);
    let (review, dismissal) = (&item.events[7], &item.events[9]);
    assert_eq!((review.id, review.verdict), (Some(21), Some(Verdict::Dismissed)));
    assert_eq!((dismissal.review_id, dismissal.verdict), (Some(21), Some(Verdict::Approved)));
    assert_eq!(reading.event(EventKind::LineCommented).review_id, Some(21));
    assert_eq!(
        (header.opened.earliest, header.merged),
        (at("09:00"), Some(Moment::exact(at("15:00"))))
    );
    assert_eq!(header.size.as_ref().unwrap().value, Size { additions: 12, deletions: 3 });
    assert_eq!(header.milestone.as_ref().unwrap().value, Some(2));
    let Body::Milestone(milestone) = &reading.records[0].body else { panic!() };
    assert_eq!((&*milestone.title, milestone.open_items), ("v2", Some(1)));
    let repo = RepoRef { host: "github.com".into(), github_id: Some(99), name: "acme/api".into() };
    assert_eq!(reading.records[1].repo, repo);
}

#[test]
fn an_issue_keeps_only_what_its_milestone_needs() {
    let reading = read(backup(7, |b| b["issue"] = b["pull"].take()));
    assert_eq!(reading.item().kind, ItemKind::Issue);
    assert_eq!(reading.story(), ["ana milestoned v2", "bo closed"]);
}

#[test]
fn a_new_kind_of_event_is_no_error_whatever_it_holds() {
    let novel = json!({"event": "teleported", "id": "T_1", "state": {}, "created_at": 5});
    let reading = read(backup(7, |b| b["events"].as_array_mut().unwrap().insert(3, novel)));
    assert_eq!(reading, read(BACKUP));
}

#[test]
fn a_wild_commit_date_or_due_date_does_not_cost_the_pull_request() {
    let reading = read(backup(7, |b| {
        b["events"][0]["committer"]["date"] = "1970-01-01T00:00:00Z".into();
        b["pull"]["milestone"]["due_on"] = "9999-12-31T00:00:00Z".into();
    }));
    assert_eq!(reading.story(), read(BACKUP).story()[1..]);
}

#[test]
fn text_is_made_fit_to_store() {
    let reading = read(edited(BACKUP, "Fix the café’s menu", r"  a\u0000b \ud83d "));
    assert!(reading.header().title.value.starts_with("ab \u{FFFD}"));
}

#[test]
fn the_repo_option_fills_in_and_never_overrides() {
    let context = Context { repo: parse_repo("other/place"), ..Context::default() };
    let nameless =
        backup(7, |b| (b["pull"]["html_url"], b["pull"]["base"]) = (json!(null), json!({})));
    assert!(read(&nameless).refusal().ends_with("pass --repo OWNER/REPO"));
    assert_eq!(read_as("f", nameless, &context).records[1].repo.name, "other/place");
    assert_eq!(read_as("f", BACKUP, &context).records[1].repo.name, "acme/api");
}

#[test]
fn a_milestone_of_another_repository_is_left_out() {
    let reading = read(edited(BACKUP, "acme/api/milestone/2", "acme/web/milestone/2"));
    assert_eq!((reading.records.len(), &reading.header().milestone), (1, &None));
}

#[test]
fn values_as_other_tools_write_them_read_alike() {
    let text = edited(BACKUP, "T09:00:00Z", "T10:00:00.250+0100");
    let text = edited(&text, "\"number\": 7", "\"number\": 7.0");
    let text = edited(&text, "\"id\": 21", "\"id\": \"21\"");
    assert_eq!(read(edited(&text, "\"labeled\"", "\" LABELED\"")), read(BACKUP));
}
