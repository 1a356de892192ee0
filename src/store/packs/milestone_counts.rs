//! The number of items in each milestone, kept current by adding and subtracting.

use std::collections::BTreeMap;

use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Result, Row};

use crate::model::{ItemKind, MilestoneMembership, RepoId};

/// What [`Changes::remove`] needs of a row of `milestone_facts`.
pub(in crate::store) const COLUMNS: &str =
    "repo_id, milestone, title, joined_title, left_at IS NULL, is_closed, is_pull";

/// A repository, a milestone's number, its title, and its title when the item joined.
type Key = (RepoId, Option<i32>, Option<String>, Option<String>);

/// By how much `stays`, `open`, `closed`, `pulls` and `open_pulls` change.
#[derive(Debug, Default)]
pub(in crate::store) struct Changes(BTreeMap<Key, [i64; 5]>);

impl Changes {
    pub fn add(&mut self, repo: RepoId, kind: ItemKind, membership: &MilestoneMembership) {
        // As the row has it: Postgres cannot store NUL.
        let stored = |title: &Option<String>| title.as_ref().map(|title| title.replace('\0', ""));
        let key = (
            repo,
            membership.milestone,
            stored(&membership.title),
            stored(&membership.joined_title),
        );
        let is_closed = membership.closed_at().is_some();
        self.change(key, counts(membership.left_at.is_none(), is_closed, kind == ItemKind::Pull));
    }

    pub fn remove(&mut self, row: &PgRow) -> Result<()> {
        let key = (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
        let counts = counts(row.try_get(4)?, row.try_get(5)?, row.try_get(6)?);
        self.change(key, counts.map(|count| -count));
        Ok(())
    }

    pub fn absorb(&mut self, other: &Self) {
        other.0.iter().for_each(|(key, counts)| self.change(key.clone(), *counts));
    }

    fn change(&mut self, key: Key, by: [i64; 5]) {
        self.0.entry(key).or_default().iter_mut().zip(by).for_each(|(count, by)| *count += by);
    }

    pub async fn store(mut self, conn: &mut PgConnection) -> Result<()> {
        self.0.retain(|_, counts| *counts != [0; 5]);
        if self.0.is_empty() {
            return Ok(());
        }
        let column = |index: usize| Vec::from_iter(self.0.values().map(|counts| counts[index]));
        let (repos, numbers, titles, joined): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            self.0.keys().cloned().collect();
        let query = sqlx::query(
            "INSERT INTO milestone_counts AS known
                 (repo_id, milestone, title, joined_title, stays, open, closed, pulls, open_pulls)
             SELECT * FROM unnest($1::int[], $2::int[], $3::text[], $4::text[],
                 $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[])
             ON CONFLICT (repo_id, milestone, md5(title), md5(joined_title)) DO UPDATE SET
                 stays = known.stays + excluded.stays, open = known.open + excluded.open,
                 closed = known.closed + excluded.closed, pulls = known.pulls + excluded.pulls,
                 open_pulls = known.open_pulls + excluded.open_pulls",
        );
        let query = query.bind(&repos).bind(numbers).bind(titles).bind(joined);
        (0..5)
            .map(column)
            .fold(query, |query, counts| query.bind(counts))
            .execute(&mut *conn)
            .await?;
        let emptied = "DELETE FROM milestone_counts WHERE repo_id = ANY($1) AND stays = 0";
        sqlx::query(emptied).bind(repos).execute(conn).await.map(drop)
    }
}

fn counts(is_member: bool, is_closed: bool, is_pull: bool) -> [i64; 5] {
    let (is_open, is_closed) = (is_member && !is_closed, is_member && is_closed);
    [true, is_open, is_closed, is_member && is_pull, is_open && is_pull].map(i64::from)
}

/// The same counts, worked out from these rows of `milestone_facts`.
pub(in crate::store) fn count_stays(stays: &str) -> String {
    format!(
        "SELECT repo_id, milestone, title,
             count(*) FILTER (WHERE NOT is_closed) AS open, count(*) FILTER (WHERE is_closed) AS closed,
             count(*) FILTER (WHERE is_pull) AS pulls,
             count(*) FILTER (WHERE is_pull AND NOT is_closed) AS open_pulls
         FROM {stays} s WHERE left_at IS NULL GROUP BY 1, 2, 3"
    )
}
