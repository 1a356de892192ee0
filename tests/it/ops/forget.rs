//! `forget repo` and `forget person`.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::{History, contents, export, freeze, only_line, tables_holding};
use crate::support::{Server, TestDb};
use crate::sync::story::Story;

const PERSON: &str = "amara-okafor";

/// Stores a share link over every repository.
async fn share(test: &TestDb, id: &str, maker: &str, query: &str) {
    let insert = "INSERT INTO share_links
                  SELECT $1, $1, 'time-to-merge', $3, array_agg(id), 1, $2 FROM repos";
    sqlx::query(insert).bind(id).bind(maker).bind(query).execute(test.db.primary()).await.unwrap();
}

async fn shares_in_force(test: &TestDb) -> Vec<String> {
    let list = test.cli().args(["share", "list"]).run().await.success().stdout;
    list.lines().skip(1).map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

/// Each reviewer's login and count of reviews.
async fn reviewers(server: &Server) -> Vec<(String, u64)> {
    let report = server.json("/api/v1/reviewers?range=all").await;
    let rows = report["reviewers"].as_array().unwrap().iter();
    rows.map(|row| (row["login"].as_str().unwrap().into(), row["reviews"].as_u64().unwrap()))
        .collect()
}

#[tokio::test]
async fn a_forgotten_repository_leaves_no_trace_and_the_others_untouched() {
    let (test, history) = (TestDb::new().await, History::generate(90).await);
    let server = test.cli().arg(&history.path).serve().await;
    let mut expected = contents(&test.db).await;
    expected.retain(|(repo, _), _| repo != "acme/api");
    let other = &expected.keys().next().unwrap().0;
    let showing = freeze(&server, "time-to-merge", "range=all").await;
    let not_showing = freeze(&server, "time-to-merge", &format!("range=all&repo={other}")).await;
    assert_eq!(server.status("/api/v1/pulls?repo=acme/api").await, 200);

    share(&test, "named", "bob", "range=all&repo=acme/api").await;
    share(&test, "kept", "bob", "range=all").await;

    let output = test.cli().args(["forget", "repo", "ACME/api"]).run().await.success();
    assert!(output.stdout.contains("Frozen links withdrawn: 1"), "{}", output.stdout);
    assert_eq!(server.status("/api/v1/pulls?repo=acme/api").await, 404);
    assert_eq!((server.status(&showing).await, server.status(&not_showing).await), (404, 200));
    assert_eq!(contents(&test.db).await, expected);
    assert_eq!(tables_holding(&test, "acme/api").await, [""; 0]);
    assert_eq!(shares_in_force(&test).await, ["kept"]);
    let orphans = "SELECT count(*) FROM events WHERE repo_id NOT IN (SELECT id FROM repos)";
    assert_eq!(
        sqlx::query_scalar::<_, i64>(orphans).fetch_one(test.db.primary()).await.unwrap(),
        0
    );

    let again = test.cli().args(["forget", "repo", "acme/api"]).run().await.failure();
    assert_eq!(only_line(&again.stderr), "error: no repository acme/api is stored");
}

#[tokio::test]
async fn a_forgotten_person_stays_anonymous_through_every_later_import() {
    let (test, history) = (TestDb::new().await, History::generate(120).await);
    // A restore of share links shows that people have signed in, which closes any other server.
    let server = test.cli().arg("--public").arg(&history.path).serve().await;
    let reviews = reviewers(&server).await.into_iter().find(|row| row.0 == PERSON).unwrap().1;
    let showing = freeze(&server, "reviewer-load", "range=all").await;
    let filtered = freeze(&server, "time-to-merge", &format!("range=all&author={PERSON}")).await;
    let not_showing = freeze(&server, "time-to-merge", "range=all").await;
    share(&test, "made", PERSON, "range=all").await;
    share(&test, "named", "bob", &format!("author={PERSON}")).await;
    share(&test, "mentioned", "bob", &format!("reviewer=%40{PERSON}")).await;
    share(&test, "kept", "bob", "range=all").await;
    let sign_in = "INSERT INTO sessions VALUES ('digest', 1, $1, now(), '', '{}', now(), '', '')";
    sqlx::query(sign_in).bind(PERSON).execute(test.db.primary()).await.unwrap();
    let earlier_export = history.path.with_file_name("earlier");
    fs::write(&earlier_export, export(&test).await).unwrap();
    let figures =
        async || server.json("/api/v1/time-to-merge?range=all").await["first_review"].take();
    let before = figures().await;

    test.cli().args(["forget", "person", "@Amara-Okafor"]).run().await.success();
    let anonymised = contents(&test.db).await;
    for source in [None, Some(&history.path), Some(&earlier_export)] {
        if let Some(source) = source {
            test.cli().arg("import").arg(source).run().await.success();
        }
        assert_eq!(tables_holding(&test, PERSON).await, [""; 0], "after {source:?}");
        assert_eq!(shares_in_force(&test).await, ["kept"]);
        let mut rows = reviewers(&server).await;
        rows.retain(|row| row.0.starts_with("anonymous."));
        assert_eq!(Vec::from_iter(rows.iter().map(|row| row.1)), [reviews]);
        assert_eq!(figures().await, before);
        assert_eq!(contents(&test.db).await, anonymised);
        let statuses = tokio::join!(
            server.status(&showing),
            server.status(&filtered),
            server.status(&not_showing)
        );
        assert_eq!(statuses, (404, 404, 200));
    }

    // An export carries the decision to a database that still knows them.
    let elsewhere = TestDb::new().await;
    let later_export = history.path.with_file_name("later");
    fs::write(&later_export, export(&test).await).unwrap();
    for source in [&history.path, &later_export, &history.path] {
        elsewhere.cli().arg("import").arg(source).run().await.success();
    }
    assert_eq!(tables_holding(&elsewhere, PERSON).await, [""; 0]);
    assert_eq!(contents(&elsewhere.db).await, anonymised);

    let forget = async |login| test.cli().args(["forget", "person", login]).run().await;
    assert!(forget(PERSON).await.success().stdout.contains("already forgotten"));
    for (login, cause) in
        [("nobody", "nobody called"), ("ghost", "anonymous already"), ("dependabot[bot]", "a bot")]
    {
        assert!(only_line(&forget(login).await.failure().stderr).contains(cause), "{login}");
    }
}

/// Imports a pull request by each of these accounts, each a day after the one before.
async fn import_by(test: &TestDb, first: i64, authors: &[(&str, Option<i64>)]) {
    let pull = |(number, (login, id)): (i64, &(&str, Option<i64>))| {
        let author = json!({"login": login, "id": id, "type": "User"});
        Value::from(Story::pull(number, login, number * 24).set("user", author))
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, Value::from_iter((first..).zip(authors).map(pull)).to_string()).unwrap();
    test.cli().arg("import").arg(file.path()).run().await.success();
}

/// Each pull request's author, with a dash for an anonymous one.
async fn authors(test: &TestDb) -> String {
    let sql = "SELECT string_agg(regexp_replace(author, '^anonymous.*', '-'), ' ' ORDER BY number)
               FROM v1_pull_requests";
    sqlx::query_scalar(sql).fetch_one(test.db.primary()).await.unwrap()
}

#[tokio::test]
async fn whoever_has_or_later_takes_a_forgotten_persons_login_is_somebody_else() {
    let test = TestDb::new().await;
    import_by(&test, 1, &[("sam", Some(111)), ("samuel", Some(111)), ("sam", Some(222))]).await;
    let output = test.cli().config("").args(["forget", "person", "samuel"]).run().await.success();
    let account = "Account: samuel (id:111 on github.com, formerly sam)";
    assert!(output.stdout.contains(account), "{}", output.stdout);
    assert_eq!(authors(&test).await, "- - sam");

    import_by(&test, 4, &[("sam", Some(222)), ("samuel", Some(333)), ("renamed", Some(111))]).await;
    import_by(&test, 7, &[("sam", None)]).await;
    assert_eq!(authors(&test).await, "- - sam sam samuel - sam");
    let restored = TestDb::new().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, export(&test).await).unwrap();
    restored.cli().arg("import").arg(file.path()).run().await.success();
    assert_eq!(authors(&restored).await, authors(&test).await);
}

