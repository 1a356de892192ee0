//! `turnaround forget`

use anyhow::Result;

use super::say;
use crate::ingest::{self, forget, forget::Mode};
use crate::store::db::Db;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    subject: Subject,
    /// Say what it would touch, and change nothing
    #[arg(long, global = true)]
    dry_run: bool,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Delete all that is stored about a repository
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

pub async fn run(db: &Db, Args { subject, dry_run }: Args) -> Result<()> {
    let settings = ingest::settings(db).await?;
    let (mode, would_be) =
        if dry_run { (Mode::DryRun, "that would be ") } else { (Mode::Commit, "") };
    match subject {
        Subject::Repo { name } => {
            let removed = forget::remove_repository(db, &name, mode).await?;
            say(format_args!(
                "{} {}",
                if dry_run { "Would remove" } else { "Removed" },
                removed.name
            ));
            say(format_args!("Pull requests {would_be}deleted: {}", removed.pulls));
            say(format_args!("Frozen links {would_be}withdrawn: {}", removed.frozen_links));
            let covers = |source: &&String| match source.strip_suffix('*') {
                Some(owner) => removed.name.to_lowercase().starts_with(&owner.to_lowercase()),
                None => source.eq_ignore_ascii_case(&removed.name),
            };
            if let Some(source) = settings.repositories.iter().find(covers) {
                say(format_args!("The settings still list {source}, which will bring it back."));
            }
        }
        Subject::Person { login } => {
            let Some(done) = forget::anonymise(db, &login, mode).await? else {
                say(format_args!("{login} was already forgotten"));
                return Ok(());
            };
            say(format_args!(
                "{login} {} anonymous",
                if dry_run { "would become" } else { "is now" }
            ));
            say(format_args!("Account: {}", done.account));
            say(format_args!("Pull requests and issues {would_be}changed: {}", done.items));
            say(format_args!("Frozen links {would_be}withdrawn: {}", done.frozen_links));
            let settings = ingest::settings(db).await?;
            let listed = settings
                .people
                .iter()
                .map(|it| &it.login)
                .chain(settings.memberships.iter().map(|it| &it.person));
            let mut named =
                settings.teams.values().flatten().chain(&settings.not_bots).chain(listed);
            if named.any(|name| done.logins.contains(&name.trim_start_matches('@').to_lowercase()))
            {
                say("The settings still name them: take them out of that file too.");
            }
        }
    }
    if dry_run {
        say("This was a dry run, and nothing was changed.");
    }
    Ok(())
}
