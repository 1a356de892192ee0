//! The reference inputs in `../shared` give the results that their READMEs state.

use serde_json::{Value, json};
use turnaround::testing::import;

use super::history::{HOUR, after, stamp, time};
use super::site::{Site, assert_has, block_on, column, numbers};
use crate::support::{TestDb, eventually, shared};
use crate::sync::webhooks::{deliver, without_token};

/// Imports the files, and gives the number of refusals.
pub fn load(site: &Site, paths: &[&str]) -> usize {
    let paths = Vec::from_iter(paths.iter().map(|path| shared(path)));
    block_on(import(&site.test.db, &paths, None)).unwrap().refused.len()
}

struct Case<'a>(&'a Site, &'a str);

impl<'a> Case<'a> {
    fn new(site: &'a Site, name: &'a str) -> Self {
        assert_eq!(load(site, &[&format!("cases/{name}.json")]), 0, "{name}");
        Self(site, name)
    }

    fn report(&self, report: &str) -> Value {
        self.0.json(&format!("/api/v1/{report}?range=all&repo=example/{}", self.1))
    }

    fn pull(&self, number: i32) -> Value {
        self.0.json(&format!("/api/v1/repos/example/{}/pulls/{number}", self.1))
    }

    fn turns(&self, numbers: &[i32]) -> Value {
        numbers.iter().map(|number| self.pull(*number)["waiting_on"].take()).collect()
    }
}

fn hour(hours: i32) -> String {
    stamp(after(time("2025-03-03T08:00:00Z"), hours))
}

#[test]
#[ignore = "needs ../shared"]
fn each_rule_gives_its_result() {
    let site = Site::new("");
    let case = |name| Case::new(&site, name);

    let agent = case("agent-driven");
    assert_has!(agent.report("time-to-merge"), {
        "merged": 1, "time_to_merge": {"p50": 19 * HOUR}, "first_review": {"p50": 18 * HOUR},
    });
    let owner = &agent.pull(1)["owner"];
    assert_has!(agent.pull(2), {"waiting_on": "author", "holders": [{"login": owner}]});
    let reviewers = column(&agent.report("reviewers")["reviewers"], "login");
    assert!(!reviewers.as_array().unwrap().contains(owner), "{reviewers}");

    assert_has!(case("asked-again-after-approval").pull(1), {
        "waiting_on": "reviewers", "holders": [{"since": hour(6)}],
    });
    assert_has!(case("owner-still-needed").pull(1)["holders"], [{"team": "owners"}]);

    let approval = case("passer-by-approval");
    assert_has!(approval.pull(1), {"waiting_on": "reviewers", "holders": [{"reason": "requested"}]});
    assert_has!(approval.pull(2), {"stages": {"approved": HOUR}, "first_review": 99 * HOUR});
    let comment = case("passer-by-comment");
    assert_has!(comment.pull(1), {"first_response": 50 * HOUR});
    assert_eq!(comment.turns(&[2]), json!(["reviewers"]));

    let command = case("command-to-a-bot");
    assert_has!(command.pull(1), {"first_response": 30 * HOUR});
    assert_has!(command.pull(2)["requests"], [{"outcome": "pending"}]);
    assert_eq!(command.turns(&[2, 3]), json!(["reviewers", "reviewers"]));
    let cancel = case("lgtm-cancel");
    let approved = [1, 2, 3, 4].map(|number| cancel.pull(number)["stage"] == "approved");
    assert_eq!(approved, [false, false, false, true]);

    let update = case("update-branch");
    for number in [1, 2] {
        assert_has!(update.pull(number), {"waiting_on": "author", "waiting_since": hour(5)});
    }
    let wip = case("wip-title");
    assert_has!(wip.pull(1), {"time_to_merge": 4 * HOUR, "first_review": 2 * HOUR});
    assert_eq!(wip.turns(&[2, 3]), json!(["author", "author"]));

    let queue = case("queue-closes-landed");
    assert_has!(queue.pull(1), {"state": "merged", "time_to_merge": 3 * HOUR});
    assert_has!(queue.pull(2), {"state": "closed"});
    let merger = case("merger-reviews");
    assert_has!(merger.pull(1), {
        "requests": [{"outcome": "answered"}], "dimensions": {"oversight": ["merger_only"]},
    });
    assert_has!(merger.pull(2), {"dimensions": {"oversight": ["none"]}});
    case("release-pulls");
    for without in ["not_label=release", "not_head=develop", "not_kind=promotion"] {
        let path = format!("/api/v1/time-to-merge?range=all&repo=example/release-pulls&{without}");
        assert_has!(site.json(&path), {"merged": 2, "time_to_merge": {"p50": 40 * HOUR}});
    }
    let bots = case("gh-list-bots").report("pulls");
    let first_reviews = column(&bots["pulls"], "first_review");
    assert_eq!(first_reviews, json!(vec![6 * HOUR; bots["total"].as_u64().unwrap() as usize]));
    assert_has!(case("list-names-requested-reviewers").report("queue")["pulls"], [
        {"asked": [{"reason": "requested"}, {"team": "core"}]},
    ]);
    assert_has!(case("closed-milestone-carry-over").report("milestones")["milestones"][1], {
        "title": "One", "outlook": {"at_close": {"done": 1, "carried_over": 1}},
    });

    let by_commit = case("closed-by-commit");
    site.configure("[[merge_bots]]\nclosed_by_commit = true");
    assert_has!(by_commit.pull(1), {"state": "merged", "time_to_merge": 6 * HOUR});
    assert_has!(by_commit.pull(2), {"state": "closed"});
}

