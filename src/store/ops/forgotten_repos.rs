//! Keeps forgotten repositories out until someone asks for them again.

use std::collections::HashSet;

use sqlx::{PgConnection, PgExecutor, Result};

use crate::model::RepoRef;
use crate::store::repos::Repo;

pub(crate) async fn add(conn: &mut PgConnection, repo: &Repo) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO forgotten_repos SELECT $1, repo_name_digest(unnest($2::text[])), $3
         ON CONFLICT DO NOTHING",
    );
    query.bind(&repo.host).bind(&repo.names).bind(repo.github_id).execute(conn).await.map(drop)
}

/// Returns those of `repos` that are forgotten. GitHub's id decides where both sides have one, and
/// otherwise the name does. A repository that is stored, such as a namesake, is never forgotten.
pub(crate) async fn among(
    conn: impl PgExecutor<'_>,
    repos: &[&RepoRef],
) -> Result<HashSet<RepoRef>> {
    let (hosts, github_ids, names): (Vec<_>, Vec<_>, Vec<_>) =
        repos.iter().map(|repo| (&*repo.host, repo.github_id, &*repo.name)).collect();
    let query = sqlx::query_as(
        "SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[]) seen (host, github_id, name)
         WHERE EXISTS (SELECT FROM forgotten_repos gone WHERE gone.host = seen.host AND coalesce(
                 gone.github_id = seen.github_id, name_digest = repo_name_digest(seen.name)))
             AND NOT EXISTS (SELECT FROM repos WHERE repos.host = seen.host AND coalesce(
                 repos.github_id = seen.github_id, lower(repos.name) = lower(seen.name)))",
    );
    let rows = query.bind(hosts).bind(github_ids).bind(names).fetch_all(conn).await?;
    Ok(rows.into_iter().map(|(host, github_id, name)| RepoRef { host, github_id, name }).collect())
}

/// Returns those of `names`, each `owner/name`, that are forgotten on `host`.
pub(crate) async fn among_names(
    conn: impl PgExecutor<'_>,
    host: &str,
    names: &[String],
) -> Result<Vec<String>> {
    let named = |name: &String| RepoRef { host: host.into(), github_id: None, name: name.clone() };
    let repos = Vec::from_iter(names.iter().map(named));
    let forgotten = among(conn, &Vec::from_iter(&repos)).await?;
    Ok(repos.into_iter().filter(|repo| forgotten.contains(repo)).map(|repo| repo.name).collect())
}

/// Lets the repositories with these names be stored again, and has sync read them at once.
/// A name may start with its host. `owner/*` lets none in.
pub(crate) async fn admit(conn: impl PgExecutor<'_>, names: &[String]) -> Result<()> {
    let query = sqlx::query(
        "WITH admitted AS (
             DELETE FROM forgotten_repos gone USING forgotten_repos named
             WHERE EXISTS (SELECT FROM unnest($1::text[]) name WHERE named.name_digest IN (
                     repo_name_digest(name),
                     CASE WHEN starts_with(lower(name), named.host || '/')
                         THEN repo_name_digest(substr(name, length(named.host) + 2)) END))
                 AND gone.host = named.host
                 AND (gone.name_digest = named.name_digest OR gone.github_id = named.github_id)
             RETURNING gone.name_digest)
         UPDATE sync_jobs SET due_at = now() WHERE repo_name_digest(source) IN (TABLE admitted)",
    );
    query.bind(names).execute(conn).await.map(drop)
}

/// Lets this repository be stored again, even if it has been renamed since it was forgotten.
pub(crate) async fn admit_repo(conn: &mut PgConnection, repo: &RepoRef) -> Result<()> {
    admit(&mut *conn, std::slice::from_ref(&repo.name)).await?;
    let query = sqlx::query("DELETE FROM forgotten_repos WHERE host = $1 AND github_id = $2");
    query.bind(&repo.host).bind(repo.github_id).execute(conn).await.map(drop)
}
