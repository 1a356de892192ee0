//! Keeps the stored columns of the dimensions current.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sqlx::{PgConnection, Result};

use crate::dimensions::{self, Change, ItemSet, Part};
use crate::model::RepoId;

pub(in crate::store) type Changes = BTreeMap<Part, Change>;

/// Takes the `removed` items out, then applies the changes. Only rows that differ are written.
pub(in crate::store) async fn write(
    conn: &mut PgConnection,
    removed: &ItemSet,
    changes: &Changes,
) -> Result<()> {
    let parts = BTreeSet::from_iter(removed.parts().map(|it| it.0).chain(changes.keys().copied()));
    if parts.is_empty() {
        return Ok(());
    }
    let (repos, indexes): (Vec<_>, Vec<_>) = parts.iter().map(|it| (it.repo, it.index)).unzip();
    let query = sqlx::query_as::<_, (RepoId, i32, String, Vec<u8>)>(
        "SELECT found.* FROM unnest($1::int[], $2::int[]) AS wanted (repo_id, part), LATERAL (
             SELECT repo_id, part, dimension, bytes FROM dimension_packs
             WHERE repo_id = wanted.repo_id AND part = wanted.part OFFSET 0) found",
    );
    let rows = query.bind(repos).bind(indexes).fetch_all(&mut *conn).await?;
    let stored: HashMap<_, _> = rows
        .iter()
        .map(|(repo, index, name, bytes)| ((*repo, *index, name.as_str()), bytes.as_slice()))
        .collect();
    let (unchanged, mut written) = (Change::default(), Vec::new());
    for part in parts {
        let change = changes.get(&part).unwrap_or(&unchanged);
        for dimension in dimensions::with_columns() {
            let before = stored.get(&(part.repo, part.index, dimension.name));
            let before = before.copied().unwrap_or_default();
            let after =
                change.apply(dimension, before, removed.in_part(part)).map_err(undecodable)?;
            written.extend((after != before).then_some((
                dimension.name,
                part.repo,
                part.index,
                after,
            )));
        }
    }
    let (names, repos, indexes, bytes): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        written.into_iter().collect();
    let query = sqlx::query(
        "INSERT INTO dimension_packs (dimension, repo_id, part, bytes, version)
         SELECT *, (SELECT version FROM state) FROM unnest($1::text[], $2::int[], $3::int[], $4::bytea[])
         ON CONFLICT (repo_id, part, dimension)
         DO UPDATE SET bytes = excluded.bytes, version = excluded.version",
    );
    query.bind(names).bind(repos).bind(indexes).bind(bytes).execute(conn).await.map(drop)
}

pub(in crate::store) fn undecodable(error: postcard::Error) -> sqlx::Error {
    sqlx::Error::Decode(error.into())
}
