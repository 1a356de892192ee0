//! The command line.

mod config;
mod console;
mod database;
mod digest;
mod doctor;
mod export;
mod forget;
mod generate;
mod health;
mod import;
mod nudge;
mod serve;
mod share;
mod signals;
mod sync;
mod token;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::import::demo;
use crate::settings::{Layers, SettingsFile};
use crate::store::db::{Address, Db};
use crate::store::embedded;
use crate::{ingest, store};
use config::Config;
pub(crate) use console::say;
use database::Database;
use signals::Signals;

/// The allocator keeps the memory of a thread's last report until the thread works again, or ends.
const IDLE_THREADS_LAST: std::time::Duration = std::time::Duration::from_millis(20);

const EXAMPLES: &str = "Examples:
  turnaround serve                 set it up in the browser
  turnaround serve --demo          look around a generated sample
  turnaround serve OWNER/REPO      follow a repository on GitHub (needs GITHUB_TOKEN)
  turnaround serve backup.tar.gz   load saved history";

const IGNORES_FILE: &str = "the settings file differs from the stored settings, which this command \
    uses. Only serve, import and sync apply the file";

/// A self-hosted dashboard of code-review metrics for GitHub, GitLab, Gitea and Forgejo
#[derive(Parser)]
#[command(name = "turnaround", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
struct Common {
    #[command(flatten)]
    database: database::Args,
    #[command(flatten)]
    config: Config,
    /// The address at which people reach the dashboard, for links in charts and messages
    #[arg(long, global = true, env = "TURNAROUND_PUBLIC_URL", value_name = "URL")]
    #[arg(value_parser = public_url)]
    public_url: Option<url::Url>,
    /// How to write the log on standard error. RUST_LOG sets its level
    #[arg(long, global = true, env = "TURNAROUND_LOG_FORMAT", value_name = "FORMAT")]
    #[arg(default_value = "text")]
    log_format: console::LogFormat,
}

#[derive(Subcommand)]
enum Command {
    /// Load each source, then serve the dashboard and the API
    Serve(Box<serve::Args>),
    /// Load files, folders and archives
    Import(import::Args),
    /// Read repositories from their forges once
    Sync(sync::Args),
    /// Print the standup, or post it to Slack or Teams
    Digest(digest::Args),
    /// Show who would be nudged about what now
    Nudge(nudge::Args),
    /// Write everything stored to a file that `import` reads
    Export(export::Args),
    /// Remove a repository, or make a person anonymous
    Forget(forget::Args),
    /// Make, list and revoke tokens for the API
    #[command(subcommand)]
    Token(token::Action),
    /// List and revoke share links, and list and withdraw frozen links
    #[command(subcommand)]
    Share(share::Action),
    /// Write generated history as files that `import` reads
    Generate(generate::Args),
    /// Check the database, the token and the rest of the set-up, and say how to mend each
    Doctor(doctor::Args),
    /// Ask a running server whether it and its database are well
    Health(serve::Listen),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let outcome = embedded::run_role().unwrap_or_else(|| {
        let cli = Cli::parse();
        console::start_log(cli.common.log_format);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .thread_keep_alive(IDLE_THREADS_LAST)
            .build()?;
        let outcome = runtime.block_on(run(cli));
        // An interrupted command may have left a blocking read behind.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console::complain(&error);
            ExitCode::FAILURE
        }
    }
}

