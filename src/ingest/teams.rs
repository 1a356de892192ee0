//! Keeps teams current, and with them the requests that their members answer.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::Writer;
use super::members::{members, renamed_teams};
use crate::model::Time;
use crate::store::people::{self, StoredTeam};
use crate::store::{items, teams};

pub(super) fn team(
    origin: &str,
    slug: &str,
    seen_at: Time,
    logins: impl Iterator<Item = String>,
) -> StoredTeam {
    let mut logins =
        Vec::from_iter(logins.map(|login| login.trim_start_matches('@').to_lowercase()));
    logins.sort();
    logins.dedup();
    StoredTeam { origin: origin.to_lowercase(), slug: slug.to_lowercase(), seen_at, logins }
}

/// Keeps the newest list of each team's members, and each earlier one as it was first seen.
pub(crate) async fn merge_teams(writer: &mut Writer, mut lists: Vec<StoredTeam>) -> Result<()> {
    if lists.is_empty() {
        return Ok(());
    }
    let name = |team: &StoredTeam| (team.origin.clone(), team.slug.clone());
    let seen = HashSet::<_>::from_iter(lists.iter().map(name));
    let stored = teams::sightings(writer.conn()).await?;
    let known = HashSet::<_>::from_iter(stored.iter().map(name));
    lists.extend(stored.into_iter().filter(|team| seen.contains(&name(team))));
    lists.sort_by_cached_key(|team| (name(team), team.seen_at, Reverse(team.logins.clone())));
    lists.dedup_by_key(|team| (name(team), team.seen_at));
    for of_team in lists.chunk_by(|a, b| name(a) == name(b)) {
        people::put_team(writer.conn(), &of_team[of_team.len() - 1]).await?;
        let mut changes = of_team.to_vec();
        changes.dedup_by(|a, b| a.logins == b.logins);
        teams::put_history(writer.conn(), &changes).await?;
    }
    if !seen.is_subset(&known) {
        writer.mark_changed();
    }
    refresh_members(writer).await
}

/// Makes the stored teams of the settings the same as the writer's settings.
pub(crate) async fn set_teams(writer: &mut Writer) -> Result<()> {
    let from_settings = |(slug, logins): (String, BTreeSet<_>)| {
        team("", &slug, Time::UNIX_EPOCH, logins.into_iter())
    };
    let wanted =
        Vec::from_iter(writer.rules.settings.listed_members().into_iter().map(from_settings));
    let mut stored = people::teams(writer.conn()).await?;
    stored.retain(|team| team.origin.is_empty());
    for team in stored.iter().filter(|team| !wanted.contains(team)).collect::<Vec<_>>() {
        people::delete_team(writer.conn(), team).await?;
    }
    for team in wanted.iter().filter(|team| !stored.contains(team)).collect::<Vec<_>>() {
        people::put_team(writer.conn(), team).await?;
    }
    refresh_members(writer).await
}

/// Derives the memberships again, after a change to the lists of members or to the settings.
pub(super) async fn refresh_members(writer: &mut Writer) -> Result<()> {
    let sightings = teams::sightings(writer.conn()).await?;
    let wanted = members(&sightings, &writer.rules.settings);
    let stored = BTreeSet::from_iter(teams::members(writer.conn()).await?);
    let known = teams::renames(writer.conn()).await?;
    let renames = renamed_teams(&stored, &wanted).into_iter();
    for (former, slug) in renames.chain(writer.rules.settings.team_renames()) {
        if known.get(&former) != Some(&slug) {
            teams::record_rename(writer.conn(), &former, &slug).await?;
        }
    }
    let (slugs, logins): (BTreeSet<_>, BTreeSet<_>) = wanted
        .symmetric_difference(&stored)
        .map(|member| (member.slug.clone(), member.login.clone()))
        .unzip();
    let theirs = Vec::from_iter(wanted.iter().filter(|member| slugs.contains(&member.slug)));
    let slugs = Vec::from_iter(slugs);
    teams::put_members(writer.conn(), &slugs, theirs.into_iter()).await?;
    changed(writer, &slugs, &Vec::from_iter(logins)).await
}

/// Members answer requests to their team, work its hours, and are never passers-by.
pub(super) async fn changed(
    writer: &mut Writer,
    slugs: &[String],
    logins: &[String],
) -> Result<()> {
    if !slugs.is_empty() {
        let renames = teams::renames(writer.conn()).await?.into_iter();
        let former = renames.filter(|(_, slug)| slugs.contains(slug)).map(|(former, _)| former);
        // A request names a team without its host.
        let bare = slugs.iter().filter_map(|slug| Some(slug.split_once('/')?.1.to_owned()));
        let names = Vec::from_iter(former.chain(bare).chain(slugs.iter().cloned()));
        let keys = items::keys_asking(writer.conn(), &names).await?;
        writer.stale.extend(keys);
        writer.mark_changed();
    }
    let rules = writer.rules.clone();
    let team_has_hours =
        rules.teams_with_hours().any(|slug| slugs.iter().any(|other| other == slug));
    let has_own_clock =
        |login: &&str| team_has_hours || rules.people_with_hours().any(|person| person == *login);
    let retimed = Vec::from_iter(logins.iter().map(String::as_str).filter(has_own_clock));
    let retimed = Vec::from_iter(
        people::with_logins(writer.conn(), &retimed).await?.into_iter().map(|key| key.0),
    );
    if !retimed.is_empty() {
        let keys = items::keys_naming(writer.conn(), &retimed).await?;
        writer.stale.extend(keys);
    }
    if !logins.is_empty() {
        let keys = items::keys_with_strangers(writer.conn(), logins).await?;
        writer.stale.extend(keys);
    }
    Ok(())
}
