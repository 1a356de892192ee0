//! `turnaround import`

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::say;
use crate::import::import;
use crate::store::db::Db;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, .gz or .tar.gz. Formats are recognised by content
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The repository, for files that do not name theirs
    #[arg(long, value_name = "OWNER/REPO")]
    repo: Option<String>,
}

pub async fn run(db: &Db, args: Args) -> Result<()> {
    let summary = import(db, &args.paths, args.repo.as_deref()).await?;
    say(&summary);
    match summary.refused.len() {
        0 => Ok(()),
        1 => bail!("1 file was refused"),
        count => bail!("{count} files were refused"),
    }
}
