//! The SQL views are a promise: their columns, and that they agree with the API.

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
    assert_eq!(views.len(), 3);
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
