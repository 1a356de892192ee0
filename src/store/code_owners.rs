//! Each repository's CODEOWNERS rules.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use sqlx::types::Json;
use sqlx::{PgConnection, Result};

use crate::model::{CodeOwners, OwnerRule, RepoId, Seen, Time};

/// Compiling a long file takes longer than a write, so the last few are kept by their digests.
static COMPILED: LazyLock<moka::future::Cache<String, Arc<CodeOwners>>> =
    LazyLock::new(|| moka::future::Cache::new(32));

pub(crate) type Rules = Seen<Vec<OwnerRule>>;

pub(crate) async fn load(conn: &mut PgConnection, repo: RepoId) -> Result<Option<Rules>> {
    let query = sqlx::query_as::<_, (Time, Json<_>)>(
        "SELECT seen_at, rules FROM code_owners WHERE repo_id = $1",
    );
    Ok(query.bind(repo).fetch_optional(conn).await?.map(|(at, Json(rules))| Seen::new(at, rules)))
}

pub(super) async fn compiled(
    conn: &mut PgConnection,
    repos: &[RepoId],
) -> Result<HashMap<RepoId, Arc<CodeOwners>>> {
    let query = sqlx::query_as::<_, (RepoId, String)>(
        "SELECT repo_id, md5(rules::text) FROM code_owners WHERE repo_id = ANY($1)",
    );
    let mut found = HashMap::new();
    for (repo, digest) in query.bind(repos).fetch_all(&mut *conn).await? {
        let owners = match COMPILED.get(&digest).await {
            Some(owners) => owners,
            None => {
                let rules = load(conn, repo).await?.map(|rules| rules.value);
                let owners = Arc::new(CodeOwners::new(rules.unwrap_or_default()));
                COMPILED.insert(digest, Arc::clone(&owners)).await;
                owners
            }
        };
        found.insert(repo, owners);
    }
    Ok(found)
}

pub(crate) async fn put(conn: &mut PgConnection, repo: RepoId, rules: &Rules) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO code_owners VALUES ($1, $2, $3)
         ON CONFLICT (repo_id) DO UPDATE SET seen_at = $2, rules = $3",
    );
    query.bind(repo).bind(rules.at).bind(Json(&rules.value)).execute(conn).await.map(drop)
}

pub(crate) async fn repos(conn: &mut PgConnection) -> Result<Vec<RepoId>> {
    sqlx::query_scalar("SELECT repo_id FROM code_owners ORDER BY 1").fetch_all(conn).await
}
