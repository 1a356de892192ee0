//! Share links.

use sqlx::{AssertSqlSafe, Result};

use super::Secret;
use crate::model::{RepoId, Time};
use crate::store::db::Db;

const IN_FORCE: &str = "revoked_at IS NULL AND coalesce(expires_at > now(), true)";

#[derive(Clone, sqlx::FromRow)]
pub struct Link {
    pub id: String,
    /// A chart's name, `boards/ID` or `badges/METRIC`.
    pub chart: String,
    /// The filter, without its `?`.
    pub query: String,
    pub repo_ids: Vec<RepoId>,
    /// GitHub's id, since a login can pass to someone else.
    pub maker_id: i64,
    pub maker: String,
    pub created_at: Time,
    pub expires_at: Option<Time>,
}

/// What a share link opens.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Chart(&'a str),
    Board(&'a str),
    Badge(&'a str),
}

impl Subject<'_> {
    pub(crate) fn stored(self) -> String {
        match self {
            Self::Chart(name) => name.to_owned(),
            Self::Board(id) => format!("boards/{id}"),
            Self::Badge(metric) => format!("badges/{metric}"),
        }
    }
}

impl Link {
    pub(crate) fn subject(&self) -> Subject<'_> {
        match self.chart.split_once('/') {
            Some(("boards", id)) => Subject::Board(id),
            Some(("badges", metric)) => Subject::Badge(metric),
            _ => Subject::Chart(&self.chart),
        }
    }
}

pub async fn create(db: &Db, secret: &Secret, link: &Link) -> Result<()> {
    sqlx::query("INSERT INTO share_links VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)")
        .bind(&link.id)
        .bind(secret.digest())
        .bind(&link.chart)
        .bind(&link.query)
        .bind(&link.repo_ids)
        .bind(link.maker_id)
        .bind(&link.maker)
        .bind(link.created_at)
        .bind(link.expires_at)
        .execute(db.primary())
        .await
        .map(drop)
}

pub async fn find(db: &Db, secret: &Secret) -> Result<Option<Link>> {
    let sql = AssertSqlSafe(format!("SELECT * FROM share_links WHERE digest = $1 AND {IN_FORCE}"));
    sqlx::query_as(sql).bind(secret.digest()).fetch_optional(db.primary()).await
}

/// Those in force, newest first: one person's, or everyone's.
pub async fn list(db: &Db, maker_id: Option<i64>) -> Result<Vec<Link>> {
    let sql = AssertSqlSafe(format!(
        "SELECT * FROM share_links WHERE coalesce(maker_id = $1, true) AND {IN_FORCE}
         ORDER BY created_at DESC"
    ));
    sqlx::query_as(sql).bind(maker_id).fetch_all(db.primary()).await
}

pub async fn revoke(db: &Db, id: &str) -> Result<()> {
    let query = sqlx::query("UPDATE share_links SET revoked_at = now() WHERE id = $1");
    query.bind(id).execute(db.primary()).await.map(drop)
}

pub async fn set_expiry(db: &Db, id: &str, expires_at: Time) -> Result<()> {
    keep_until(db, id, Some(expires_at)).await
}

/// Without a time, the link lasts until it is revoked.
pub(crate) async fn keep_until(db: &Db, id: &str, expires_at: Option<Time>) -> Result<()> {
    let query = sqlx::query("UPDATE share_links SET expires_at = $2 WHERE id = $1");
    query.bind(id).bind(expires_at).execute(db.primary()).await.map(drop)
}
