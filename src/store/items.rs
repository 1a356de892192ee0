//! Pull requests and issues with their events, and the facts written with them.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use futures_util::TryStreamExt;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, PgConnection, Result, Row};

use super::rows::{COPY_FORMAT, FACT_TABLES, FactRows, Rows, columns};
use crate::model::{
    ActorId, ApprovalPatterns, Event, Hints, Item, ItemKey, Moment, RepoId, SOURCE_VERSION, Time,
    Tone,
};

const ITEMS_IN_A_PIECE: usize = 32;
const KEYS: &str = "unnest($1::int[], $2::int[]) AS wanted (repo_id, number)";

/// Each account that each item's header names, as `repo_id`, `number` and `actor_id`.
pub(super) const HEADER_ACTORS: &str = "(
    SELECT repo_id, number, named::bigint AS actor_id FROM items, jsonb_array_elements_text(
        jsonb_build_array(header->'author', header->'merged_by')
        || coalesce(header#>'{assignees,value}', '[]')
        || coalesce(header#>'{requested,value,people}', '[]')) AS named) AS header_actors";

pub(super) fn split(keys: impl IntoIterator<Item = ItemKey>) -> (Vec<i32>, Vec<i32>) {
    keys.into_iter().map(|(repo, number)| (repo.0, number)).unzip()
}

/// The rows of `table` for each key, found through its index whatever the statistics say.
pub(super) fn lookup(table: &str, columns: &str, order: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT found.* FROM {KEYS}, LATERAL (SELECT repo_id, number, {columns} FROM {table}
         WHERE repo_id = wanted.repo_id AND number = wanted.number {order} OFFSET 0) found"
    ))
}

/// Those of `keys` that are stored.
pub(crate) async fn load(
    conn: &mut PgConnection,
    keys: &[ItemKey],
) -> Result<BTreeMap<ItemKey, Item>> {
    let (repos, numbers) = split(keys.iter().copied());
    let query =
        sqlx::query(lookup("items", "kind, header, coverage, patterns, source_version, code", ""));
    let mut items = BTreeMap::new();
    for row in query.bind(repos).bind(numbers).fetch_all(&mut *conn).await? {
        let key = (row.try_get(0)?, row.try_get(1)?);
        let item = Item {
            header: row.try_get::<Option<Json<_>>, _>(3)?.map(|header| header.0),
            coverage: row.try_get::<Json<_>, _>(4)?.0,
            patterns: row.try_get(5)?,
            source_version: row.try_get(6)?,
            code: row.try_get::<Option<Json<_>>, _>(7)?.map(|code| code.0).unwrap_or_default(),
            ..Item::new(row.try_get(2)?, key.1)
        };
        items.insert(key, item);
    }
    if items.is_empty() {
        return Ok(items);
    }
    let (repos, numbers) = split(items.keys().copied());
    let columns = "kind, at, width, tie, actor_id, github_id, review_id, verdict, tone, person_id,
                   subject, milestone, association, mention, hints";
    let query = sqlx::query(lookup("events", columns, "ORDER BY position"));
    let mut rows = query.bind(repos).bind(numbers).fetch(conn);
    while let Some(row) = rows.try_next().await? {
        if let Some(item) = items.get_mut(&(row.try_get(0)?, row.try_get(1)?)) {
            item.events.push(event(&row)?);
        }
    }
    Ok(items)
}

fn event(row: &PgRow) -> Result<Event> {
    let earliest: Time = row.try_get(3)?;
    let width: i32 = row.try_get(4)?;
    Ok(Event {
        kind: row.try_get(2)?,
        at: Moment { earliest, latest: earliest + TimeDelta::seconds(width.into()) },
        tie: row.try_get(5)?,
        actor: row.try_get(6)?,
        id: row.try_get(7)?,
        review_id: row.try_get(8)?,
        verdict: row.try_get(9)?,
        tone: row.try_get::<Option<Tone>, _>(10)?.unwrap_or(Tone::Plain),
        person: row.try_get(11)?,
        subject: row.try_get(12)?,
        milestone: row.try_get(13)?,
        association: row.try_get(14)?,
        mention: row.try_get(15)?,
        hints: Hints::from_bits_retain(row.try_get::<Option<i32>, _>(16)?.unwrap_or(0)),
        authored_at: None,
    })
}

/// Removes these items, their events and their facts.
pub(crate) async fn delete(conn: &mut PgConnection, keys: &[ItemKey]) -> Result<()> {
    for table in ["items", "events"] {
        delete_from(conn, table, keys).await?;
    }
    delete_facts(conn, keys).await
}

pub(crate) async fn delete_facts(conn: &mut PgConnection, keys: &[ItemKey]) -> Result<()> {
    for table in FACT_TABLES.into_iter().chain(["check_facts"]) {
        delete_from(conn, table, keys).await?;
    }
    Ok(())
}

pub(super) async fn delete_from(
    conn: &mut PgConnection,
    table: &str,
    keys: &[ItemKey],
) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let (repos, numbers) = split(keys.iter().copied());
    let found = lookup(table, "ctid AS place", "").0;
    let sql = format!(
        "DELETE FROM {table} WHERE repo_id = ANY($1)
         AND ctid = ANY(ARRAY(SELECT place FROM ({found}) found))"
    );
    sqlx::query(AssertSqlSafe(sql)).bind(repos).bind(numbers).execute(conn).await.map(drop)
}

