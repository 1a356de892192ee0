//! Awkward shapes of data, each at a tenth of its size and in full.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};
use sqlx::PgConnection;

use crate::importing::{generate, load};
use crate::rig::{Rig, Server};
use crate::{median, medians, ms, shapes};

const WEBHOOKS: i64 = 41;

pub async fn run(rig: &Rig) -> Result<()> {
    println!(
        "\n| pull requests, all labelled yesterday | page | ordinary, all time | `as_of`, 28 days | ratio | `as_of`, all time | memory |"
    );
    println!("|--:|---|--:|--:|--:|--:|--:|");
    for pulls in [5_000, 50_000] {
        touched_yesterday(rig, pulls).await?;
    }
    println!(
        "\n| pull requests in the month | a webhook takes | its write-ahead log | memory |\n|--:|--:|--:|--:|"
    );
    for pulls in [2_000, 20_000] {
        busy_month(rig, pulls).await?;
    }
    println!("\n| pull requests with 200 checks each | import | memory |\n|--:|--:|--:|");
    for pulls in [2_000, 20_000] {
        many_checks(rig, pulls).await?;
    }
    println!("\n| repositories | restore | memory |\n|--:|--:|--:|");
    for repos in [200, 2_000] {
        many_repositories(rig, repos).await?;
    }
    println!(
        "\n| one pull request of | events | import | its page | memory |\n|---|--:|--:|--:|--:|"
    );
    for (index, (name, events_of)) in shapes::LONG_TIMELINES.into_iter().enumerate() {
        for count in [1_900, 19_000] {
            let (database, file) = (format!("long_{index}_{count}"), rig.path("long.json"));
            std::fs::write(&file, shapes::long_timeline(events_of, count).to_string())?;
            let (time, importing) = load(rig, &database, &file).await?;
            let server = rig.serve(&database).await?;
            let fetch = async |_| server.fetch_uncached("/repos/acme/api/pulls/1").await.map(drop);
            let page = ms(medians(1, 3, fetch).await?[0]);
            let memory = megabytes(importing.max(server.peak_bytes()));
            println!("| {name} | {count} | {} | {page} | {memory} |", ms(time));
        }
    }
    Ok(())
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes / 1_000_000)
}

async fn touched_yesterday(rig: &Rig, pulls: u32) -> Result<()> {
    let (now, database) = (Utc::now(), format!("touched_{pulls}"));
    let (as_of, labelled_at) = ((now - TimeDelta::days(3)).date_naive(), now - TimeDelta::days(1));
    let history = generate(rig, pulls, pulls / 1000, &["--ends", &as_of.to_string()]).await?;
    let file = rig.path("touched.jsonl");
    let mut out = BufWriter::new(std::fs::File::create(&file)?);
    for line in BufReader::new(std::fs::File::open(&history)?).lines() {
        let mut backup: Value = serde_json::from_str(&line?)?;
        shapes::add_label(&mut backup, labelled_at);
        writeln!(out, "{backup}")?;
    }
    out.into_inner()?;
    let (_, importing) = load(rig, &database, &file).await?;
    let server = rig.serve(&database).await?;
    for page in ["/", "/time-to-merge"] {
        let queries = [
            "range=all".to_owned(),
            format!("range=28d&as_of={as_of}"),
            format!("range=all&as_of={as_of}"),
        ];
        let fetch = async |which: usize| {
            server.fetch_uncached(&format!("{page}?{}", queries[which])).await.map(drop)
        };
        let times = medians(3, 7, fetch).await?;
        let (ratio, memory) =
            (times[1].div_duration_f64(times[0]), importing.max(server.peak_bytes()));
        let [ordinary, short, long] = [0, 1, 2].map(|which| ms(times[which]));
        println!(
            "| {pulls} | `{page}` | {ordinary} | {short} | {ratio:.1} | {long} | {} |",
            megabytes(memory)
        );
    }
    Ok(())
}

