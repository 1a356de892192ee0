//! Reports under filters, comparisons with many groups, and search.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::rig::Server;
use crate::{medians, ms};

const REPORTS: [&str; 12] = [
    "time-to-merge",
    "newcomers",
    "reviewers",
    "bots",
    "milestones",
    "compare",
    "checks",
    "areas",
    "ai",
    "queue",
    "standup",
    "pulls",
];
/// Between them they let few and most pull requests pass, and use stored and derived dimensions.
const FILTERS: [&str; 11] = [
    "label=bug",
    "base=main",
    "not_label=bug",
    "team=platform",
    "not_reviewer=amara-okafor",
    "not_head=change-1*",
    "area=src/billing",
    "not_path=src/**/*.test.ts",
    "contributor=returning",
    "affiliation=member",
    "not_team=platform&not_size=xl&kind=change&oversight=approved",
];

async fn json(server: &Server, path: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&server.fetch(path).await?)?)
}

/// Over all time, how many times its unfiltered time each report takes under each filter.
pub async fn compare(server: &Server) -> Result<()> {
    println!("\n| filter | passes | {} |", REPORTS.join(" | "));
    println!("|---|--:|{}", "--:|".repeat(REPORTS.len()));
    let queries = Vec::from_iter([""].into_iter().chain(FILTERS));
    let mut columns = Vec::new();
    for report in REPORTS {
        let path = |which: usize| format!("/api/v1/{report}?range=all&{}", queries[which]);
        let fetch = async |which| server.fetch_uncached(&path(which)).await.map(drop);
        columns.push(medians(queries.len(), 9, fetch).await?);
    }
    let total = async |query: &str| {
        let list = json(server, &format!("/api/v1/pulls?range=all&limit=1&{query}")).await?;
        anyhow::Ok(list["total"].as_f64().unwrap_or_default())
    };
    let all = total("").await?;
    for (row, query) in queries.iter().enumerate() {
        let share = total(query).await? / all;
        ensure!(share > 0.0 && (share < 1.0 || row == 0), "{query} is no real filter");
        let cells = columns.iter().map(|times| match row {
            0 => ms(times[0]),
            _ => format!("×{:.1}", times[row].div_duration_f64(times[0])),
        });
        let name = if row == 0 { "none".to_owned() } else { format!("`{query}`") };
        println!("| {name} | {:.1}% | {} |", share * 100.0, Vec::from_iter(cells).join(" | "));
    }
    Ok(())
}

pub async fn groupings(server: &Server) -> Result<()> {
    println!("\n| `/compare`, over all time | groups | first page |\n|---|--:|--:|");
    for group in ["team", "author", "reviewer", "head"] {
        let path = format!("/compare?range=all&sort=time_to_merge&group={group}");
        let time = medians(1, 5, async |_| server.fetch_uncached(&path).await.map(drop)).await?;
        let groups = json(server, &format!("/api/v1{path}")).await?["total"].take();
        println!("| by {group} | {groups} | {} |", ms(time[0]));
    }
    Ok(())
}

pub async fn search(server: &Server) -> Result<()> {
    println!("\n| search for | pull requests found | API | page |\n|---|--:|--:|--:|");
    let one = ["482", "acme/api%23482", "fix", "a", "cach", "amara", "zeppelin"];
    for text in one.into_iter().chain(["fix+cache", "retry+cache", "fix+add", "the+zeppelin"]) {
        let paths = [format!("/api/v1/pulls?q={text}"), format!("/search?q={text}")];
        let fetch = async |which: usize| server.fetch_uncached(&paths[which]).await.map(drop);
        let times = medians(2, 11, fetch).await?;
        let found = json(server, &paths[0]).await?;
        let more = if found["total_is_capped"] == true { " or more" } else { "" };
        let text = text.replace("%23", "#").replace('+', " ");
        println!("| `{text}` | {}{more} | {} | {} |", found["total"], ms(times[0]), ms(times[1]));
    }
    Ok(())
}
