//! Importing, against plain COPY of the same rows into the same tables.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::TryStreamExt;
use tokio::fs::File;
use tokio::io::AsyncWriteExt;
use turnaround::testing::Db;

use crate::rig::{Rig, peak_bytes};

/// All that hold a repository's items, or something derived from them.
const TABLES: &str =
    "SELECT relname::text FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE attname = 'repo_id' AND relkind = 'r' AND relname <> 'repo_names'";

pub struct Import {
    pulls: u32,
    events: i64,
    time: Duration,
    importing_bytes: u64,
    pub copy_time: Option<Duration>,
    pub serving_bytes: u64,
}

pub async fn generate(rig: &Rig, pulls: u32, repos: u32, more: &[&str]) -> Result<PathBuf> {
    let file = rig.path("history.jsonl");
    let size =
        ["--pulls", &pulls.to_string(), "--repos", &repos.to_string(), "--seed", "1", "--out"];
    let generated = rig.command().arg("generate").args(size).arg(&file).args(more).output().await?;
    ensure!(generated.status.success(), "generate failed: {generated:?}");
    Ok(file)
}

/// Imports a file into a new database and removes it. Gives the time and the peak of memory.
pub async fn load(rig: &Rig, database: &str, file: &Path) -> Result<(Duration, u64)> {
    load_while(rig, database, file, async || Ok(())).await
}

async fn load_while(
    rig: &Rig,
    database: &str,
    file: &Path,
    meanwhile: impl AsyncFnOnce() -> Result<()>,
) -> Result<(Duration, u64)> {
    rig.execute("postgres", &format!("CREATE DATABASE {database}")).await?;
    rig.execute(database, "CHECKPOINT").await?;

    let start = Instant::now();
    let mut process =
        rig.command().env("DATABASE_URL", rig.url(database)).arg("import").arg(file).spawn()?;
    let watch = async {
        let mut peak = 0;
        while process.try_wait()?.is_none() {
            peak = peak.max(peak_bytes(&process));
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        ensure!(process.wait().await?.success(), "import failed");
        Ok((start.elapsed(), peak))
    };
    let (measured, ()) = tokio::try_join!(watch, meanwhile())?;
    std::fs::remove_file(file)?;
    // What autovacuum would do within minutes, done now so that it disturbs no measurement.
    rig.execute(database, "VACUUM ANALYZE").await?;
    rig.execute(database, "CHECKPOINT").await?;
    Ok(measured)
}

/// Generates a history and imports it into a new database, while `meanwhile` runs.
pub async fn import(
    rig: &Rig,
    database: &str,
    pulls: u32,
    meanwhile: impl AsyncFnOnce() -> Result<()>,
) -> Result<Import> {
    eprintln!("Generating and importing {pulls} pull requests");
    let file = generate(rig, pulls, (pulls / 1000).max(1), &[]).await?;
    let (time, importing_bytes) = load_while(rig, database, &file, meanwhile).await?;
    let mut connection = rig.connect(database).await?;
    let events =
        sqlx::query_scalar("SELECT count(*) FROM events").fetch_one(&mut connection).await?;
    Ok(Import { pulls, events, time, importing_bytes, copy_time: None, serving_bytes: 0 })
}

pub async fn plain_copy(rig: &Rig, database: &str) -> Result<Duration> {
    rig.execute("postgres", "CREATE DATABASE copied").await?;
    Db::connect(&rig.url("copied")).await?.close().await;
    let (mut from, mut to) = (rig.connect(database).await?, rig.connect("copied").await?);
    let (path, mut time) = (rig.path("table.txt"), Duration::ZERO);
    for table in sqlx::query_scalar::<_, String>(TABLES).fetch_all(&mut from).await? {
        let mut file = tokio::io::BufWriter::with_capacity(1 << 20, File::create(&path).await?);
        let mut rows = from.copy_out_raw(&format!("COPY {table} TO STDOUT")).await?;
        while let Some(row) = rows.try_next().await? {
            file.write_all(&row).await?;
        }
        file.flush().await?;
        let text = std::fs::read(&path)?;
        let start = Instant::now();
        let mut copy = to.copy_in_raw(&format!("COPY {table} FROM STDIN")).await?;
        for piece in text.chunks(1 << 20) {
            copy.send(piece).await?;
        }
        copy.finish().await?;
        time += start.elapsed();
    }
    rig.execute("postgres", "DROP DATABASE copied WITH (FORCE)").await?;
    Ok(time)
}

pub fn print(imports: &[Import]) {
    println!(
        "\n| pull requests | events | import | each event | plain COPY | rate against COPY | memory, importing | memory, serving |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
    for Import { pulls, events, time, importing_bytes, copy_time, serving_bytes } in imports {
        let seconds = time.as_secs_f64();
        let copy = copy_time.map_or("| ".to_owned(), |copy| {
            format!("{:.1} s | {:.2} ", copy.as_secs_f64(), copy.div_duration_f64(*time))
        });
        println!(
            "| {pulls} | {events} | {seconds:.1} s | {:.1} µs | {copy}| {} MB | {} MB |",
            seconds * 1e6 / *events as f64,
            importing_bytes / 1_000_000,
            serving_bytes / 1_000_000,
        );
    }
}
