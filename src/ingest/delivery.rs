//! Stores commits, tags and deployments, and keeps the shipments that follow from them.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use futures_util::TryStreamExt;

use super::Writer;
use crate::analysis::shipments::shipments;
use crate::model::{DeliveryNews, Deployment, RepoId, Seen};
use crate::store::{delivery, repos};

const ROWS_AT_ONCE: usize = 5000;

/// Neither the order of such news nor repeats change the result.
pub(crate) async fn merge(writer: &mut Writer, repo: RepoId, news: DeliveryNews) -> Result<()> {
    if news == DeliveryNews::default() {
        return Ok(());
    }
    delivery::ensure(writer.conn(), repo).await?;
    for commits in news.commits.chunks(ROWS_AT_ONCE) {
        if delivery::add_commits(writer.conn(), repo, commits).await? {
            writer.mark_changed();
        }
    }
    let mut has_changed = false;
    if news.tags.is_some() || news.releases.is_some() {
        let mut lists = delivery::lists(writer.conn(), repo).await?;
        has_changed |= keep_newer(&mut lists.tags, news.tags);
        has_changed |= keep_newer(&mut lists.releases, news.releases);
        delivery::put_lists(writer.conn(), repo, &lists).await?;
    }
    for seen in news.deployments.chunks(ROWS_AT_ONCE) {
        let ids = Vec::from_iter(seen.iter().map(|deployment| deployment.id.as_str()));
        let stored = delivery::deployments(writer.conn(), repo, Some(&ids)).await?;
        let mut merged = BTreeMap::<_, Deployment>::new();
        for copy in stored.iter().chain(seen) {
            merged.entry(&copy.id).or_insert_with(|| copy.clone()).absorb(copy.clone());
        }
        for same in &stored {
            if merged[&same.id] == *same {
                merged.remove(&same.id);
            }
        }
        has_changed |= !merged.is_empty();
        delivery::put_deployments(writer.conn(), repo, &Vec::from_iter(merged.into_values()))
            .await?;
    }
    writer.stale_shipments.extend(has_changed.then_some(repo));
    Ok(())
}

/// Gives whether the list is now another.
fn keep_newer<T: Ord>(known: &mut Option<Seen<Vec<T>>>, mut seen: Option<Seen<Vec<T>>>) -> bool {
    seen.iter_mut().for_each(|seen| seen.value.sort());
    let differs = seen.as_ref().map(|seen| &seen.value) != known.as_ref().map(|known| &known.value);
    let is_newer = seen > *known;
    if is_newer {
        *known = seen;
    }
    is_newer && differs
}

/// Works out a repository's shipments again, and writes those that differ.
pub(super) async fn derive(writer: &mut Writer, id: RepoId) -> Result<()> {
    let Some(repo) = repos::with_ids(writer.conn(), &[id]).await?.pop() else { return Ok(()) };
    let mut stored = delivery::lists(writer.conn(), id).await?;
    stored.deployments = delivery::deployments(writer.conn(), id, None).await?;
    let (scheme, wanted) = shipments(&stored, &writer.rules.settings, &repo.spellings());
    let before = delivery::shipments(writer.conn(), id).await?;
    let [before, wanted] = [&before, &wanted].map(HashSet::<_>::from_iter);
    if before != wanted || scheme != delivery::scheme(writer.conn(), id).await? {
        let changes = [(&before, &wanted), (&wanted, &before)];
        let changes = changes.map(|(these, those)| these.difference(those).copied().collect());
        delivery::change_shipments(writer.conn(), id, &scheme, changes).await?;
        writer.mark_changed();
    }
    Ok(())
}

/// For a repository that turns out to be another.
pub(super) async fn move_to(writer: &mut Writer, from: RepoId, to: RepoId) -> Result<()> {
    let mut all = delivery::lists(writer.conn(), from).await?;
    all.deployments = delivery::deployments(writer.conn(), from, None).await?;
    let commits = delivery::commits_after(writer.conn(), from, 0).map_ok(|stored| stored.commit);
    all.commits = commits.try_collect().await?;
    merge(writer, to, all).await
}
