//! Where pull requests shipped, and the figures of services. Most of these are cases that other tools got wrong.

use serde_json::{Value, json};

use super::graph::{Graph, hash};
use super::history::{HOUR, Item, hour, milestone, pull};
use super::site::{Repo, Site, assert_has, block_on, column, repo, shared};
use crate::support::TestDb;

/// It is merged at that hour, as that commit.
fn landed(number: i32, commit: &str, at: i32) -> Item {
    pull(number, "ana").merge(at).set("/merge_commit_sha", hash(commit))
}

/// The first has the commit `a` at hour 1, and so on.
fn one_each(commits: &str) -> Vec<Item> {
    (1..).zip(commits.split(' ')).map(|(number, commit)| landed(number, commit, number)).collect()
}

impl Repo<'_> {
    /// The id of the shipment of each pull request from 1 on, with `-` for none.
    fn shipped(&self, count: i32) -> String {
        let of = |number| self.pull(number)["shipped"]["id"].as_str().unwrap_or("-").to_owned();
        Vec::from_iter((1..=count).map(of)).join(" ")
    }

    fn service(&self) -> Value {
        self.report("delivery?range=all")["services"][0].take()
    }
}

#[test]
fn the_first_shipment_counts_but_gives_no_lead_times() {
    let graph = Graph::of(["a b c d"]).tag("v1.0", "b", 100).tag("v1.1", "c", 110);
    let repo = repo(one_each("a b c d")).shipping(graph);
    assert_eq!(repo.shipped(4), "v1.0 v1.0 v1.1 -");
    assert_has!(repo.service(), {
        "shipments": 2, "pulls": 1, "pulls_in_first": 2, "lead_time": 110 * HOUR, "waiting_to_ship": 107 * HOUR,
        "unshipped": 1, "waiting": [{"number": 4}],
    });
    assert_eq!(repo.listed("range=all&release=v1.1"), [3]);
    assert_eq!(repo.listed("range=all&release=unreleased"), [4]);
}

#[test]
fn a_release_of_another_branch_claims_nothing_from_main() {
    let graph = Graph::of(["a b c", "a x"])
        .tag("v1.0", "a", 10)
        .tag("v1.0.1", "x", 20)
        .tag("v2.0", "c", 30);
    assert_eq!(repo(one_each("a b c x")).shipping(graph).shipped(4), "v1.0 v2.0 v2.0 v1.0.1");
}

#[test]
fn the_commit_that_landed_it_may_be_named_only_by_an_event() {
    let by = |commit| json!({"commit_id": hash(commit)});
    let stale = pull(1, "ana")
        .event(1, "merged", "bo", by("b"))
        .close(1)
        .set("/merge_commit_sha", hash("trial"));
    let by_bot = pull(2, "ana").titled("[Merged by Bors] - Fix a leak").event(
        2,
        "closed",
        "bors[bot]",
        by("c"),
    );
    let repo = repo([stale, by_bot, pull(3, "ana").merge(3), landed(4, "elsewhere", 4)]);
    let repo = repo.shipping(Graph::of(["a b c"]).tag("v1.0", "a", 0).tag("v1.1", "c", 9));
    assert_eq!(repo.shipped(4), "v1.1 v1.1 - -");
    assert_has!(repo.service(), {
        "unshipped": 0, "unknown": [{"cause": "no_commit", "pulls": 1}, {"cause": "not_in_graph", "pulls": 1}],
    });
}

#[test]
fn a_squash_keeps_the_date_of_the_first_commit() {
    let repo = repo([landed(1, "b", 4).commit(-30)])
        .shipping(Graph::of(["a b"]).deploy("a", 0).deploy("b", 10));
    assert_has!(repo.service(), {
        "lead_time": 40 * HOUR, "coding": 30 * HOUR, "review": 4 * HOUR, "waiting_to_ship": 6 * HOUR,
    });
}

