//! Which alerts have fired, and have not yet cleared.

use sqlx::Result;

use super::db::Db;
use super::jobs::{self, NewJob};

/// Makes `subjects` the alert's firing ones, and queues a message for each that is new.
pub(crate) async fn set_firing(
    db: &Db,
    alert: &str,
    subjects: &[String],
    message: impl Fn(String) -> NewJob,
) -> Result<()> {
    let mut transaction = db.primary().begin().await?;
    let query = sqlx::query_scalar(
        "WITH cleared AS (DELETE FROM firing_alerts WHERE alert = $1 AND subject <> ALL($2))
         INSERT INTO firing_alerts SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING RETURNING subject",
    );
    let new = query.bind(alert).bind(subjects).fetch_all(&mut *transaction).await?;
    jobs::enqueue(&mut *transaction, &Vec::from_iter(new.into_iter().map(message))).await?;
    transaction.commit().await
}

/// The names of the alerts that are firing.
pub(crate) async fn firing(db: &Db) -> Result<Vec<String>> {
    sqlx::query_scalar("SELECT DISTINCT alert FROM firing_alerts").fetch_all(db.primary()).await
}

pub(crate) async fn keep_only(db: &Db, alerts: &[&str]) -> Result<()> {
    let query = sqlx::query("DELETE FROM firing_alerts WHERE alert <> ALL($1)");
    query.bind(alerts).execute(db.primary()).await.map(drop)
}
