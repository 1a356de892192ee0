//! Who is signed in, and what the forge last said that they may read.

use std::time::Duration;

use sqlx::{AssertSqlSafe, Result};

use super::Secret;
use crate::model::{Identity, RepoId};
use crate::store::db::Db;
use crate::store::repos::{self, Repo};

/// Changes when a repository is added or its id on the forge becomes known.
const STOCK: &str = "SELECT concat(max(id), '/', count(github_id)) FROM repos";

#[derive(sqlx::FromRow)]
pub(crate) struct Session {
    #[sqlx(flatten)]
    pub person: Identity,
    pub repo_ids: Vec<RepoId>,
    pub policy: String,
    pub is_admin: bool,
    /// Seconds since the forge answered.
    pub age: f64,
    pub has_new_repos: bool,
    /// The forge gave no answer a moment ago.
    pub failed_lately: bool,
}

/// What the forge said about a person.
pub(crate) struct Clearance {
    pub person: Identity,
    pub repo_ids: Vec<RepoId>,
    pub policy: String,
    pub stock: String,
    pub is_admin: bool,
}

/// The repositories to ask the forge about, and the mark to store with its answer.
pub(crate) async fn stock(db: &Db) -> Result<(Vec<Repo>, String)> {
    let mut conn = db.primary().acquire().await?;
    // First, so that a repository that arrives in between causes another check.
    let mark = sqlx::query_scalar(STOCK).fetch_one(&mut *conn).await?;
    Ok((repos::all(&mut conn).await?, mark))
}

pub(crate) async fn start(
    db: &Db,
    secret: &Secret,
    clearance: &Clearance,
    sealed: &[u8],
    lifetime: Duration,
) -> Result<()> {
    let query = sqlx::query(
        "WITH swept AS (DELETE FROM sessions WHERE expires_at < now())
         INSERT INTO sessions
             (digest, github_id, login, repo_ids, policy, stock, is_admin, host, sealed, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, now() + $10)",
    );
    bind(query, secret, clearance).bind(sealed).bind(lifetime).execute(db.primary()).await.map(drop)
}

/// A session that began on another host is none, so that its tokens go nowhere else.
pub(crate) async fn find(db: &Db, secret: &Secret, host: &str) -> Result<Option<Session>> {
    let sql = format!(
        "SELECT host, github_id, login, repo_ids, policy, is_admin, stock <> ({STOCK}) AS has_new_repos,
                extract(epoch FROM now() - checked_at)::float8 AS age,
                coalesce(failed_at > now() - interval '30 seconds', false) AS failed_lately
         FROM sessions WHERE digest = $1 AND host = $2 AND expires_at > now()"
    );
    sqlx::query_as(AssertSqlSafe(sql))
        .bind(secret.digest())
        .bind(host)
        .fetch_optional(db.primary())
        .await
}

/// Gives the sealed tokens, unless another request is already asking the forge.
pub(crate) async fn claim(db: &Db, secret: &Secret, time: Duration) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar(
        "UPDATE sessions SET claimed_until = now() + $2
         WHERE digest = $1 AND coalesce(claimed_until < now(), true) RETURNING sealed",
    );
    query.bind(secret.digest()).bind(time).fetch_optional(db.primary()).await
}

pub(crate) async fn reseal(db: &Db, secret: &Secret, sealed: &[u8]) -> Result<()> {
    let query = sqlx::query("UPDATE sessions SET sealed = $2 WHERE digest = $1");
    query.bind(secret.digest()).bind(sealed).execute(db.primary()).await.map(drop)
}

pub(crate) async fn confirm(db: &Db, secret: &Secret, clearance: &Clearance) -> Result<()> {
    let query = sqlx::query(
        "UPDATE sessions SET github_id = $2, login = $3, repo_ids = $4, policy = $5, stock = $6,
             is_admin = $7, host = $8, checked_at = now(), claimed_until = NULL, failed_at = NULL
         WHERE digest = $1",
    );
    bind(query, secret, clearance).execute(db.primary()).await.map(drop)
}

pub(crate) async fn note_failure(db: &Db, secret: &Secret) -> Result<()> {
    let sql = "UPDATE sessions SET claimed_until = NULL, failed_at = now() WHERE digest = $1";
    sqlx::query(sql).bind(secret.digest()).execute(db.primary()).await.map(drop)
}

pub(crate) async fn end(db: &Db, secret: &Secret) -> Result<()> {
    let query = sqlx::query("DELETE FROM sessions WHERE digest = $1");
    query.bind(secret.digest()).execute(db.primary()).await.map(drop)
}

/// Earlier releases stored whoever made a board or a link by their id alone. This gives them a host.
pub(crate) async fn bind_earlier_makers(db: &Db, host: &str) -> Result<()> {
    let query = sqlx::query(
        "WITH boards AS (UPDATE boards SET owner_host = $1 WHERE owner_host IS NULL AND owner_id <> 0),
             shared AS (UPDATE share_links SET maker_host = $1 WHERE maker_host IS NULL)
         UPDATE frozen_links SET maker_host = $1 WHERE maker_host IS NULL AND maker_id IS NOT NULL",
    );
    query.bind(host).execute(db.primary()).await.map(drop)
}

type Query<'q> = sqlx::query::Query<'q, sqlx::Postgres, sqlx::postgres::PgArguments>;

fn bind<'q>(query: Query<'q>, secret: &Secret, clearance: &Clearance) -> Query<'q> {
    let Clearance { person, repo_ids, policy, stock, is_admin } = clearance;
    query
        .bind(secret.digest())
        .bind(person.id)
        .bind(&person.login)
        .bind(repo_ids)
        .bind(policy)
        .bind(stock)
        .bind(is_admin)
        .bind(&person.host)
}
