//! `turnaround doctor` checks what a first user gets wrong. It changes nothing, and prints no secret.

mod database;

use anyhow::{Result, ensure};

use super::{Common, Database, say};
use crate::doctor::{Finding, Findings, Level, github, server};
use crate::secrets::Secrets;
use crate::sources::github::Connection;
use crate::store::db::Db;
use crate::{ingest, words};

const SECRETS: &str = "Stored secrets";

#[derive(clap::Args)]
pub struct Args {
    /// Repositories to try the token on, or 'OWNER/*' [default: those that are configured]
    #[arg(value_name = "OWNER/REPO")]
    sources: Vec<String>,
}

pub async fn run(common: &Common, Args { mut sources }: Args) -> Result<()> {
    use std::env::consts::{ARCH, OS};
    say(format_args!("turnaround {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION")));
    let mut findings = Findings { listener: Some(print), ..Findings::default() };
    let settings = findings.check("Settings", common.config.load());
    match &settings {
        Some(Some(_)) => findings.ok("Settings", "the file is valid"),
        Some(None) => findings.ok(
            "Settings",
            "there is no file, so the defaults and what was set in the browser apply",
        ),
        None => {}
    }
    let mut synced = database::check(&common.database, &mut findings).await;
    let secrets = common.database.secrets();
    if findings.failures().count() == 0 && findings.check(SECRETS, secrets.has_key()) == Some(true)
    {
        synced.extend(
            findings.check(SECRETS, read_stored(common, &secrets).await).unwrap_or_default(),
        );
    }
    if sources.is_empty() {
        let listed = settings.flatten().map(|file| file.settings.repositories).unwrap_or_default();
        sources = listed.into_iter().chain(synced).map(|source| source.to_lowercase()).collect();
        sources.sort();
        sources.dedup();
    }
    github::check(&Connection::new(secrets.clone()), &sources, &mut findings).await;
    server::check(common.public_url.as_ref(), &secrets, &mut findings).await;
    let failures = findings.failures().count() as i64;
    ensure!(failures == 0, "{} failed", words::plural(failures, "check"));
    Ok(())
}

/// Loads what was entered in the browser, and gives the repositories that were chosen there.
async fn read_stored(common: &Common, secrets: &Secrets) -> Result<Vec<String>> {
    let database = Database::start(&common.database).await?;
    let db = Db::open(&database.address).await?;
    secrets.refresh(&db).await?;
    let repositories = ingest::settings(&db).await?.repositories;
    database.close(&db).await;
    ensure!(
        secrets.unreadable() == 0,
        "the key does not open all that are stored: enter them again"
    );
    Ok(repositories)
}

fn print(Finding { level, subject, text }: &Finding) {
    let level = match level {
        Level::Ok => "ok",
        Level::Warning => "warn",
        Level::Failure => "FAIL",
    };
    say(format_args!("{level:5} {subject}: {text}"));
}
