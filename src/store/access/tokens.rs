//! API tokens.

use sqlx::Result;

use super::Secret;
use crate::model::{RepoId, Time, Visibility};
use crate::store::db::Db;

/// Tells a token from other secrets, for people and for scanners.
pub(crate) const PREFIX: &str = "turnaround_";

#[derive(sqlx::FromRow)]
pub(crate) struct Token {
    pub id: String,
    pub name: String,
    /// `None` for every repository.
    pub repos: Option<Vec<String>>,
    /// It records deployments, and reads nothing.
    pub is_for_deployments: bool,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub used_at: Option<Time>,
}

pub(crate) async fn create(
    db: &Db,
    secret: &Secret,
    name: &str,
    repos: Option<&[RepoId]>,
    expires_at: Option<Time>,
    is_for_deployments: bool,
) -> Result<()> {
    let sql = "INSERT INTO api_tokens (id, digest, name, repo_ids, expires_at, is_for_deployments)
               VALUES ($1, $2, $3, $4, $5, $6)";
    let query = sqlx::query(sql).bind(secret.id()).bind(secret.digest());
    query
        .bind(name)
        .bind(repos)
        .bind(expires_at)
        .bind(is_for_deployments)
        .execute(db.primary())
        .await
        .map(drop)
}

/// The repositories of a token that is in force, and whether it is for deployments.
/// Notes its use, to the minute.
pub(crate) async fn redeem(db: &Db, secret: &Secret) -> Result<Option<(Visibility, bool)>> {
    let query = sqlx::query_as(
        "WITH found AS (
             SELECT id, repo_ids, is_for_deployments FROM api_tokens
             WHERE digest = $1 AND revoked_at IS NULL AND coalesce(expires_at > now(), true)),
         noted AS (
             UPDATE api_tokens SET used_at = now() WHERE id = (SELECT id FROM found)
             AND coalesce(used_at < now() - interval '1 minute', true))
         SELECT repo_ids, is_for_deployments FROM found",
    );
    let found: Option<(Option<Vec<RepoId>>, bool)> =
        query.bind(secret.digest()).fetch_optional(db.primary()).await?;
    let only = |ids: Vec<RepoId>| Visibility::Only(ids.into());
    Ok(found.map(|(repos, deploys)| (repos.map_or(Visibility::All, only), deploys)))
}

/// All but the revoked, oldest first.
pub(crate) async fn list(db: &Db) -> Result<Vec<Token>> {
    let query = sqlx::query_as(
        "SELECT *, CASE WHEN repo_ids IS NOT NULL THEN
             ARRAY(SELECT r.name FROM repos r WHERE r.id = ANY(repo_ids) ORDER BY 1) END AS repos
         FROM api_tokens WHERE revoked_at IS NULL ORDER BY created_at",
    );
    query.fetch_all(db.primary()).await
}

pub(crate) async fn revoke(db: &Db, id: &str) -> Result<()> {
    let query = sqlx::query("UPDATE api_tokens SET revoked_at = now() WHERE id = $1");
    query.bind(id).execute(db.primary()).await.map(drop)
}