/// The items with their events, and without their facts.
pub(crate) async fn insert_events(
    conn: &mut PgConnection,
    items: &[(ItemKey, Item)],
) -> Result<()> {
    copy_each(conn, "items", items, Rows::add_item).await?;
    let add_events = |rows: &mut Rows, key, item: &Item| {
        rows.add_events(key, item);
        Ok(())
    };
    copy_each(conn, "events", items, add_events).await
}

/// Sends the rows in pieces, so that Postgres reads one while the next is written.
async fn copy_each(
    conn: &mut PgConnection,
    table: &str,
    items: &[(ItemKey, Item)],
    add: fn(&mut Rows, ItemKey, &Item) -> serde_json::Result<()>,
) -> Result<()> {
    let mut copy = conn.copy_in_raw(&copy_statement(table)).await?;
    for piece in items.chunks(ITEMS_IN_A_PIECE) {
        let mut rows = Rows::default();
        let added = piece.iter().try_for_each(|(key, item)| add(&mut rows, *key, item));
        added.map_err(|error| sqlx::Error::Encode(error.into()))?;
        copy.send(rows.as_bytes()).await?;
    }
    copy.finish().await.map(drop)
}

fn copy_statement(table: &str) -> String {
    format!("COPY {table} ({}) FROM STDIN {COPY_FORMAT}", columns(table))
}

pub(crate) async fn insert_facts(conn: &mut PgConnection, facts: &FactRows) -> Result<()> {
    for (table, rows) in FACT_TABLES.into_iter().zip(&facts.0) {
        copy(conn, table, rows).await?;
    }
    Ok(())
}

pub(super) async fn copy(conn: &mut PgConnection, table: &str, rows: &Rows) -> Result<()> {
    if !rows.as_bytes().is_empty() {
        let mut copy = conn.copy_in_raw(&copy_statement(table)).await?;
        copy.send(rows.as_bytes()).await?;
        copy.finish().await?;
    }
    Ok(())
}

/// Up to `limit` keys that come after `after`, in order.
pub(crate) async fn keys_after(
    conn: &mut PgConnection,
    after: ItemKey,
    limit: i64,
) -> Result<Vec<ItemKey>> {
    sqlx::query_as(
        "SELECT repo_id, number FROM items WHERE (repo_id, number) > ($1, $2)
         ORDER BY repo_id, number LIMIT $3",
    )
    .bind(after.0)
    .bind(after.1)
    .bind(limit)
    .fetch_all(conn)
    .await
}

pub(crate) async fn count(conn: &mut PgConnection) -> Result<i64> {
    sqlx::query_scalar("SELECT count(*) FROM items").fetch_one(conn).await
}

pub(crate) async fn keys_in_repo(conn: &mut PgConnection, repo: RepoId) -> Result<Vec<ItemKey>> {
    let query = sqlx::query_as("SELECT repo_id, number FROM items WHERE repo_id = $1");
    query.bind(repo).fetch_all(conn).await
}

pub(crate) async fn keys_with_files(conn: &mut PgConnection, repo: RepoId) -> Result<Vec<ItemKey>> {
    let query =
        sqlx::query_as("SELECT repo_id, number FROM items WHERE repo_id = $1 AND code ? 'files'");
    query.bind(repo).fetch_all(conn).await
}

