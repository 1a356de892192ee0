//! Matching commits to deployments, at two sizes, and then one more deployment.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;
use turnaround::testing::model::{
    Body, DeliveryNews, Deployment, GITHUB_HOST, GraphCommit, Record, RepoRef, Success,
};
use turnaround::testing::{Db, ingest};

use crate::importing::load;
use crate::rig::Rig;
use crate::{ms, shapes};

/// Each deployment brings this many commits, of which one landed a pull request.
const COMMITS_EACH: i64 = 10;
const SECONDS_EACH: i64 = 600;

fn hash(commit: i64) -> String {
    format!("{:016x}{commit:024x}", commit.swap_bytes())
}

/// The deployments with these numbers, and their commits.
fn news(numbers: std::ops::Range<i64>) -> Vec<Record> {
    let commit = |commit: i64| {
        // Every fifth is a merge.
        let parents =
            [commit - 1, commit - 3].into_iter().take(if commit % 5 == 0 { 2 } else { 1 });
        let parents = parents.filter(|parent| *parent > 0).map(hash).collect();
        GraphCommit {
            hash: hash(commit),
            parents,
            at: shapes::at(commit * SECONDS_EACH / COMMITS_EACH),
        }
    };
    let deployment = |number: i64| {
        let (at, commit) = (shapes::at(number * SECONDS_EACH + 60), hash(number * COMMITS_EACH));
        let success = Success {
            is_estimate: false,
            at,
            commit,
            environment: "production".into(),
            service: None,
        };
        Deployment { id: number.to_string(), success: Some(success), is_failed: false }
    };
    let commits =
        ((numbers.start - 1) * COMMITS_EACH + 1..=(numbers.end - 1) * COMMITS_EACH).map(commit);
    let news = DeliveryNews {
        commits: commits.collect(),
        deployments: numbers.map(deployment).collect(),
        ..DeliveryNews::default()
    };
    let repo = RepoRef { host: GITHUB_HOST.into(), github_id: Some(1), name: "acme/api".into() };
    vec![Record { repo, seen_at: shapes::at(0), body: Body::Delivery(Box::new(news)) }]
}

pub async fn run(rig: &Rig) -> Result<()> {
    println!(
        "\n| commits | deployments | storing | loading and matching | one more: storing | one more: the report |\n|---|---|---|---|---|---|"
    );
    for count in [2_000, 20_000] {
        let (database, file) = (format!("delivery_{count}"), rig.path("landed.jsonl"));
        let pull = |number| {
            format!(
                "{}\n",
                shapes::landed(number, number * SECONDS_EACH, &hash(number * COMMITS_EACH))
            )
        };
        std::fs::write(&file, String::from_iter((1..=count).map(pull)))?;
        load(rig, &database, &file).await?;
        let (db, server) = (Db::connect(&rig.url(&database)).await?, rig.serve(&database).await?);
        server.fetch("/api/v1/delivery").await?;
        let mut times = Vec::new();
        for numbers in [1..count + 1, count + 1..count + 2] {
            let (records, start) = (news(numbers.clone()), Instant::now());
            ingest::write(&db, records).await?;
            let stored = start.elapsed();
            let reply = server.fetch("/api/v1/delivery?from=2025-01-01").await?;
            times.extend([stored, start.elapsed() - stored].map(ms));
            let service = &serde_json::from_slice::<Value>(&reply)?["services"][0];
            ensure!(
                service["shipments"] == numbers.end - 1 && service["pulls"] == count - 1,
                "not all were matched"
            );
        }
        println!("| {} | {count} | {} |", count * COMMITS_EACH, times.join(" | "));
    }
    Ok(())
}
