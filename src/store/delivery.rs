//! Commits, tags, deployments and shipments.

use futures_util::Stream;
use serde_json::json;
use sqlx::types::Json;
use sqlx::{PgConnection, Result};

use crate::analysis::shipments::Scheme;
use crate::model::{DeliveryNews, Deployment, GraphCommit, RepoId, Shipment, Time, commit_key};

/// The repositories of which anything is stored here.
pub(crate) async fn repos(conn: &mut PgConnection) -> Result<Vec<RepoId>> {
    sqlx::query_scalar("SELECT repo_id FROM repo_delivery ORDER BY 1").fetch_all(conn).await
}

pub(crate) async fn ensure(conn: &mut PgConnection, repo: RepoId) -> Result<()> {
    let query = sqlx::query("INSERT INTO repo_delivery VALUES ($1) ON CONFLICT DO NOTHING");
    query.bind(repo).execute(conn).await.map(drop)
}

/// Gives whether any was new.
pub(crate) async fn add_commits(
    conn: &mut PgConnection,
    repo: RepoId,
    commits: &[GraphCommit],
) -> Result<bool> {
    let query = sqlx::query_scalar(
        "INSERT INTO commits SELECT $1, new.*
         FROM jsonb_to_recordset($2) AS new (hash text, parents text[], at timestamptz)
         ON CONFLICT DO NOTHING RETURNING hash",
    );
    let new: Vec<String> = query.bind(repo).bind(Json(commits)).fetch_all(&mut *conn).await?;
    if new.is_empty() {
        return Ok(false);
    }
    // The subquery keeps the planner to the index, whatever its statistics say of a new repository.
    let query = sqlx::query(
        "WITH found AS (DELETE FROM missing_commits WHERE repo_id = $1 AND hash = ANY($3)),
              lacking AS (
                  INSERT INTO missing_commits SELECT $1, parent, at
                  FROM jsonb_to_recordset($2) AS new (parents text[], at timestamptz), unnest(parents) parent
                  WHERE (SELECT 1 FROM commits WHERE repo_id = $1 AND hash = parent) IS NULL
                  ON CONFLICT DO NOTHING)
         UPDATE repo_delivery SET digest = digest # $4 WHERE repo_id = $1",
    );
    let digest = new.iter().fold(0, |digest, hash| digest ^ commit_key(hash)).cast_signed();
    query.bind(repo).bind(Json(commits)).bind(&new).bind(digest).execute(conn).await?;
    Ok(true)
}

#[derive(sqlx::FromRow)]
pub(crate) struct StoredCommit {
    pub id: i64,
    #[sqlx(flatten)]
    pub commit: GraphCommit,
}

/// Those that were written after the one with this id.
pub(crate) fn commits_after(
    conn: &mut PgConnection,
    repo: RepoId,
    id: i64,
) -> impl Stream<Item = Result<StoredCommit>> + Unpin {
    let sql = "SELECT * FROM commits WHERE repo_id = $1 AND id > $2 ORDER BY id";
    sqlx::query_as(sql).bind(repo).bind(id).fetch(conn)
}

/// The tags and the releases.
pub(crate) async fn lists(conn: &mut PgConnection, repo: RepoId) -> Result<DeliveryNews> {
    let query = sqlx::query_scalar(
        "SELECT jsonb_build_object('tags', tags, 'releases', releases) FROM repo_delivery WHERE repo_id = $1",
    );
    let found: Option<Json<DeliveryNews>> = query.bind(repo).fetch_optional(conn).await?;
    Ok(found.map(|found| found.0).unwrap_or_default())
}

pub(crate) async fn put_lists(
    conn: &mut PgConnection,
    repo: RepoId,
    lists: &DeliveryNews,
) -> Result<()> {
    let query = sqlx::query("UPDATE repo_delivery SET tags = $2, releases = $3 WHERE repo_id = $1");
    query
        .bind(repo)
        .bind(Json(&lists.tags))
        .bind(Json(&lists.releases))
        .execute(conn)
        .await
        .map(drop)
}

/// All of them, or those with these ids.
pub(crate) async fn deployments(
    conn: &mut PgConnection,
    repo: RepoId,
    ids: Option<&[&str]>,
) -> Result<Vec<Deployment>> {
    let query = sqlx::query_scalar(
        "SELECT value FROM deployments WHERE repo_id = $1 AND ($2::text[] IS NULL OR id = ANY($2)) ORDER BY id",
    );
    let rows: Vec<Json<Deployment>> = query.bind(repo).bind(ids).fetch_all(conn).await?;
    Ok(rows.into_iter().map(|row| row.0).collect())
}

pub(crate) async fn put_deployments(
    conn: &mut PgConnection,
    repo: RepoId,
    deployments: &[Deployment],
) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO deployments SELECT $1, value ->> 'id', value FROM jsonb_array_elements($2)
         ON CONFLICT (repo_id, id) DO UPDATE SET value = excluded.value",
    );
    query.bind(repo).bind(Json(deployments)).execute(conn).await.map(drop)
}

pub(crate) async fn scheme(conn: &mut PgConnection, repo: RepoId) -> Result<Scheme> {
    let query = sqlx::query_scalar("SELECT scheme FROM repo_delivery WHERE repo_id = $1");
    query.bind(repo).fetch_one(conn).await.map(|Json(scheme)| scheme)
}

/// By service and kind, and then in order of time. Of two names of one moment, the shorter comes first.
pub(crate) async fn shipments(conn: &mut PgConnection, repo: RepoId) -> Result<Vec<Shipment>> {
    let query = sqlx::query_as("SELECT * FROM shipments WHERE repo_id = $1");
    let mut all: Vec<Shipment> = query.bind(repo).fetch_all(conn).await?;
    all.sort_by(|a, b| {
        let place = |one: &Shipment| (one.kind, one.at, one.key.len());
        (&a.service, place(a), &a.key).cmp(&(&b.service, place(b), &b.key))
    });
    Ok(all)
}

/// It also tells every server that they have changed.
pub(crate) async fn change_shipments(
    conn: &mut PgConnection,
    repo: RepoId,
    scheme: &Scheme,
    [removed, added]: [Vec<&Shipment>; 2],
) -> Result<()> {
    let remove = sqlx::query(
        "WITH noted AS (UPDATE repo_delivery SET scheme = $3, stamp = new_stamp() WHERE repo_id = $1)
         DELETE FROM shipments USING jsonb_to_recordset($2) AS gone (service text, kind text, key text)
         WHERE (repo_id, shipments.service, shipments.kind, shipments.key) = ($1, gone.service, gone.kind, gone.key)",
    );
    remove.bind(repo).bind(json!(removed)).bind(Json(scheme)).execute(&mut *conn).await?;
    let add = sqlx::query(
        "INSERT INTO shipments SELECT $1, service, kind, key, name, other_tags, hash, at, is_estimate, is_failed, counts
         FROM jsonb_populate_recordset(NULL::shipments, $2)",
    );
    add.bind(repo).bind(json!(added)).execute(conn).await.map(drop)
}

/// The merge commits of a repository's pull requests, the earliest first.
pub(crate) async fn merges(conn: &mut PgConnection, repo: RepoId) -> Result<Vec<(String, Time)>> {
    let query = sqlx::query_as(
        "SELECT code ->> 'merge_commit', ended_at FROM pull_facts JOIN items USING (repo_id, number)
         WHERE repo_id = $1 AND code ? 'merge_commit' AND state = 'merged' ORDER BY ended_at, number",
    );
    query.bind(repo).fetch_all(conn).await
}
