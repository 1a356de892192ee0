//! `turnaround digest`

use std::time::Duration;

use anyhow::{Result, ensure};
use backon::{ConstantBuilder, Retryable};
use serde_json::Value;
use url::Url;

use super::say;
use crate::digest::Digest;
use crate::jobs::Failure;
use crate::messages::deliver::webhook::Webhook;
use crate::model::{Filter, Params, Query, Visibility};
use crate::reports::{View, standup};
use crate::snapshot::Snapshots;
use crate::store::db::Db;

const LONGEST_WAIT: Duration = Duration::from_secs(20);
const RETRIES: usize = 2;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only these repositories
    #[arg(long, value_name = "OWNER/REPO")]
    repo: Vec<String>,
    /// Only these teams
    #[arg(long)]
    team: Vec<String>,
    /// Any more of the filter, as in a link: 'label=bug&tz=Europe/Berlin'
    #[arg(long, value_name = "QUERY")]
    filter: Option<String>,
    /// Its first day [default: the last working day]
    #[arg(long, value_name = "DAY")]
    since: Option<String>,
    /// Read the generated sample that `serve --demo` shows
    #[arg(long)]
    pub(super) demo: bool,
    /// What to print
    #[arg(long, default_value = "markdown")]
    format: Format,
    /// Post it to this Slack incoming webhook instead of printing it
    #[arg(long, env = "TURNAROUND_SLACK_WEBHOOK", value_name = "URL", hide_env_values = true)]
    slack: Option<String>,
    /// Post it to this Teams incoming webhook instead of printing it
    #[arg(long, env = "TURNAROUND_TEAMS_WEBHOOK", value_name = "URL", hide_env_values = true)]
    teams: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Markdown,
    Json,
}

pub(super) async fn run(db: &Db, args: Args, public_url: Option<&Url>) -> Result<()> {
    let given = Params::parse(args.filter.as_deref().unwrap_or_default().trim_start_matches('?'))?;
    let named = Query::default().and_all("repo", &args.repo).and_all("team", &args.team);
    let query = given.to_query().join(&named).and_all("since", &args.since).to_string();
    let mut params = Params::parse(query.trim_start_matches('?'))?;
    let (filter, since) = (Filter::take(&mut params)?, params.one("since")?);
    params.finish()?;
    let (snapshots, all) = (&Snapshots::new(db.clone()), &Visibility::All);
    let view = match args.format {
        Format::Markdown => standup::open(snapshots, all, &filter, since).await?,
        // It has every dimension, and `contributor` needs the whole organisation.
        Format::Json => {
            let filter = standup::filter(snapshots, &filter, since).await?;
            let view = View::open_as(snapshots, all, &filter, None).await?;
            standup::with_its_start(snapshots, view.with_dimensions()).await?
        }
    };
    let report = standup::report(&view)?;
    ensure!(
        report.context.data.repositories > 0,
        "the database is empty, so there is no standup. Give the server's --data-dir or \
         DATABASE_URL, or pass --demo for the sample"
    );
    let digest = Digest::new(&report);
    // Compose and CI systems set a variable that has no value to the empty text.
    let [slack, teams] =
        [args.slack, args.teams].map(|url| url.filter(|url| !url.trim().is_empty()));
    let origin = public_url.map(|url| url.as_str().trim_end_matches('/'));
    if slack.is_none() && teams.is_none() {
        match args.format {
            Format::Markdown => say(digest.with_charts(&report.context.filter, origin).trim_end()),
            Format::Json => say(serde_json::to_string_pretty(&report)?),
        }
    }
    let chats = [("Slack", slack, digest.slack(origin)), ("Teams", teams, digest.teams(origin))];
    let mut failures = Vec::new();
    for (service, webhook, message) in chats {
        if let Some(webhook) = webhook
            && let Err(error) = post(service, &webhook, &message).await
        {
            failures.push(format!("{error:#}"));
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("; "));
    Ok(())
}

/// Waits out a rate limit, but leaves any other failure to whoever runs the command.
async fn post(service: &'static str, address: &str, message: &Value) -> Result<()> {
    let webhook = Webhook::new(service, address)?;
    let asked_wait = |failure: &Failure, next: Option<Duration>| match failure {
        Failure::Passing { wait: Some(wait), .. } => next.and(wait.to_std().ok()),
        _ => None,
    };
    (|| webhook.post(message.to_string(), None))
        .retry(ConstantBuilder::new().with_max_times(RETRIES))
        .adjust(|failure, next| Some(asked_wait(failure, next)?.min(LONGEST_WAIT)))
        .await?;
    say(format_args!("Posted the digest to {service}."));
    Ok(())
}
