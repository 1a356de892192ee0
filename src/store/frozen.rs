//! Frozen charts.

use sqlx::Result;

use super::db::Db;
use super::read::Visibility;
use crate::model::{RepoId, Time};

#[derive(Debug, sqlx::FromRow)]
pub struct Frozen {
    pub id: String,
    pub created_at: Time,
    pub name: String,
    pub query: String,
    pub repo_ids: Vec<RepoId>,
    pub chart: serde_json::Value,
    pub svg: String,
    pub csv: String,
}

pub async fn insert(db: &Db, frozen: &Frozen) -> Result<()> {
    sqlx::query(
        "INSERT INTO frozen_links VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
    )
    .bind(&frozen.id)
    .bind(frozen.created_at)
    .bind(&frozen.name)
    .bind(&frozen.query)
    .bind(&frozen.repo_ids)
    .bind(&frozen.chart)
    .bind(&frozen.svg)
    .bind(&frozen.csv)
    .execute(db.primary())
    .await
    .map(drop)
}

/// From the primary, since a link is opened the moment it is made.
pub async fn find(db: &Db, id: &str, visibility: &Visibility) -> Result<Option<Frozen>> {
    if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(None);
    }
    let query = sqlx::query_as::<_, Frozen>("SELECT * FROM frozen_links WHERE id = $1").bind(id);
    let found = query.fetch_optional(db.primary()).await?;
    Ok(found.filter(|frozen| frozen.repo_ids.iter().all(|repo| visibility.allows(*repo))))
}
