//! Finds the stored repository that a source means, and keeps its names and milestones.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use super::Writer;
use crate::model::{Body, Milestone, Record, RepoDetails, RepoId, RepoRef, Time};
use crate::store::items;
use crate::store::repos::{self, Repo, StoredMilestone};

/// The repositories of these records, each once.
pub(crate) fn named_by(records: &[Record]) -> Vec<&RepoRef> {
    Vec::from_iter(BTreeSet::from_iter(records.iter().map(|record| &record.repo)))
}

pub(crate) async fn resolve(
    writer: &mut Writer,
    records: &[Record],
) -> Result<HashMap<RepoRef, RepoId>> {
    let mut sightings: BTreeMap<&RepoRef, (Time, Option<bool>, RepoDetails)> = BTreeMap::new();
    for record in records {
        let (seen_at, backfilling, details) = sightings.entry(&record.repo).or_default();
        // When that file was read says nothing of how far the history reaches.
        if !matches!(record.body, Body::CodeOwners(_)) {
            *seen_at = record.seen_at.max(*seen_at);
        }
        match &record.body {
            Body::Repo { backfilling: said } => *backfilling = said.or(*backfilling),
            Body::RepoDetails(said) => details.absorb(said),
            _ => {}
        }
    }
    let mut known = Known::default();
    let named = Vec::from_iter(sightings.keys().copied());
    repos::matching(writer.conn(), &named).await?.into_iter().for_each(|repo| known.put(repo));
    for (&seen, &(seen_at, backfilling, ref details)) in &sightings {
        let stored = match known.find(seen).and_then(|id| known.repos.remove(&id)) {
            Some(stored) => stored,
            None => repos::insert(writer.conn(), seen, seen_at).await?,
        };
        let mut repo = stored.clone();
        repo.github_id = repo.github_id.or(seen.github_id);
        repo.backfilling = backfilling.unwrap_or(repo.backfilling);
        repo.details.absorb(details);
        learn_name(&mut repo, &seen.name, seen_at);
        // A repository that was known only by a name turns out to be this one.
        let twin = known.named(seen).find(|other| other.github_id.is_none()).map(|twin| twin.id);
        if let Some(twin) = seen.github_id.and(twin).and_then(|id| known.repos.remove(&id)) {
            learn_name(&mut repo, &twin.name, twin.seen_at);
            repo.details.absorb(&twin.details);
            absorb(writer, twin.id, repo.id).await?;
        }
        let rules_of = |repo: &Repo| writer.rules.for_repo(&repo.spellings(), &repo.details);
        if rules_of(&repo) != rules_of(&stored) {
            let keys = items::keys_in_repo(writer.conn(), repo.id).await?;
            writer.stale.extend(keys);
        }
        if repo != stored {
            repos::update(writer.conn(), &repo).await?;
            writer.mark_changed();
        }
        known.put(repo);
    }
    let id_of = |seen: &RepoRef| known.find(seen).map(|id| (seen.clone(), id));
    Ok(sightings.into_keys().filter_map(id_of).collect())
}

/// The stored repositories that a batch may mean.
#[derive(Default)]
struct Known {
    repos: HashMap<RepoId, Repo>,
    by_github_id: HashMap<(String, Option<i64>), RepoId>,
    by_name: HashMap<(String, String), BTreeSet<RepoId>>,
}

impl Known {
    fn put(&mut self, repo: Repo) {
        self.by_github_id.insert((repo.host.clone(), repo.github_id), repo.id);
        for name in &repo.names {
            self.by_name.entry((repo.host.clone(), name.clone())).or_default().insert(repo.id);
        }
        self.repos.insert(repo.id, repo);
    }

    /// Those that have or had the name.
    fn named(&self, seen: &RepoRef) -> impl Iterator<Item = &Repo> {
        let ids = self.by_name.get(&(seen.host.clone(), seen.name.to_lowercase()));
        ids.into_iter().flatten().filter_map(|id| self.repos.get(id))
    }

    /// By id; else by name, where the present holder of a name comes before an earlier one.
    fn find(&self, seen: &RepoRef) -> Option<RepoId> {
        let by_id = seen.github_id.and(self.by_github_id.get(&(seen.host.clone(), seen.github_id)));
        by_id.copied().or_else(|| {
            let could_be = |repo: &&Repo| seen.github_id.is_none() || repo.github_id.is_none();
            let rank = |repo: &&Repo| (repo.name.eq_ignore_ascii_case(&seen.name), repo.seen_at);
            self.named(seen).filter(could_be).max_by_key(rank).map(|repo| repo.id)
        })
    }
}

fn learn_name(repo: &mut Repo, name: &str, seen_at: Time) {
    if (seen_at, name) > (repo.seen_at, repo.name.as_str()) {
        (repo.seen_at, repo.name) = (seen_at, name.to_owned());
    }
    let name = name.to_lowercase();
    if !repo.names.contains(&name) {
        repo.names.push(name);
    }
}

async fn absorb(writer: &mut Writer, twin: RepoId, repo: RepoId) -> Result<()> {
    super::checks_and_owners::move_to(writer, twin, repo).await?;
    super::delivery::move_to(writer, twin, repo).await?;
    writer.move_items(twin, repo).await?;
    let moved = repos::milestones(writer.conn(), &[twin]).await?.into_iter();
    merge_milestones(writer, moved.map(|m| StoredMilestone { repo_id: repo, ..m }).collect())
        .await?;
    writer.mark_changed();
    Ok(repos::delete_emptied(writer.conn(), twin).await?)
}

/// Keeps the newest copy of each milestone, and every title.
pub(crate) async fn merge_milestones(
    writer: &mut Writer,
    copies: Vec<StoredMilestone>,
) -> Result<()> {
    if copies.is_empty() {
        return Ok(());
    }
    let key = |milestone: &StoredMilestone| (milestone.repo_id, milestone.newest.number);
    let mut repo_ids = Vec::from_iter(copies.iter().map(|copy| copy.repo_id));
    repo_ids.dedup();
    let stored = repos::milestones(writer.conn(), &repo_ids).await?;
    let stored: HashMap<_, _> = stored.into_iter().map(|m| (key(&m), m)).collect();
    let mut merged = BTreeMap::new();
    for mut copy in copies {
        let known =
            merged.entry(key(&copy)).or_insert_with_key(|k| stored.get(k).unwrap_or(&copy).clone());
        known.titles.extend(copy.titles);
        known.titles.sort();
        known.titles.dedup();
        // The history of due dates has no say in which copy is the newer.
        let due_dates = known.newest.due_dates_with(&copy.newest);
        known.newest.due_dates.clear();
        copy.newest.due_dates.clear();
        let age = |at: Time, copy: &Milestone| (copy.updated_at, at);
        if (age(copy.seen_at, &copy.newest), &copy.newest)
            > (age(known.seen_at, &known.newest), &known.newest)
        {
            (known.seen_at, known.newest) = (copy.seen_at, copy.newest);
        }
        known.newest.due_dates = due_dates;
    }
    for (key, milestone) in merged {
        if stored.get(&key) != Some(&milestone) {
            repos::put_milestone(writer.conn(), &milestone).await?;
            writer.mark_changed();
        }
    }
    Ok(())
}