/// Reads every event, so it is for rare changes only: a new bot, a login joined to its id.
pub(crate) async fn keys_naming(
    conn: &mut PgConnection,
    actors: &[ActorId],
) -> Result<Vec<ItemKey>> {
    let sql = format!(
        "SELECT repo_id, number FROM events WHERE actor_id = ANY($1) OR person_id = ANY($1)
         UNION SELECT repo_id, number FROM {HEADER_ACTORS} WHERE actor_id = ANY($1)"
    );
    sqlx::query_as(AssertSqlSafe(sql)).bind(actors).fetch_all(conn).await
}

/// Those with a comment that begins by mentioning one of these digests.
pub(crate) async fn keys_mentioning(
    conn: &mut PgConnection,
    handles: &[i64],
) -> Result<Vec<ItemKey>> {
    let sql = "SELECT DISTINCT repo_id, number FROM events WHERE mention = ANY($1)";
    sqlx::query_as(sql).bind(handles).fetch_all(conn).await
}

/// Those on which someone who has had one of these logins wrote as a stranger.
pub(crate) async fn keys_with_strangers(
    conn: &mut PgConnection,
    logins: &[String],
) -> Result<Vec<ItemKey>> {
    sqlx::query_as(
        "SELECT DISTINCT repo_id, number FROM events WHERE association = 'stranger'
         AND actor_id = ANY(ARRAY(SELECT actor_id FROM actor_logins WHERE login = ANY($1)))",
    )
    .bind(logins)
    .fetch_all(conn)
    .await
}

pub(crate) async fn keys_asking(conn: &mut PgConnection, teams: &[String]) -> Result<Vec<ItemKey>> {
    sqlx::query_as(
        "SELECT DISTINCT repo_id, number FROM events
         WHERE kind = 'review_requested' AND subject IS NOT NULL AND lower(subject) = ANY($1)
         UNION SELECT repo_id, number FROM request_facts WHERE is_inferred AND team = ANY($1)",
    )
    .bind(teams)
    .fetch_all(conn)
    .await
}

/// The repositories with pull requests that an earlier version of the decoders read.
pub(crate) async fn repos_read_earlier(conn: &mut PgConnection) -> Result<Vec<RepoId>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM repos WHERE (
             SELECT min(source_version) FROM items WHERE kind = 'pull' AND repo_id = id) < $1",
    );
    query.bind(SOURCE_VERSION).fetch_all(conn).await
}

/// The repositories in which some comments were read under other approval patterns.
pub(crate) async fn repos_with_other_patterns(
    conn: &mut PgConnection,
    patterns: &ApprovalPatterns,
) -> Result<Vec<RepoId>> {
    // Two ranges, unlike `<>`, can be looked up in the index.
    let query = sqlx::query_scalar(
        "SELECT DISTINCT repo_id FROM items
         WHERE kind = 'pull' AND (patterns < $1 OR patterns > $1) AND ($2 OR source_version = 0)",
    );
    query.bind(patterns.fingerprint()).bind(patterns.need_text()).fetch_all(conn).await
}

pub(crate) async fn any_read_by_an_earlier_version(conn: &mut PgConnection) -> Result<bool> {
    Ok(!repos_read_earlier(conn).await?.is_empty())
}

/// Refreshes the planner's statistics, which a large import leaves far behind.
pub(crate) async fn analyze(conn: &mut PgConnection) -> Result<()> {
    analyze_after(conn, "").await
}

/// The same from a twentieth of the usual sample. An import's own lookups go by key, so their plans
/// need little more than the tables' sizes.
pub(crate) async fn analyze_roughly(conn: &mut PgConnection) -> Result<()> {
    analyze_after(conn, "SET LOCAL default_statistics_target = 5;").await
}

async fn analyze_after(conn: &mut PgConnection, setting: &'static str) -> Result<()> {
    // Statements that are sent together share a transaction, which the setting ends with.
    let sql = format!(
        "{setting} ANALYZE repos, actors, actor_logins, milestones,
             team_members, commit_checks, check_facts, items, events, {}",
        FACT_TABLES.join(", ")
    );
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(conn).await.map(drop)
}
