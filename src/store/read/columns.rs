//! Reads the values of dimensions: stored ones from their columns, and derived ones from those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::TimeDelta;
use sqlx::Row;

use super::sql::Binds;
use super::{Reader, Result, Titles, Window};
use crate::dimensions::{
    Bits, Column, Dimension, Inputs, ItemSet, Part, STAYS, Source, Value, Values,
};
use crate::model::RepoId;
use crate::store::packs::columns::undecodable;
use crate::store::packs::period_of;

/// Finding the parts of a longer window takes more time than reading them all.
const MOST_OF_HISTORY: TimeDelta = TimeDelta::days(3 * 365);

/// The parts whose values are wanted. Values of other parts may come too.
#[derive(Clone, Copy)]
pub(super) enum Parts<'a> {
    Picked,
    /// Those of the picked repositories in which something happened in this window.
    During(Window),
    InRepos(&'a [RepoId]),
    Items(&'a ItemSet),
}

impl Reader {
    /// Hands over each value with some items of one part that have it, at the filter's moment.
    pub(super) async fn each_value(
        &mut self,
        dimension: &'static Dimension,
        parts: Parts<'_>,
        mut take: impl FnMut(Part, &Value<'_>, Bits) + Send,
    ) -> Result<()> {
        let Source::Derived { needs_history: true, .. } = dimension.source else {
            return self.read_values(dimension, parts, &mut take).await;
        };
        let repos = match parts {
            Parts::Picked | Parts::During(_) => self.repos.clone(),
            Parts::InRepos(repos) => repos.to_vec(),
            Parts::Items(items) => {
                Vec::from_iter(BTreeSet::from_iter(items.parts().map(|it| it.0.repo)))
            }
        };
        // Even one pull request needs its whole repository read, so the index is used.
        self.each_fitting(dimension, &repos, |_, _| true, take).await
    }

    /// The same for the values that fit in these repositories, from the indexes if they apply.
    pub(super) async fn each_fitting(
        &mut self,
        dimension: &'static Dimension,
        repos: &[RepoId],
        mut fits: impl FnMut(RepoId, &Value<'_>) -> bool + Send,
        mut take: impl FnMut(Part, &Value<'_>, Bits) + Send,
    ) -> Result<()> {
        if self.is_indexed(dimension) {
            for (repo, index) in repos.iter().zip(self.indexes(dimension, repos).await?) {
                index.each(|value| fits(*repo, value), &mut take);
            }
            return Ok(());
        }
        self.read_values(dimension, Parts::InRepos(repos), &mut |part, value, bits| {
            if fits(part.repo, value) {
                take(part, value, bits);
            }
        })
        .await
    }

    pub(super) async fn read_values(
        &mut self,
        dimension: &'static Dimension,
        parts: Parts<'_>,
        take: &mut (dyn FnMut(Part, &Value<'_>, Bits) + Send),
    ) -> Result<()> {
        let needs = match dimension.source {
            Source::Stored(_) => vec![dimension],
            Source::Derived { needs, .. } => needs.to_vec(),
        };
        let milestones = match dimension.values {
            Values::Milestones => self.titles_for(parts).await?,
            _ => Titles::default(),
        };
        let needs_history = matches!(dimension.source, Source::Derived { needs_history: true, .. });
        // What is kept for all viewers cannot depend on the teams that one of them sees.
        let teams = Arc::clone(if needs_history { &self.directory.teams } else { &self.teams });
        let (repos, as_of) = (Arc::clone(&self.visible), self.filter.as_of);
        let mut read = |columns: &[Column<'_>]| match dimension.source {
            Source::Stored(_) => columns[0].each(|part, value, bits| take(part, &value, bits)),
            Source::Derived { derive, .. } => derive(
                &Inputs { columns, repos: &repos, roster: &teams.roster, milestones: &milestones },
                &mut |part, value, bits| {
                    if !bits.is_empty() {
                        take(part, value, bits);
                    }
                },
            ),
        };
        if let ([only], false) = (needs.as_slice(), needs_history) {
            let read = |part, bytes: &[u8]| read(&[Column::new([(part, bytes)], as_of)]);
            return self.each_part(only, parts, read).await;
        }
        let mut stored = vec![BTreeMap::new(); needs.len()];
        for (needed, column) in needs.into_iter().zip(&mut stored) {
            let keep = |part, bytes: &[u8]| {
                column.insert(part, bytes.to_vec());
                Ok(())
            };
            self.each_part(needed, parts, keep).await?;
        }
        let columns = stored
            .iter()
            .map(|parts| Column::new(parts.iter().map(|(part, bytes)| (*part, &**bytes)), as_of));
        Ok(read(&Vec::from_iter(columns)).map_err(undecodable)?)
    }

    /// The titles of milestones in these parts. Few of a list's items are in one, as a rule.
    async fn titles_for(&mut self, parts: Parts<'_>) -> Result<Titles> {
        let repos = match parts {
            Parts::Picked | Parts::During(_) => return self.milestone_titles().await,
            Parts::InRepos(repos) => repos.to_vec(),
            Parts::Items(items) => {
                let (mut repos, as_of) = (BTreeSet::new(), self.filter.as_of);
                let keep = |part, bytes: &[u8]| {
                    Column::new([(part, bytes)], as_of).each(|part, _, bits| {
                        repos.extend(
                            (!(bits & items.in_part(part)).is_empty()).then_some(part.repo),
                        );
                    })
                };
                self.each_part(&STAYS, parts, keep).await?;
                Vec::from_iter(repos)
            }
        };
        self.milestone_titles_in(&repos).await
    }

    /// Hands over the bytes of a stored column as they arrive, each part once.
    pub(super) async fn each_part(
        &mut self,
        dimension: &'static Dimension,
        parts: Parts<'_>,
        mut take: impl FnMut(Part, &[u8]) -> postcard::Result<()>,
    ) -> Result<()> {
        let mut binds = Binds::default();
        let wanted = match parts {
            Parts::Picked => self.in_repos(&mut binds),
            Parts::During(window) if window.end - window.start > MOST_OF_HISTORY => {
                self.in_repos(&mut binds)
            }
            Parts::During(window) => {
                let periods = Window { start: period_of(window.start), ..window };
                let (in_repos, during) =
                    (self.in_repos(&mut binds), periods.holds("starts_at", &mut binds));
                format!(
                    "(repo_id, part) IN (SELECT repo_id, part FROM packs WHERE {in_repos} AND {during})"
                )
            }
            Parts::InRepos(repos) => format!("repo_id = ANY({})", binds.add(repos)),
            Parts::Items(items) => {
                let (repos, indexes): (Vec<_>, Vec<_>) =
                    items.parts().map(|(it, _)| (it.repo, it.index)).unzip();
                format!(
                    "(repo_id, part) IN (SELECT * FROM unnest({}, {}))",
                    binds.add(repos),
                    binds.add(indexes)
                )
            }
        };
        let sql = format!(
            "SELECT repo_id, part, bytes FROM dimension_packs WHERE dimension = {} AND {wanted}",
            binds.add(dimension.name)
        );
        let is_wanted =
            |part: Part| !matches!(parts, Parts::Items(items) if items.in_part(part).is_empty());
        let changed = self.past.iter().flat_map(|past| past.changes().keys().copied());
        let mut replayed =
            BTreeMap::from_iter(changed.filter(|it| is_wanted(*it)).map(|it| (it, Vec::new())));
        self.each(sql, binds, |row| {
            let part = Part { repo: row.try_get_unchecked(0)?, index: row.try_get_unchecked(1)? };
            let bytes: &[u8] = row.try_get_unchecked(2)?;
            match replayed.get_mut(&part) {
                Some(stored) => stored.extend(bytes),
                None => take(part, bytes).map_err(undecodable)?,
            }
            Ok(())
        })
        .await?;
        for (part, change) in self.past.iter().flat_map(|past| past.changes()) {
            if let Some(stored) = replayed.get(part) {
                let bytes = change.apply(dimension, stored, Bits::NONE).map_err(undecodable)?;
                take(*part, &bytes).map_err(undecodable)?;
            }
        }
        Ok(())
    }
}