#[test]
#[ignore = "needs ../shared"]
fn each_shape_of_file_loads() {
    let imported = |names: &[&str]| {
        let site = Site::new("");
        let refused = names.iter().map(|name| load(&site, &[&format!("cases/{name}.json")]));
        (refused.sum::<usize>(), site.json("/api/v1/pulls?range=all")["pulls"].take())
    };
    for shape in ["shape-bare-edges", "shape-gh-archive", "shape-migration-archive"] {
        assert_has!(json!(imported(&[shape])), [0, [{"number": 1, "state": "merged"}]]);
    }
    let (refused, pulls) = imported(&["one-bad-node"]);
    assert_eq!((refused, numbers(&pulls)), (1, vec![1, 3]));
    assert_eq!(imported(&["old-issue-list-no-merged-at"]), (0, json!([])));
    let (refused, pulls) = imported(&["line-commented-pull", "line-commented-timeline-1"]);
    assert!(refused == 0 && pulls[0]["first_response"].is_i64(), "{pulls}");
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_transferred_issue_leaves_its_milestone() {
    let test = TestDb::new().await;
    test.cli().arg("import").arg(shared("cases/transferred-issue.json")).run().await.success();
    let server = without_token(test.cli()).arg("example/*").serve().await;
    let milestone = async || server.json("/api/v1/milestones").await["milestones"][0].take();
    assert_has!(milestone().await, {"open": 1, "closed": 1});
    let body = std::fs::read(shared("cases/transferred-issue-webhook.json")).unwrap();
    assert_eq!(deliver(&server, "issues", &serde_json::from_slice(&body).unwrap()).await, 202);
    eventually("the issue has left", async || milestone().await["open"] == 0).await;
    assert_has!(milestone().await, {"closed": 1, "done": 1.0});
}

#[test]
#[ignore = "needs ../shared"]
fn real_pull_requests_of_an_agent_are_in_the_default_figures() {
    let site = Site::new("");
    assert_eq!(load(&site, &["data/copilot-pulls.jsonl.gz"]), 0);
    assert_has!(site.json("/api/v1/time-to-merge?range=all"), {
        "merged": 559,
        "time_to_merge": {"p50": 18_332},
        "first_review": {"count": 360, "p50": 8827.5},
    });
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_milestone_keeps_its_items_through_a_rename_and_lists_each_once() {
    let site = Site::new("");
    load(&site, &["data/secp256k1.tar.gz"]);
    let milestone =
        |rest: &str| site.json(&format!("/api/v1/repos/bitcoin-core/secp256k1/milestones/{rest}"));
    let listed = |detail: &Value, lists: &[&str]| {
        let mut all = Vec::from_iter(lists.iter().flat_map(|list| numbers(&detail[list])));
        all.sort();
        all
    };
    let then = milestone("4?as_of=2023-03-23");
    assert_eq!(listed(&then, &["remaining", "finished"]), [1175, 1176, 1226]);
    let whole = milestone("10?range=all");
    let items = listed(&whole, &["remaining", "finished", "moved_out"]);
    assert!(items.contains(&1901));
    assert_has!(whole["outlook"], {"added": items.len()});
}
