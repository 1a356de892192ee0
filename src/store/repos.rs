//! Repositories, their names and their milestones.

use sqlx::types::Json;
use sqlx::{PgConnection, Result};
use wildmatch::WildMatch;

use crate::model::{
    Forge, ForgePage, GENERATED_HOST, Milestone, RepoDetails, RepoId, RepoRef, Site, Time,
};

#[derive(Debug, Clone, PartialEq, sqlx::FromRow)]
pub(crate) struct Repo {
    pub id: RepoId,
    pub host: String,
    pub github_id: Option<i64>,
    pub name: String,
    pub seen_at: Time,
    pub backfilling: bool,
    /// Every name it has had, in lower case.
    pub names: Vec<String>,
    #[sqlx(json)]
    pub details: RepoDetails,
}

impl Repo {
    /// Its host and the first part of its path, in lower case.
    pub(crate) fn organisation(&self) -> String {
        format!("{}/{}", self.host, self.name.split('/').next().unwrap_or_default()).to_lowercase()
    }

    /// `HOST/PATH`, which tells it from a namesake on another host.
    pub(crate) fn full_name(&self) -> String {
        format!("{}/{}", self.host, self.name)
    }

    /// Whether it has ever had this name, which is in lower case and may start with its host.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let on_host =
            name.split_once('/').filter(|(host, _)| host.eq_ignore_ascii_case(&self.host));
        self.names
            .iter()
            .any(|known| known == name || on_host.is_some_and(|(_, path)| known == path))
    }

    /// Whether one of its names, with or without its host, fits a pattern in lower case.
    pub(crate) fn fits(&self, pattern: &WildMatch) -> bool {
        let fits = |name: &String| {
            pattern.matches(name) || pattern.matches(&format!("{}/{name}", self.host))
        };
        self.names.iter().any(fits)
    }

    /// Every name it has had, first with its host and then without, for the settings to match.
    pub(crate) fn spellings(&self) -> Vec<String> {
        let with_host = self.names.iter().map(|name| format!("{}/{name}", self.host));
        with_host.chain(self.names.iter().cloned()).collect()
    }

    pub(crate) fn forge(&self) -> Forge {
        self.details.site.as_ref().map(|site| site.value.forge).unwrap_or_default()
    }

    /// The address of one of its pages on its forge. Generated history has none.
    pub(crate) fn link(&self, page: ForgePage) -> Option<String> {
        let at_host = || Site { forge: Forge::default(), root: format!("https://{}/", self.host) };
        let site = self.details.site.as_ref().map_or_else(at_host, |site| site.value.clone());
        (self.host != GENERATED_HOST).then(|| site.link(&self.name, page))
    }

    /// Whether it is known to be public.
    pub(crate) fn is_public(&self) -> bool {
        self.details.is_public.as_ref().is_some_and(|seen| seen.value)
    }
}

pub(super) const SELECT_REPOS: &str = "SELECT repos.*, named.names FROM repos JOIN (
    SELECT repo_id AS id, array_agg(name ORDER BY name) AS names FROM repo_names GROUP BY repo_id
) named USING (id)";

/// Every repository, whoever may see it.
pub(crate) async fn all(conn: &mut PgConnection) -> Result<Vec<Repo>> {
    sqlx::query_as(SELECT_REPOS).fetch_all(conn).await
}

pub(crate) async fn with_ids(conn: &mut PgConnection, ids: &[RepoId]) -> Result<Vec<Repo>> {
    let sql =
        "SELECT *, ARRAY(SELECT name FROM repo_names WHERE repo_id = id ORDER BY name) AS names
               FROM repos WHERE id = ANY($1)";
    sqlx::query_as(sql).bind(ids).fetch_all(conn).await
}