#[tokio::test]
async fn one_account_is_forgotten_at_a_time_and_one_known_by_login_is_recognised_later() {
    let test = TestDb::new().await;
    let seen =
        [("kim", Some(1)), ("kim", Some(2)), ("lee", Some(3)), ("leo", Some(3)), ("lee", Some(4))];
    import_by(&test, 1, &seen).await;
    import_by(&test, 6, &[("pat", None)]).await;
    let forget = async |name| test.cli().args(["forget", "person", name]).run().await;
    let refused = forget("kim").await.failure().stderr;
    assert!(["ambiguous", "id:1", "id:2"].iter().all(|it| refused.contains(it)), "{refused}");
    for name in ["id:2", "lee", "github.com/pat"] {
        forget(name).await.success();
    }
    assert!(forget("lee").await.success().stdout.contains("already forgotten"));
    import_by(&test, 7, &[("pat", Some(5))]).await;
    assert_eq!(authors(&test).await, "kim - leo leo - - -");
}

#[tokio::test]
async fn a_dry_run_gives_the_real_counts_and_changes_nothing() {
    let (test, history) = (TestDb::new().await, History::generate(40).await);
    history.import(test.cli()).run().await.success();
    for subject in [["person", PERSON], ["repo", "acme/api"]] {
        let (forget, before) = (|| test.cli().arg("forget").args(subject), export(&test).await);
        let dry = forget().arg("--dry-run").run().await.success().stdout;
        assert!(export(&test).await == before && dry.contains("nothing was changed"), "{dry}");
        let done = forget().run().await.success().stdout;
        let counts = |text: &str| {
            Vec::from_iter(
                text.lines().filter_map(|it| it.rsplit_once(": ")?.1.parse::<u64>().ok()),
            )
        };
        assert!(counts(&dry)[0] > 0 && counts(&dry) == counts(&done), "{dry}{done}");
    }
}

#[tokio::test]
async fn a_forgotten_person_leaves_codeowners_and_does_not_return_with_it() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let pull = Value::from(Story::pull(1, PERSON, 0));
    fs::write(folder.path().join("1.json"), pull.to_string()).unwrap();
    fs::write(folder.path().join("CODEOWNERS"), format!("* @{PERSON} @keeper")).unwrap();
    let import = || test.cli().args(["import", "--repo", "acme/web"]).arg(folder.path());
    import().run().await.success();
    test.cli().args(["forget", "person", PERSON]).run().await.success();
    assert_eq!(tables_holding(&test, PERSON).await, [""; 0]);
    import().run().await.success();
    assert_eq!(tables_holding(&test, PERSON).await, [""; 0]);
    assert_eq!(tables_holding(&test, "@keeper").await, ["code_owners"]);
}
