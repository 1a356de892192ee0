//! What the pages say about real projects, against figures that a separate program found.

use serde_json::json;
use turnaround::testing::import;

use super::pages::assert_says;
use super::site::{Site, assert_has, block_on, numbers, rows};
use crate::support::shared;

fn site(names: &[&str]) -> Site {
    let site = Site::new("");
    block_on(import(&site.test.db, &Vec::from_iter(names.iter().map(|name| shared(name))), None))
        .unwrap();
    site
}

#[test]
#[ignore = "needs ../shared"]
fn secp256k1() {
    let site = site(&["data/secp256k1.tar.gz", "data/secp256k1-files.tar.gz"]);
    let api = |path: &str| site.json(&format!("/api/v1/{path}"));
    let last_90_days = "from=2026-05-24&to=2026-08-21";
    assert_says(
        &site.says(&format!("/reviewers?{last_90_days}")),
        &["real-or-random reviewed 40 of the 55 reviewed pull requests (73%)"],
        &["Nobody is overloaded"],
    );
    assert_says(
        &site.says("/?range=2026"),
        &[
            "rests on real-or-random, who made 60 of its 74 merges",
            "jonasnick does much less of the reviewing",
        ],
        &[],
    );
    assert_has!(api("reviewers?range=2026-07"), {"pulls_reviewed": 37, "distinct_pulls_reviewed": 17});
    assert_has!(api("pulls?range=all&outcome=withdrawn&opened_by=person"), {"total": 189});
    assert_has!(api("repos/bitcoin-core/secp256k1/pulls/1898"), {"waiting_on": "reviewers"});
    assert_has!(api("bots?range=2026-07&author=Copilot")["bots"][0], {"pulls_merged": 1, "time_to_merge": {"count": 1}});

    let split = api("compare?range=all&group=size&split=work&metric=opened&metric=merged");
    assert!(super::work::assert_parts_add_up(&split) > 20);

    let standup = api("standup?since=2026-08-14");
    assert!(numbers(&standup["newly_dormant"]["pulls"]).contains(&1893));
    assert_has!(standup["closed"], {"total": 1, "pulls": [{"number": 1913}]});
    let own = api("queue?person=fjahr&with_own=true&author=fjahr");
    assert_has!(own, {"total": 4});
    assert_says(
        &site.text("/charts/burn-up.svg?milestone=0.8.1"),
        &["Due: 2 Nov 2026", "Forecast: "],
        &["10% chance"],
    );
    assert_says(&site.says("/areas?range=1y"), &["Work was merged in"], &[]);
    let csv = site.text("/compare.csv?range=all&group=label&metric=merged");
    assert_says(&csv, &["No label,662", "All together,944"], &[]);
    let suggested = api("repos/bitcoin-core/secp256k1/pulls/1197")["suggested_reviewers"].take();
    assert!(
        rows(&suggested)
            .iter()
            .all(|person| !person["reason"].as_str().unwrap().contains("labelled"))
    );

    site.configure("[teams]\nhelpers = ['l0rinc']");
    assert_says(
        &site.says("/standup?team=helpers"),
        &["0.8.1"],
        &["No milestone is known to be at risk", "0 open"],
    );
}

#[test]
#[ignore = "needs ../shared"]
fn gui() {
    let site = site(&["data/bitcoin-gui.tar.gz"]);
    site.configure("[bots]\nDrahtBot = 'triage'");
    let bots = site.json("/api/v1/bots?range=all")["bots"].take();
    assert_has!(bots[0], {"login": "DrahtBot", "requests_made": 124, "labels_changed": 639, "pulls_closed": 4, "comments": 410});
    assert_says(&site.says("/reviewers?range=2026"), &["hebasto made 16 of the 16 merges"], &[]);
    let people = site.json("/api/v1/reviewers?range=all")["reviewers"].take();
    let last = rows(&people)
        .iter()
        .take(2)
        .map(|person| json!(person["last_review_at"].as_str().unwrap()[..7]));
    assert!(Vec::from_iter(last).contains(&json!("2025-04")), "{}", people[0]);
}

#[test]
#[ignore = "needs ../shared"]
fn mathlib() {
    let site = site(&["data/mathlib-graphql.tar.gz"]);
    let waiting = site.json("/api/v1/queue?waiting_on=reviewers&limit=1000")["pulls"].take();
    let is_labelled = |row: &&serde_json::Value| {
        ["awaiting-author", "merge-conflict", "blocked-by"]
            .iter()
            .any(|label| row["labels"].to_string().contains(label))
    };
    for row in rows(&waiting).iter().filter(is_labelled) {
        assert!(
            row["blocked_by"] == "label" || row["dimensions"]["affiliation"][0] == "outside",
            "{}",
            row["number"]
        );
    }
    assert_says(
        &site.says("/repos/leanprover-community/mathlib4/pulls/18463"),
        &["YnirPaz (for 29 min)"],
        &[],
    );
    assert_has!(site.json("/api/v1/time-to-merge?range=all"), {"unreviewed": 10});
}

#[test]
#[ignore = "needs ../shared"]
fn five_saved_pages_claim_nothing_about_their_milestones() {
    let site = site(&["pages"]);
    for page in ["/?range=all", "/milestones"] {
        assert_says(&site.says(page), &["1 item seen"], &["% done", "No milestone has open work"]);
    }
    assert_says(
        &site.says("/bots/copy-pr-bot?range=all"),
        &["unknown: no such command is stored"],
        &[],
    );
}

#[test]
#[ignore = "needs ../shared"]
fn agents_pull_requests_all_count_and_lack_others_to_compare_with() {
    let site = site(&["data/copilot-pulls.jsonl.gz"]);
    assert_says(
        &site.says("/ai?range=all"),
        &["too few others", "every pull request", "Open to merge"],
        &["at least 100%", "+0.0 and +0.0"],
    );
    let opened = site.json("/api/v1/bots?range=all")["by_bots"]["pulls_opened"].take();
    assert_has!(site.json("/api/v1/ai?range=all")["with_ai"]["opened"], {"count": opened});
}
