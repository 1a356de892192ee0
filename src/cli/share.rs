//! `turnaround share`

use anyhow::{Result, ensure};

use super::console::{say, table, when};
use crate::store::access::{Secret, shares};
use crate::store::db::Db;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the share links that are in force
    List,
    /// Stop share links from working, at once and on every server
    #[group(required = true, multiple = false)]
    Revoke {
        /// Its id in the list, or the link itself
        link: Option<String>,
        /// All that this person made
        #[arg(long, value_name = "LOGIN")]
        by: Option<String>,
    },
}

pub async fn run(db: &Db, action: Action) -> Result<()> {
    let mut links = shares::list(db, None).await?;
    match action {
        Action::List => {
            let rows = links.into_iter().map(|link| {
                let (created, expires) = (when(Some(link.created_at)), when(link.expires_at));
                [link.id, link.maker, created, expires, link.chart, link.query]
            });
            table(["ID", "BY", "CREATED", "EXPIRES", "CHART", "FILTER"], rows);
        }
        Action::Revoke { link, by } => {
            let id = link.as_deref().map(Secret::id_in);
            let by = by.as_deref().map(|login| login.trim_start_matches('@'));
            links.retain(|link| {
                id.as_ref() == Some(&link.id)
                    || by.is_some_and(|by| by.eq_ignore_ascii_case(&link.maker))
            });
            ensure!(!links.is_empty(), "there is no such link: see `turnaround share list`");
            for link in links {
                shares::revoke(db, &link.id).await?;
                say(format_args!("Revoked {} ({}, by {})", link.id, link.chart, link.maker));
            }
        }
    }
    Ok(())
}
