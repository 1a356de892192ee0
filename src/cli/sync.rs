//! `turnaround sync`

use anyhow::{Result, bail};

use super::say;
use crate::model::listed_owner;
use crate::secrets::Secrets;
use crate::store::db::Db;
use crate::sync::{Outcome, once_with};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Repositories to read, by path or web address, or 'OWNER/*' for all of an owner's [default: those in the settings]
    #[arg(value_name = "OWNER/REPO")]
    sources: Vec<String>,
}

pub(super) async fn run(db: &Db, args: Args, secrets: Secrets) -> Result<()> {
    let (mut failures, mut notices, mut is_empty) = (Vec::new(), Vec::new(), true);
    secrets.refresh(db).await?;
    let result = once_with(db, &args.sources, secrets, |outcome| {
        let Outcome { source, tally, requests, error, .. } = outcome;
        let is_listing = listed_owner(&source).is_some();
        is_empty &= is_listing;
        if !is_listing && (error.is_none() || tally != Default::default()) {
            say(format_args!(
                "{source}: {} new, {} updated and {} unchanged pull requests, {} issues, in \
                 {requests} request{}",
                tally.new,
                tally.updated,
                tally.unchanged,
                tally.issues,
                if requests == 1 { "" } else { "s" },
            ));
        }
        notices.extend(outcome.notices);
        failures.extend(error.map(|error| crate::sync::describe(&source, &error)));
    })
    .await;
    notices.sort_unstable();
    notices.dedup();
    notices.iter().for_each(|notice| say(format_args!("Note: {notice}")));
    failures.extend(
        result.unwrap_or_else(|error| vec![error]).iter().map(|error| format!("{error:#}")),
    );
    if !failures.is_empty() {
        bail!("{}", failures.join("\nerror: "));
    }
    if is_empty {
        say(format_args!("The token sees no repository with pull requests there."));
    }
    Ok(())
}
