//! The `import` command, from files to what is stored.

use std::fs;

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::saved_pages::{action, page};
use super::{BACKUP, HTML, LISTS, PAGE, at, backup, gzip, tar};
use crate::support::TestDb;

async fn import(test: &TestDb, files: &[(&str, &[u8])]) -> crate::support::Output {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let names = files.iter().map(|(name, _)| name);
    test.cli().current_dir(folder.path()).arg("import").args(names).run().await
}

/// Every stored event, as "kind at actor".
async fn stored_events(test: &TestDb) -> Vec<String> {
    let query = "SELECT concat_ws(' ', kind, to_char(at AT TIME ZONE 'UTC', 'HH24:MI'), login)
        FROM events LEFT JOIN actors ON actors.id = actor_id ORDER BY number, position";
    sqlx::query_scalar(query).fetch_all(test.db.primary()).await.unwrap()
}

#[tokio::test]
async fn it_counts_what_was_new_updated_unchanged_and_refused() {
    let test = TestDb::new().await;
    let [one, two, three] = [1, 2, 3].map(|number| backup(number, |_| {}));
    let archive = gzip(tar(&[("1.json", one.as_bytes()), ("2.json", two.as_bytes())]));
    let first = import(&test, &[("a.tar.gz", &archive)]).await.success();
    assert_eq!(first.stdout, "Pull requests: 2 new, 0 updated, 0 unchanged. Files: 0 refused.\n");

    let retitled = backup(2, |b| {
        (b["pull"]["title"], b["pull"]["updated_at"]) =
            ("New".into(), "2026-03-03T00:00:00Z".into());
    });
    let cut = backup(4, |_| {});
    let files = [
        ("1", &*one),
        ("cut", &cut[..cut.len() - 2]),
        ("2", &retitled),
        ("none", ""),
        ("3", &three),
    ];
    let second = import(&test, &files.map(|(name, text)| (name, text.as_bytes()))).await.failure();
    let report = second.stdout + &second.stderr;
    for expected in [
        "refused: cut: line 1, column ",
        "refused: none: line 1, column 1: the file is empty",
        "Pull requests: 1 new, 1 updated, 1 unchanged. Files: 2 refused.",
    ] {
        assert!(report.contains(expected), "{report}");
    }
    assert_eq!(stored_events(&test).await.len(), 3 * 14);
}

#[tokio::test]
async fn rest_lists_give_one_result_in_either_order_and_say_what_they_lack() {
    let lists = Vec::from_iter(LISTS.lines());
    for lists in [lists.clone(), lists.into_iter().rev().collect()] {
        let (test, mut said) = (TestDb::new().await, String::new());
        for list in lists {
            said += &import(&test, &[("list.json", list.as_bytes())]).await.success().stdout;
        }
        assert_eq!(
            stored_events(&test).await,
            [
                "commented 09:30 cy",
                "review_requested 10:00 ana",
                "line_commented 10:55 bo",
                "reviewed 11:00 bo"
            ]
        );
        assert!(said.contains("lack the review requests of 1 pull request:"), "{said}");
    }
}

#[tokio::test]
async fn a_saved_page_adds_no_second_copy_of_what_an_exact_source_lists() {
    for page in [PAGE.replace("Mar 4", "Mar 2").replace("Mar 3", "Mar 2"), HTML.into()] {
        let test = TestDb::new().await;
        import(&test, &[("page", page.as_bytes())]).await.success();
        import(&test, &[("exact", BACKUP.as_bytes())]).await.success();
        let events = stored_events(&test).await;
        for once in
            ["committed 08:00", "commented 09:03 ci[bot]", "reviewed 11:00 bo", "merged 15:00 bo"]
        {
            let (kind, _) = once.split_once(' ').unwrap();
            let alike = events.iter().filter(|e| e.starts_with(kind) && !e.contains("14:00"));
            assert_eq!(Vec::from_iter(alike), [once]);
        }
    }
}

#[tokio::test]
async fn a_pages_guess_counts_from_the_day_after_an_exact_timeline_ends() {
    // On a page, this change of title looks like a close.
    let retitled = backup(7, |b| {
        b["pull"]["state"] = "open".into();
        for field in ["closed_at", "merged_at", "merged_by"] {
            b["pull"][field] = Value::Null;
        }
        b["events"] = json!([{ "event": "renamed", "created_at": at("15:00") }]);
    });
    for (day, state) in [("Mar 2, 2026", "open"), ("Mar 3, 2026", "closed")] {
        let page = page(&[action("ana", &[], day)], &[]);
        for order in [[&page, &retitled], [&retitled, &page]] {
            let test = TestDb::new().await;
            for file in order {
                import(&test, &[("file", file.as_bytes())]).await.success();
            }
            let stored = sqlx::query_scalar::<_, String>("SELECT state FROM pull_facts");
            assert_eq!(stored.fetch_one(test.db.primary()).await.unwrap(), state, "{day}");
        }
    }
}

#[tokio::test]
async fn each_event_of_the_longest_timeline_finds_its_twin() {
    const ROUNDS: i64 = 4_000;
    // One copy lacks the comments' ids and the team's name, and dates every commit alike.
    let copy = |is_full: bool| {
        let round = |index: i64| {
            let time = at("09:00") + TimeDelta::seconds(index);
            let (id, team) = is_full.then(|| (index + 1, json!({ "slug": "core" }))).unzip();
            let date = if is_full { time } else { at("08:00") };
            [
                json!({ "event": "committed", "sha": format!("{index:x}"), "committer": { "date": date } }),
                json!({ "event": "commented", "id": id, "user": { "login": "bo" }, "created_at": time }),
                json!({ "event": "review_requested", "requested_team": team, "created_at": time }),
                json!({ "event": "labeled", "label": { "name": "bug" }, "created_at": time }),
                json!({ "event": "head_ref_force_pushed", "created_at": time }),
            ]
        };
        backup(7, |b| {
            (b["events"], b["comments"]) = ((0..ROUNDS).flat_map(round).collect(), json!([]))
        })
    };
    let test = TestDb::new().await;
    import(&test, &[("thin", copy(false).as_bytes())]).await.success();
    import(&test, &[("full", copy(true).as_bytes())]).await.success();
    let counts = sqlx::query_scalar::<_, i64>("SELECT count(*) FROM events GROUP BY kind");
    assert_eq!(counts.fetch_all(test.db.primary()).await.unwrap(), [ROUNDS; 5]);
}

#[tokio::test]
async fn a_bad_repo_option_is_named() {
    let test = TestDb::new().await;
    let output = test.cli().args(["import", "--repo", "just-a-name", "."]).run().await.failure();
    assert!(output.stderr.contains("--repo") && output.stderr.contains("just-a-name"));
}
