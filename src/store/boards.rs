//! Boards, and the charts that are pinned to them. All are read from the primary, since an edit
//! must show at once.

use std::collections::BTreeSet;

use sqlx::types::Json;
use sqlx::{AssertSqlSafe, PgConnection, Result};

use super::db::Db;
use super::withdrawn::IS_PRESENT;
use crate::model::{Identity, MadeBy, RepoId, Time};

#[derive(sqlx::FromRow)]
pub(crate) struct Board {
    pub id: String,
    pub name: String,
    /// The forge's id. A board without one is managed by admins alone.
    owner_id: Option<i64>,
    owner_host: Option<String>,
    pub owner: Option<String>,
    /// What the owner could read when the forge last said.
    #[sqlx(rename = "repo_ids")]
    owner_reads: Vec<RepoId>,
    owner_is_admin: bool,
    pub updated_at: Time,
    pub charts: Json<Vec<Pin>>,
}

#[derive(serde::Deserialize)]
pub(crate) struct Pin {
    pub id: String,
    pub chart: String,
    /// The filter, without its `?`.
    pub query: String,
    pub note: String,
    /// The repositories that it counted when it was pinned.
    pub repo_ids: Vec<RepoId>,
}

impl Board {
    pub(crate) fn made_by(&self) -> MadeBy<'_> {
        self.owner_host.as_deref().zip(self.owner_id)
    }

    pub(crate) fn repo_ids(&self) -> Vec<RepoId> {
        let all = self.charts.iter().flat_map(|pin| pin.repo_ids.iter().copied());
        Vec::from_iter(BTreeSet::from_iter(all))
    }

    /// Whether whoever chooses its charts is known to be allowed to see this repository.
    pub(crate) fn owner_may_see(&self, repo: RepoId) -> bool {
        self.owner_id.is_none()
            || self.owner_is_admin
            || self.owner_reads.contains(&repo)
            || self.charts.iter().any(|pin| pin.repo_ids.contains(&repo))
    }
}

/// By name.
pub(crate) async fn list(db: &Db) -> Result<Vec<Board>> {
    select(db, None).await
}

pub(crate) async fn find(db: &Db, id: &str) -> Result<Option<Board>> {
    if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(None);
    }
    Ok(select(db, Some(id)).await?.pop())
}

async fn select(db: &Db, id: Option<&str>) -> Result<Vec<Board>> {
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT *, (SELECT coalesce(jsonb_agg(pin ORDER BY position, pin.id), '[]')
                    FROM board_charts pin WHERE board_id = boards.id AND pin.{IS_PRESENT}) AS charts
         FROM boards WHERE coalesce(id = $1, true) AND {IS_PRESENT} ORDER BY lower(name), id"
    )));
    query.bind(id).fetch_all(db.primary()).await
}

pub(crate) async fn create(db: &Db, id: &str, name: &str, owner: Option<&Identity>) -> Result<()> {
    sqlx::query(
        "INSERT INTO boards (id, name, owner_id, owner, owner_host) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING",
    )
    .bind(id)
    .bind(name)
    .bind(owner.map(|owner| owner.id))
    .bind(owner.map(|owner| &owner.login))
    .bind(owner.map(|owner| &owner.host))
    .execute(db.primary())
    .await
    .map(drop)
}

/// Notes on a person's boards what they can read now.
pub(crate) async fn follow_owner(
    db: &Db,
    Identity { host, id, .. }: &Identity,
    readable: &[RepoId],
    is_admin: bool,
) -> Result<()> {
    let query = sqlx::query(
        "UPDATE boards SET repo_ids = $2, owner_is_admin = $3
         WHERE (owner_id, owner_host) = ($1, $4) AND (repo_ids, owner_is_admin) <> ($2, $3)",
    );
    query.bind(id).bind(readable).bind(is_admin).bind(host).execute(db.primary()).await.map(drop)
}

pub(crate) enum Edit<'a> {
    Rename(&'a str),
    /// It goes after the board's other charts.
    Pin(&'a Pin),
    Note {
        pin: &'a str,
        note: &'a str,
    },
    /// The ids of the charts, in their new order.
    Order(Vec<&'a str>),
}

pub(crate) async fn edit(db: &Db, board: &str, edit: Edit<'_>) -> Result<()> {
    let mut transaction = db.primary().begin().await?;
    // This also makes edits of one board take turns.
    let touch = sqlx::query("UPDATE boards SET updated_at = now() WHERE id = $1");
    touch.bind(board).execute(&mut *transaction).await?;
    apply(&mut transaction, board, edit).await?;
    transaction.commit().await
}

async fn apply(conn: &mut PgConnection, board: &str, edit: Edit<'_>) -> Result<()> {
    let query = |sql| sqlx::query::<sqlx::Postgres>(sql).bind(board);
    let query = match edit {
        Edit::Rename(name) => query("UPDATE boards SET name = $2 WHERE id = $1").bind(name),
        Edit::Pin(pin) => query(
            "INSERT INTO board_charts SELECT $2, $1, coalesce(max(position), 0) + 1, $3, $4, $5, $6
             FROM board_charts WHERE board_id = $1 ON CONFLICT DO NOTHING",
        )
        .bind(&pin.id)
        .bind(&pin.chart)
        .bind(&pin.query)
        .bind(&pin.note)
        .bind(&pin.repo_ids),
        Edit::Note { pin, note } => {
            query("UPDATE board_charts SET note = $3 WHERE board_id = $1 AND id = $2").bind(pin).bind(note)
        }
        Edit::Order(pins) => query(
            "UPDATE board_charts SET position = array_position($2, id) WHERE board_id = $1 AND id = ANY($2)",
        )
        .bind(pins),
    };
    query.execute(conn).await.map(drop)
}
