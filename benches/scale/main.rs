//! The benchmark: `cargo bench --bench scale`. Its main figures go in docs/performance.md.
//! Peak memory is read from `/proc`, so it runs on Linux only.

mod awkward;
mod baseline;
mod delivery;
mod duckdb;
mod filters;
mod importing;
mod load;
mod nudges;
mod pages;
mod rig;
mod shapes;

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;

use crate::rig::Rig;

#[derive(Parser)]
struct Args {
    /// Pull requests in the smaller history, which has a repository for each thousand
    #[arg(long, default_value_t = 100_000)]
    pulls: u32,
    /// Leave out the history that is ten times as large
    #[arg(long)]
    small_only: bool,
    /// Measure only the awkward shapes
    #[arg(long)]
    awkward_only: bool,
    /// Measure only the matching of commits to deployments
    #[arg(long)]
    delivery_only: bool,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    let rig = Rig::start().await?;
    if !args.awkward_only {
        delivery::run(&rig).await?;
    }
    if args.delivery_only {
        return Ok(());
    }
    awkward::run(&rig).await?;
    nudges::run(&rig).await?;
    if args.awkward_only {
        return Ok(());
    }
    let mut small = importing::import(&rig, "small", args.pulls, async || Ok(())).await?;
    small.copy_time = Some(importing::plain_copy(&rig, "small").await?);
    let server = rig.serve("small").await?;
    load::repeated(&server).await?;
    load::crowd(&server).await?;
    load::cheap_among_costly(&server).await?;
    baseline::compare(&rig, &server, "small").await?;
    duckdb::compare(&rig, &server, "small").await?;
    filters::compare(&server).await?;
    filters::groupings(&server).await?;
    let mut imports = vec![small];
    if args.small_only {
        filters::search(&server).await?;
        pages::compare(&[&server]).await?;
    } else {
        let idle = pages::p95(&server).await?;
        let watch = async || {
            let busy = pages::p95(&server).await?;
            let ratio = busy.div_duration_f64(idle);
            println!(
                "\nPage p95: {} idle, {} during an import; ratio {ratio:.1}",
                ms(idle),
                ms(busy)
            );
            Ok(())
        };
        imports.push(importing::import(&rig, "large", args.pulls * 10, watch).await?);
        let large = rig.serve("large").await?;
        pages::compare(&[&server, &large]).await?;
        filters::search(&large).await?;
        imports[1].serving_bytes = filters::peak_memory(&large).await?;
    }
    imports[0].serving_bytes = filters::peak_memory(&server).await?;
    drop(server);
    filters::with_facts_to_load(&rig, "small").await?;
    importing::print(&imports);
    println!("\nWarm start, with the embedded database: {}", ms(rig.warm_start("small").await?));
    Ok(())
}

fn ms(time: Duration) -> String {
    match time.as_secs_f64() * 1000.0 {
        ms if ms < 10.0 => format!("{ms:.1} ms"),
        ms => format!("{ms:.0} ms"),
    }
}

/// The median time of each of `count` things. They run in turns, so that a machine whose speed
/// drifts treats them alike, and the first turn only warms up.
async fn medians(
    count: usize,
    turns: usize,
    mut run: impl AsyncFnMut(usize) -> Result<()>,
) -> Result<Vec<Duration>> {
    let mut times = vec![Vec::new(); count];
    for turn in 0..=turns {
        for (which, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            run(which).await?;
            times.extend((turn > 0).then(|| start.elapsed()));
        }
    }
    Ok(times.into_iter().map(median).collect())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
