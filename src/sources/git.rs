//! Tags and the graph of commits, from a clone. It calls only plumbing commands of the user's `git`,
//! and never lets it fetch.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use chrono::Utc;

use crate::model::{DeliveryNews, GraphCommit, Seen, Tag, Time, whole_hash};

const TAG_FORMAT: &str =
    "--format=%(refname:strip=2) %(creatordate:unix) %(objectname) %(*objectname)";

pub(crate) struct Cloned {
    pub news: DeliveryNews,
    pub is_shallow: bool,
}

pub(crate) fn read(folder: &Path) -> Result<Cloned> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let inner = folder.join(".git");
    let git = Git(if inner.exists() { inner } else { folder.to_owned() });
    // Git shows a shallow clone's oldest commits as having no parents, so they count as missing.
    let cut = std::fs::read_to_string(git.run(&["rev-parse", "--git-path", "shallow"])?.trim_end());
    let cut = cut.unwrap_or_default();
    let cut = HashSet::<&str>::from_iter(cut.lines());

    let commit = |line: &str| {
        let mut words = line.split(' ');
        let (at, hash) = (time(words.next()?).unwrap_or_default(), whole_hash(words.next()?)?);
        Some(GraphCommit { hash, at, parents: words.filter_map(whole_hash).collect() })
    };
    let listed = git.run(&["rev-list", "--timestamp", "--parents", "--all"])?;
    let mut commits = Vec::from_iter(listed.lines().filter_map(commit));
    let known = HashSet::<&str>::from_iter(commits.iter().map(|commit| commit.hash.as_str()));

    // A tag of a tree or of a file ships nothing.
    let tag = |line: &str| {
        let mut words = line.split(' ');
        let (name, at) = (words.next()?.to_owned(), time(words.next()?)?);
        Some(Tag { name, at, commit: words.find(|hash| known.contains(hash))?.to_owned() })
    };
    let tags =
        git.run(&["for-each-ref", TAG_FORMAT, "refs/tags"])?.lines().filter_map(tag).collect();
    commits.retain(|commit| !cut.contains(commit.hash.as_str()));
    // A shallow clone lacks the older tags, so its list gives way to any whole one.
    let seen_at = if cut.is_empty() {
        Utc::now()
    } else {
        Time::UNIX_EPOCH + (Utc::now() - Time::UNIX_EPOCH) / 1000
    };
    let news =
        DeliveryNews { commits, tags: Some(Seen::new(seen_at, tags)), ..DeliveryNews::default() };
    Ok(Cloned { news, is_shallow: !cut.is_empty() })
}

fn time(seconds: &str) -> Option<Time> {
    Time::from_timestamp(seconds.parse::<u32>().ok()?.into(), 0)
}

/// The folder of a repository's own data.
struct Git(PathBuf);

impl Git {
    fn run(&self, args: &[&str]) -> Result<String> {
        let mut command = Command::new("git");
        // A partial clone would otherwise fetch what it lacks.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        command.args(["--no-replace-objects", "--git-dir"]).arg(&self.0).args(args);
        let output =
            command.stdin(Stdio::null()).output().context("--git needs the program git")?;
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.lines().last().unwrap_or_default();
        ensure!(output.status.success(), "git cannot read {}: {said}", self.0.display());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
