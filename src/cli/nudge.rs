//! `turnaround nudge`

use anyhow::Result;
use chrono::Utc;

use super::say;
use crate::messages::coverage::OLDEST_DATA;
use crate::messages::nudges;
use crate::model::Visibility;
use crate::reports::queue;
use crate::snapshot::Snapshots;
use crate::store::db::Db;
use crate::{ingest, words};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Send nothing. It is required, because only the server sends nudges
    #[arg(long, required = true)]
    dry_run: bool,
    /// Read the generated sample that `serve --demo` shows
    #[arg(long)]
    pub(super) demo: bool,
    /// What to print
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) async fn run(db: &Db, args: Args) -> Result<()> {
    let filter = ingest::settings(db).await?.nudges.filter.filter();
    let view = nudges::open(&Snapshots::new(db.clone()), &Visibility::All, &filter).await?;
    let plan = nudges::wanted(db, &queue::for_people(&view)?, None, Utc::now()).await?;
    let context = &view.context;
    if let Some(repo) =
        context.data.behind.first().filter(|repo| Utc::now() - repo.data_ends_at > OLDEST_DATA)
    {
        tracing::warn!(
            "the data of {} is over a week old, so the server would send no nudge about it",
            repo.repo
        );
    }
    match args.format {
        Format::Json => say(serde_json::to_string_pretty(&Vec::from_iter(plan.values()))?),
        Format::Text if plan.is_empty() => say("Nobody would be nudged."),
        Format::Text => {
            for nudge in plan.values() {
                say(&nudge.person);
                for pull in &nudge.pulls {
                    let waited = words::duration(pull.waited as f64, context.filter.clock);
                    say(format_args!(
                        "  {}{}: {}, for {waited}",
                        pull.repo,
                        context.data.forge().reference(pull.number),
                        words::reason(pull.reason)
                    ));
                }
            }
        }
    }
    Ok(())
}
