//! `turnaround doctor` checks what a first user gets wrong. It changes nothing, and prints no secret.

mod database;

use anyhow::{Result, ensure};

use super::{Common, Database, say};
use crate::doctor::settings::{Doubt, doubts};
use crate::doctor::{Finding, Findings, Level, forges, server};
use crate::secrets::Secrets;
use crate::settings::{Layers, SettingsFile};
use crate::snapshot::Snapshots;
use crate::sources::forges::Forges;
use crate::store::db::Db;
use crate::sync::{Plan, normalise};
use crate::{ingest, store, words};

const SECRETS: &str = "Stored secrets";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Repositories to try the token on, or 'OWNER/*' [default: those that are configured]
    #[arg(value_name = "OWNER/REPO")]
    sources: Vec<String>,
}

pub(super) async fn run(common: &Common, Args { mut sources }: Args) -> Result<()> {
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
    let (secrets, file) = (common.database.secrets(), settings.flatten());
    // Opening the database must not create it, upgrade it or download anything.
    let is_sound = findings.all.iter().all(|finding| finding.level == Level::Ok);
    let opened = if is_sound { open_unchanged(common).await.ok() } else { None };
    let db = opened.as_ref().map(|(_, db)| db);
    let found = doubts_with(file.clone().unwrap_or_default(), db).await;
    for doubt in findings.check("Settings", found).unwrap_or_default() {
        findings.warn("Settings", doubt);
    }
    let has_key = findings.check(SECRETS, secrets.has_key()) == Some(true);
    let mut listed = file.map(|file| file.settings.repositories).unwrap_or_default();
    if let Some(db) = db.filter(|_| has_key) {
        listed.extend(findings.check(SECRETS, read_stored(db, &secrets).await).unwrap_or_default());
    }
    let connected = Forges::new(secrets);
    if sources.is_empty() {
        synced.retain(|source| connected.place(source, None).is_ok());
        sources = listed.into_iter().chain(synced).map(|source| source.to_lowercase()).collect();
        sources.sort();
    }
    let normal = |source: &String| findings.check(source, normalise(std::slice::from_ref(source)));
    let sources = Vec::from_iter(sources.iter().filter_map(normal).flatten());
    let plan = Plan::of(db, &connected, &sources).await;
    if let Some((database, db)) = opened {
        database.close(&db).await;
    }
    forges::check(&connected, &plan?, &mut findings).await;
    server::check(common.public_url.as_ref(), &connected, &mut findings).await;
    let failures = findings.failures().count() as i64;
    ensure!(failures == 0, "{} failed", words::plural(failures, "check"));
    Ok(())
}

async fn open_unchanged(common: &Common) -> Result<(Database, Db)> {
    let database = Database::start_unchanged(&common.database).await?;
    let db = Db::open(&database.address).await?;
    Ok((database, db))
}

/// The doubts about the settings as they will be once the file has been applied.
async fn doubts_with(mut file: SettingsFile, db: Option<&Db>) -> Result<Vec<Doubt>> {
    let mut layers = Layers::default();
    if let Some(db) = db {
        layers = store::settings::layers(db.primary()).await?;
        let mut conn = db.primary().acquire().await?;
        ingest::forget::read_as_aliases(&mut conn, &mut file.sections).await?;
    }
    if !file.source.is_empty() {
        layers.file = file.sections;
    }
    doubts(&layers.merged()?, db.cloned().map(Snapshots::new).as_ref(), |_| true).await
}

/// Loads what was entered in the browser, and gives the repositories that were chosen there.
async fn read_stored(db: &Db, secrets: &Secrets) -> Result<Vec<String>> {
    secrets.refresh(db).await?;
    let repositories = ingest::settings(db).await?.repositories;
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
