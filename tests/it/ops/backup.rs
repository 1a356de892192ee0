//! `export`, and `import` of what it wrote.

use std::fs;

use super::fixtures::{History, contents, export, freeze, only_line, reports};
use crate::support::{TestDb, shared};

const SETTINGS: &str = "approval_patterns = ['^ACK']
[teams]
pair = ['amara-okafor', 'someone-else']
[bots]
acme-previews = 'ci'
[working_hours]
timezone = 'Asia/Tokyo'";

#[tokio::test]
async fn an_export_imported_into_an_empty_database_gives_identical_replies() {
    let (source, copy, history) =
        tokio::join!(TestDb::new(), TestDb::new(), History::generate(150));
    // A gap in the repositories' ids, as `forget` leaves.
    sqlx::query("SELECT setval('repos_id_seq', 5)").execute(source.db.primary()).await.unwrap();
    let original = source.cli().config(SETTINGS).arg(&history.path).serve().await;
    let link = freeze(&original, "reviewer-load", "range=all").await;

    source.cli().args(["token", "create", "ci", "--repo", "acme/api"]).run().await.success();

    let file = history.path.with_file_name("backup.jsonl.gz");
    let exported = source.cli().args(["export", "--out"]).arg(&file).run().await.success();
    assert!(exported.stdout.starts_with("Exported 150 pull requests"));
    let import = async || copy.cli().arg("import").arg(&file).run().await.success().stdout;
    assert!(import().await.contains("150 new"));
    // With no settings file, the facts can only match if the settings came along.
    assert_eq!(contents(&copy.db).await, contents(&source.db).await);

    let tokens = async |test: &TestDb| test.cli().args(["token", "list"]).run().await.stdout;
    assert!(tokens(&copy).await.contains("acme/api"));
    assert_eq!(tokens(&copy).await, tokens(&source).await);

    let restored = copy.cli().config(SETTINGS).serve().await;
    assert_eq!(reports(&restored).await, reports(&original).await);
    assert_eq!(
        restored.text(&format!("{link}.csv")).await,
        original.text(&format!("{link}.csv")).await
    );
    assert!(import().await.contains("0 new, 0 updated, 150 unchanged"));
    let again = history.import(copy.cli()).run().await.success().stdout;
    assert!(again.contains("0 new, 0 updated, 150 unchanged"), "{again}");
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn real_history_and_saved_pages_survive_the_round_trip() {
    let (source, copy) = tokio::join!(TestDb::new(), TestDb::new());
    let inputs = [shared("data/bitcoin-gui.tar.gz"), shared("pages")];
    source.cli().arg("import").args(inputs).run().await.success();
    let folder = tempfile::tempdir().unwrap();
    let (file, text) = (folder.path().join("backup"), export(&source).await);
    fs::write(&file, &text).unwrap();
    copy.cli().arg("import").arg(&file).run().await.success();

    assert!(contents(&copy.db).await == contents(&source.db).await);
    let sorted =
        |text: &str| std::collections::BTreeSet::from_iter(text.lines().map(str::to_owned));
    assert!(sorted(&export(&copy).await) == sorted(&text));
}

#[tokio::test]
async fn an_export_merges_into_a_database_that_has_other_history() {
    let (source, target, whole) = tokio::join!(TestDb::new(), TestDb::new(), TestDb::new());
    let history = History::generate(60).await;
    let mut files =
        Vec::from_iter(fs::read_dir(&history.path).unwrap().map(|it| it.unwrap().path()));
    files.sort();
    // Both give the id 1 to a repository, and not to the same one.
    source.cli().arg("import").args(&files[1..]).run().await.success();
    target.cli().arg("import").arg(&files[0]).run().await.success();
    history.import(whole.cli()).run().await.success();

    let file = history.path.with_file_name("backup");
    fs::write(&file, export(&source).await).unwrap();
    target.cli().arg("import").arg(&file).run().await.success();
    assert_eq!(contents(&target.db).await, contents(&whole.db).await);
}

#[tokio::test]
async fn what_was_revoked_stays_revoked_in_whichever_order_exports_are_imported() {
    let source = TestDb::new().await;
    let folder = tempfile::tempdir().unwrap();
    let [older, newer] = ["older", "newer"].map(|name| folder.path().join(name));
    let run = async |test: &TestDb, line: &str| {
        test.cli().args(line.split(' ')).run().await.success().stdout
    };
    run(&source, "token create leaked").await;
    run(&source, "token create kept").await;
    let link = "INSERT INTO share_links VALUES ('leaked', 'digest', 'queue', '', '{}', 1, 'bob')";
    sqlx::query(link).execute(source.db.primary()).await.unwrap();
    fs::write(&older, export(&source).await).unwrap();
    run(&source, "token revoke leaked").await;
    run(&source, "share revoke leaked").await;
    fs::write(&newer, export(&source).await).unwrap();

    for order in [[&older, &newer], [&newer, &older]] {
        let target = TestDb::new().await;
        for file in order {
            target.cli().arg("import").arg(file).run().await.success();
        }
        let in_force = run(&target, "token list").await + &run(&target, "share list").await;
        assert!(in_force.contains("kept") && !in_force.contains("leaked"), "{in_force}");
    }
}

#[tokio::test]
async fn a_damaged_export_is_refused_and_changes_nothing() {
    let (source, target, history) =
        tokio::join!(TestDb::new(), TestDb::new(), History::generate(20));
    history.import(source.cli()).run().await.success();
    let text = export(&source).await;
    let lines = Vec::from_iter(text.lines());
    let without = |index: usize| [&lines[..index], &lines[index + 1..]].concat().join("\n");
    let row = |table| format!(r#"{{"row":{{"table":"{table}","columns":{{"id\"; --":1}}}}}}"#);
    let cases = [
        (text[..text.len() - 100].to_owned(), "cut off in line"),
        (without(lines.len() - 1), "cut off after line"),
        (without(lines.len() - 2), "entries"),
        (without(3), "is not listed"),
        (text.replacen(r#"export":"#, r#"export":9"#, 1), "has format 9"),
        (text.replacen(r#""kind":"pull""#, r#""kind":7"#, 1), ", at column"),
        (text.replacen(lines[4], &row("state"), 1), "line 5: there is no table"),
        (text.replacen(lines[4], &row("frozen_links"), 1), "does not exist"),
        (text.repeat(2), "more follows the export's end"),
    ];
    let file = history.path.with_file_name("damaged.jsonl");
    for (damaged, cause) in cases {
        fs::write(&file, damaged).unwrap();
        let stdout = target.cli().arg("import").arg(&file).run().await.failure().stdout;
        assert!(stdout.contains("damaged.jsonl") && stdout.contains(cause), "{cause}: {stdout}");
    }
    assert!(contents(&target.db).await.is_empty());

    let resaved = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    fs::write(&file, resaved).unwrap();
    target.cli().arg("import").arg(&file).run().await.success();
    assert_eq!(contents(&target.db).await, contents(&source.db).await);

    let onto_folder =
        source.cli().args(["export", "--out"]).arg(&history.path).run().await.failure();
    assert!(only_line(&onto_folder.stderr).ends_with("it is not an ordinary file"));
}
