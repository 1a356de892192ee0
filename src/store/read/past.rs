//! `as_of`: the facts as they stood at a past moment.
//!
//! Only the items that were still under way then are analysed again. Those that had ended keep
//! their stored facts, less the comments, labels and milestone moves that came later.

use std::collections::BTreeMap;

use super::sql::Binds;
use super::{Reader, Result};
use crate::analysis::Timeline;
use crate::dimensions::{ItemSet, Part};
use crate::model::{CheckFacts, ItemKey, RepoId, Time};
use crate::store::packs::columns::Changes;
use crate::store::packs::{Kind, encode};
use crate::store::rows::{FactRows, Rows, columns};
use crate::store::{checks, items, people};

const CHUNK: usize = 500;

pub(super) struct Past {
    pub as_of: Time,
    /// The repositories whose number of required approvals has changed since.
    with_new_rules: Vec<RepoId>,
    replayed: FactRows,
    checks: Vec<(ItemKey, CheckFacts)>,
    /// Those that were replayed, and whose stored facts do not apply.
    pub items: ItemSet,
    /// Their facts, in the order of [`Kind::ALL`].
    pub packs: BTreeMap<Part, [Vec<u8>; Kind::ALL.len()]>,
}

impl Past {
    /// What the replay changes in the dimensions' columns.
    pub(super) fn changes(&self) -> &Changes {
        &self.replayed.columns
    }

    /// A condition on the row `i` of the items: its stored facts do not tell how it stood then.
    fn has_changed_since(&self, as_of: &str, binds: &mut Binds) -> String {
        if self.with_new_rules.is_empty() {
            return format!("settled_at > {as_of}");
        }
        format!(
            "(settled_at > {as_of} OR i.repo_id = ANY({}) AND EXISTS (SELECT FROM pull_facts p
                 WHERE p.repo_id = i.repo_id AND p.number = i.number AND p.ended_at IS NULL))",
            binds.add(&self.with_new_rules[..])
        )
    }

    /// A table of facts as a subquery. `picked` is a condition on the stored rows.
    pub(super) fn facts(&self, table: &str, picked: &str, binds: &mut Binds) -> String {
        let as_of = binds.add(self.as_of);
        let picked = match table {
            "check_facts" => &format!("{picked} AND NOT is_open"),
            _ => picked,
        };
        let column = |name: &str| match name.trim() {
            "labels" => format!("{} AS labels", labels_at(&as_of)),
            "left_at" => format!("CASE WHEN left_at <= {as_of} THEN left_at END AS left_at"),
            name => name.to_owned(),
        };
        let columns = Vec::from_iter(columns(table).split(',').map(column)).join(", ");
        let began = match table {
            "pull_facts" => "opened_at",
            "milestone_facts" => "joined_at",
            "check_facts" => "first_at",
            _ => "at",
        };
        let checks = (table == "check_facts").then(|| Rows::of_checks(&self.checks));
        let replayed = self.replayed.tables().filter(|(name, _)| *name == table);
        let replayed = replayed.map(|(_, rows)| rows).chain(&checks);
        let replayed = binds.add(Vec::from_iter(replayed.flat_map(Rows::literals)));
        let has_changed = self.has_changed_since(&as_of, binds);
        format!(
            "(SELECT {columns} FROM {table} f WHERE {picked} AND {began} <= {as_of} AND NOT EXISTS (
                  SELECT FROM items i WHERE i.repo_id = f.repo_id AND i.number = f.number
                      AND {has_changed})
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
        let has_new_rules = |id: &RepoId| {
            let repo = &self.visible[id];
            let changes = self.rules.for_repo(&repo.names, &repo.details).approval_changes;
            changes.last().is_some_and(|(at, _)| *at > as_of)
        };
        let mut past = Past {
            as_of,
            with_new_rules: self.repos.iter().copied().filter(has_new_rules).collect(),
            replayed: FactRows::default(),
            checks: Vec::new(),
            items: ItemSet::default(),
            packs: BTreeMap::new(),
        };
        let mut binds = Binds::default();
        let (in_repos, moment) = (self.in_repos(&mut binds), binds.add(as_of));
        let sql = format!(
            "SELECT repo_id, number FROM items i WHERE {in_repos} AND opened_at <= {moment} AND {}",
            past.has_changed_since(&moment, &mut binds)
        );
        for keys in self.all::<ItemKey>(sql, binds).await?.chunks(CHUNK) {
            keys.iter().for_each(|key| past.items.insert(*key));
            self.replay_items(&mut past, keys, true).await?;
        }
        // The checks of an open pull request go on after its last event.
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT repo_id, number FROM check_facts WHERE {} AND is_open",
            self.in_repos(&mut binds)
        );
        let mut open = self.all::<ItemKey>(sql, binds).await?;
        open.retain(|key| !past.items.contains(*key));
        for keys in open.chunks(CHUNK) {
            self.replay_items(&mut past, keys, false).await?;
        }
        Ok(Some(past))
    }

    /// Analyses these items as they stood then. Unless `is_whole`, only their checks are wanted.
    async fn replay_items(
        &mut self,
        past: &mut Past,
        keys: &[ItemKey],
        is_whole: bool,
    ) -> Result<()> {
        let (as_of, items) = (past.as_of, items::load(&mut self.snapshot, keys).await?);
        let named = Vec::from_iter(items.iter().map(|(key, item)| (key.0, item)));
        let participants = people::participants_of(&mut self.snapshot, &self.rules, &named).await?;
        let then = |(key, item): (&ItemKey, _)| {
            Some((*key, Timeline::in_repo(key.0, item, &self.rules, &participants)?.until(as_of)?))
        };
        let timelines = Vec::from_iter(items.iter().filter_map(then));
        for (key, then) in timelines.iter().filter(|_| is_whole) {
            let facts = past.replayed.derive(*key, then, as_of, (&self.rules, &participants));
            let packs = past.packs.entry(Part::of(*key).0).or_default();
            for (kind, pack) in Kind::ALL.into_iter().zip(packs) {
                encode::append(kind, key.1, &facts, pack);
            }
        }
        let checks = checks::derive(
            &mut self.snapshot,
            &timelines,
            (&self.rules, &participants),
            Some(as_of),
        );
        past.checks.extend(checks.await?);
        Ok(())
    }
}
