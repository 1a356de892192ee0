//! `turnaround forget`

use anyhow::Result;

use super::say;
use crate::ingest::{self, forget};
use crate::store::db::Db;

#[derive(clap::Subcommand)]
pub enum Subject {
    /// Delete all that is stored about a repository
    Repo {
        #[arg(value_name = "OWNER/REPO")]
        name: String,
    },
    /// Make a person anonymous, also in whatever is imported later. This cannot be undone
    Person { login: String },
}

pub async fn run(db: &Db, subject: Subject) -> Result<()> {
    let settings = ingest::settings(db).await?;
    match subject {
        Subject::Repo { name } => {
            let removed = forget::repository(db, &name).await?;
            say(format_args!("Removed {}", removed.name));
            say(format_args!("Pull requests deleted: {}", removed.pulls));
            say(format_args!("Frozen links withdrawn: {}", removed.frozen_links));
            let covers = |source: &&String| match source.strip_suffix('*') {
                Some(owner) => removed.name.to_lowercase().starts_with(&owner.to_lowercase()),
                None => source.eq_ignore_ascii_case(&removed.name),
            };
            if let Some(source) = settings.repositories.iter().find(covers) {
                say(format_args!("The settings still list {source}, which will bring it back."));
            }
        }
        Subject::Person { login } => {
            let Some(done) = forget::person(db, &login).await? else {
                say(format_args!("{login} was already forgotten"));
                return Ok(());
            };
            say(format_args!("{login} is now anonymous"));
            say(format_args!("Frozen links withdrawn: {}", done.frozen_links));
            let mut named = settings.teams.values().flatten().chain(&settings.not_bots);
            if named.any(|name| done.logins.contains(&name.trim_start_matches('@').to_lowercase()))
            {
                say("The settings still name them: take them out of that file too.");
            }
        }
    }
    Ok(())
}
