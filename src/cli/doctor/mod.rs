//! `turnaround doctor` checks what a first user gets wrong. It changes nothing, and prints no secret.

mod database;
mod github;
mod server;

use std::fmt::Display;

use anyhow::{Result, ensure};

use super::console::one_line;
use super::{Common, say};
use crate::words;

#[derive(clap::Args)]
pub struct Args {
    /// Repositories to try the token on, or 'OWNER/*' [default: those that are configured]
    #[arg(value_name = "OWNER/REPO")]
    sources: Vec<String>,
}

/// Prints each finding as it is made.
#[derive(Default)]
struct Findings {
    failures: i64,
}

impl Findings {
    fn ok(&mut self, subject: &str, text: impl Display) {
        say(format_args!("ok    {subject}: {text}"));
    }

    /// Turnaround works, but not as well as it could.
    fn warn(&mut self, subject: &str, text: impl Display) {
        say(format_args!("warn  {subject}: {text}"));
    }

    fn fail(&mut self, subject: &str, error: impl Into<anyhow::Error>) {
        self.failures += 1;
        say(format_args!("FAIL  {subject}: {}", one_line(&error.into())));
    }

    /// Reports a failure, and hands on a success.
    fn check<T>(
        &mut self,
        subject: &str,
        result: Result<T, impl Into<anyhow::Error>>,
    ) -> Option<T> {
        result.map_err(|error| self.fail(subject, error)).ok()
    }
}

pub async fn run(common: &Common, Args { mut sources }: Args) -> Result<()> {
    use std::env::consts::{ARCH, OS};
    say(format_args!("turnaround {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION")));
    let mut findings = Findings::default();
    let settings = findings.check("Settings", common.config.load());
    match &settings {
        Some(Some(_)) => findings.ok("Settings", "the file is valid"),
        Some(None) => findings.ok("Settings", "there is no file, so the defaults apply"),
        None => {}
    }
    let synced = database::check(&common.database, &mut findings).await;
    if sources.is_empty() {
        let listed = settings.flatten().map(|settings| settings.repositories).unwrap_or_default();
        sources = listed.into_iter().chain(synced).map(|source| source.to_lowercase()).collect();
        sources.sort();
        sources.dedup();
    }
    github::check(&sources, &mut findings).await;
    server::check(common.public_url.as_ref(), &mut findings).await;
    ensure!(findings.failures == 0, "{} failed", words::plural(findings.failures, "check"));
    Ok(())
}