#[test]
fn a_rebase_keeps_the_day_on_which_the_work_began() {
    let repo = repo([landed(1, "b", 4).commit(3).authored(-30)])
        .shipping(Graph::of(["a b"]).deploy("a", 0).deploy("b", 10));
    assert_has!(repo.service(), {"lead_time": 40 * HOUR, "coding": 30 * HOUR});
}

#[test]
fn an_original_ships_with_its_backport_and_counts_once() {
    let backport = landed(2, "x", 2).base("1.x").titled("Fix a leak (backport #1)");
    let graph =
        Graph::of(["a b", "a x"]).tag("v1.0", "a", 0).tag("v1.0.1", "x", 5).tag("v2.0", "b", 50);
    let repo = repo([landed(1, "b", 1).titled("Fix a leak"), backport]).shipping(graph);
    assert_eq!(repo.shipped(2), "v1.0.1 v1.0.1");
    assert_has!(repo.service(), {"pulls": 1, "waiting_to_ship": 4 * HOUR});
}

#[test]
fn work_follows_a_squashed_parent_and_a_squashed_promotion() {
    let repo = repo([
        landed(1, "d1", 2).head("parent").base("develop"),
        landed(2, "p1", 1).head("child").base("parent").opened(&hour(0.5)),
        landed(3, "b", 3).head("develop"),
        landed(4, "d2", 4).head("late").base("develop"),
    ]);
    let repo = repo.shipping(Graph::of(["a b", "a d1 d2", "a p1"]).deploy("a", 0).deploy("b", 9));
    assert_eq!(repo.shipped(4), "9 9 9 -");
    assert_has!(repo.service(), {"pulls": 2, "waiting": [{"number": 4}]});
}

#[test]
fn a_monorepo_has_a_figure_for_each_service_and_several_tags_are_one_shipment() {
    let site = Site::new("");
    let graph = Graph::of(["a b c"]).tag("api-v1.0", "a", 0).tag("web-v1.0", "a", 0);
    let graph = graph.tag("api-v1.1", "c", 10).tag("web-v1.1", "c", 30);
    let pulls = [
        landed(1, "b", 1).changing(&[("api/x.rs", 1)]),
        landed(2, "c", 2).changing(&[("web/y.js", 1)]),
    ];
    let repo = site.repo_named("acme/mono").with(pulls).shipping(graph);
    assert_has!(repo.report("delivery?range=all"), {
        "services": [{"shipments": 2}],
        "suggested_services": [{"name": "api", "tags": "api-v*"}, {"name": "web", "tags": "web-v*"}],
    });
    let service = |name| {
        format!(
            "[[services]]\nname = '{name}'\nrepo = 'acme/mono'\npaths = ['/{name}/']\ntags = '{name}-v*'\n"
        )
    };
    site.configure(&["api", "web"].map(service).concat());
    assert_eq!(repo.shipped(2), "api-v1.1 web-v1.1");
    assert_has!(repo.report("delivery?range=all"), {
        "services": [{"name": "api", "pulls": 1, "lead_time": 10 * HOUR}, {"name": "web", "pulls": 1, "lead_time": 30 * HOUR}],
        "suggested_services": [],
    });
}

#[test]
fn pre_releases_stray_tags_and_staging_ship_nothing() {
    let graph =
        Graph::of(["a b c"]).tag("v1.0", "a", 1).tag("v1.1-rc1", "b", 5).tag("nightly", "c", 6);
    let repo =
        repo(one_each("a b c")).shipping(graph.tag("v1.1", "c", 9).deploy_to("staging", "c", 7));
    assert_eq!(repo.shipped(3), "v1.0 v1.1 v1.1");
    assert_has!(repo.service(), {"ships_by": "release", "shipments": 2});
}

#[test]
fn with_no_sign_of_a_failure_there_is_no_rate_and_a_late_fix_blames_nothing() {
    let graph = Graph::of(["a b"]).deploy("a", 2).deploy("b", 2 + 15 * 24);
    let repo = repo([landed(1, "a", 1), landed(2, "b", 3).label(0, "hotfix")]).shipping(graph);
    assert_has!(repo.service(), {"failed": null, "change_fail_rate": null, "recovery_time": null, "rework_rate": null});
}

