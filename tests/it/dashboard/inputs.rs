//! The reference inputs that once gave a wrong result, each with the right one.

use serde_json::{Value, json};
use turnaround::testing::import;

use super::pages::assert_says;
use super::site::{Site, assert_fits, block_on};
use crate::support::shared;

fn load(site: &Site, name: &str) {
    let path = shared(&format!("inputs/{name}"));
    if path.is_file() {
        return assert!(block_on(import(&site.test.db, &[path], None)).unwrap().refused.is_empty());
    }
    let mut files =
        Vec::from_iter(std::fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
    files.sort_by_key(|file| !file.ends_with("pulls.json"));
    for file in files {
        match file.extension().is_some_and(|ending| ending == "toml") {
            true => site.configure(&std::fs::read_to_string(file).unwrap()),
            false => drop(
                block_on(
                    site.test.cli().args(["import", "--repo", "example/widgets"]).arg(file).run(),
                )
                .success(),
            ),
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_gives_its_result() {
    let has = |dimension: &str, value: &str| json!({"dimensions": {dimension: [value]}});
    let is_blocked = |number: i32, by: &str| json!({"pulls": [{"number": number, "blocked_by": by, "holders": []}]});
    let no_flaky = || json!({"figures": {"flaky": {"in_share": 0}}});
    let cases: Vec<(&str, Vec<(&str, Value)>)> = vec![
        (
            "skipped-then-runs.json",
            vec![("6", json!({"after_approval": {"on_checks": 6840, "on_merger": 360}}))],
        ),
        (
            "same-name-two-workflows.json",
            vec![
                ("1", json!({"failing_checks": ["build"], "waiting_on": "author"})),
                ("checks?range=all", no_flaky()),
            ],
        ),
        ("gate-fails-on-cancel.json", vec![("checks?range=all", no_flaky())]),
        ("title-check-mended.json", vec![("checks?range=all", no_flaky())]),
        (
            "cancelled-matrix-placeholder.json",
            vec![("3", json!({"pushes": [{"time_to_green": 1800}]}))],
        ),
        (
            "ejected-and-open.json",
            vec![("10", json!({"waiting_on": "author", "waiting_since": "2025-03-03T11:00:00Z"}))],
        ),
        ("in-queue-now.json", vec![("queue", is_blocked(11, "merge_queue"))]),
        ("auto-merge-armed.json", vec![("queue", is_blocked(13, "checks"))]),
        ("outsider-cannot-merge.json", vec![("14", json!({"holders": [{"login": "rita"}]}))]),
        ("stack-child-open.json", vec![("queue?section=blocked", is_blocked(16, "parent"))]),
        (
            "stack-child-merged.json",
            vec![("18", json!({"after_approval": {"on_merger": 1800}, "parent": 17}))],
        ),
        (
            "assigned-reviewer.json",
            vec![("queue?person=rita", json!({"pulls": [{"number": 101, "people": ["rita"]}]}))],
        ),
        (
            "only-agrees.json",
            vec![
                ("102", json!({"waiting_on": "reviewers"})),
                ("103", json!({"waiting_on": "author"})),
            ],
        ),
        (
            "rename-out-of-area",
            vec![
                ("50", json!({"dimensions": {"area": ["billing", "shared"]}})),
                ("pulls?range=all&path=billing", json!({"total": 1})),
            ],
        ),
        (
            "ai-assisted-by.json",
            vec![
                ("40", has("ai", "claude")),
                ("41", has("ai", "cursor")),
                ("42", has("ai", "claude")),
                ("43", has("ai", "claude")),
            ],
        ),
        (
            "ai-other-addresses.json",
            vec![
                ("45", has("ai", "copilot")),
                ("46", has("ai", "aider")),
                ("47", has("ai", "opencode")),
            ],
        ),
        (
            "backport-by-base.json",
            vec![("34", json!({"related": [{"relation": "backport_of", "number": 33}]}))],
        ),
        (
            "member-with-no-activity",
            vec![("queue?person=tess", json!({"pulls": [{"number": 63}]}))],
        ),
        ("newcomer-in-second-repo.json", vec![("70", has("contributor", "returning"))]),
        ("escaped-brackets", vec![("51", has("code_owner", "@wendy"))]),
        (
            "superseded-update.json",
            vec![
                ("104", has("outcome", "superseded")),
                ("bots?range=all", json!({"bots": [{"merge_rate": 1}]})),
            ],
        ),
        (
            "who-closed-it.json",
            vec![
                ("106", has("outcome", "withdrawn")),
                ("107", has("outcome", "declined")),
                ("108", has("outcome", "expired")),
            ],
        ),
        (
            "two-accounts",
            vec![
                ("reviewers?range=all", json!({"reviewers": [{"pulls_reviewed": 2}]})),
                ("116", json!({"reviewed": false})),
            ],
        ),
        (
            "dropped-from-milestone.json",
            vec![("milestones", json!({"milestones": [{"closed": 4, "dropped": 3}]}))],
        ),
    ];
    for (name, looks) in cases {
        let site = Site::new("");
        load(&site, name);
        for (at, expected) in looks {
            let path = if at.parse::<i32>().is_ok() {
                format!("repos/example/widgets/pulls/{at}")
            } else {
                at.to_owned()
            };
            assert_fits(&site.json(&format!("/api/v1/{path}")), &expected, &format!("{name} {at}"));
        }
        if name.starts_with("dropped") {
            assert_says(&site.says("/milestones"), &["1 delivered"], &[]);
        }
    }
}
