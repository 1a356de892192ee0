//! Keeps teams current, and with them the requests that their members answer.

use std::collections::HashSet;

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
    let (mut done, mut changed) = (HashSet::new(), Vec::new());
    for team in
        teams.iter().filter(|team| done.insert((&team.origin, &team.slug))).collect::<Vec<_>>()
    {
        let before = stored.iter().find(|t| (&t.origin, &t.slug) == (&team.origin, &team.slug));
        if before.is_none_or(|t| (team.seen_at, &team.logins) > (t.seen_at, &t.logins)) {
            people::put_team(writer.conn(), team).await?;
            if before.is_none_or(|before| before.logins != team.logins) {
                changed.push(team.slug.clone());
            }
        }
    }
    teams_changed(writer, &changed).await
}

/// Makes the stored teams of the settings the same as the writer's settings.
pub(super) async fn set_teams(writer: &mut Writer) -> Result<()> {
    let from_settings = |(slug, logins): (&String, &Vec<String>)| {
        team("", slug, Time::UNIX_EPOCH, logins.iter().cloned())
    };
    let wanted = Vec::from_iter(writer.rules.settings.teams.iter().map(from_settings));
    let mut stored = people::teams(writer.conn()).await?;
    stored.retain(|team| team.origin.is_empty());
    let mut changed = Vec::new();
    for team in &stored {
        if !wanted.contains(team) {
            people::delete_team(writer.conn(), team).await?;
            changed.push(team.slug.clone());
        }
    }
    for team in &wanted {
        if !stored.contains(team) {
            people::put_team(writer.conn(), team).await?;
            changed.push(team.slug.clone());
        }
    }
    teams_changed(writer, &changed).await
}

async fn teams_changed(writer: &mut Writer, slugs: &[String]) -> Result<()> {
    if !slugs.is_empty() {
        let keys = items::keys_asking(writer.conn(), slugs).await?;
        writer.stale.extend(keys);
        writer.mark_changed();
    }
    Ok(())
}
