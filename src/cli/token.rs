//! `turnaround token`

use anyhow::{Result, bail};
use chrono::{TimeDelta, Utc};
use chrono_tz::Tz;

use super::console::{say, table, when};
use crate::model::{Filter, Time, Visibility, parse_day, start_of_day};
use crate::query::Scope;
use crate::snapshot::Snapshots;
use crate::store::access::{Secret, tokens};
use crate::store::db::Db;

#[derive(clap::Subcommand)]
pub(super) enum Action {
    /// Make a token and print it. Only its hash is kept, so it cannot be shown again
    Create {
        /// What it is for
        #[arg(default_value = "unnamed", value_parser = name)]
        name: String,
        /// Limit it to this repository. Without any, it reads all, future ones too
        #[arg(long, value_name = "OWNER/REPO")]
        repo: Vec<String>,
        /// Its lifetime, as in 12h, 90d or 1y, or its last day in UTC, as in 2030-12-31
        #[arg(long, value_name = "WHEN", value_parser = expiry)]
        expires: Option<Time>,
        /// Make one that records deployments, and reads nothing
        #[arg(long)]
        deployments: bool,
    },
    /// List the tokens
    List,
    /// Stop a token from working, at once and on every server
    Revoke {
        /// Its id or name in the list, or the token itself
        token: String,
    },
}

pub(super) async fn run(db: &Db, action: Action) -> Result<()> {
    match action {
        Action::Create { name, repo, expires, deployments } => {
            let is_limited = !repo.is_empty();
            db.wait_for_replica().await;
            let filter = Filter { repo, ..Filter::default() };
            let repos =
                Scope::open(&Snapshots::new(db.clone()), &Visibility::All, &filter).await?.repos;
            let secret = Secret::new()?;
            tokens::create(db, &secret, &name, is_limited.then_some(&repos), expires, deployments)
                .await?;
            tracing::info!(id = secret.id(), "made a token, which cannot be shown again");
            say(format_args!("{}{}", tokens::PREFIX, secret.reveal()));
        }
        Action::List => {
            let rows = tokens::list(db).await?.into_iter().map(|token| {
                let repos = match token.repos {
                    None => "all".to_owned(),
                    Some(names) if names.is_empty() => "none".to_owned(),
                    Some(names) => names.join(","),
                };
                let repos =
                    if token.is_for_deployments { format!("deploys:{repos}") } else { repos };
                let is_over = token.expires_at.is_some_and(|time| time <= Utc::now());
                let expires = if is_over { "expired".to_owned() } else { when(token.expires_at) };
                let created = when(Some(token.created_at));
                [token.id, token.name, created, expires, when(token.used_at), repos]
            });
            table(["ID", "NAME", "CREATED", "EXPIRES", "LAST USED", "REPOSITORIES"], rows);
        }
        Action::Revoke { token: given } => {
            let id = Secret::id_in(&given);
            let mut found = tokens::list(db).await?;
            found.retain(|token| token.id == id || token.name == given);
            // What was given is not repeated: it may be a secret.
            match found.as_slice() {
                [] => bail!("there is no such token: see `turnaround token list`"),
                [token] => {
                    tokens::revoke(db, &token.id).await?;
                    say(format_args!("Revoked {} ({})", token.id, token.name));
                }
                _ => bail!("{} tokens have that name: give the id of one", found.len()),
            }
        }
    }
    Ok(())
}

fn name(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let is_plain = (1..=80).contains(&text.chars().count()) && !text.contains(char::is_control);
    is_plain.then(|| text.to_owned()).ok_or("expected 1 to 80 characters on one line")
}

fn expiry(text: &str) -> Result<Time, &'static str> {
    let lifetime = || {
        let units = [("h", 1), ("d", 24), ("w", 7 * 24), ("y", 365 * 24)];
        let (count, hours) = units.iter().find_map(|(u, h)| Some((text.strip_suffix(u)?, h)))?;
        let hours = i64::from(count.parse::<u16>().ok()?) * hours;
        Some(Utc::now() + TimeDelta::hours(hours))
    };
    let end_of_day = || Some(start_of_day(parse_day(text)?.succ_opt()?, Tz::UTC));
    let time = lifetime().or_else(end_of_day);
    let time = time.ok_or("expected a lifetime like 12h, 90d or 1y, or a day like 2030-12-31")?;
    (time > Utc::now()).then_some(time).ok_or("that time has passed")
}