#[test]
fn a_shipment_fails_once_however_many_fixes_it_needs() {
    let repo = repo([
        landed(1, "b", 1).titled("Add a cache"),
        landed(2, "c", 11).titled("Revert \"Add a cache\"").opened(&hour(0.5)),
        landed(3, "d", 12).head("hotfix/cache"),
    ]);
    let repo = repo.shipping(
        Graph::of(["a b c d e"]).deploy("a", 0).deploy("b", 10).deploy("d", 13).deploy("e", 20),
    );
    assert_has!(repo.service(), {
        "failed": 1, "change_fail_rate": 0.25, "rework_rate": 0.25, "recovery_time": 3 * HOUR,
        "history": [{}, {"fixes": "revert"}, {"failed": "revert", "fixed_by": {"id": "13"}}, {}],
    });
}

#[test]
fn a_rollback_is_a_failure_but_a_retry_and_a_roll_forward_are_not() {
    let graph = Graph::of(["a b"])
        .deploy("a", 3)
        .deploy("a", 4)
        .deploy("b", 10)
        .deploy("a", 12)
        .deploy("b", 20);
    let repo = repo(one_each("a b")).shipping(graph);
    assert_eq!(repo.shipped(2), "3 10");
    let service = repo.service();
    assert_eq!(column(&service["history"], "failed"), json!([null, null, "rollback", null, null]));
    assert_has!(service, {"change_fail_rate": 0.2, "recovery_time": 2 * HOUR, "pulls": 1});
}

#[test]
fn work_that_was_rolled_back_says_so_and_when_it_came_back() {
    // The fix `x` starts from before `b`, so only `c` brings `b` back.
    let graph = Graph::of(["a b c", "a x"]).deploy("a", 3).deploy("b", 10).deploy("a", 12);
    let repo = repo(one_each("a b")).shipping(graph.deploy("x", 14));
    assert_has!(repo.pull(1), {"rolled_back": null, "shipped_again": null});
    assert_has!(repo.pull(2), {"shipped": {"id": "10"}, "rolled_back": {"id": "12"}, "shipped_again": null});
    let repo = repo.shipping(Graph::default().deploy("c", 20));
    assert_has!(repo.pull(2), {"shipped_again": {"id": "20"}});
    let page = repo.site.says(&format!("/repos/{}/pulls/2", repo.name));
    let places = ["shipped it", "rolled it back", "shipped it again"].map(|did| page.find(did));
    assert!(places[0].is_some() && places.is_sorted(), "{page}");
}

#[test]
fn a_shipment_counts_what_its_page_lists_whatever_the_filter() {
    let repo = repo(one_each("a b c")).shipping(Graph::of(["a b c"]).deploy("a", 5).deploy("c", 9));
    let services = repo.report("delivery?label=bug&range=all")["services"].take();
    assert_has!(services[0]["history"], [{"pulls": 0, "all_pulls": 2}, {"pulls": 0, "all_pulls": 1}]);
}

#[test]
fn a_moved_or_deleted_tag_corrects_the_figures() {
    let repo = repo(one_each("a b c"))
        .shipping(Graph::of(["a b c"]).tag("v1.0", "a", 5).tag("v1.1", "c", 9));
    assert_eq!(repo.shipped(3), "v1.0 v1.1 v1.1");
    let repo = repo.shipping(Graph::default().tag("v1.0", "a", 5).tag("v1.1", "b", 9));
    assert_eq!(repo.shipped(3), "v1.0 v1.1 -");
    assert_eq!(repo.shipping(Graph::default().tag("v1.1", "b", 9)).shipped(3), "v1.1 v1.1 -");
}

#[test]
fn commits_without_a_pull_request_are_counted() {
    let repo =
        repo([landed(1, "c", 1)]).shipping(Graph::of(["a b c d"]).deploy("a", 0).deploy("d", 9));
    assert_has!(repo.service()["history"], [{"pulls": 1, "direct_commits": 2}, {"direct_commits": null}]);
}

