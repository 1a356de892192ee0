//! What teams' members were in the past, and the dated memberships that follow.

use std::collections::{BTreeMap, BTreeSet};

use sqlx::{PgConnection, Result};

use super::people::StoredTeam;
use crate::model::{ActorId, Tenure};

/// One stretch of a person's membership.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, sqlx::FromRow)]
pub(crate) struct Member {
    pub origin: String,
    pub slug: String,
    pub login: String,
    #[sqlx(flatten)]
    pub tenure: Tenure,
}

/// Every list of members that is known, by team and then by time: each as it was first seen, and
/// the newest as it was last seen.
pub(crate) async fn sightings(conn: &mut PgConnection) -> Result<Vec<StoredTeam>> {
    let sql = "SELECT * FROM team_history UNION SELECT * FROM teams ORDER BY origin, slug, seen_at";
    sqlx::query_as(sql).fetch_all(conn).await
}

/// Replaces the history of the one team that these lists belong to.
pub(crate) async fn put_history(conn: &mut PgConnection, lists: &[StoredTeam]) -> Result<()> {
    let Some(StoredTeam { origin, slug, .. }) = lists.first() else { return Ok(()) };
    let query = sqlx::query("DELETE FROM team_history WHERE origin = $1 AND slug = $2");
    query.bind(origin).bind(slug).execute(&mut *conn).await?;
    for list in lists {
        let query = sqlx::query("INSERT INTO team_history VALUES ($1, $2, $3, $4)");
        query
            .bind(origin)
            .bind(slug)
            .bind(list.seen_at)
            .bind(&list.logins)
            .execute(&mut *conn)
            .await?;
    }
    Ok(())
}

pub(crate) async fn members(conn: &mut PgConnection) -> Result<Vec<Member>> {
    sqlx::query_as("SELECT * FROM team_members").fetch_all(conn).await
}

/// The slug and login of everyone who was ever in a team on GitHub.
pub(super) async fn synced_members(conn: &mut PgConnection) -> Result<BTreeSet<(String, String)>> {
    let query = sqlx::query_as("SELECT slug, login FROM team_members WHERE origin <> ''");
    Ok(query.fetch_all(conn).await?.into_iter().collect())
}

/// Replaces the members of these teams.
pub(crate) async fn put_members(
    conn: &mut PgConnection,
    slugs: &[String],
    members: impl Iterator<Item = &Member>,
) -> Result<()> {
    let delete = sqlx::query("DELETE FROM team_members WHERE slug = ANY($1)");
    delete.bind(slugs).execute(&mut *conn).await?;
    let (origins, slugs, logins, starts, ends): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = members
        .map(|member| {
            (
                &*member.origin,
                &*member.slug,
                &*member.login,
                member.tenure.since,
                member.tenure.until,
            )
        })
        .collect();
    let query = sqlx::query(
        "INSERT INTO team_members SELECT * FROM unnest($1::text[], $2::text[], $3::text[],
             $4::timestamptz[], $5::timestamptz[])",
    );
    query
        .bind(origins)
        .bind(slugs)
        .bind(logins)
        .bind(starts)
        .bind(ends)
        .execute(conn)
        .await
        .map(drop)
}

/// The present names of teams, by their earlier ones.
pub(crate) async fn renames(conn: &mut PgConnection) -> Result<BTreeMap<String, String>> {
    let rows = sqlx::query_as("SELECT former, slug FROM team_renames").fetch_all(conn).await?;
    Ok(rows.into_iter().collect())
}

/// The team's still earlier names lead to the new one too.
pub(crate) async fn record_rename(conn: &mut PgConnection, former: &str, slug: &str) -> Result<()> {
    let query = sqlx::query(
        "WITH earlier AS (UPDATE team_renames SET slug = $2 WHERE slug = $1 AND former <> $1)
         INSERT INTO team_renames VALUES ($1, $2) ON CONFLICT (former) DO UPDATE SET slug = $2",
    );
    query.bind(former).bind(slug).execute(conn).await.map(drop)
}

/// A stretch of membership, or a team alone.
#[derive(sqlx::FromRow)]
pub(crate) struct TeamRow {
    pub origin: String,
    pub slug: String,
    pub login: Option<String>,
    pub actor_id: Option<ActorId>,
    #[sqlx(flatten)]
    pub tenure: Tenure,
}

pub(crate) async fn with_members(conn: &mut PgConnection) -> Result<Vec<TeamRow>> {
    let query = sqlx::query_as(
        "SELECT origin, slug, name AS login, actor_id, since, until FROM team_accounts
         UNION SELECT origin, slug, NULL, NULL, NULL, NULL FROM teams",
    );
    query.fetch_all(conn).await
}
