//! `forget repo` and `forget person`.

use std::fs;

use super::fixtures::{History, contents, export, freeze, only_line};
use crate::support::{Server, TestDb};

const PERSON: &str = "amara-okafor";

/// Every table that holds `text` anywhere, in any case.
async fn tables_holding(test: &TestDb, text: &str) -> Vec<String> {
    sqlx::query_scalar(
        "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()
         AND query_to_xml(format('TABLE %I', tablename), false, false, '')::text ILIKE '%' || $1 || '%'",
    )
    .bind(text)
    .fetch_all(test.db.primary())
    .await
    .unwrap()
}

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
    let server = test.cli().arg(&history.path).serve().await;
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