#[test]
fn a_deployment_may_come_before_its_commit_and_its_pull_request() {
    let repo = shared().repo().shipping(Graph::default().deploy("c", 9)).with(one_each("a b"));
    let repo = repo.shipping(Graph::of(["a b"]));
    assert_has!(repo.service(), {"unshipped": 0, "unknown": [{"cause": "incomplete", "pulls": 2}]});
    let mut last = Graph::of(["b c"]);
    last.0.commits.remove(0);
    assert_eq!(repo.shipping(last).shipped(2), "9 9");
}

#[test]
fn pages_comparisons_and_the_past_know_of_releases() {
    let v1 = milestone(1, "One");
    let pulls = [
        landed(1, "b", 1).label(0, "bug").approve(0.5, "bo").join(0, &v1),
        landed(2, "c", 2).join(0, &v1),
    ];
    let graph = Graph::of(["a b c"]).tag("v1.0", "a", 0).tag("v1.1", "b", 100);
    let repo = shared().lone_repo().with_milestones(&[v1]).with(pulls).shipping(graph);
    let (site, name) = (repo.site, &repo.name);
    assert!(site.says(&format!("/repos/{name}/pulls/1")).contains("v1.1"));
    let page = site.says(&format!("/repos/{name}/releases/v1.1"));
    assert!(
        page.contains("Change 1") && !page.contains("Change 2") && page.contains("bo"),
        "{page}"
    );
    let notes = site.text(&format!("/repos/{name}/releases/v1.1.md"));
    assert!(notes.contains("## Fixes\n\n- Change 1") && notes.contains("ana"), "{notes}");
    assert_eq!(site.get(&format!("/repos/{name}/releases/v9.9")).status, 404);
    assert_has!(site.json(&format!("/api/v1/repos/{name}/milestones/1"))["unshipped"], [{"number": 2}]);

    let brief = site.says(&format!("/brief?repo={name}&from=2025-03-03&to=2025-03-09"));
    assert!(
        brief.contains("2 releases and a median lead time of 4.2 d. 1 change has not shipped."),
        "{brief}"
    );
    let compared = site
        .text(&format!("/api/v1/compare?range=all&repo={name}&metric=time_to_ship&group=release"));
    assert!(compared.contains("v1.1") && compared.contains(&(99 * HOUR).to_string()), "{compared}");
    assert!(site.text(&format!("/badges/lead_time.svg?range=all&repo={name}")).contains("4.2"));
    assert_has!(repo.report("delivery?range=all&as_of=2025-03-04")["services"], [{"shipments": 1, "unshipped": 2}]);
}

#[test]
fn shipments_are_in_the_sql_view_and_the_export_and_go_with_their_repository() {
    let site = Site::new("");
    let graph = Graph::of(["a b"]).tag("v1.0", "a", 3).deploy("a", 4).deploy("b", 5);
    let before = site.repo_named("acme/api").with(one_each("a b")).shipping(graph).service();
    let (other, folder) = (Site::new(""), tempfile::tempdir().unwrap());
    let export = folder.path().join("export.jsonl");
    block_on(site.test.cli().args(["export", "--out"]).arg(&export).run()).success();
    block_on(other.test.cli().arg("import").arg(&export).run()).success();
    assert_eq!(other.repo_named("acme/api").service(), before);

    let counts = |test: &TestDb| {
        let sql = "SELECT (SELECT count(*) FROM v1_shipments), (SELECT count(*) FROM commits), count(*) FROM deployments";
        block_on(sqlx::query_as::<_, (i64, i64, i64)>(sql).fetch_one(test.db.primary())).unwrap()
    };
    assert_eq!(counts(&other.test), (3, 2, 2));
    block_on(other.test.cli().args(["forget", "repo", "acme/api"]).run()).success();
    assert_eq!(counts(&other.test), (0, 0, 0));
}
