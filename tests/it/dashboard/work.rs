//! Kinds of work, the tracker's projects, and groups that are split.

use serde_json::{Value, json};

use super::history::pull;
use super::pages::{BUSY, assert_says, records};
use super::site::{Site, assert_has, rows};

#[test]
fn the_first_rule_that_fits_gives_the_kind_and_listed_keys_the_project() {
    let own =
        "projects = ['PAY']\n[[work]]\nkind = 'Security'\nlabels = ['cve-*']\npaths = ['/auth/']";
    let site = Site::new(own);
    let repo = site.repo().with([
        pull(1, "ana").titled("feat(api)!: PAY-12 and OPS-3"),
        pull(2, "ana").titled("feat: x").label(0, "Type: Bug").head("ana/pay-7-leak"),
        pull(3, "ana").titled("chore: UTF-8").head("fix/x"),
        pull(4, "ana").head("fix/x"),
        pull(5, "ana").changing(&[("README.md", 1), ("docs/a.png", 1)]),
        pull(6, "ana").changing(&[("README.md", 1), ("auth/a.rs", 1)]),
        pull(7, "ana").titled("fix: x").changing(&[("auth/a.rs", 1)]),
        pull(8, "ana").label(0, "bug").label(0, "CVE 2025"),
    ]);
    let values = |name: &str| {
        json!(Vec::from_iter((1..=8).map(|number| repo.pull(number)["dimensions"][name].clone())))
    };
    let kinds =
        ["feature", "fix", "maintenance", "fix", "maintenance", "other", "security", "security"];
    assert_eq!(values("work"), json!(kinds.map(|kind| [kind])));
    assert_eq!(values("project"), json!([["PAY"], ["PAY"], [], [], [], [], [], []]));
}

#[test]
fn a_button_turns_a_common_label_or_prefix_into_a_rule() {
    let site = Site::new("");
    let items = (1..=4)
        .map(|n| pull(n, "ana").label(0, "story"))
        .chain((5..=7).map(|n| pull(n, "bo").titled(&format!("infra: OPS-{n}"))));
    site.repo().with(items.chain([pull(8, "bo").titled("fix: x")]).map(|item| item.merge(1)));
    let said = [
        "7 of 8 merges unclassified",
        "4 merges have the label “story”",
        "3 merges have the prefix “infra:”",
        "a key like OPS-123",
        "not hours",
    ];
    assert_says(&site.says("/work?range=all"), &said, &[]);
    for (action, sign, value) in
        [("feature", "label", "story"), ("maintenance", "", "infra"), ("project", "", "OPS")]
    {
        let form = [("action", action), ("sign", sign), ("value", value), ("back", "/work")];
        assert!(
            site.send(site.request(reqwest::Method::POST, "/settings/suggestion").form(&form))
                .status
                < 400
        );
    }
    assert_says(
        &site.says("/work?range=all"),
        &["0 of 8 merges unclassified", "No label or prefix is common"],
        &[],
    );
    assert_has!(site.json("/charts/shares.json?range=all&group=author&sort=-name")["rows"], [
        {"key": "bo", "values": [0, 0.25, 0.75, 4]},
        {"key": "ana", "values": [1, 0, 0, 4]},
        {"key": "All together", "values": [0.5, 0.125, 0.375, 8]},
    ]);
    let table = records(
        &site.text("/compare.csv?range=all&group=author&sort=-name&split=project&metric=merged"),
        b',',
    );
    assert_eq!(
        table[1..4],
        [["bo", "", "4", "0"], ["bo", "OPS", "3", "0"], ["bo", "No project", "1", "0"]]
    );
    assert_eq!(site.get("/api/v1/compare?group=work&split=work").status, 400);
}

/// Gives how many parts there were.
pub fn assert_parts_add_up(report: &Value) -> usize {
    let wholes = rows(&report["groups"]).iter().map(|group| (&group["figures"], &group["parts"]));
    let mut found = 0;
    for (whole, parts) in wholes.chain([(&report["overall"], &report["overall_parts"])]) {
        for (metric, figure) in whole.as_object().unwrap() {
            let periods = (0..rows(&report["periods"]).len())
                .map(|period| format!("/series_counts/{period}"));
            for field in periods.chain(["/count", "/before_count"].map(str::to_owned)) {
                let count = |figure: &Value| figure.pointer(&field).unwrap().as_i64().unwrap();
                assert_eq!(
                    rows(parts).iter().map(|part| count(&part["figures"][metric])).sum::<i64>(),
                    count(figure),
                    "{metric}{field}"
                );
            }
        }
        found += rows(parts).len();
    }
    found
}

#[test]
fn the_parts_add_up_and_each_is_what_its_filter_gives() {
    let query =
        "from=2025-04-01&to=2025-05-01&group=team&metric=merged&metric=opened&metric=time_to_merge";
    let report = BUSY.json(&format!("/api/v1/compare?{query}&split=work"));
    assert!(assert_parts_add_up(&report) >= 6);
    for part in rows(&report["groups"][0]["parts"]) {
        let [team, kind] = [&report["groups"][0], part].map(|it| it["key"].as_str().unwrap());
        assert_eq!(
            BUSY.json(&format!("/api/v1/compare?{query}&team={team}&work={kind}"))["overall"],
            part["figures"]
        );
    }
}