async fn busy_month(rig: &Rig, pulls: i64) -> Result<()> {
    let (database, file) = (format!("month_{pulls}"), rig.path("month.jsonl"));
    let lines = (1..=pulls).map(|number| format!("{}\n", shapes::merged_in_month(number, pulls)));
    std::fs::write(&file, String::from_iter(lines))?;
    let (_, importing) = load(rig, &database, &file).await?;
    let (server, mut connection) = (rig.serve(&database).await?, rig.connect(&database).await?);
    let (mut times, mut logged) = (Vec::new(), Vec::new());
    for turn in 1..=WEBHOOKS {
        let mut backup = shapes::merged_in_month(turn * pulls / WEBHOOKS, pulls);
        // The first change to a page after a checkpoint logs all of it, so each pays for that.
        sqlx::raw_sql("CHECKPOINT").execute(&mut connection).await?;
        let (before, start) = (log_position(&mut connection).await?, Instant::now());
        deliver_review(&server, backup["pull"].take(), &mut connection).await?;
        times.push(start.elapsed());
        logged.push(log_position(&mut connection).await? - before);
    }
    let stored = "SELECT count(*) FROM review_facts";
    let stored: i64 = sqlx::query_scalar(stored).fetch_one(&mut connection).await?;
    ensure!(stored == pulls + WEBHOOKS, "{stored} reviews are stored");
    logged.sort();
    let (time, logged) = (ms(median(times)), logged[logged.len() / 2] / 1000);
    println!(
        "| {pulls} | {time} | {logged} kB | {} |",
        megabytes(importing.max(server.peak_bytes()))
    );
    Ok(())
}

/// Returns when the review is stored.
async fn deliver_review(server: &Server, pull: Value, connection: &mut PgConnection) -> Result<()> {
    let review = json!({
        "id": 900_000_000 + pull["number"].as_i64().unwrap_or(0), "user": shapes::user(7),
        "state": "commented", "submitted_at": pull["updated_at"],
    });
    let repository = pull["base"]["repo"].clone();
    let body = json!({"action": "submitted", "review": review, "pull_request": pull, "repository": repository});
    server.deliver("pull_request_review", body.to_string()).await?;
    let waiting = "SELECT EXISTS (SELECT FROM webhook_deliveries)";
    while sqlx::query_scalar(waiting).fetch_one(&mut *connection).await? {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok(())
}

async fn log_position(connection: &mut PgConnection) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint");
    Ok(query.fetch_one(connection).await?)
}

async fn many_checks(rig: &Rig, pulls: i64) -> Result<()> {
    let (database, file) = (format!("checks_{pulls}"), rig.path("checks.jsonl"));
    let mut out = BufWriter::new(std::fs::File::create(&file)?);
    for number in 1..=pulls {
        writeln!(out, "{}", shapes::with_many_checks(number, pulls))?;
    }
    out.into_inner()?;
    let (time, memory) = load(rig, &database, &file).await?;
    let checked = sqlx::query_scalar("SELECT count(*) FROM check_facts");
    let checked: i64 = checked.fetch_one(&mut rig.connect(&database).await?).await?;
    ensure!(checked == pulls, "{checked} pull requests have checks");
    println!("| {pulls} | {} | {} |", ms(time), megabytes(memory));
    Ok(())
}

async fn many_repositories(rig: &Rig, repos: u32) -> Result<()> {
    let (source, backup) = (format!("repos_{repos}"), rig.path("backup.jsonl"));
    load(rig, &source, &generate(rig, repos * 3, repos, &[]).await?).await?;
    let mut export = rig.command();
    let exported =
        export.env("DATABASE_URL", rig.url(&source)).args(["export", "--out"]).arg(&backup);
    ensure!(exported.output().await?.status.success(), "export failed");
    let database = format!("restored_{repos}");
    let (time, memory) = load(rig, &database, &backup).await?;
    let count = sqlx::query_scalar("SELECT count(*) FROM repos");
    let restored: i64 = count.fetch_one(&mut rig.connect(&database).await?).await?;
    println!("| {restored} | {} | {} |", ms(time), megabytes(memory));
    Ok(())
}
