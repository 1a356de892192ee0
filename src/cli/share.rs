//! `turnaround share`

use anyhow::{Result, ensure};

use super::console::{say, table, when};
use crate::store::access::{Secret, shares};
use crate::store::db::Db;
use crate::store::frozen::{self, Listed};
use crate::words;

const LONGEST_FILTER: usize = 100;

#[derive(clap::Subcommand)]
pub(super) enum Action {
    /// List the share links that have neither expired nor been revoked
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
    /// List the frozen links, with their makers and sizes
    Frozen,
    /// Delete frozen links for good
    #[group(required = true, multiple = false)]
    Withdraw {
        /// Their ids in the list, or the links themselves
        links: Vec<String>,
        /// All that this person froze
        #[arg(long, value_name = "LOGIN")]
        by: Option<String>,
        /// All that anonymous visitors of a --public server froze
        #[arg(long)]
        anonymous: bool,
    },
}

pub(super) async fn run(db: &Db, action: Action) -> Result<()> {
    match action {
        Action::List => list(db).await,
        Action::Revoke { link, by } => revoke(db, link.as_deref(), by.as_deref()).await,
        Action::Frozen => list_frozen(db).await,
        Action::Withdraw { links, by, anonymous } => {
            withdraw(db, &links, by.as_deref(), anonymous).await
        }
    }
}

async fn list(db: &Db) -> Result<()> {
    let rows = shares::list(db).await?.into_iter().map(|link| {
        let (created, expires) = (when(Some(link.created_at)), when(link.expires_at));
        let state = if link.maker_has_access() { "works" } else { "stopped" };
        [link.id, link.maker, created, expires, state.to_owned(), link.chart, link.query]
    });
    table(["ID", "BY", "CREATED", "EXPIRES", "STATE", "CHART", "FILTER"], rows);
    Ok(())
}

async fn revoke(db: &Db, link: Option<&str>, by: Option<&str>) -> Result<()> {
    let (id, mut links) = (link.map(Secret::id_in), shares::list(db).await?);
    links.retain(|link| id.as_ref() == Some(&link.id) || is_by(by, &link.maker));
    ensure!(!links.is_empty(), "there is no such link: see `turnaround share list`");
    for link in links {
        shares::revoke(db, &link.id).await?;
        say(format_args!("Revoked {} ({}, by {})", link.id, link.chart, link.maker));
    }
    Ok(())
}

fn is_by(given: Option<&str>, maker: &str) -> bool {
    given.is_some_and(|login| login.trim_start_matches('@').eq_ignore_ascii_case(maker))
}

/// It prints the encoded filter and not the title, which may hold a stranger's control characters.
async fn list_frozen(db: &Db) -> Result<()> {
    let rows = frozen::all(db).await?.into_iter().map(|link| {
        let nobody = if link.is_anonymous == Some(true) { "(anonymous)" } else { "-" };
        let maker = link.maker.unwrap_or_else(|| nobody.to_owned());
        let filter = words::clip(link.query.trim_start_matches('?'), LONGEST_FILTER);
        [link.id, maker, when(Some(link.created_at)), size(link.bytes.into()), link.name, filter]
    });
    table(["ID", "BY", "CREATED", "SIZE", "CHART", "FILTER"], rows);
    Ok(())
}

async fn withdraw(db: &Db, named: &[String], by: Option<&str>, anonymous: bool) -> Result<()> {
    let is_named =
        |text: &str, link: &Listed| text.split(['/', '.', '?', '#']).any(|part| part == link.id);
    let mut links = frozen::all(db).await?;
    links.retain(|link| {
        named.iter().any(|text| is_named(text, link))
            || link.maker.as_ref().is_some_and(|maker| is_by(by, maker))
            || (anonymous && link.is_anonymous == Some(true))
    });
    for text in named {
        ensure!(
            links.iter().any(|link| is_named(text, link)),
            "{text} is no frozen link, so nothing was withdrawn: see `turnaround share frozen`"
        );
    }
    frozen::withdraw(db, &Vec::from_iter(links.iter().map(|link| link.id.as_str()))).await?;
    say(format_args!(
        "Withdrew {} ({})",
        words::plural(links.len() as i64, "frozen link"),
        size(links.iter().map(|link| i64::from(link.bytes)).sum())
    ));
    Ok(())
}

fn size(bytes: i64) -> String {
    format!("{} kB", words::count((bytes + 999) / 1000))
}
