//! What is stored of a repository, to compare with what GitHub still has.

use sqlx::types::Json;
use sqlx::{AssertSqlSafe, PgPool, Result};

use crate::model::{Milestone, RepoRef};

pub(super) const IN_REPO: &str =
    "repo_id = (SELECT id FROM repos WHERE host = $1 AND github_id = $2)";

pub(crate) struct Stored {
    pub open_pulls: Vec<i32>,
    /// By milestone. An issue in none is in no figure.
    pub open_issues: Vec<(i32, Vec<i32>)>,
    pub milestones: Vec<Milestone>,
}

impl Stored {
    pub(crate) async fn read(pool: &PgPool, repo: &RepoRef) -> Result<Self> {
        let sql = format!(
            "SELECT ARRAY(SELECT number FROM pull_facts WHERE {IN_REPO} AND ended_at IS NULL),
                 (SELECT coalesce(jsonb_agg(jsonb_build_array(milestone, numbers)), '[]') FROM (
                     SELECT open_in_milestone AS milestone, array_agg(number) AS numbers FROM item_facts
                     WHERE {IN_REPO} AND open_in_milestone IS NOT NULL GROUP BY 1) open),
                 (SELECT coalesce(jsonb_agg(newest), '[]') FROM milestones
                  WHERE {IN_REPO} AND newest->'is_deleted' IS NULL)"
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(&repo.host).bind(repo.github_id);
        let (open_pulls, Json(open_issues), Json(milestones)) = query.fetch_one(pool).await?;
        Ok(Self { open_pulls, open_issues, milestones })
    }
}
