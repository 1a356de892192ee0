//! A comparison of four metrics by team, against DuckDB on the same facts in its own memory.

use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::rig::{Rig, Server, never_seen};
use crate::{medians, ms};

const PATH: &str = "/api/v1/compare?range=all&by=quarter&group=team&limit=1000\
                    &metric=merged&metric=time_to_merge&metric=first_review&metric=first_response";
/// DuckDB gets each pull request's teams ready made, which Turnaround works out as it reads.
const FACTS: &str =
    "COPY (SELECT merged_at AT TIME ZONE 'UTC' AS merged_at, owner, to_json(team) AS team,
                         time_to_merge, first_review, first_response FROM v1_pull_requests)
                     TO STDOUT (FORMAT csv, HEADER)";

pub async fn compare(rig: &Rig, server: &Server, database: &str) -> Result<()> {
    let (file, mut connection) = (rig.path("facts.csv"), rig.connect(database).await?);
    let pieces: Vec<_> = connection.copy_out_raw(FACTS).await?.try_collect().await?;
    std::fs::write(&file, pieces.concat())?;
    let tools = rig.path("python");
    let mut install = Command::new("python3");
    install.args(["-m", "pip", "install", "--quiet", "duckdb", "--target"]).arg(&tools);
    ensure!(install.output().await?.status.success(), "pip cannot install duckdb");
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("baseline/compare.py")]).arg(file).env("PYTHONPATH", tools);
    let mut python =
        python.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let mut asks = python.stdin.take().context("no input")?;
    let mut answers = BufReader::new(python.stdout.take().context("no output")?).lines();
    let version = answers.next_line().await?.context("DuckDB did not start")?;

    let report: Value = serde_json::from_slice(&server.fetch(PATH).await?)?;
    let groups = report["groups"].as_array().context("no groups")?;
    let medians_of = |it: &Value| it["figures"]["time_to_merge"]["value"].as_f64();
    let expected: f64 = groups.iter().filter_map(medians_of).sum();
    let times = medians(3, 21, async |which| {
        let Some(query) = ["with_series\n", "totals\n"].get(which) else {
            return server.fetch_plain(&never_seen(PATH)).await;
        };
        asks.write_all(query.as_bytes()).await?;
        let found: f64 = answers.next_line().await?.context("DuckDB ended")?.parse()?;
        ensure!(
            (found - expected).abs() <= 1.0,
            "the medians add up to {expected}, and {found} in DuckDB"
        );
        Ok(())
    });
    let [same, totals, ours] = times.await?[..] else { bail!("expected three times") };
    println!(
        "\n| teams | Turnaround | DuckDB {version}, the same figures | DuckDB, without the trends |"
    );
    println!(
        "|--:|--:|--:|--:|\n| {} | {} | {} | {} |",
        groups.len(),
        ms(ours),
        ms(same),
        ms(totals)
    );
    Ok(())
}
