//! Which repositories are configured, on any server.

use sqlx::PgPool;

use crate::model::RepoRef;

/// Keeps `sources` in force for ten minutes. It writes at most once a minute.
pub(crate) async fn renew(pool: &PgPool, host: &str, sources: &[String]) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO sync_sources
         SELECT DISTINCT $1, named, now() + interval '10 minutes' FROM unnest($2::text[]) named
         WHERE NOT EXISTS (
             SELECT FROM sync_sources
             WHERE host = $1 AND source = named AND expires_at > now() + interval '9 minutes')
         ORDER BY named
         ON CONFLICT (host, source) DO UPDATE SET expires_at = excluded.expires_at",
    )
    .bind(host)
    .bind(sources)
    .execute(pool)
    .await?;
    Ok(())
}

/// Another server that names the same sources puts them back.
pub(crate) async fn withdraw(pool: &PgPool, host: &str, sources: &[String]) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM sync_sources WHERE host = $1 AND source = ANY($2)")
        .bind(host)
        .bind(sources)
        .execute(pool)
        .await?;
    Ok(())
}

/// Each with its host, which is empty for a source that its server could not place.
pub(crate) async fn named(pool: &PgPool) -> sqlx::Result<Vec<(String, String)>> {
    sqlx::query_as("SELECT host, source FROM sync_sources WHERE expires_at > now()")
        .fetch_all(pool)
        .await
}

/// Under this name or, if it was renamed, its id.
pub(crate) async fn is_stored(pool: &PgPool, repo: &RepoRef) -> sqlx::Result<bool> {
    sqlx::query_scalar(
        "SELECT EXISTS (
             SELECT FROM repos WHERE host = $1 AND coalesce(github_id = $2, lower(name) = lower($3)))",
    )
    .bind(&repo.host)
    .bind(repo.github_id)
    .bind(&repo.name)
    .fetch_one(pool)
    .await
}
