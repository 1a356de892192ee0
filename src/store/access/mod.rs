//! Sessions, API tokens and share links. All are read from the primary, so that revoking one
//! takes effect at once on every server.

mod secret;
pub mod sessions;
pub mod shares;
pub mod tokens;

use sqlx::{PgConnection, Result};

pub use secret::Secret;

use crate::model::RepoId;

/// Withdraws the share links whose filter names a repository.
pub async fn forget_repository(conn: &mut PgConnection, repo: RepoId) -> Result<()> {
    let sql = "UPDATE share_links SET query = '', repo_ids = '{}', revoked_at = now()
               WHERE $1 = ANY(repo_ids) AND query ~ '(^|&)repo='";
    sqlx::query(sql).bind(repo).execute(conn).await.map(drop)
}

/// Signs a person out, and withdraws the share links that they made or whose filter names them.
/// `logins` are in lower case.
pub async fn forget_person(conn: &mut PgConnection, logins: &[String]) -> Result<()> {
    let sql = "WITH ended AS (DELETE FROM sessions WHERE lower(login) = ANY($1))
               UPDATE share_links SET query = '', maker = '', maker_id = 0, revoked_at = now()
               WHERE lower(maker) = ANY($1)
                  OR regexp_split_to_array(lower(query), '(%40|[^a-z0-9_-])+') && $1";
    sqlx::query(sql).bind(logins).execute(conn).await.map(drop)
}
