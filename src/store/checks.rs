//! Check runs by commit, and the facts that follow from them for each pull request.

use std::collections::{BTreeSet, HashMap};

use futures_util::TryStreamExt;
use sqlx::types::Json;
use sqlx::{PgConnection, Result, Row};

use super::rows::Rows;
use super::{facts, items};
use crate::analysis::origins::Mark;
use crate::analysis::{self, Participants, Rules, Timeline};
use crate::model::{CheckFacts, CheckRun, ItemKey, ItemKind, Push, RepoId, Time};

/// Each may have hundreds of runs, which are in memory while its facts are derived.
const PULLS_AT_ONCE: usize = 100;

pub(crate) type CommitKey = (RepoId, String);

pub(crate) async fn load(
    conn: &mut PgConnection,
    commits: impl Iterator<Item = (RepoId, &str)>,
) -> Result<HashMap<CommitKey, Vec<CheckRun>>> {
    let (repos, commits): (Vec<_>, Vec<_>) = BTreeSet::from_iter(commits).into_iter().unzip();
    let query = sqlx::query_as::<_, (RepoId, String, Json<_>)>(
        "SELECT found.* FROM unnest($1::int[], $2::text[]) AS wanted (repo_id, commit), LATERAL (
             SELECT repo_id, commit, runs FROM commit_checks
             WHERE repo_id = wanted.repo_id AND commit = wanted.commit OFFSET 0) found",
    );
    let rows = query.bind(repos).bind(commits).fetch_all(conn).await?;
    Ok(rows.into_iter().map(|(repo, commit, Json(runs))| ((repo, commit), runs)).collect())
}

/// Up to `limit` commits that come after `after`, in order.
pub(crate) async fn after(
    conn: &mut PgConnection,
    after: &CommitKey,
    limit: i64,
) -> Result<Vec<(CommitKey, Vec<CheckRun>)>> {
    let query = sqlx::query_as::<_, (RepoId, String, Json<_>)>(
        "SELECT repo_id, commit, runs FROM commit_checks WHERE (repo_id, commit) > ($1, $2)
         ORDER BY repo_id, commit LIMIT $3",
    );
    let rows = query.bind(after.0).bind(&after.1).bind(limit).fetch_all(conn).await?;
    Ok(rows.into_iter().map(|(repo, commit, Json(runs))| ((repo, commit), runs)).collect())
}

/// Gives the pull requests that have one of these commits.
pub(crate) async fn put(
    conn: &mut PgConnection,
    changed: &[(CommitKey, Vec<CheckRun>)],
) -> Result<Vec<ItemKey>> {
    let keys = || changed.iter().map(|(key, _)| key);
    // The subquery hides how many commits there are, or Postgres would scan the table for many.
    sqlx::query_as(
        "WITH stored AS (
             INSERT INTO commit_checks SELECT * FROM unnest($1::int[], $2::text[], $3::jsonb[])
             ON CONFLICT (repo_id, commit) DO UPDATE SET runs = excluded.runs)
         SELECT repo_id, number FROM (
             SELECT repo_id, number FROM pull_facts WHERE marks && (SELECT $4::bigint[]) OFFSET 0) found
         WHERE repo_id = ANY($1)",
    )
    .bind(Vec::from_iter(keys().map(|key| key.0)))
    .bind(Vec::from_iter(keys().map(|key| &key.1)))
    .bind(Vec::from_iter(changed.iter().map(|(_, runs)| Json(runs))))
    .bind(Vec::from_iter(keys().map(|key| Mark::Text(&key.1).hash())))
    .fetch_all(conn)
    .await
}

/// Removes a repository's runs, and gives them.
pub(crate) async fn take_all(
    conn: &mut PgConnection,
    repo: RepoId,
) -> Result<Vec<(String, Json<Vec<CheckRun>>)>> {
    let query =
        sqlx::query_as("DELETE FROM commit_checks WHERE repo_id = $1 RETURNING commit, runs");
    query.bind(repo).fetch_all(conn).await
}

/// The facts of those of these items that have any.
pub(crate) async fn derive(
    conn: &mut PgConnection,
    timelines: &[(ItemKey, Timeline)],
    (rules, participants): (&Rules, &Participants),
    as_of: Option<Time>,
) -> Result<Vec<(ItemKey, CheckFacts)>> {
    let pulls =
        Vec::from_iter(timelines.iter().filter(|(_, timeline)| timeline.kind == ItemKind::Pull));
    let mut commits = Vec::new();
    pulls.iter().for_each(|(key, it)| commits.extend(it.commits().map(|commit| (key.0, commit))));
    let runs =
        if commits.is_empty() { HashMap::new() } else { load(conn, commits.into_iter()).await? };
    let facts = pulls.into_iter().filter_map(|(key, timeline)| {
        let runs_of = |commit: &str| runs.get(&(key.0, commit.to_owned())).map(Vec::as_slice);
        Some((*key, analysis::checks::analyse(timeline, runs_of, (rules, participants), as_of)?))
    });
    Ok(facts.collect())
}

/// Derives and stores the facts of those of these items that have any.
pub(crate) async fn insert_facts(
    conn: &mut PgConnection,
    timelines: &[(ItemKey, Timeline)],
    basis: (&Rules, &Participants),
) -> Result<()> {
    for timelines in timelines.chunks(PULLS_AT_ONCE) {
        let facts = derive(conn, timelines, basis, None).await?;
        items::copy(conn, "check_facts", &Rows::of_checks(&facts)).await?;
    }
    Ok(())
}

pub(crate) async fn delete_facts(conn: &mut PgConnection, keys: &[ItemKey]) -> Result<()> {
    items::delete_from(conn, "check_facts", keys).await
}

/// Hands over each commit's checks, for those of these pull requests that have any. Gives the
/// pull requests whose stored value is damaged.
pub(crate) async fn each_pushes(
    conn: &mut PgConnection,
    keys: &[ItemKey],
    take: &mut (dyn FnMut(ItemKey, &[Push]) + Send),
) -> Result<Vec<ItemKey>> {
    let ((repos, numbers), mut damaged) = (items::split(keys.iter().copied()), Vec::new());
    let mut rows = sqlx::query(items::lookup("check_facts", "pushes", ""))
        .bind(repos)
        .bind(numbers)
        .fetch(conn);
    while let Some(row) = rows.try_next().await? {
        let key = (row.try_get(0)?, row.try_get(1)?);
        match facts::decode::<Vec<Push>>(row.try_get(2)?) {
            Some(pushes) => take(key, &pushes),
            None => damaged.push(key),
        }
    }
    Ok(damaged)
}
