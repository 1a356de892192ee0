//! Frozen charts and boards.

use sqlx::Result;

use super::db::Db;
use super::read::Visibility;
use super::{state, withdrawn};
use crate::dimensions::{self, Values};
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

/// A frozen link as a list shows it.
#[derive(sqlx::FromRow)]
pub(crate) struct Listed {
    pub id: String,
    pub created_at: Time,
    pub name: String,
    pub query: String,
    pub title: String,
    pub scope: String,
    pub maker_id: Option<i64>,
    pub maker: Option<String>,
}

pub async fn insert(db: &Db, frozen: &Frozen) -> Result<()> {
    insert_by(db, frozen, None).await
}

/// `maker` is GitHub's id and the login.
pub(crate) async fn insert_by(db: &Db, frozen: &Frozen, maker: Option<(i64, &str)>) -> Result<()> {
    let (maker_id, maker) = maker.unzip();
    sqlx::query(
        "INSERT INTO frozen_links VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
         ON CONFLICT DO NOTHING",
    )
    .bind(&frozen.id)
    .bind(frozen.created_at)
    .bind(&frozen.name)
    .bind(&frozen.query)
    .bind(&frozen.repo_ids)
    .bind(&frozen.chart)
    .bind(&frozen.svg)
    .bind(&frozen.csv)
    .bind(maker_id)
    .bind(maker)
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
    Ok(found.filter(|frozen| visibility.allows_all(&frozen.repo_ids)))
}

/// Those that the viewer may open, newest first.
pub(crate) async fn list(db: &Db, visibility: &Visibility) -> Result<Vec<Listed>> {
    let query = sqlx::query_as(
        "SELECT id, created_at, name, query, maker_id, maker,
             coalesce(chart->>'title', name) AS title, coalesce(chart->>'scope', '') AS scope
         FROM frozen_links WHERE coalesce(repo_ids <@ $1, true) ORDER BY created_at DESC, id",
    );
    let mut all: Vec<Listed> = query.bind(visibility.repo_ids()).fetch_all(db.primary()).await?;
    if state::settings(db.primary()).await?.hide_individuals {
        all.retain(|link| !is_about_people(&link.name, &link.query));
    }
    Ok(all)
}

/// Whether it may hold figures about individuals. A board's query has a `chart` for each of its
/// charts, and all their filters.
pub(crate) fn is_about_people(name: &str, query: &str) -> bool {
    const CHARTS: [&str; 4] = ["reviewer-load", "reviewer-heat-map", "who-reviews-whom", "queue"];
    let is_people =
        |name: &str| dimensions::named(name).is_ok_and(|it| it.values == Values::People);
    CHARTS.contains(&name)
        || url::form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).any(
            |(parameter, value)| match &*parameter {
                "chart" => CHARTS.contains(&&*value),
                "group" => is_people(&value),
                other => is_people(other.trim_start_matches("not_")),
            },
        )
}

pub(crate) async fn withdraw(db: &Db, id: &str) -> Result<()> {
    withdrawn::by_id(db.primary(), "frozen_links", id).await
}
