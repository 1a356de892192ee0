//! Keeps teams current, and with them the requests that their members answer.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::Writer;
use crate::model::Time;
use crate::store::items;
use crate::store::people::{self, StoredTeam};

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

/// Keeps the newest list of each team's members.
pub async fn merge_teams(writer: &mut Writer, mut teams: Vec<StoredTeam>) -> Result<()> {
    if teams.is_empty() {
        return Ok(());
    }
    teams.sort_by(|a, b| (b.seen_at, &b.logins).cmp(&(a.seen_at, &a.logins)));
    let stored = people::teams(writer.conn()).await?;
    let (mut done, mut changes) = (HashSet::new(), Changes::default());
    teams.retain(|team| done.insert((team.origin.clone(), team.slug.clone())));
    for team in &teams {
        let before = stored.iter().find(|t| (&t.origin, &t.slug) == (&team.origin, &team.slug));
        if before.is_none_or(|t| (team.seen_at, &team.logins) > (t.seen_at, &t.logins)) {
            people::put_team(writer.conn(), team).await?;
            if before.is_none_or(|before| before.logins != team.logins) {
                before.into_iter().chain([team]).for_each(|team| changes.add(team));
            }
        }
    }
    changed(writer, &changes.slugs, &changes.logins).await
}

/// Makes the stored teams of the settings the same as the writer's settings.
pub(super) async fn set_teams(writer: &mut Writer) -> Result<()> {
    // Case is ignored, so `Core` and `core` are one team with the members of both.
    let mut members: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (slug, logins) in &writer.rules.settings.teams {
        members.entry(slug.to_lowercase()).or_default().extend(logins.iter().cloned());
    }
    let from_settings =
        |(slug, logins): (String, Vec<_>)| team("", &slug, Time::UNIX_EPOCH, logins.into_iter());
    let wanted = Vec::from_iter(members.into_iter().map(from_settings));
    let mut stored = people::teams(writer.conn()).await?;
    stored.retain(|team| team.origin.is_empty());
    let mut changes = Changes::default();
    for team in stored.iter().filter(|team| !wanted.contains(team)).collect::<Vec<_>>() {
        people::delete_team(writer.conn(), team).await?;
        changes.add(team);
    }
    for team in wanted.iter().filter(|team| !stored.contains(team)).collect::<Vec<_>>() {
        people::put_team(writer.conn(), team).await?;
        changes.add(team);
    }
    changed(writer, &changes.slugs, &changes.logins).await
}

#[derive(Default)]
struct Changes {
    slugs: Vec<String>,
    logins: Vec<String>,
}

impl Changes {
    fn add(&mut self, team: &StoredTeam) {
        self.slugs.push(team.slug.clone());
        self.logins.extend(team.logins.iter().cloned());
    }
}

/// Members answer requests to their team, and are never passers-by.
pub(super) async fn changed(
    writer: &mut Writer,
    slugs: &[String],
    logins: &[String],
) -> Result<()> {
    if !slugs.is_empty() {
        let keys = items::keys_asking(writer.conn(), slugs).await?;
        writer.stale.extend(keys);
        writer.mark_changed();
    }
    if !logins.is_empty() {
        let keys = items::keys_with_strangers(writer.conn(), logins).await?;
        writer.stale.extend(keys);
    }
    Ok(())
}
