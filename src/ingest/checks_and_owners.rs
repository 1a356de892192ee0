//! Stores check runs and CODEOWNERS.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Writer;
use crate::model::{CheckRun, CommitChecks, RepoId, join_runs};
use crate::store::checks::{self, CommitKey};
use crate::store::code_owners::{self, Rules};
use crate::store::items;

/// Joins these runs to the stored ones. No pull request is rewritten.
pub(crate) async fn merge_checks(
    writer: &mut Writer,
    seen: Vec<(RepoId, CommitChecks)>,
) -> Result<()> {
    if seen.is_empty() {
        return Ok(());
    }
    let mut merged: BTreeMap<CommitKey, Vec<CheckRun>> = BTreeMap::new();
    for (repo, CommitChecks { commit, runs }) in seen {
        merged.entry((repo, commit)).or_default().extend(runs);
    }
    let commits = Vec::from_iter(merged.keys().map(|(repo, commit)| (*repo, commit.as_str())));
    let stored = checks::load(writer.conn(), commits.into_iter()).await?;
    let changed = Vec::from_iter(merged.into_iter().filter_map(|(key, mut runs)| {
        let before = stored.get(&key).map_or(&[][..], Vec::as_slice);
        runs.extend_from_slice(before);
        join_runs(&mut runs);
        (runs != before).then_some((key, runs))
    }));
    if !changed.is_empty() {
        let keys = checks::put(writer.conn(), &changed).await?;
        writer.stale_checks.extend(keys);
    }
    Ok(())
}

/// Keeps the newer file, with forgotten people under their anonymous names.
pub(crate) async fn merge_code_owners(
    writer: &mut Writer,
    repo: RepoId,
    rules: Rules,
) -> Result<()> {
    let stored = code_owners::load(writer.conn(), repo).await?;
    let mut newest = stored.clone().filter(|stored| *stored > rules).unwrap_or(rules);
    super::forget::anonymise_owners(writer, &mut newest.value).await?;
    code_owners::put(writer.conn(), repo, &newest).await?;
    if stored.is_none_or(|stored| stored.value != newest.value) {
        let keys = items::keys_with_files(writer.conn(), repo).await?;
        writer.stale.extend(keys);
    }
    Ok(())
}

/// Gives forgotten people their anonymous names in every stored CODEOWNERS file.
pub(super) async fn forget_owners(writer: &mut Writer) -> Result<()> {
    for repo in code_owners::repos(writer.conn()).await? {
        if let Some(rules) = code_owners::load(writer.conn(), repo).await? {
            merge_code_owners(writer, repo, rules).await?;
        }
    }
    Ok(())
}

/// For a repository that turns out to be another.
pub(super) async fn move_to(writer: &mut Writer, from: RepoId, to: RepoId) -> Result<()> {
    let runs = checks::take_all(writer.conn(), from).await?.into_iter();
    let moved = runs.map(|(commit, runs)| (to, CommitChecks { commit, runs: runs.0 }));
    merge_checks(writer, moved.collect()).await?;
    match code_owners::load(writer.conn(), from).await? {
        Some(rules) => merge_code_owners(writer, to, rules).await,
        None => Ok(()),
    }
}
