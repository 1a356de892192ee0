//! The benchmark: `cargo bench --bench scale`. It prints the tables of docs/performance.md.
//! Peak memory is read from `/proc`, so it runs on Linux only.

mod baseline;
mod importing;
mod load;
mod pages;
mod rig;

use std::time::Duration;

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
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    let rig = Rig::start().await?;
    let mut small = importing::import(&rig, "small", args.pulls, async || Ok(())).await?;
    small.copy_time = Some(importing::plain_copy(&rig, "small").await?);
    let server = rig.serve("small").await?;
    let mut timings = vec![pages::time_each(&server).await?];
    load::repeated(&server).await?;
    load::crowd(&server).await?;
    baseline::compare(&rig, &server, "small").await?;
    let mut imports = vec![small];
    if !args.small_only {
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
        timings.push(pages::time_each(&large).await?);
        load::heaviest(&large).await?;
        imports[1].serving_bytes = large.peak_bytes();
    }
    load::heaviest(&server).await?;
    imports[0].serving_bytes = server.peak_bytes();
    drop(server);
    pages::print(&timings);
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

/// The median of a few runs, after one to warm up.
async fn median(runs: usize, mut run: impl AsyncFnMut() -> Result<()>) -> Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..=runs {
        let start = std::time::Instant::now();
        run().await?;
        times.push(start.elapsed());
    }
    times.remove(0);
    times.sort();
    Ok(times[runs / 2])
}
