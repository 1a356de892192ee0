//! Reports under filters, comparisons with many groups, and search.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::rig::{Rig, Server};
use crate::{load, median, medians, ms, shapes};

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
const FILTERS: [&str; 16] = [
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
    LARGEST_COLUMNS,
    "not_head=change-1*&not_head=*-7&not_head=fix/*&not_head=develop&not_head=chnage-5",
    "head=*a*&not_head=*-7&not_head=*x*",
    "not_path=src/**/*.test.ts&not_path=docs&not_path=*.lock&not_author=no-such-person",
    EVERY_DIMENSION,
];
const LARGEST_COLUMNS: &str = "not_head=change-1*&not_path=src/**/*.test.ts&not_team=platform";
const EVERY_DIMENSION: &str = "not_repo=acme/admin-5&not_team=platform&not_author=amara-okafor\
    &not_reviewer=amara-okafor&not_label=bug&base=main&not_head=change-1*&not_milestone=v1.12\
    &not_size=xl&kind=change&contributor=returning&affiliation=member&oversight=approved\
    &reverted=false&opened_by=person&not_area=src/billing&not_code_owner=acme/platform&ai=none\
    &not_ai_review=coderabbitai&not_path=src/**/*.test.ts";

fn name_of(query: &str) -> String {
    match query {
        "" => "none".to_owned(),
        EVERY_DIMENSION => "20 dimensions at once".to_owned(),
        _ => format!("`{query}`"),
    }
}

async fn json(server: &Server, path: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&server.fetch(path).await?)?)
}

/// How many pull requests pass the filter, over all time.
async fn total(server: &Server, query: &str) -> Result<i64> {
    let list = json(server, &format!("/api/v1/pulls?range=all&limit=1&{query}")).await?;
    Ok(list["total"].as_i64().unwrap_or_default())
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
    let all = total(server, "").await?;
    for (row, query) in queries.iter().enumerate() {
        let share = total(server, query).await? as f64 / all as f64;
        ensure!(share > 0.0 && (share < 1.0 || row == 0), "{query} is no real filter");
        let cells = columns.iter().map(|times| match row {
            0 => ms(times[0]),
            _ => format!("×{:.1}", times[row].div_duration_f64(times[0])),
        });
        let name = name_of(query);
        println!("| {name} | {:.1}% | {} |", share * 100.0, Vec::from_iter(cells).join(" | "));
    }
    Ok(())
}

/// The quickest reports, when the server must first load facts: some after a new pull request in
/// the largest repository, and all after its start. Each reply is the first since that.
pub async fn with_facts_to_load(rig: &Rig, database: &str) -> Result<()> {
    const TURNS: usize = 7;
    let queries = ["", "label=bug", LARGEST_COLUMNS, EVERY_DIMENSION];
    println!("\n| report | first reply after | {} |", queries.map(name_of).join(" | "));
    println!("|---|---|{}", "--:|".repeat(queries.len()));
    let (mut server, mut added) = (rig.serve(database).await?, 0);
    let before = total(&server, "repo=acme/api").await?;
    for (report, restarts) in
        [("milestones", false), ("compare", false), ("milestones", true), ("compare", true)]
    {
        let mut times = queries.map(|_| Vec::new());
        for (which, query) in queries.iter().enumerate().cycle().take(TURNS * queries.len()) {
            let path = format!("/api/v1/{report}?range=all&{query}");
            if restarts {
                server = rig.serve(database).await?;
            } else {
                server.fetch_uncached(&path).await?;
                added += 1;
                add_pull(rig, database, 1_000_000 + added).await?;
            }
            let start = Instant::now();
            server.fetch_uncached(&path).await?;
            times[which].push(start.elapsed());
        }
        let times = times.map(median);
        let ratios = times[1..].iter().map(|it| format!("×{:.1}", it.div_duration_f64(times[0])));
        let after = if restarts { "a start" } else { "a new pull request" };
        println!(
            "| {report} | {after} | {} | {} |",
            ms(times[0]),
            Vec::from_iter(ratios).join(" | ")
        );
    }
    let after = total(&server, "repo=acme/api").await?;
    ensure!(after == before + added, "the new pull requests went elsewhere");
    Ok(())
}

async fn add_pull(rig: &Rig, database: &str, number: i64) -> Result<()> {
    let file = rig.path("new.jsonl");
    std::fs::write(
        &file,
        shapes::one_more(number).to_string().replace("github.com", "generated.invalid"),
    )?;
    let mut import = rig.command();
    let done =
        import.env("DATABASE_URL", rig.url(database)).arg("import").arg(file).output().await?;
    ensure!(done.status.success(), "import failed: {done:?}");
    Ok(())
}

/// The server's peak of memory once every dimension has been used, and the largest reports made at once.
pub async fn peak_memory(server: &Server) -> Result<u64> {
    server.fetch(&format!("/api/v1/compare?range=all&{EVERY_DIMENSION}")).await?;
    load::heaviest(server).await?;
    Ok(server.peak_bytes())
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
