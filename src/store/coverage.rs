//! Which private repositories each schedule and alert may speak of.

use sqlx::Result;

use super::db::Db;
use crate::model::{RepoId, named_enum};

named_enum! {
    SenderKind { Schedule = "schedule", Alert = "alert" }
}

#[derive(sqlx::FromRow)]
pub(crate) struct Allowance {
    /// It has covered a private repository ever since it was first seen with data.
    pub takes_private: bool,
    #[sqlx(rename = "repo_ids")]
    pub accepted: Vec<RepoId>,
}

/// A schedule or an alert as it stands now.
pub(crate) struct Sighting<'a> {
    pub kind: SenderKind,
    pub name: &'a str,
    pub destination: &'a str,
    /// The names of all of its kind in the settings.
    pub present: Vec<&'a str>,
    /// Whether it covers a private repository, and whether it was set up for one.
    pub covers_private: bool,
    pub was_meant_for_private: bool,
}

/// One that has covered no private repository at some time takes none from then on. A new name
/// takes over from one that has gone from the same destination, so that a rename releases nothing.
pub(crate) async fn observe(db: &Db, sighting: &Sighting<'_>) -> Result<Allowance> {
    let query = sqlx::query_as(
        "WITH former AS (
             SELECT * FROM message_coverage
             WHERE kind = $1 AND destination = $3 AND name <> ALL($4) AND NOT takes_private
             ORDER BY seen_at DESC LIMIT 1)
         INSERT INTO message_coverage AS known (kind, name, destination, takes_private, repo_ids)
         VALUES ($1, $2, $3, $6 AND NOT EXISTS (SELECT FROM former),
             coalesce((SELECT repo_ids FROM former), '{}'))
         ON CONFLICT (kind, name) DO UPDATE
             SET destination = $3, takes_private = known.takes_private AND $5, seen_at = now()
         RETURNING takes_private, repo_ids",
    );
    query
        .bind(sighting.kind)
        .bind(sighting.name)
        .bind(sighting.destination)
        .bind(&sighting.present)
        .bind(sighting.covers_private)
        .bind(sighting.was_meant_for_private)
        .fetch_one(db.primary())
        .await
}

pub(crate) async fn accept(db: &Db, kind: SenderKind, name: &str, repos: &[RepoId]) -> Result<()> {
    let query = sqlx::query(
        "UPDATE message_coverage SET repo_ids = ARRAY(SELECT DISTINCT unnest(repo_ids || $3))
         WHERE kind = $1 AND name = $2",
    );
    query.bind(kind).bind(name).bind(repos).execute(db.primary()).await.map(drop)
}

/// Forgets those that have been gone from the settings for 30 days.
pub(crate) async fn purge(db: &Db, present: &[&str]) -> Result<()> {
    let query = sqlx::query(
        "DELETE FROM message_coverage WHERE name <> ALL($1) AND seen_at < now() - interval '30 days'",
    );
    query.bind(present).execute(db.primary()).await.map(drop)
}
