//! `turnaround forget`

use anyhow::{Context, Result};

use super::say;
use crate::ingest::forget::{self, Mode};
use crate::store::db::{Address, Db};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    subject: Subject,
    /// Say what it would touch, and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Delete all that is stored about a repository, and keep it out
    Repo {
        #[arg(value_name = "OWNER/REPO")]
        name: String,
    },
    /// Make a person anonymous, also in whatever is imported later. This cannot be undone
    Person {
        /// A login, or HOST/LOGIN or id:NUMBER where that is ambiguous
        login: String,
    },
}

pub(super) async fn run(db: &Db, address: &Address, Args { subject, dry_run }: Args) -> Result<()> {
    let (mode, would_be) =
        if dry_run { (Mode::DryRun, "that would be ") } else { (Mode::Commit, "") };
    let removed = if dry_run { "Would remove" } else { "Removed" };
    match subject {
        Subject::Repo { name } => {
            let done = forget::repository(db, &name, mode).await?;
            say(format_args!("{removed} {}", done.name));
            say(format_args!("Pull requests {would_be}deleted: {}", done.pulls));
            say(format_args!("Frozen links {would_be}withdrawn: {}", done.frozen_links));
            say("A forgotten repository stays out until someone adds it on the settings page, or \
                 runs `import` or `sync` for it.");
        }
        Subject::Person { login } => match forget::person(db, &login, mode).await? {
            None => say(format_args!("{login} was already forgotten")),
            Some(done) => {
                let becomes = if dry_run { "would become" } else { "is now" };
                say(format_args!("{login} {becomes} anonymous"));
                say(format_args!("Account: {}", done.account));
                say(format_args!("Pull requests and issues {would_be}changed: {}", done.items));
                say(format_args!("Frozen links {would_be}withdrawn: {}", done.frozen_links));
                if !done.spelled_in.is_empty() {
                    say(format_args!(
                        "A name or an address in these settings spells their login, and is left for \
                         you to change: {}",
                        done.spelled_in.join(", ")
                    ));
                }
            }
        },
    }
    if let Some((copier, copy)) = address.copier.as_ref().and_then(|c| Some((c, c.kept()?))) {
        if !dry_run {
            copier.remove_copy().context("the copy from before the last upgrade still has them")?;
        }
        say(format_args!("{removed} the copy from before the last upgrade, {}", copy.display()));
    }
    if dry_run {
        say("This was a dry run, and nothing was changed.");
    }
    Ok(())
}
