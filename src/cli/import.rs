//! `turnaround import`

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::say;
use crate::import::clone::import_clone;
use crate::import::{Request, import_on_request};
use crate::store::db::Db;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Files, folders, .gz or .tar.gz. Formats are recognised by content
    #[arg(required_unless_present = "git", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A clone of --repo, for its tags and commits. A bare one with no trees is enough
    #[arg(long, value_name = "PATH", requires = "repo")]
    git: Option<PathBuf>,
    /// The repository, for files that do not name theirs. It also brings a forgotten one back from an export
    #[arg(long, value_name = "OWNER/REPO")]
    repo: Option<String>,
    /// Take an export's settings even where the database has its own
    #[arg(long)]
    take_settings: bool,
}

pub(super) async fn run(db: &Db, args: Args) -> Result<()> {
    if let Some((folder, repo)) = args.git.as_ref().zip(args.repo.as_ref()) {
        say(import_clone(db, folder, repo).await?);
        if args.paths.is_empty() {
            return Ok(());
        }
    }
    let request = Request { takes_settings: args.take_settings };
    let summary = import_on_request(db, &args.paths, args.repo.as_deref(), request).await?;
    say(&summary);
    match summary.refused.len() {
        0 => Ok(()),
        1 => bail!("1 file was refused"),
        count => bail!("{count} files were refused"),
    }
}
