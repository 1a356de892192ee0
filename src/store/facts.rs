//! The one stored value of each item's facts, and the stamps that tell which have changed.

use std::collections::BTreeSet;

use futures_util::{Stream, TryStreamExt};
use rustc_hash::FxHashMap;
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Result, Row};

use super::items::split;
use crate::analysis::FACTS_VERSION;
use crate::model::{CheckFacts, ItemFacts, ItemKey, RepoId, Time};

/// A write has servers load this many items again, and a report skips this many at once.
pub(crate) const NUMBERS_IN_A_PART: i32 = 1024;

/// A repository, and the index of a run of its item numbers.
pub(crate) type PartKey = (RepoId, i32);

pub(crate) fn part_of((repo, number): ItemKey) -> PartKey {
    (repo, number.div_euclid(NUMBERS_IN_A_PART))
}

/// The checksum covers the version too, so a value from another release counts as damaged.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(FACTS_VERSION.unsigned_abs());
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

pub(super) fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    // Facts hold nothing that postcard refuses.
    let mut bytes = postcard::to_extend(value, Vec::with_capacity(512)).unwrap_or_default();
    bytes.extend(checksum(&bytes));
    bytes
}

/// `None` if the bytes are damaged or outdated.
pub(super) fn decode<T: serde::de::DeserializeOwned>(stored: &[u8]) -> Option<T> {
    let (bytes, sum) = stored.split_last_chunk()?;
    postcard::from_bytes(Some(bytes).filter(|bytes| checksum(bytes) == *sum)?).ok()
}

/// The items of these parts in order, each with its checks. A damaged one has `None`.
pub(crate) fn in_parts<'c>(
    conn: &'c mut PgConnection,
    parts: &[PartKey],
) -> impl Stream<Item = Result<(ItemKey, Option<ItemFacts>)>> + use<'c> {
    let (repos, indexes) = split(parts.iter().copied());
    let query = sqlx::query(
        "SELECT found.* FROM unnest($1::int[], $2::bigint[]) AS wanted (repo, part), LATERAL (
             SELECT repo_id, number, value, summary, first_at, last_at, blocked_since, failing
             FROM item_facts LEFT JOIN (
                 SELECT * FROM check_facts
                 WHERE repo_id = repo AND number >= part * $3 AND number < (part + 1) * $3
             ) checks USING (repo_id, number)
             WHERE repo_id = repo AND number >= part * $3 AND number < (part + 1) * $3
             ORDER BY number OFFSET 0) found",
    );
    let rows = query.bind(repos).bind(indexes).bind(NUMBERS_IN_A_PART).fetch(conn);
    rows.and_then(|row| std::future::ready(item(&row)))
}

fn item(row: &PgRow) -> Result<(ItemKey, Option<ItemFacts>)> {
    let key = (row.try_get_unchecked(0)?, row.try_get_unchecked(1)?);
    let facts =
        decode::<ItemFacts>(row.try_get_unchecked(2)?).filter(|facts| facts.row.number == key.1);
    let Some(summary) = row.try_get_unchecked::<Option<&[u8]>, _>(3)? else {
        return Ok((key, facts));
    };
    let Some((mut facts, (summary, waits))) = facts.zip(decode(summary)) else {
        return Ok((key, None));
    };
    let during = row.try_get::<Option<Time>, _>(4)?.zip(row.try_get(5)?);
    let (blocked_since, failing) = (row.try_get(6)?, row.try_get(7)?);
    facts.row.add_checks(
        CheckFacts { summary, waits, pushes: Vec::new(), during, failing, blocked_since },
        false,
    );
    Ok((key, Some(facts)))
}

/// What tells whether a copy of a repository's facts is current.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Stamps {
    /// Each part's index and stamp, in order.
    pub parts: Vec<(i32, i64)>,
    pub milestones: i64,
    /// The digest of its commits, and the stamp of its shipments.
    pub delivery: Option<(i64, i64)>,
}

pub(crate) async fn stamps(conn: &mut PgConnection) -> Result<FxHashMap<RepoId, Stamps>> {
    // A row's `xmin` changes whenever it is written.
    let query = sqlx::query_as::<_, (RepoId, Option<i32>, i64)>(
        "SELECT repo_id, part, stamp FROM part_stamps
         UNION ALL SELECT repo_id, NULL, bit_xor(hashtextextended(xmin::text || seen_at::text, number))
         FROM milestones GROUP BY 1 ORDER BY 1, 2",
    );
    let mut all = FxHashMap::<_, Stamps>::default();
    for (repo, part, stamp) in query.fetch_all(&mut *conn).await? {
        let stamps = all.entry(repo).or_default();
        match part {
            Some(part) => stamps.parts.push((part, stamp)),
            None => stamps.milestones = stamp,
        }
    }
    let query = sqlx::query_as("SELECT repo_id, digest, stamp FROM repo_delivery");
    for (repo, digest, stamp) in query.fetch_all(conn).await? {
        all.entry(repo).or_default().delivery = Some((digest, stamp));
    }
    Ok(all)
}

/// Tells every server that these parts have changed. A repository that is gone gets no stamp.
pub(crate) async fn restamp(conn: &mut PgConnection, parts: &BTreeSet<PartKey>) -> Result<()> {
    let (repos, indexes) = split(parts.iter().copied());
    let query = sqlx::query(
        "INSERT INTO part_stamps SELECT repo, part, new_stamp()
         FROM unnest($1::int[], $2::int[]) AS changed (repo, part) JOIN repos ON id = repo
         ON CONFLICT (repo_id, part) DO UPDATE SET stamp = excluded.stamp",
    );
    query.bind(repos).bind(indexes).execute(conn).await.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::dimensions::Stored;
    use crate::model::stable_hash;

    #[test]
    fn a_changed_or_cut_value_is_not_read() {
        let stored = encode(&("facts", 7));
        assert_eq!(decode(&stored), Some(("facts".to_owned(), 7)));
        for place in 0..stored.len() {
            let mut changed = stored.clone();
            changed[place] ^= 1;
            assert_eq!([decode::<(String, i32)>(&changed), decode(&stored[..place])], [None, None]);
        }
    }

    /// If this fails, raise `FACTS_VERSION` before you change the numbers here.
    #[test]
    fn the_stored_layout_stays_as_it_is() {
        let source = concat!(
            include_str!("../model/item_facts.rs"),
            include_str!("../model/turn.rs"),
            include_str!("../model/deeds.rs")
        );
        let fields = source
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with("pub") && line.ends_with(','));
        let dimensions = Stored::ALL.iter().map(|dimension| dimension.as_str());
        assert_eq!(
            (FACTS_VERSION, stable_hash(&Vec::from_iter(fields.chain(dimensions))) % 1_000_000),
            (60, 313_599)
        );
    }
}