async fn run(Cli { command, common }: Cli) -> Result<()> {
    use SettingsUse::{Apply, DryRun, Keep, Sample};
    match command {
        Command::Serve(args) => serve::run(&common, *args).await,
        Command::Import(args) => {
            common.with_db(Apply, async |db| import::run(db, args).await).await
        }
        Command::Sync(args) => {
            common
                .with_db(Apply, async |db| sync::run(db, args, common.database.secrets()).await)
                .await
        }
        Command::Digest(args) => {
            let purpose = if args.demo { Sample } else { Keep };
            let public_url = common.public_url.as_ref();
            common.with_db(purpose, async |db| digest::run(db, args, public_url).await).await
        }
        Command::Nudge(args) => {
            let purpose = if args.demo { Sample } else { Keep };
            common.with_db(purpose, async |db| nudge::run(db, args).await).await
        }
        Command::Export(args) => common.with_db(Keep, async |db| export::run(db, args).await).await,
        Command::Forget(args) => {
            let purpose = if args.dry_run { DryRun } else { Keep };
            common.with_database(purpose, async |db, at| forget::run(db, at, args).await).await
        }
        Command::Token(it) => common.with_db(Keep, async |db| token::run(db, it).await).await,
        Command::Share(it) => common.with_db(Keep, async |db| share::run(db, it).await).await,
        Command::Doctor(args) => doctor::run(&common, args).await,
        Command::Generate(args) => generate::run(&args),
        Command::Health(listen) => health::run(&listen).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "turnaround", &mut script);
            say(String::from_utf8_lossy(&script).trim_end());
            Ok(())
        }
    }
}

/// Which settings a command works under.
#[derive(Clone, Copy, PartialEq)]
enum SettingsUse {
    /// The file's, if there is one. They are stored, and so reach every server.
    Apply,
    /// The stored ones.
    Keep,
    /// The stored ones, in a database that is neither created nor upgraded.
    DryRun,
    /// The generated sample's, with the sample for data.
    Sample,
}

impl Common {
    /// Runs a command that ends by itself.
    async fn with_db(
        &self,
        settings: SettingsUse,
        command: impl AsyncFnOnce(&Db) -> Result<()>,
    ) -> Result<()> {
        self.with_database(settings, async |db, _| command(db).await).await
    }

    async fn with_database(
        &self,
        settings: SettingsUse,
        command: impl AsyncFnOnce(&Db, &Address) -> Result<()>,
    ) -> Result<()> {
        let mut signals = Signals::listen()?;
        let work = async {
            let in_file = self.config.load()?;
            let database = match settings {
                SettingsUse::DryRun => Database::start_unchanged(&self.database).await?,
                _ => Database::start(&self.database).await?,
            };
            let db = match settings {
                SettingsUse::Sample => demo::open_existing(&database.address).await?,
                _ => Db::open(&database.address).await?,
            };
            let has_applied_file = settings == SettingsUse::Apply && in_file.is_some();
            db.watch_connections();
            let outcome = db.unless_silent(async {
                match &in_file {
                    Some(in_file) if settings == SettingsUse::Apply => {
                        ingest::apply_file(&db, in_file).await?;
                    }
                    _ if settings == SettingsUse::DryRun => {}
                    _ => ingest::upgrade_facts(&db).await?,
                }
                if let (SettingsUse::Keep, Some(in_file)) = (settings, in_file)
                    && differs_from_stored(&db, in_file).await?
                {
                    tracing::warn!("{IGNORES_FILE}");
                }
                command(&db, &database.address).await?;
                if has_applied_file {
                    // Only now are the names stored that the file may refer to.
                    crate::doctor::settings::log_doubts(&crate::snapshot::Snapshots::new(
                        db.clone(),
                    ))
                    .await;
                }
                Ok(())
            });
            let outcome = outcome.await;
            database.close(&db).await;
            outcome?
        };
        tokio::select! {
            outcome = work => outcome,
            () = signals.next() => anyhow::bail!("interrupted; run the command again to finish"),
        }
    }
}

async fn differs_from_stored(db: &Db, mut file: SettingsFile) -> Result<bool> {
    ingest::forget::read_as_aliases(&mut *db.primary().acquire().await?, &mut file.sections)
        .await?;
    let layers = Layers { file: file.sections, ..store::settings::layers(db.primary()).await? };
    Ok(layers.merged()? != ingest::settings(db).await?)
}

fn public_url(text: &str) -> Result<url::Url, &'static str> {
    let url = url::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("expected an address such as https://reviews.example.com")?;
    match url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization()) {
        true => Ok(url),
        false => Err("expected only a scheme, a host and a port: the dashboard is served at /"),
    }
}

#[test]
fn the_command_line_is_consistent() {
    Cli::command().debug_assert();
}
