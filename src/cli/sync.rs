//! `turnaround sync`.

use anyhow::Result;

use crate::store::db::Db;
use crate::sync::Live;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Repositories to read, or 'OWNER/*' for all of an owner's [default: those in the settings]
    #[arg(value_name = "OWNER/REPO")]
    sources: Vec<String>,
}

pub async fn run(db: &Db, args: Args) -> Result<()> {
    Live::start(db.clone(), args.sources).await?.stop().await;
    Ok(())
}
