//! Finds the stored repository that a source means, and keeps its names and milestones.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::Writer;
use crate::model::{Body, Milestone, Record, RepoDetails, RepoId, RepoRef, Time};
use crate::store::items;
use crate::store::repos::{self, Repo, StoredMilestone};

pub(super) async fn resolve(
    writer: &mut Writer,
    records: &[Record],
) -> Result<HashMap<RepoRef, RepoId>> {
    let mut sightings: BTreeMap<&RepoRef, (Time, Option<bool>, RepoDetails)> = BTreeMap::new();
    for record in records {
        let (seen_at, backfilling, details) = sightings.entry(&record.repo).or_default();
        *seen_at = record.seen_at.max(*seen_at);
        match &record.body {
            Body::Repo { backfilling: said } => *backfilling = said.or(*backfilling),
            Body::RepoDetails(said) => details.absorb(said),
            _ => {}
        }
    }
    let mut known = repos::all(writer.conn()).await?;
    for (&seen, &(seen_at, backfilling, ref details)) in &sightings {
        let stored = match find(&known, seen) {
            Some(index) => known.swap_remove(index),
            None => repos::insert(writer.conn(), seen, seen_at).await?,
        };
        let mut repo = stored.clone();
        repo.github_id = repo.github_id.or(seen.github_id);
        repo.backfilling = backfilling.unwrap_or(repo.backfilling);
        repo.details.absorb(details);
        learn_name(&mut repo, &seen.name, seen_at);
        // A repository that was known only by a name turns out to be this one.
        let is_twin = |other: &Repo| other.github_id.is_none() && has_name(other, seen);
        if let Some(index) = known.iter().position(is_twin).filter(|_| seen.github_id.is_some()) {
            let twin = known.swap_remove(index);
            learn_name(&mut repo, &twin.name, twin.seen_at);
            repo.details.absorb(&twin.details);
            absorb(writer, twin.id, repo.id).await?;
        }
        let rules_of = |repo: &Repo| writer.rules.for_repo(&repo.names, &repo.details);
        if rules_of(&repo) != rules_of(&stored) {
            let keys = items::keys_in_repo(writer.conn(), repo.id).await?;
            writer.stale.extend(keys);
        }
        if repo != stored {
            repos::update(writer.conn(), &repo).await?;
            writer.mark_changed();
        }
        known.push(repo);
    }
    let id_of = |seen: &RepoRef| find(&known, seen).map(|index| (seen.clone(), known[index].id));
    Ok(sightings.into_keys().filter_map(id_of).collect())
}

fn has_name(repo: &Repo, seen: &RepoRef) -> bool {
    repo.host == seen.host && repo.names.iter().any(|name| name.eq_ignore_ascii_case(&seen.name))
}

/// By id; else by name, where the present holder of a name comes before an earlier one.
fn find(known: &[Repo], seen: &RepoRef) -> Option<usize> {
    let has_id = |repo: &Repo| repo.github_id == seen.github_id && repo.host == seen.host;
    seen.github_id.and_then(|_| known.iter().position(has_id)).or_else(|| {
        let could_be = |repo: &Repo| seen.github_id.is_none() || repo.github_id.is_none();
        let named = known.iter().enumerate().filter(|(_, r)| could_be(r) && has_name(r, seen));
        let best = named.max_by_key(|(_, r)| (r.name.eq_ignore_ascii_case(&seen.name), r.seen_at));
        best.map(|(index, _)| index)
    })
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
    writer.move_items(twin, repo).await?;
    let moved = repos::milestones(writer.conn(), &[twin]).await?.into_iter();
    merge_milestones(writer, moved.map(|m| StoredMilestone { repo_id: repo, ..m }).collect())
        .await?;
    writer.mark_changed();
    Ok(repos::delete_emptied(writer.conn(), twin).await?)
}

/// Keeps the newest copy of each milestone, and every title.
pub async fn merge_milestones(writer: &mut Writer, copies: Vec<StoredMilestone>) -> Result<()> {
    if copies.is_empty() {
        return Ok(());
    }
    let key = |milestone: &StoredMilestone| (milestone.repo_id, milestone.newest.number);
    let mut repo_ids = Vec::from_iter(copies.iter().map(|copy| copy.repo_id));
    repo_ids.dedup();
    let stored = repos::milestones(writer.conn(), &repo_ids).await?;
    let stored: HashMap<_, _> = stored.into_iter().map(|m| (key(&m), m)).collect();
    let mut merged = BTreeMap::new();
    for copy in copies {
        let known =
            merged.entry(key(&copy)).or_insert_with_key(|k| stored.get(k).unwrap_or(&copy).clone());
        known.titles.extend(copy.titles);
        known.titles.sort();
        known.titles.dedup();
        let age = |at: Time, copy: &Milestone| (copy.updated_at, at);
        if (age(copy.seen_at, &copy.newest), &copy.newest)
            > (age(known.seen_at, &known.newest), &known.newest)
        {
            (known.seen_at, known.newest) = (copy.seen_at, copy.newest);
        }
    }
    for (key, milestone) in merged {
        if stored.get(&key) != Some(&milestone) {
            repos::put_milestone(writer.conn(), &milestone).await?;
            writer.mark_changed();
        }
    }
    Ok(())
}
