//! Merges what a source says with what is stored, analyses it and writes it.

pub(crate) mod apply;
pub(crate) mod checks_and_owners;
pub(crate) mod delivery;
pub(crate) mod forget;
mod forgotten;
mod members;
pub(crate) mod merge;
pub(crate) mod people;
pub(crate) mod repos;
pub(crate) mod teams;
pub(crate) mod writer;

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::SubsecRound;

pub(crate) use apply::{ApplySettings, apply_file, upgrade_facts};
pub use apply::{apply_settings, settings};
pub(crate) use repos::merge_milestones;
pub(crate) use teams::merge_teams;
pub(crate) use writer::Writer;

use crate::model::{Arrival, Body, Record, Seen, team_origin};
use crate::store::db::Db;
use crate::store::items;
use crate::store::ops::forgotten_repos;
use crate::store::repos::StoredMilestone;

/// What an earlier release did not read. Sync reads it by itself.
pub(crate) const NEEDS_IMPORT: &str = "An earlier version of Turnaround imported some of this \
    history. Import its files again, so that first response, first review, draft time and whose \
    turn it is take account of passers-by, commands to bots and WIP titles. Repositories that are \
    kept in sync need nothing.";

/// What a write found. The first three count pull requests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub new: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub issues: u64,
    /// Items of which only events are known so far.
    pub loose: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.new += other.new;
        self.updated += other.updated;
        self.unchanged += other.unchanged;
        self.issues += other.issues;
        self.loose += other.loose;
    }
}

/// Stores a batch in one transaction. Neither repeats nor the order of records or batches
/// change the result. Records of forgotten repositories are left out.
pub async fn write(db: &Db, records: Vec<Record>) -> Result<Tally> {
    store(db, records, Arrival::Saved).await
}

/// Like `write`, for what a forge has just answered.
pub(crate) async fn write_download(db: &Db, records: Vec<Record>) -> Result<Tally> {
    store(db, records, Arrival::Download).await
}

async fn store(db: &Db, mut records: Vec<Record>, arrival: Arrival) -> Result<Tally> {
    records.iter_mut().for_each(|record| record.seen_at = record.seen_at.trunc_subsecs(6));
    let mut writer = Writer::begin(db).await?;
    let forgotten = forgotten_repos::among(writer.conn(), &repos::named_by(&records)).await?;
    records.retain(|record| !forgotten.contains(&record.repo));
    let repo_ids = repos::resolve(&mut writer, &records).await?;
    let mut accounts = people::Sightings::new(&mut writer).await?;
    let (mut copies, mut milestones, mut teams) = (Vec::new(), Vec::new(), Vec::new());
    let mut checks = Vec::new();
    for Record { repo, seen_at, body } in records {
        let repo_id = repo_ids[&repo];
        match body {
            Body::Item(item) => {
                let item =
                    item.map_actors(&mut |account| accounts.see(account, &repo.host, seen_at));
                if arrival == Arrival::Download && item.header.is_some() {
                    writer.downloaded.insert((repo_id, item.number), seen_at);
                }
                copies.push(((repo_id, item.number), item));
            }
            Body::Milestone(newest) => {
                let titles = vec![newest.title.clone()];
                milestones.push(StoredMilestone { repo_id, seen_at, newest, titles });
            }
            Body::Team(team) => {
                let members = team.members.into_iter();
                let logins = members.map(|member| accounts.login_of(member, &repo.host));
                let origin = team_origin(&repo.host, &repo.name);
                teams.push(teams::team(&origin, &team.slug, seen_at, logins));
            }
            Body::Checks(runs) => checks.push((repo_id, runs)),
            Body::CodeOwners(rules) => {
                checks_and_owners::merge_code_owners(
                    &mut writer,
                    repo_id,
                    Seen::new(seen_at, rules),
                )
                .await?;
            }
            Body::Delivery(news) => delivery::merge(&mut writer, repo_id, *news).await?,
            Body::Repo { .. } | Body::RepoDetails(_) => {}
        }
    }
    let joined = accounts.store(&mut writer).await?;
    merge_milestones(&mut writer, milestones).await?;
    merge_teams(&mut writer, teams).await?;
    checks_and_owners::merge_checks(&mut writer, checks).await?;
    let mut merged = BTreeMap::new();
    for (key, mut copy) in copies {
        if !joined.is_empty() {
            copy = copy.map_actors(&mut |id| joined.get(&id).copied().unwrap_or(id));
        }
        let copy = merge::intake(copy);
        let item = match merged.remove(&key) {
            Some(earlier) => merge::merge(earlier, copy, writer.arrival_of(key)),
            None => copy,
        };
        merged.insert(key, item);
    }
    let tally = writer.merge_items(merged).await?;
    writer.commit().await?;
    Ok(tally)
}

/// Call after loading many items, so that the first reports are planned well.
pub(crate) async fn refresh_statistics(db: &Db) -> Result<()> {
    Ok(items::analyze(&mut *db.primary().acquire().await?).await?)
}
