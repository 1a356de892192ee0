//! Removes a repository, and keeps it out.

use anyhow::{Result, anyhow, bail};
use serde_json::json;

use super::Mode;
use crate::ingest::{Writer, apply};
use crate::store::db::Db;
use crate::store::ops::{erase, forgotten_repos};
use crate::store::repos::{self, Repo};
use crate::store::settings;

pub(crate) struct Removed {
    pub name: String,
    pub pulls: u64,
    pub frozen_links: u64,
}

/// `name` is `OWNER/REPO`, or `HOST/OWNER/REPO` where several hosts have one so named.
pub(crate) async fn repository(db: &Db, name: &str, mode: Mode) -> Result<Removed> {
    let mut writer = Writer::begin(db).await?;
    let repo = find_repository(repos::all(writer.conn()).await?, name)?;
    let (pulls, frozen_links) = erase::repository(writer.conn(), &repo).await?;
    forgotten_repos::add(writer.conn(), &repo).await?;
    unlist(&mut writer, &repo).await?;
    writer.mark_changed();
    mode.finish(writer).await?;
    Ok(Removed { name: repo.name, pulls, frozen_links })
}

/// Takes it off the settings page's list, where an admin can then add it again.
async fn unlist(writer: &mut Writer, repo: &Repo) -> Result<()> {
    let layers = settings::lock(writer.conn()).await?;
    let Some(listed) = layers.stored.get("repositories") else { return Ok(()) };
    let mut listed: Vec<String> = serde_json::from_value(listed.clone())?;
    // A namesake that is still stored stays on the list.
    let gone = forgotten_repos::among_names(writer.conn(), &repo.host, &repo.names).await?;
    if listed.extract_if(.., |name| gone.contains(&name.to_lowercase())).count() > 0 {
        let value = (!listed.is_empty()).then(|| json!(listed));
        settings::put(writer.conn(), "repositories", value.as_ref()).await?;
        apply::put_layers_in_force(writer).await?;
    }
    Ok(())
}

/// Only present names count: an old one is too easily mistaken.
fn find_repository(mut all: Vec<Repo>, name: &str) -> Result<Repo> {
    let in_full = |repo: &Repo| format!("{}/{}", repo.host, repo.name);
    let formerly = all.iter().find(|repo| repo.names.contains(&name.to_lowercase()));
    let hint = formerly.map_or(String::new(), |repo| format!(": it is now {}", repo.name));
    all.retain(|repo| {
        [&repo.name, &in_full(repo)].iter().any(|its| its.eq_ignore_ascii_case(name))
    });
    if all.iter().any(|repo| repo.host != all[0].host) {
        bail!("{name} is ambiguous: say {}", Vec::from_iter(all.iter().map(in_full)).join(" or "));
    }
    // Of a deleted repository and its namesake, the older goes first.
    let oldest = all.into_iter().min_by_key(|repo| repo.seen_at);
    oldest.ok_or_else(|| anyhow!("no repository {name} is stored{hint}"))
}
