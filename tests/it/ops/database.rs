use crate::support::TestDb;

#[tokio::test]
async fn connections_are_set_up_for_reports() {
    let test = TestDb::new().await;
    let settings: (String, String, String) = sqlx::query_as(
        "SELECT current_setting('jit'), current_setting('plan_cache_mode'), lower('ÉCOLE')",
    )
    .fetch_one(test.db.replica())
    .await
    .unwrap();
    assert_eq!(settings, ("off".into(), "force_custom_plan".into(), "école".into()));
}
