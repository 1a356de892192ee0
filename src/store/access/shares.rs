//! Share links.

use chrono::{TimeDelta, Utc};
use sqlx::{AssertSqlSafe, Result};

use super::Secret;
use crate::model::{Identity, MadeBy, RepoId, Time};
use crate::store::db::Db;

const IN_FORCE: &str = "revoked_at IS NULL AND coalesce(expires_at > now(), true)";
/// How long a link works after its maker's access was last confirmed.
pub(super) const TRUSTED_FOR: TimeDelta = TimeDelta::days(30);

#[derive(Clone, sqlx::FromRow)]
pub(crate) struct Link {
    pub id: String,
    /// A chart's name, `boards/ID` or `badges/METRIC`.
    pub chart: String,
    /// The filter, without its `?`.
    pub query: String,
    pub repo_ids: Vec<RepoId>,
    /// The forge's id, since a login can pass to someone else.
    pub maker_id: i64,
    /// `None` in a link of an earlier release, until someone signs in with GitHub.
    pub maker_host: Option<String>,
    pub maker: String,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    /// When the maker was last known to be able to read what it shows.
    pub confirmed_at: Time,
    /// When the forge was last asked about that.
    pub asked_at: Time,
    /// The forge's last answer was that they cannot.
    pub is_denied: bool,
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
    pub(crate) fn made_by(&self) -> MadeBy<'_> {
        self.maker_host.as_deref().zip(Some(self.maker_id))
    }

    /// By what was last learnt about them.
    pub(crate) fn maker_has_access(&self) -> bool {
        !self.is_denied && Utc::now() < self.confirmed_at + TRUSTED_FOR
    }

    pub(crate) fn subject(&self) -> Subject<'_> {
        match self.chart.split_once('/') {
            Some(("boards", id)) => Subject::Board(id),
            Some(("badges", metric)) => Subject::Badge(metric),
            _ => Subject::Chart(&self.chart),
        }
    }
}

pub(crate) async fn create(db: &Db, secret: &Secret, link: &Link) -> Result<()> {
    let insert = "INSERT INTO share_links
        (id, digest, chart, query, repo_ids, maker_id, maker, created_at, expires_at, maker_host)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
    sqlx::query(insert)
        .bind(&link.id)
        .bind(secret.digest())
        .bind(&link.chart)
        .bind(&link.query)
        .bind(&link.repo_ids)
        .bind(link.maker_id)
        .bind(&link.maker)
        .bind(link.created_at)
        .bind(link.expires_at)
        .bind(&link.maker_host)
        .execute(db.primary())
        .await
        .map(drop)
}

pub(crate) async fn find(db: &Db, secret: &Secret) -> Result<Option<Link>> {
    let sql = AssertSqlSafe(format!("SELECT * FROM share_links WHERE digest = $1 AND {IN_FORCE}"));
    sqlx::query_as(sql).bind(secret.digest()).fetch_optional(db.primary()).await
}

/// Those in force, newest first.
pub(crate) async fn list(db: &Db) -> Result<Vec<Link>> {
    let sql = format!("SELECT * FROM share_links WHERE {IN_FORCE} ORDER BY created_at DESC");
    sqlx::query_as(AssertSqlSafe(sql)).fetch_all(db.primary()).await
}

pub(crate) async fn revoke(db: &Db, id: &str) -> Result<()> {
    let query = sqlx::query("UPDATE share_links SET revoked_at = now() WHERE id = $1");
    query.bind(id).execute(db.primary()).await.map(drop)
}

/// Without a time, the link lasts until it is revoked.
pub(crate) async fn keep_until(db: &Db, id: &str, expires_at: Option<Time>) -> Result<()> {
    let query = sqlx::query("UPDATE share_links SET expires_at = $2 WHERE id = $1");
    query.bind(id).bind(expires_at).execute(db.primary()).await.map(drop)
}

/// Lets the link count these repositories too.
pub(crate) async fn widen(db: &Db, id: &str, repo_ids: &[RepoId]) -> Result<()> {
    let query = sqlx::query(
        "UPDATE share_links SET repo_ids = ARRAY(SELECT DISTINCT unnest(repo_ids || $2) ORDER BY 1)
         WHERE id = $1",
    );
    query.bind(id).bind(repo_ids).execute(db.primary()).await.map(drop)
}

/// Gives `false` if someone else has asked the forge about the link's maker since it was read.
pub(crate) async fn claim_check(db: &Db, link: &Link) -> Result<bool> {
    let query =
        sqlx::query("UPDATE share_links SET asked_at = now() WHERE id = $1 AND asked_at = $2");
    Ok(query.bind(&link.id).bind(link.asked_at).execute(db.primary()).await?.rows_affected() > 0)
}

pub(crate) async fn record_answer(db: &Db, id: &str, has_access: bool) -> Result<()> {
    let query = sqlx::query(
        "UPDATE share_links SET is_denied = NOT $2,
             confirmed_at = CASE WHEN $2 THEN now() ELSE confirmed_at END
         WHERE id = $1",
    );
    query.bind(id).bind(has_access).execute(db.primary()).await.map(drop)
}

/// Confirms or denies each of a person's links by what they can read now. `readable` is `None`
/// for someone who may no longer sign in.
pub(crate) async fn follow_maker(
    db: &Db,
    Identity { host, id, login }: &Identity,
    readable: Option<&[RepoId]>,
) -> Result<()> {
    // A repository that has been removed shows nothing, so it needs no access.
    let has_access = "($3::int[] IS NOT NULL
        AND NOT EXISTS (SELECT FROM repos WHERE id = ANY(repo_ids) AND id <> ALL($3)))";
    let query = sqlx::query(AssertSqlSafe(format!(
        "UPDATE share_links SET maker = $2, asked_at = now(), is_denied = NOT {has_access},
             confirmed_at = CASE WHEN {has_access} THEN now() ELSE confirmed_at END
         WHERE maker_id = $1 AND maker_host = $4 AND {IN_FORCE}"
    )));
    query.bind(id).bind(login).bind(readable).bind(host).execute(db.primary()).await.map(drop)
}