/// Those that have the id or have had the name of one of these.
pub(crate) async fn matching(conn: &mut PgConnection, seen: &[&RepoRef]) -> Result<Vec<Repo>> {
    let (hosts, github_ids, names): (Vec<_>, Vec<_>, Vec<_>) =
        seen.iter().map(|repo| (&*repo.host, repo.github_id, repo.name.to_lowercase())).collect();
    sqlx::query_as(
        "SELECT *, ARRAY(SELECT name FROM repo_names WHERE repo_id = id ORDER BY name) AS names
         FROM repos WHERE id = ANY(ARRAY(
             SELECT repo_id FROM repo_names WHERE name = ANY($3) UNION
             SELECT id FROM repos JOIN unnest($1::text[], $2::bigint[]) seen (host, github_id)
             USING (host, github_id)))",
    )
    .bind(hosts)
    .bind(github_ids)
    .bind(names)
    .fetch_all(conn)
    .await
}

pub(crate) async fn insert(conn: &mut PgConnection, repo: &RepoRef, seen_at: Time) -> Result<Repo> {
    sqlx::query_as(
        "INSERT INTO repos (host, github_id, name, seen_at) VALUES ($1, $2, $3, $4)
         RETURNING *, '{}'::text[] AS names",
    )
    .bind(&repo.host)
    .bind(repo.github_id)
    .bind(&repo.name)
    .bind(seen_at)
    .fetch_one(conn)
    .await
}

pub(crate) async fn update(conn: &mut PgConnection, repo: &Repo) -> Result<()> {
    sqlx::query(
        "WITH named AS (INSERT INTO repo_names SELECT $1, unnest($6::text[]) ON CONFLICT DO NOTHING)
         UPDATE repos SET github_id = $2, name = $3, seen_at = $4, backfilling = $5, details = $7
         WHERE id = $1",
    )
    .bind(repo.id)
    .bind(repo.github_id)
    .bind(&repo.name)
    .bind(repo.seen_at)
    .bind(repo.backfilling)
    .bind(&repo.names)
    .bind(Json(&repo.details))
    .execute(conn)
    .await
    .map(drop)
}

/// Removes a repository whose items have been moved elsewhere.
pub(crate) async fn delete_emptied(conn: &mut PgConnection, repo: RepoId) -> Result<()> {
    sqlx::query(
        "WITH milestones AS (DELETE FROM milestones WHERE repo_id = $1),
             owners AS (DELETE FROM code_owners WHERE repo_id = $1)
         DELETE FROM repos WHERE id = $1",
    )
    .bind(repo)
    .execute(conn)
    .await
    .map(drop)
}

#[derive(Debug, Clone, PartialEq, sqlx::FromRow)]
pub(crate) struct StoredMilestone {
    pub repo_id: RepoId,
    pub seen_at: Time,
    #[sqlx(json)]
    pub newest: Milestone,
    /// Every title it has had, sorted.
    pub titles: Vec<String>,
}

pub(crate) async fn milestones(
    conn: &mut PgConnection,
    repos: &[RepoId],
) -> Result<Vec<StoredMilestone>> {
    let query = sqlx::query_as("SELECT * FROM milestones WHERE repo_id = ANY($1)");
    query.bind(repos).fetch_all(conn).await
}

pub(crate) async fn put_milestone(
    conn: &mut PgConnection,
    milestone: &StoredMilestone,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO milestones VALUES ($1, $2, $3, $4, $5) ON CONFLICT (repo_id, number)
         DO UPDATE SET seen_at = $3, newest = $4, titles = $5",
    )
    .bind(milestone.repo_id)
    .bind(milestone.newest.number)
    .bind(milestone.seen_at)
    .bind(Json(&milestone.newest))
    .bind(&milestone.titles)
    .execute(conn)
    .await
    .map(drop)
}

pub(crate) async fn any(conn: impl sqlx::PgExecutor<'_>) -> Result<bool> {
    sqlx::query_scalar("SELECT EXISTS (SELECT FROM repos)").fetch_one(conn).await
}
