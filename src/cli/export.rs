//! `turnaround export`

use std::io::{BufWriter, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::say;
use crate::backup::export;
use crate::base::own_thread::on_own_thread;
use crate::store::db::Db;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to write, compressed if its name ends in .gz; or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub(super) async fn run(db: &Db, Args { out }: Args) -> Result<()> {
    if out == Path::new("-") {
        // A reader that stalls blocks the write, and signals must still be heard.
        let db = db.clone();
        let written = on_own_thread(async move { export(&db, BufWriter::new(stdout())).await });
        written.await.context("cannot finish the export")?;
    } else {
        let written = write_file(db, &out).await;
        let pulls = written.with_context(|| format!("cannot export to {}", out.display()))?;
        say(format_args!("Exported {pulls} pull requests to {}", out.display()));
    }
    Ok(())
}

/// An earlier backup of the same name is replaced only by a whole one.
async fn write_file(db: &Db, out: &Path) -> Result<u64> {
    let target = out.canonicalize().or_else(|_| std::path::absolute(out))?;
    ensure!(target.is_file() || !target.exists(), "it is not an ordinary file");
    let folder =
        target.parent().filter(|folder| folder.is_dir()).context("there is no such folder")?;
    let draft = tempfile::Builder::new().prefix(".turnaround-export-").tempfile_in(folder)?;
    let mut file = BufWriter::new(draft.as_file());
    let pulls = if out.extension().is_some_and(|ending| ending == "gz") {
        let mut packer = GzEncoder::new(&mut file, Compression::default());
        let pulls = export(db, &mut packer).await?;
        packer.finish()?;
        pulls
    } else {
        export(db, &mut file).await?
    };
    file.flush()?;
    file.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    draft.persist(&target)?;
    Ok(pulls)
}
