//! What team leads may read, which limits their schedules while they are not signed in.

use sqlx::Result;

use super::shares::TRUSTED_FOR;
use crate::model::{Identity, RepoId};
use crate::store::db::Db;

#[derive(sqlx::FromRow)]
pub(crate) struct Lead {
    #[sqlx(flatten)]
    pub person: Identity,
    pub repo_ids: Vec<RepoId>,
}

/// `None` unless the forge has confirmed their access lately.
pub(crate) async fn find(db: &Db, login: &str) -> Result<Option<Lead>> {
    let query =
        sqlx::query_as("SELECT * FROM lead_access WHERE login = lower($1) AND confirmed_at > $2");
    query.bind(login).bind(chrono::Utc::now() - TRUSTED_FOR).fetch_optional(db.primary()).await
}

pub(crate) async fn remember(
    db: &Db,
    Identity { host, id, login }: &Identity,
    readable: &[RepoId],
) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO lead_access VALUES (lower($1), $2, $3, $4) ON CONFLICT (login)
         DO UPDATE SET host = $2, github_id = $3, repo_ids = $4, confirmed_at = now()",
    );
    query.bind(login).bind(host).bind(id).bind(readable).execute(db.primary()).await.map(drop)
}

/// Notes what the person can read now, if they are a lead.
pub(crate) async fn follow(
    db: &Db,
    Identity { host, id, .. }: &Identity,
    readable: &[RepoId],
) -> Result<()> {
    let query = sqlx::query(
        "UPDATE lead_access SET repo_ids = $3, confirmed_at = now() WHERE (host, github_id) = ($1, $2)",
    );
    query.bind(host).bind(id).bind(readable).execute(db.primary()).await.map(drop)
}
