//! Uncached pages.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::rig::Server;
use crate::{medians, ms};

const PAGES: [&str; 22] = [
    "/",
    "/time-to-merge",
    "/where-time-goes",
    "/reviewers",
    "/bots",
    "/milestones",
    "/compare",
    "/checks",
    "/areas",
    "/ai",
    "/queue",
    "/standup",
    "/pulls",
    "/bots/dependabot",
    "/teams",
    "/teams/platform",
    "/agreements",
    "/work",
    "/brief",
    "/delivery",
    "/api/v1/attention",
    "/charts/time-to-merge.png",
];
/// "One" is the largest repository, which has as many pull requests in either history.
const SCOPES: [(&str, &str); 5] = [
    ("all, 90 days", "range=90d"),
    ("all, all time", "range=all"),
    ("filtered, 90 days", "not_label=bug&range=90d"),
    ("one, 90 days", "repo=acme/api&range=90d"),
    ("one, all time", "repo=acme/api&range=all"),
];

/// The time on the first server, and how many times as long on the second.
pub async fn compare(servers: &[&Server]) -> Result<()> {
    println!("\n| page | {} |", SCOPES.map(|scope| scope.0).join(" | "));
    println!("|---|{}", "--:|".repeat(SCOPES.len()));
    for page in PAGES {
        let mut cells = Vec::new();
        for (_, query) in SCOPES {
            let path = format!("{page}?{query}");
            let fetch = async |which: usize| servers[which].fetch_uncached(&path).await.map(drop);
            let times = medians(servers.len(), 11, fetch).await?;
            let growth =
                times.get(1).map(|large| format!(", ×{:.1}", large.div_duration_f64(times[0])));
            cells.push(ms(times[0]) + &growth.unwrap_or_default());
        }
        println!("| `{page}` | {} |", cells.join(" | "));
    }
    Ok(())
}

/// Over 160 uncached pages of all repositories at 90 days, with a viewer's pauses between.
pub async fn p95(server: &Server) -> Result<Duration> {
    let mut times = Vec::new();
    for page in PAGES[..10].iter().cycle().take(160) {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let start = Instant::now();
        server.fetch_uncached(&format!("{page}?range=90d")).await?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() * 95 / 100])
}
