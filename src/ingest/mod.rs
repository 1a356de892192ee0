//! Merges what a source says with what is stored, analyses it and writes it.

mod code;
pub mod forget;
mod forgotten;
mod members;
mod merge;
mod people;
mod repos;
pub mod restore;
mod teams;
mod writer;

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::SubsecRound;

pub use repos::merge_milestones;
pub use teams::merge_teams;
pub use writer::{Packing, Writer};

use crate::analysis::Rules;
use crate::model::{Body, Record, Seen};
use crate::settings::Settings;
use crate::store::db::Db;
use crate::store::repos::StoredMilestone;
use crate::store::{items, state};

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
/// change the result.
pub async fn write(db: &Db, records: Vec<Record>) -> Result<Tally> {
    write_with(db, records, Packing::Now).await
}

pub async fn write_with(db: &Db, mut records: Vec<Record>, packing: Packing) -> Result<Tally> {
    records.iter_mut().for_each(|record| record.seen_at = record.seen_at.trunc_subsecs(6));
    let mut writer = Writer::begin(db).await?;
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
                // Only a download is whole, and has a time that is later than anything in it.
                if item.coverage.states.is_some_and(|through| through < seen_at)
                    && item.header.is_some()
                {
                    writer.downloaded.insert((repo_id, item.number), seen_at);
                }
                copies.push(((repo_id, item.number), item));
            }
            Body::Milestone(newest) => {
                let titles = vec![newest.title.clone()];
                milestones.push(StoredMilestone { repo_id, seen_at, newest, titles });
            }
            Body::Team(team) => {
                let owner = repo.name.split('/').next().unwrap_or_default();
                let members = team.members.into_iter();
                let named =
                    members.filter(|member| accounts.alias_of(member, &repo.host).is_none());
                let origin = format!("{}/{owner}", repo.host);
                teams.push(teams::team(&origin, &team.slug, seen_at, named.map(|m| m.login)));
            }
            Body::Checks(runs) => checks.push((repo_id, runs)),
            Body::CodeOwners(rules) => {
                code::merge_code_owners(&mut writer, repo_id, Seen::new(seen_at, rules)).await?;
            }
            Body::Repo { .. } | Body::RepoDetails(_) => {}
        }
    }
    let joined = accounts.store(&mut writer).await?;
    merge_milestones(&mut writer, milestones).await?;
    merge_teams(&mut writer, teams).await?;
    code::merge_checks(&mut writer, checks).await?;
    let mut merged = BTreeMap::new();
    for (key, mut copy) in copies {
        if !joined.is_empty() {
            copy = copy.map_actors(&mut |id| joined.get(&id).copied().unwrap_or(id));
        }
        let copy = merge::intake(copy);
        let item = match merged.remove(&key) {
            Some(earlier) => merge::merge(earlier, copy),
            None => copy,
        };
        merged.insert(key, item);
    }
    let tally = writer.merge_items(merged).await?;
    writer.commit_with(packing).await?;
    Ok(tally)
}

/// The settings in force: the last that were applied to this database.
pub async fn settings(db: &Db) -> Result<Settings> {
    Ok(state::settings(db.primary()).await?)
}

/// Puts settings in force and derives again the facts that they change. Until that is done,
/// readers see the old settings with the old facts.
pub async fn apply_settings(db: &Db, settings: &Settings) -> Result<()> {
    // Without this, a server could not start during a long restore.
    let (in_force, fingerprint) = state::read(db.primary()).await?;
    if in_force == *settings && fingerprint == Some(Rules::of(in_force).fingerprint()) {
        return Ok(());
    }
    put_in_force(Writer::begin(db).await?, settings).await
}

async fn put_in_force(mut writer: Writer, settings: &Settings) -> Result<()> {
    if writer.rules.settings != *settings {
        writer.mark_changed();
    }
    let before = std::mem::replace(&mut writer.rules, Rules::of(settings.clone()));
    let handles = before.differing_handles(&writer.rules);
    people::mentions_changed(&mut writer, &handles).await?;
    let is_upgrade = writer.facts_fingerprint != before.fingerprint();
    let fingerprint = writer.rules.fingerprint();
    state::set_settings(writer.conn(), settings, fingerprint).await?;
    people::recast(&mut writer).await?;
    teams::set_teams(&mut writer).await?;
    if writer.facts_fingerprint != fingerprint {
        writer.derive_all().await?;
    }
    if is_upgrade && items::any_read_by_an_earlier_version(writer.conn()).await? {
        tracing::warn!("{NEEDS_IMPORT}");
    }
    writer.commit().await
}

/// Derives the facts again if they are from an earlier release, under the settings in force.
pub async fn upgrade_facts(db: &Db) -> Result<()> {
    let (settings, fingerprint) = state::read(db.primary()).await?;
    if fingerprint.is_some_and(|stored| stored != Rules::of(settings).fingerprint()) {
        // Those that the lock finds: another process may have changed them meanwhile.
        let writer = Writer::begin(db).await?;
        let settings = writer.rules.settings.clone();
        put_in_force(writer, &settings).await?;
    }
    Ok(())
}

/// Call after loading many items, so that the first reports are planned well.
pub async fn refresh_statistics(db: &Db) -> Result<()> {
    Ok(items::analyze(&mut *db.primary().acquire().await?).await?)
}
