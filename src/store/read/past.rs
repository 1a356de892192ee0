//! `as_of`: the facts as they stood at a past moment.
//!
//! Only the items that were still under way then are analysed again. Those that had ended keep
//! their stored facts, less the comments, labels and milestone moves that came later.

use rustc_hash::FxHashMap;

use super::sql::Binds;
use super::{Reader, Result, Window};
use crate::analysis::{Timeline, analyse};
use crate::model::{ItemKey, Time};
use crate::store::rows::{FactRows, columns};
use crate::store::{items, people};

const CHUNK: usize = 500;

pub(super) struct Past {
    as_of: Time,
    replayed: FactRows,
}

impl Past {
    /// A table of facts as a subquery. `picked` is a condition on the stored rows.
    pub(super) fn facts(&self, table: &str, picked: &str, binds: &mut Binds) -> String {
        let as_of = binds.add(self.as_of);
        let column = |name: &str| match name.trim() {
            "labels" => format!("{} AS labels", labels_at(&as_of)),
            "left_at" => format!("CASE WHEN left_at <= {as_of} THEN left_at END AS left_at"),
            name => name.to_owned(),
        };
        let columns = Vec::from_iter(columns(table).split(',').map(column)).join(", ");
        let began = match table {
            "pull_facts" => "opened_at",
            "milestone_facts" => "joined_at",
            _ => "at",
        };
        let replayed = self.replayed.tables().filter(|(name, _)| *name == table);
        let replayed = binds.add(Vec::from_iter(replayed.flat_map(|(_, rows)| rows.literals())));
        format!(
            "(SELECT {columns} FROM {table} f WHERE {picked} AND {began} <= {as_of} AND NOT EXISTS (
                  SELECT FROM items i WHERE i.repo_id = f.repo_id AND i.number = f.number
                      AND settled_at > {as_of})
              UNION ALL SELECT * FROM unnest({replayed}::text[]::{table}[]))"
        )
    }
}

/// The labels of the row `f` at a moment: a label was there unless the first thing that happened
/// to it afterwards was its being added.
fn labels_at(moment: &str) -> String {
    format!(
        r#"CASE WHEN relabelled_at > {moment} THEN ARRAY(
               SELECT label FROM (
                   SELECT DISTINCT ON (label) label, is_added FROM (
                       SELECT subject, kind = 'labeled', position FROM events e
                       WHERE e.repo_id = f.repo_id AND e.number = f.number
                           AND kind IN ('labeled', 'unlabeled') AND subject IS NOT NULL
                           AND e.at + width / 2 * interval '1 second' > {moment}
                       UNION ALL SELECT unnest(f.labels), false, NULL
                   ) later (label, is_added, position) ORDER BY label, position) first
               WHERE NOT is_added ORDER BY label COLLATE "C")
           ELSE labels END"#
    )
}

impl Reader {
    pub(super) async fn replay(&mut self) -> Result<Option<Past>> {
        let Some(as_of) = self.filter.as_of else { return Ok(None) };
        let mut binds = Binds::default();
        let (in_repos, moment) = (self.in_repos(&mut binds), binds.add(as_of));
        let sql = format!(
            "SELECT repo_id, number FROM items
             WHERE {in_repos} AND opened_at <= {moment} AND settled_at > {moment}"
        );
        let mut replayed = FactRows::default();
        for keys in self.all::<ItemKey>(sql, binds).await?.chunks(CHUNK) {
            let items = items::load(&mut self.snapshot, keys).await?;
            let named = Vec::from_iter(items.iter().map(|(key, item)| (key.0, item)));
            let cast = people::cast_of(&mut self.snapshot, &self.rules, &named).await?;
            for (key, item) in &items {
                let timeline = Timeline::in_repo(key.0, item, &self.rules, &cast);
                if let Some(then) = timeline.and_then(|timeline| timeline.until(as_of)) {
                    replayed.add(*key, item.kind, &analyse(&then, &self.rules, &cast));
                }
            }
        }
        Ok(Some(Past { as_of, replayed }))
    }

    /// The labels at `as_of` of the window's merges whose packed bytes hold later ones. They are
    /// joined by line breaks, as there.
    pub(crate) async fn earlier_labels(
        &mut self,
        window: Window,
    ) -> Result<FxHashMap<ItemKey, String>> {
        let mut labels = FxHashMap::default();
        let Some(past) = &self.past else { return Ok(labels) };
        let mut binds = Binds::default();
        let as_of = binds.add(past.as_of);
        let sql = format!(
            r"SELECT repo_id, number, array_to_string({}, E'\n') FROM pull_facts f
              WHERE {} AND state = 'merged' AND {} AND ended_at <= {as_of} AND relabelled_at > {as_of}",
            labels_at(&as_of),
            self.in_repos(&mut binds),
            window.holds("ended_at", &mut binds),
        );
        let rows: Vec<(_, _, String)> = self.all(sql, binds).await?;
        labels.extend(rows.into_iter().map(|(repo, number, then)| ((repo, number), then)));
        Ok(labels)
    }
}
