//! How each alert stood at its last check, and what it has fired about and not yet seen clear.

use sqlx::Result;

use super::db::Db;
use super::jobs::{self, NewJob};
use crate::model::named_enum;

named_enum! {
    AlertState {
        Quiet = "quiet",
        Firing = "firing",
        /// The data cannot tell.
        Unmeasured = "unmeasured",
        /// Its settings name something that does not exist.
        Faulty = "faulty",
    }
}

#[derive(sqlx::FromRow)]
pub(crate) struct Check {
    pub alert: String,
    /// A hash of the alert's settings.
    pub definition: String,
    pub state: AlertState,
    /// Why it is unmeasured or faulty.
    pub reason: String,
}

/// Stores a check. If it measured anything, `messages` has one for each subject that is firing.
/// Each is queued once, and again whenever it has reached nobody.
pub(crate) async fn record(
    db: &Db,
    check: &Check,
    messages: Option<Vec<(String, NewJob)>>,
) -> Result<()> {
    let mut transaction = db.primary().begin().await?;
    let query = sqlx::query(
        "WITH edited AS (DELETE FROM firing_alerts WHERE alert = $1
             AND EXISTS (SELECT FROM alert_checks WHERE alert = $1 AND definition <> $2))
         INSERT INTO alert_checks VALUES ($1, $2, $3, $4)
         ON CONFLICT (alert) DO UPDATE SET definition = $2, state = $3, reason = $4",
    );
    let query = query.bind(&check.alert).bind(&check.definition).bind(check.state);
    query.bind(&check.reason).execute(&mut *transaction).await?;
    if let Some(messages) = messages {
        let query = sqlx::query_scalar(
            "WITH cleared AS (DELETE FROM firing_alerts WHERE alert = $1 AND subject <> ALL($2))
             INSERT INTO firing_alerts SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING RETURNING subject",
        );
        let subjects = Vec::from_iter(messages.iter().map(|(subject, _)| subject.clone()));
        let new: Vec<String> =
            query.bind(&check.alert).bind(subjects).fetch_all(&mut *transaction).await?;
        for (subject, message) in messages {
            match new.contains(&subject) {
                true => jobs::supersede(&mut transaction, message).await?,
                false => jobs::revive_unsent(&mut transaction, &message).await?,
            }
        }
    }
    transaction.commit().await
}

pub(crate) async fn checks(db: &Db) -> Result<Vec<Check>> {
    sqlx::query_as("SELECT * FROM alert_checks").fetch_all(db.primary()).await
}

pub(crate) async fn keep_only(db: &Db, alerts: &[&str]) -> Result<()> {
    let query = sqlx::query(
        "WITH checks AS (DELETE FROM alert_checks WHERE alert <> ALL($1))
         DELETE FROM firing_alerts WHERE alert <> ALL($1)",
    );
    query.bind(alerts).execute(db.primary()).await.map(drop)
}
