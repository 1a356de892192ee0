//! The four reports against plain SQL over the events. Each query's `proof` column adds up to a
//! figure of the report, which shows that the two compute the same thing.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use chrono::TimeDelta;
use chrono_tz::Tz;
use serde_json::Value;
use sqlx::Row;
use turnaround::testing::model::{parse_day, start_of_day};

use crate::rig::{Rig, Server, never_seen};
use crate::{medians, ms};

/// What stands before this line in a query gives the report's main figures alone.
const REST: &str = "-- The rest of the report";

type Proof = fn(&Value) -> Option<f64>;

const REPORTS: [(&str, &str, Proof); 4] = [
    ("time-to-merge", include_str!("baseline/time-to-merge.sql"), |r| {
        r["time_to_merge"]["p50"].as_f64()
    }),
    ("reviewers", include_str!("baseline/reviewers.sql"), |r| r["pulls_reviewed"].as_f64()),
    ("bots", include_str!("baseline/bots.sql"), |r| r["by_bots"]["comments"].as_f64()),
    ("milestones", include_str!("baseline/milestones.sql"), |r| {
        r["milestones"].as_array()?.iter().map(|milestone| milestone["closed"].as_f64()).sum()
    }),
];

pub async fn compare(rig: &Rig, server: &Server, database: &str) -> Result<()> {
    rig.execute(database, include_str!("baseline/indexes.sql")).await?;
    let mut connection = rig.connect(database).await?;
    // As the product's own connections have.
    sqlx::raw_sql("SET jit = off; SET plan_cache_mode = force_custom_plan")
        .execute(&mut connection)
        .await?;
    println!(
        "\n| report | window | Turnaround | plain SQL | times faster | SQL for the main figures alone | times faster |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    for (name, sql, proof) in REPORTS {
        for range in ["90d", "all"] {
            let path = format!("/api/v1/{name}?range={range}");
            let report: Value = serde_json::from_slice(&server.fetch(&path).await?)?;
            let filter = &report["filter"];
            let day = |name: &str| filter[name].as_str().and_then(parse_day).context("no window");
            let start = start_of_day(day("from")?, Tz::UTC);
            let end = start_of_day(day("to")? + TimeDelta::days(1), Tz::UTC);
            let expected = proof(&report).context("no figure")?;
            let main = sql.split_once(REST).context("the query has no rest")?.0;
            let queries = [(sql, start - (end - start)), (main, start)];
            let times = medians(1 + queries.len(), 9, async |which| {
                let Some(&(sql, earliest)) = queries.get(which) else {
                    return server.fetch_plain(&never_seen(&path)).await;
                };
                let query = sqlx::query(sql).bind(start).bind(end).bind(filter["by"].as_str());
                let rows = query.bind(earliest).fetch_all(&mut connection).await?;
                let found: f64 =
                    rows.iter().filter_map(|row| row.get::<Option<f64>, _>("proof")).sum();
                ensure!(
                    (found - expected).abs() <= 1.0,
                    "{path} has {expected}, plain SQL {found}"
                );
                Ok(())
            });
            let [whole, main, ours] = times.await?[..] else { bail!("expected three times") };
            let against =
                |sql: Duration| format!("{} | {:.1}", ms(sql), sql.div_duration_f64(ours));
            let (whole, main) = (against(whole), against(main));
            println!("| {name} | {range} | {} | {whole} | {main} |", ms(ours));
        }
    }
    let made = ["by_kind", "by_opening", "by_milestone", "by_title", "open"]
        .map(|name| format!("baseline_{name}"));
    rig.execute(
        database,
        &format!(
            "DROP TABLE baseline_owners; DROP INDEX {}; ALTER TABLE items DROP opened_at",
            made.join(", ")
        ),
    )
    .await
}
