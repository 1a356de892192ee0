//! The SQL views are a promise: their columns, and that they agree with the API.

use serde_json::{Value, json};
use sqlx::AssertSqlSafe;

use super::fixtures::History;
use crate::support::TestDb;

#[tokio::test]
async fn the_views_have_the_documented_columns() {
    let test = TestDb::new().await;
    let views: Vec<(String, Vec<String>)> = sqlx::query_as(
        "SELECT table_name::text, array_agg(column_name::text) FROM information_schema.columns
         WHERE table_name LIKE 'v1\\_%' GROUP BY 1",
    )
    .fetch_all(test.db.primary())
    .await
    .unwrap();
    let manual = include_str!("../../../docs/operations.md");
    assert_eq!(views.len(), 4);
    for (view, mut columns) in views {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{view}`"))).unwrap();
        let mut documented = Vec::from_iter(row.split('`').skip(3).step_by(2));
        documented.sort();
        columns.sort();
        assert_eq!(columns, documented, "{view}");
    }
}

#[tokio::test]
async fn the_views_agree_with_the_api() {
    let (test, history) = (TestDb::new().await, History::generate(200).await);
    let server = test.cli().arg(&history.path).serve().await;
    let (merged, median, first_review, untitled): (i64, f64, f64, i64) = sqlx::query_as(
        "SELECT count(*), percentile_cont(0.5) WITHIN GROUP (ORDER BY time_to_merge),
                percentile_cont(0.5) WITHIN GROUP (ORDER BY first_review),
                count(*) FILTER (WHERE title IS NULL OR author IS NULL)
         FROM v1_pull_requests WHERE merged_at IS NOT NULL AND owner IS NOT NULL",
    )
    .fetch_one(test.db.primary())
    .await
    .unwrap();
    let report = server.json("/api/v1/time-to-merge?range=all").await;
    assert!(merged > 50 && untitled == 0);
    assert_eq!(report["merged"], merged);
    for (figure, expected) in [("time_to_merge", median), ("first_review", first_review)] {
        assert!((report[figure]["p50"].as_f64().unwrap() - expected).abs() < 1.0, "{figure}");
    }

    let busiest = server.json("/api/v1/reviewers?range=all").await["reviewers"][0].take();
    let counts: (i64, i64) = sqlx::query_as(
        "SELECT (SELECT count(*) FROM v1_reviews WHERE reviewer = $1),
                (SELECT count(*) FROM v1_review_requests WHERE reviewer = $1)",
    )
    .bind(busiest["login"].as_str())
    .fetch_one(test.db.primary())
    .await
    .unwrap();
    assert_eq!(
        (busiest["reviews"].as_i64(), busiest["requests"].as_i64()),
        (Some(counts.0), Some(counts.1))
    );
}

async fn rows_as_json(test: &TestDb, sql: &str) -> Vec<Value> {
    let sql = AssertSqlSafe(format!("SELECT to_jsonb(found) FROM ({sql}) found"));
    sqlx::query_scalar(sql).fetch_all(test.db.primary()).await.unwrap()
}

#[tokio::test]
async fn each_row_of_the_view_has_the_dimensions_and_times_of_the_api() {
    let (test, history) = (TestDb::new().await, History::generate(200).await);
    let moved = "memberships = [{team = 'new', person = 'amara-okafor', from = 2020-01-01}]";
    let server = test.cli().config(moved).arg(&history.path).serve().await;
    let listed = server.json("/api/v1/pulls?range=all&limit=1000").await["pulls"].take();
    let rows = rows_as_json(&test, "TABLE v1_pull_requests").await;
    assert_eq!(rows.len(), 200);
    for row in rows {
        let is_same = |it: &&Value| it["repo"] == row["repo"] && it["number"] == row["number"];
        let pull = listed.as_array().unwrap().iter().find(is_same).unwrap();
        assert_eq!((&row["team"], &row["rounds"]), (&pull["team"], &pull["rounds"]), "{row}");
        for name in ["head", "size", "kind", "oversight", "contributor", "affiliation"] {
            assert_eq!(row[name], pull["dimensions"][name][0], "{name} of {row}");
        }
        for (name, seconds) in pull["stage_times"].as_object().unwrap() {
            assert_eq!(row[name], *seconds, "{name} of {row}");
        }
    }
}

#[tokio::test]
async fn the_grafana_dashboard_shows_the_figures_of_the_api() {
    let (test, history) = (TestDb::new().await, History::generate(300).await);
    let server = test.cli().arg(&history.path).serve().await;
    let dashboard: Value =
        serde_json::from_str(include_str!("../../../docs/grafana.json")).unwrap();
    let mut picks = Vec::new();
    for variable in &dashboard["templating"]["list"].as_array().unwrap()[1..] {
        let first = rows_as_json(&test, variable["query"].as_str().unwrap()).await.remove(0);
        picks
            .push(first.as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned());
    }
    for (repo, team) in [("*", "*"), (&picks[0], "*"), ("*", &picks[1])] {
        let mut shown = json!({});
        for panel in dashboard["panels"].as_array().unwrap() {
            // As Grafana fills them in.
            let sql = panel["targets"][0]["rawSql"]
                .as_str()
                .unwrap()
                .replace("$__timeFilter(merged_at)", "merged_at BETWEEN '2000-01-01' AND now()")
                .replace("${repo:sqlstring}", &format!("'{repo}'"))
                .replace("${team:sqlstring}", &format!("'{team}'"));
            let rows = rows_as_json(&test, &sql).await;
            assert!(!rows.is_empty(), "{sql}");
            shown[panel["title"].as_str().unwrap()] = rows.into();
        }
        let filter = format!("repo={repo}&team={team}").replace("repo=*", "").replace("team=*", "");
        let report = server.json(&format!("/api/v1/compare?range=all&sort=name&{filter}")).await;
        let queue =
            server.json(&format!("/api/v1/pulls?range=all&waiting_on=reviewers&{filter}")).await;
        let (all, first_team) = (&report["overall"], &report["groups"][0]["figures"]);
        for (in_grafana, in_the_api) in [
            (&shown["Merged"][0]["Merged"], &all["merged"]["value"]),
            (&shown["Median time to merge"][0]["Time to merge"], &all["time_to_merge"]["value"]),
            (&shown["Median first response"][0]["First response"], &all["first_response"]["value"]),
            (&shown["Open and waiting on reviewers"][0]["Waiting"], &queue["total"]),
            (&shown["Teams"][0]["Time to merge"], &first_team["time_to_merge"]["value"]),
        ] {
            assert_eq!(in_grafana.as_f64().unwrap(), in_the_api.as_f64().unwrap(), "{filter}");
        }
    }
}
