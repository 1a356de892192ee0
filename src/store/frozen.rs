//! Frozen charts and boards.

use sqlx::{AssertSqlSafe, PgConnection, Result};

use super::db::Db;
use super::state;
use super::withdrawn::{self, IS_PRESENT};
use crate::model::{Identity, MadeBy, RepoId, Time, Visibility};

const SELECT_LISTED: &str = "SELECT id, created_at, name, query, title, scope, maker_id, maker,
    maker_host, is_anonymous, bytes FROM frozen_links";

#[derive(Debug, sqlx::FromRow)]
pub(crate) struct Frozen {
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
    maker_host: Option<String>,
    pub maker: Option<String>,
    /// `None` if it was frozen before this was recorded.
    pub is_anonymous: Option<bool>,
    pub bytes: i32,
}

impl Listed {
    pub(crate) fn made_by(&self) -> MadeBy<'_> {
        self.maker_host.as_deref().zip(self.maker_id)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Maker<'a> {
    Person(&'a Identity),
    /// An API token, or the user of a server that is open on their own machine.
    Trusted,
    /// A visitor of a public server.
    Anonymous,
}

/// What all anonymous visitors together may store, in megabytes before compression.
#[derive(Clone, Copy)]
pub(crate) enum Quota {
    Daily = 5,
    Total = 50,
}

/// Stores nothing if that would exceed a quota, and then gives that quota.
pub(crate) async fn insert(db: &Db, frozen: &Frozen, maker: Maker<'_>) -> Result<Option<Quota>> {
    let person = if let Maker::Person(person) = maker { Some(person) } else { None };
    let is_anonymous = matches!(maker, Maker::Anonymous);
    let mut transaction = db.primary().begin().await?;
    let insert = sqlx::query(
        "INSERT INTO frozen_links (id, created_at, name, query, repo_ids, chart, svg, csv,
             maker_id, maker, maker_host, is_anonymous)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING",
    )
    .bind(&frozen.id)
    .bind(frozen.created_at)
    .bind(&frozen.name)
    .bind(&frozen.query)
    .bind(&frozen.repo_ids)
    .bind(&frozen.chart)
    .bind(&frozen.svg)
    .bind(&frozen.csv)
    .bind(person.map(|person| person.id))
    .bind(person.map(|person| &person.login))
    .bind(person.map(|person| &person.host))
    .bind(is_anonymous);
    let is_new = insert.execute(&mut *transaction).await?.rows_affected() > 0;
    if is_anonymous
        && is_new
        && let Some(quota) = exceeded_quota(&mut transaction).await?
    {
        return transaction.rollback().await.map(|()| Some(quota));
    }
    transaction.commit().await.map(|()| None)
}

async fn exceeded_quota(conn: &mut PgConnection) -> Result<Option<Quota>> {
    // Visitors take turns, so that each sees what the one before has stored.
    let lock = "SELECT pg_advisory_xact_lock('frozen_links'::regclass::oid::bigint)";
    sqlx::query(lock).execute(&mut *conn).await?;
    let query = sqlx::query_as(
        "SELECT coalesce(sum(bytes), 0),
             coalesce(sum(bytes) FILTER (WHERE created_at > now() - interval '1 day'), 0)
         FROM frozen_links WHERE is_anonymous",
    );
    let (total, daily): (i64, i64) = query.fetch_one(conn).await?;
    let mut used = [(Quota::Total, total), (Quota::Daily, daily)].into_iter();
    Ok(used.find(|(quota, bytes)| *bytes > *quota as i64 * 1_000_000).map(|(quota, _)| quota))
}

/// From the primary, since a link is opened the moment it is made.
pub(crate) async fn find(db: &Db, id: &str, visibility: &Visibility) -> Result<Option<Frozen>> {
    if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(None);
    }
    let sql = AssertSqlSafe(format!("SELECT * FROM frozen_links WHERE id = $1 AND {IS_PRESENT}"));
    let query = sqlx::query_as::<_, Frozen>(sql).bind(id);
    let found = query.fetch_optional(db.primary()).await?;
    Ok(found.filter(|frozen| visibility.allows_all(&frozen.repo_ids)))
}

/// Those whose repositories the viewer may see, newest first. A title repeats the words of its
/// filter, so what anonymous visitors froze is left out.
pub(crate) async fn list(db: &Db, visibility: &Visibility) -> Result<Vec<Listed>> {
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "{SELECT_LISTED} WHERE coalesce(repo_ids <@ $1, true) AND is_anonymous IS NOT TRUE
         AND {IS_PRESENT}
         ORDER BY created_at DESC, id"
    )));
    query.bind(visibility.repo_ids()).fetch_all(db.primary()).await
}

/// Every link, newest first.
pub(crate) async fn all(db: &Db) -> Result<Vec<Listed>> {
    let sql =
        AssertSqlSafe(format!("{SELECT_LISTED} WHERE {IS_PRESENT} ORDER BY created_at DESC, id"));
    sqlx::query_as(sql).fetch_all(db.primary()).await
}

pub(crate) async fn withdraw(db: &Db, ids: &[&str]) -> Result<()> {
    let withdraw = sqlx::query(withdrawn::statement("frozen_links", "id = ANY($1)"));
    withdraw.bind(ids).execute(db.primary()).await?;
    // Every server must drop its cached copies.
    state::restamp(&mut *db.primary().acquire().await?).await.map(drop)
}
