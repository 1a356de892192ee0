//! `turnaround generate`

use std::path::PathBuf;

use anyhow::Result;
use chrono::{NaiveDate, NaiveTime, Utc};
use clap::value_parser;

use super::say;
use crate::sources::sample::{self, Plan};

#[derive(clap::Args)]
pub(super) struct Args {
    /// How many pull requests, in all
    #[arg(long, default_value_t = 1000, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pulls: u64,
    /// How many repositories
    #[arg(long, default_value_t = 4, value_name = "R", value_parser = value_parser!(u32).range(1..))]
    repos: u32,
    /// The same seed and end give the same history
    #[arg(long, default_value_t = 1, value_name = "S")]
    seed: u64,
    /// The day, in UTC, at whose start the history ends [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    ends: Option<NaiveDate>,
    /// Where to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let ends = args.ends.unwrap_or(Utc::now().date_naive()).and_time(NaiveTime::MIN).and_utc();
    let plan = Plan { pulls: args.pulls, repos: args.repos, seed: args.seed, ends };
    sample::write(&plan, &args.out)?;
    say(format_args!("Wrote {} generated pull requests to {}", plan.pulls, args.out.display()));
    Ok(())
}
