//! Writes an export.

use std::io::Write;

use anyhow::Result;
use futures_util::TryStreamExt;
use serde::Serialize;

use super::format::{Entry, Heading, ItemEntry, MilestoneEntry, TeamEntry, VERSION};
use crate::model::{CommitChecks, DeliveryNews, ItemKind, RepoId};
use crate::store::db::Db;
use crate::store::ops::backup::{self, ROW_TABLES};
use crate::store::{checks, code_owners, delivery, items, people, repos, state, teams};

/// Accounts on one line, and items in memory at once.
const CHUNK: i64 = 1000;
const COMMITS_ON_A_LINE: i64 = 50;

/// Writes the database as it stood at one instant, without holding up its writers.
/// Gives the number of pull requests.
pub(crate) async fn export(db: &Db, out: impl Write) -> Result<u64> {
    let mut snapshot = backup::snapshot(db).await?;
    let conn = &mut *snapshot;
    let mut lines = Lines { out, entries: 0 };
    let written_by = concat!("turnaround ", env!("CARGO_PKG_VERSION")).to_owned();
    lines.write(&Heading { turnaround_export: VERSION, written_by })?;
    lines.add(Entry::Settings(Box::new(state::settings(&mut *conn).await?)))?;

    let all_repos = backup::repos(conn).await?;
    let repo_ids = Vec::from_iter(all_repos.iter().map(|repo| repo.id));
    lines.add(Entry::Repos(all_repos))?;
    // They come last, so that each login stays with its host when the export is restored.
    let (namesakes, mut later) = (backup::later_namesakes(conn).await?, Vec::new());
    {
        let mut accounts = backup::accounts(conn).try_chunks(CHUNK as usize);
        while let Some(mut chunk) = accounts.try_next().await.map_err(|error| error.1)? {
            later.extend(chunk.extract_if(.., |account| namesakes.contains(&account.id)));
            lines.add(Entry::Accounts(chunk))?;
        }
    }
    if !later.is_empty() {
        lines.add(Entry::Accounts(later))?;
    }
    let mut forgotten = Vec::from_iter(people::forgotten(conn).await?);
    forgotten.sort();
    lines.add(Entry::Forgotten(forgotten))?;

    let teams = teams::sightings(conn).await?.into_iter().filter(|team| !team.origin.is_empty());
    let teams = teams.map(|people::StoredTeam { origin, slug, seen_at, logins }| TeamEntry {
        origin,
        slug,
        seen_at,
        logins,
    });
    lines.add(Entry::Teams(teams.collect()))?;
    for repo in repo_ids {
        let stored = repos::milestones(conn, &[repo]).await?.into_iter();
        let milestones =
            stored.map(|repos::StoredMilestone { seen_at, newest, titles, .. }| MilestoneEntry {
                repo,
                seen_at,
                newest,
                titles,
            });
        lines.add(Entry::Milestones(milestones.collect()))?;
    }

    for repo in code_owners::repos(conn).await? {
        let rules = code_owners::load(conn, repo).await?;
        rules.map_or(Ok(()), |rules| lines.add(Entry::CodeOwners(repo, rules)))?;
    }
    let mut after = (RepoId(i32::MIN), String::new());
    loop {
        let commits = checks::after(conn, &after, COMMITS_ON_A_LINE).await?;
        let Some((last, _)) = commits.last() else { break };
        after = last.clone();
        let entry = |((repo, commit), runs)| (repo, CommitChecks { commit, runs });
        lines.add(Entry::Checks(commits.into_iter().map(entry).collect()))?;
    }

    for repo in delivery::repos(conn).await? {
        let mut add = |news| lines.add(Entry::Delivery(repo, Box::new(news)));
        add(delivery::lists(conn, repo).await?)?;
        for deployments in delivery::deployments(conn, repo, None).await?.chunks(CHUNK as usize) {
            add(DeliveryNews { deployments: deployments.to_vec(), ..DeliveryNews::default() })?;
        }
        let commits = delivery::commits_after(conn, repo, 0).map_ok(|stored| stored.commit);
        let mut chunks = commits.try_chunks(CHUNK as usize);
        while let Some(commits) = chunks.try_next().await.map_err(|error| error.1)? {
            add(DeliveryNews { commits, ..DeliveryNews::default() })?;
        }
    }
    let (mut after, mut pulls) = ((RepoId(i32::MIN), 0), 0);
    loop {
        let keys = items::keys_after(conn, after, CHUNK).await?;
        let Some(last) = keys.last() else { break };
        after = *last;
        for ((repo, _), item) in items::load(conn, &keys).await? {
            pulls += u64::from(item.kind == ItemKind::Pull && item.header.is_some());
            lines.add(Entry::Item(Box::new(ItemEntry::new(repo, item))))?;
        }
    }
    for table in ROW_TABLES {
        let mut rows = backup::rows(conn, table);
        while let Some(columns) = rows.try_next().await? {
            lines.add(Entry::Row { table: (*table).to_owned(), columns })?;
        }
    }
    lines.add(Entry::End { entries: lines.entries })?;
    lines.out.flush()?;
    Ok(pulls)
}

struct Lines<W> {
    out: W,
    entries: u64,
}

impl<W: Write> Lines<W> {
    fn add(&mut self, entry: Entry) -> Result<()> {
        self.entries += 1;
        self.write(&entry)
    }

    fn write(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        Ok(self.out.write_all(&line)?)
    }
}
