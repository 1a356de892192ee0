//! Accounts and teams belong to a host, and issues may have their own numbers.

use serde_json::{Value, json};
use turnaround::testing::ingest;
use turnaround::testing::model::{
    Account, Body, Coverage, Event, EventKind, Header, Item, ItemKind, Milestone, Moment, Record,
    RepoRef, Seen, Team, Verdict, own_issue_number,
};

use super::history::{hour, id_of, time};
use super::site::{Site, assert_has, block_on, column};

/// It sorts after the later host, so that no test passes by the order of the alphabet.
const FIRST: &str = "z.test";
const LATER: &str = "a.test";

fn account(login: &str) -> Account {
    Account::user(Some(id_of(login) as i64), login)
}

fn item(kind: ItemKind, number: i32, author: &str, title: &str) -> Item<Account> {
    let (opened, updated) = (Moment::exact(time(&hour(0))), time(&hour(9)));
    let mut header = Header::new(account(author), opened, title, updated);
    header.milestone = Some(Seen::new(updated, Some(1)));
    Item { header: Some(header), coverage: Coverage::whole(updated), ..Item::new(kind, number) }
}

/// Ana's pull request asks the team `core`, and an hour later Bo reviews it.
fn write(site: &Site, host: &str, seen_at: i32, core: &[&str]) {
    let at = |hours| Moment::exact(time(&hour(hours)));
    let mut pull = item(ItemKind::Pull, 5, "ana", "The change");
    pull.events = vec![
        Event {
            subject: Some("core".into()),
            ..Event::new(EventKind::ReviewRequested, at(1), None)
        },
        Event {
            id: Some(1),
            verdict: Some(Verdict::Commented),
            ..Event::new(EventKind::Reviewed, at(2), Some(account("bo")))
        },
    ];
    let members = core.iter().copied().map(account).collect();
    let bodies = [
        Body::Item(Box::new(pull)),
        Body::Item(Box::new(item(ItemKind::Issue, own_issue_number(5), "ana", "The bug"))),
        Body::Milestone(Milestone::titled(1, "v1")),
        Body::Team(Team { slug: "core".into(), members }),
    ];
    let repo = RepoRef { host: host.into(), github_id: Some(1), name: "acme/tools/api".into() };
    let record = |body| Record { repo: repo.clone(), seen_at: time(&hour(seen_at)), body };
    block_on(ingest::write(&site.test.db, bodies.map(record).into())).unwrap();
}

/// The hosts of the pull requests that a filter picks.
fn hosts(site: &Site, filter: &str) -> Value {
    let repos = column(&site.json(&format!("/api/v1/pulls?range=all&{filter}"))["pulls"], "repo");
    repos.as_array().unwrap().iter().map(|repo| repo.as_str().unwrap().split('/').next()).collect()
}

fn run(site: &Site, args: &[&str]) {
    block_on(site.test.cli().args(args).run()).success();
}

#[test]
fn a_login_or_a_team_stays_with_the_host_on_which_it_was_first_seen() {
    let site = Site::new("[teams]\nhere = ['ana']\nthere = ['a.test/ana']");
    write(&site, FIRST, 10, &["ana", "bo"]);
    write(&site, LATER, 11, &["ana"]);
    let (copy, folder) = (Site::new(""), tempfile::tempdir().unwrap());
    let export = folder.path().join("export.jsonl");
    run(&site, &["export", "--out", export.to_str().unwrap()]);
    run(&copy, &["import", export.to_str().unwrap()]);

    for site in [&site, &copy] {
        for (filter, host) in [
            ("author=ana", FIRST),
            ("author=z.test/ana", FIRST),
            ("author=a.test/ana", LATER),
            ("team=here", FIRST),
            ("team=there", LATER),
            ("team=core", FIRST),
            ("team=a.test/core", LATER),
        ] {
            assert_eq!(hosts(site, filter), json!([host]), "{filter}");
        }
        // Bo is in the team on one host only, so on the other his review answers nothing.
        let sql = "SELECT concat_ws(' ', host, team, outcome) FROM v1_review_requests ORDER BY 1";
        let requests = sqlx::query_scalar::<_, String>(sql).fetch_all(site.test.db.primary());
        assert_eq!(
            block_on(requests).unwrap(),
            ["a.test a.test/core pending", "z.test core answered"]
        );
        let authors = site.json("/api/v1/compare?range=all&group=author&metric=opened&sort=name");
        assert_eq!(column(&authors["groups"], "key"), json!(["a.test/ana", "ana"]));
    }

    run(&copy, &["forget", "person", "a.test/ana"]);
    for (filter, host) in [
        ("author=ana", FIRST),
        ("team=core", FIRST),
        ("team=a.test/core", LATER),
        ("team=there", LATER),
    ] {
        assert_eq!(hosts(&copy, filter), json!([host]), "{filter}");
    }
    assert_eq!(hosts(&copy, "author=a.test/ana"), json!([]));
}

#[test]
fn an_issue_and_a_pull_request_with_one_number_stay_apart() {
    let site = Site::new("");
    write(&site, FIRST, 10, &[]);
    for repo in ["acme/tools/api", "z.test/acme/tools/api"] {
        let milestone = site.json(&format!("/api/v1/repos/{repo}/milestones/1"));
        assert_has!(milestone, {"remaining": [
            {"number": 5, "is_pull": true, "title": "The change"},
            {"number": 5, "is_pull": false, "title": "The bug"},
        ]});
        assert!(site.text(&format!("/repos/{repo}/pulls/5")).contains("The change"));
    }
}
