//! Loads the tags and the commits of a clone.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::ingest;
use crate::model::{Body, Record, RepoRef};
use crate::sources::files::parse_repo;
use crate::sources::git::{self, Cloned};
use crate::store::db::Db;
use crate::store::ops::forgotten_repos;
use crate::store::repos;

/// Gives a line that says what was read.
pub(crate) async fn import_clone(db: &Db, folder: &Path, name: &str) -> Result<String> {
    let (repo, folder) = (repo_called(db, name).await?, folder.to_owned());
    let Cloned { news, is_shallow } =
        tokio::task::spawn_blocking(move || git::read(&folder)).await??;
    let tags = news.tags.as_ref().map_or(0, |tags| tags.value.len());
    let mut line = format!("{}: read {} commits and {tags} tags", repo.name, news.commits.len());
    if is_shallow {
        line += ". The clone is shallow, so it is unknown where older work shipped: `git fetch --unshallow` mends that";
    }
    forgotten_repos::admit_repo(&mut *db.primary().acquire().await?, &repo).await?;
    ingest::write(db, vec![Record::timeless(&repo, Body::Delivery(Box::new(news)))]).await?;
    Ok(line)
}

/// A stored repository of that name comes first, whatever its forge.
async fn repo_called(db: &Db, name: &str) -> Result<RepoRef> {
    let mut stored = repos::all(&mut *db.primary().acquire().await?).await?;
    stored.retain(|repo| repo.is_called(&name.to_lowercase()));
    match &stored[..] {
        [] => parse_repo(name).with_context(|| format!("--repo must be OWNER/REPO, not `{name}`")),
        [repo] => Ok(RepoRef {
            host: repo.host.clone(),
            github_id: repo.github_id,
            name: repo.name.clone(),
        }),
        several => {
            let names = Vec::from_iter(several.iter().map(|repo| repo.full_name()));
            bail!("{name} is ambiguous: write {}", names.join(" or "))
        }
    }
}
