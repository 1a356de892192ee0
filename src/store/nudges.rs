//! What people have asked about their nudges, and which they were sent. Logins are in lower case.

use std::collections::HashMap;

use sqlx::{PgConnection, Result};

use super::access::Secret;
use super::db::Db;
use super::state;
use crate::model::{ActorId, ItemKey, RepoId, Time};

#[derive(Default, sqlx::FromRow)]
pub(crate) struct Preferences {
    pub login: String,
    pub is_opted_out: bool,
    pub away_from: Option<Time>,
    pub away_until: Option<Time>,
    #[sqlx(skip)]
    pub snoozed: HashMap<ItemKey, Time>,
}

impl Preferences {
    pub(crate) fn wants_nudges(&self, now: Time) -> bool {
        let absence = self.away_from.zip(self.away_until);
        !self.is_opted_out && !absence.is_some_and(|(from, until)| (from..until).contains(&now))
    }
}

/// By login: one person's, or everyone's. Snoozes that have ended are left out.
pub(crate) async fn preferences(
    db: &Db,
    login: Option<&str>,
    now: Time,
) -> Result<HashMap<String, Preferences>> {
    let query =
        sqlx::query_as("SELECT * FROM nudge_preferences WHERE $1::text IS NULL OR login = $1");
    let rows: Vec<Preferences> = query.bind(login).fetch_all(db.primary()).await?;
    let mut all = HashMap::from_iter(rows.into_iter().map(|row| (row.login.clone(), row)));
    let query = sqlx::query_as(
        "SELECT login, repo_id, number, until FROM snoozes WHERE ($1::text IS NULL OR login = $1) AND until > $2",
    );
    let snoozes: Vec<(String, RepoId, i32, Time)> =
        query.bind(login).bind(now).fetch_all(db.primary()).await?;
    for (login, repo, number, until) in snoozes {
        all.entry(login).or_default().snoozed.insert((repo, number), until);
    }
    Ok(all)
}

pub(crate) async fn preferences_of(db: &Db, login: &str, now: Time) -> Result<Preferences> {
    Ok(preferences(db, Some(login), now).await?.remove(login).unwrap_or_default())
}

pub(crate) async fn set_opted_out(db: &Db, login: &str, is_opted_out: bool) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO nudge_preferences VALUES ($1, $2) ON CONFLICT (login) DO UPDATE SET is_opted_out = $2",
    );
    query.bind(login).bind(is_opted_out).execute(db.primary()).await.map(drop)
}

/// Queues and suggestions show an absence, so this changes the version of the data.
pub(crate) async fn set_away(db: &Db, login: &str, absence: Option<(Time, Time)>) -> Result<()> {
    let mut transaction = db.primary().begin().await?;
    state::restamp(&mut transaction).await?;
    let query = sqlx::query(
        "INSERT INTO nudge_preferences VALUES ($1, false, $2, $3)
         ON CONFLICT (login) DO UPDATE SET away_from = $2, away_until = $3",
    );
    let (from, until) = absence.unzip();
    query.bind(login).bind(from).bind(until).execute(&mut *transaction).await?;
    transaction.commit().await
}

pub(crate) async fn snooze(
    db: &Db,
    login: &str,
    (repo, number): ItemKey,
    until: Time,
) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO snoozes VALUES ($1, $2, $3, $4) ON CONFLICT (login, repo_id, number) DO UPDATE SET until = $4",
    );
    query.bind(login).bind(repo).bind(number).bind(until).execute(db.primary()).await.map(drop)
}

/// Who is away, from when and until when.
pub(crate) async fn absences(conn: &mut PgConnection) -> Result<Vec<(ActorId, Time, Time)>> {
    let query = sqlx::query_as(
        "SELECT actor_id, away_from, away_until FROM nudge_preferences away
         JOIN account_names ON name = away.login WHERE away_until IS NOT NULL AND is_present",
    );
    query.fetch_all(conn).await
}

/// `key` is the secret in the message's link.
pub(crate) async fn record(
    db: &Db,
    login: &str,
    pulls: &[ItemKey],
    (sent_at, judged_at): (Time, Time),
    key: &Secret,
) -> Result<()> {
    let (repos, numbers): (Vec<_>, Vec<_>) = pulls.iter().copied().unzip();
    let query = sqlx::query(
        "INSERT INTO nudges SELECT $1, *, $4, $5, $6 FROM unnest($2::integer[], $3::integer[]) ON CONFLICT DO NOTHING",
    );
    let query = query.bind(login).bind(repos).bind(numbers).bind(sent_at).bind(judged_at);
    query.bind(key.digest()).execute(db.primary()).await.map(drop)
}

/// To whom the message with this key was sent.
pub(crate) async fn recipient(db: &Db, key: &Secret) -> Result<Option<String>> {
    let query = sqlx::query_scalar("SELECT login FROM nudges WHERE digest = $1 LIMIT 1");
    query.bind(key.digest()).fetch_optional(db.primary()).await
}

pub(crate) async fn purge(db: &Db, before: Time) -> Result<()> {
    let query = sqlx::query(
        "WITH ended AS (DELETE FROM snoozes WHERE until < $1) DELETE FROM nudges WHERE sent_at < $1",
    );
    query.bind(before).execute(db.primary()).await.map(drop)
}

/// How many nudges about a pull request are a working day old, and how many of those were
/// followed within that day by a person's action on it or by its end.
pub(crate) async fn that_moved(db: &Db, repos: &[RepoId], now: Time) -> Result<(i64, i64)> {
    let query = sqlx::query_as(
        "SELECT count(*), count(*) FILTER (WHERE EXISTS (
             SELECT FROM events e LEFT JOIN actors ON actors.id = actor_id
             WHERE (e.repo_id, e.number) = (n.repo_id, n.number) AND at > sent_at AND at <= judged_at
               AND (kind IN ('merged', 'closed') OR role IS NULL AND kind IN ('committed', 'pushed',
                   'force_pushed', 'commented', 'line_commented', 'reviewed', 'review_requested'))))
         FROM nudges n WHERE judged_at <= $1 AND repo_id = ANY($2)",
    );
    query.bind(now).bind(repos).fetch_one(db.replica()).await
}
