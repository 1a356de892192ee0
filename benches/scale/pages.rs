//! Uncached pages.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::rig::Server;
use crate::{median, ms};

const PAGES: [&str; 9] = [
    "/",
    "/time-to-merge",
    "/reviewers",
    "/bots",
    "/milestones",
    "/queue",
    "/standup",
    "/pulls",
    "/charts/time-to-merge.png",
];
/// "People's" is a filter that lets most rows pass. "One" is the largest repository, which has as
/// many pull requests in either history.
const SCOPES: [(&str, &str); 5] = [
    ("all, 90 days", "range=90d"),
    ("all, all time", "range=all"),
    ("people's, 90 days", "bots=exclude&range=90d"),
    ("one, 90 days", "repo=acme/api&range=90d"),
    ("one, all time", "repo=acme/api&range=all"),
];

/// For each page, its time in each scope.
pub type Timings = Vec<Vec<Duration>>;

pub async fn time_each(server: &Server) -> Result<Timings> {
    let mut timings = Vec::new();
    for page in PAGES {
        let mut times = Vec::new();
        for (_, query) in SCOPES {
            let path = format!("{page}?{query}");
            times.push(median(5, async || server.fetch_uncached(&path).await.map(drop)).await?);
        }
        timings.push(times);
    }
    Ok(timings)
}

/// Over 160 uncached pages of all repositories at 90 days, with a viewer's pauses between.
pub async fn p95(server: &Server) -> Result<Duration> {
    let mut times = Vec::new();
    for page in PAGES[..8].iter().cycle().take(160) {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let start = Instant::now();
        server.fetch_uncached(&format!("{page}?range=90d")).await?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() * 95 / 100])
}

pub fn print(sizes: &[Timings]) {
    println!("\n| page | {} |", SCOPES.map(|scope| scope.0).join(" | "));
    println!("|---|{}", "--:|".repeat(SCOPES.len()));
    for (row, page) in PAGES.iter().enumerate() {
        let cell = |column: usize| {
            let small = sizes[0][row][column];
            let growth = sizes.get(1).map(|large| large[row][column].div_duration_f64(small));
            ms(small) + &growth.map(|ratio| format!(", ×{ratio:.1}")).unwrap_or_default()
        };
        println!("| `{page}` | {} |", Vec::from_iter((0..SCOPES.len()).map(cell)).join(" | "));
    }
}
