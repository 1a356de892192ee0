//! Many viewers at once.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::rig::{Server, never_seen};
use crate::{medians, ms};

const CONNECTIONS: usize = 64;
const LENGTH: Duration = Duration::from_secs(4);
const STATIC: &str = "/static/app.css";
/// Each is about as long as the static file.
const REPEATED: [&str; 2] =
    ["/charts/time-to-merge?range=90d", "/charts/stages-over-time.svg?range=1y"];

pub async fn repeated(server: &Server) -> Result<()> {
    println!(
        "\n| address | bytes | requests a second | against the static file |\n|---|--:|--:|--:|"
    );
    let mut static_rate = None;
    for path in [STATIC].into_iter().chain(REPEATED) {
        let bytes = server.fetch(path).await?.len();
        let counts = try_join_all((0..CONNECTIONS).map(|_| hammer(&server.address, path))).await?;
        let rate = f64::from(counts.iter().sum::<u32>()) / LENGTH.as_secs_f64();
        println!(
            "| `{path}` | {bytes} | {rate:.0} | {:.2} |",
            rate / *static_rate.get_or_insert(rate)
        );
    }
    Ok(())
}

/// A client this bare leaves the cores to the server.
async fn hammer(address: &str, path: &str) -> Result<u32> {
    let mut stream = BufReader::with_capacity(1 << 16, TcpStream::connect(address).await?);
    let request = format!("GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n");
    let (start, mut count, mut line, mut body) = (Instant::now(), 0, String::new(), Vec::new());
    while start.elapsed() < LENGTH {
        stream.write_all(request.as_bytes()).await?;
        line.clear();
        stream.read_line(&mut line).await?;
        ensure!(line.starts_with("HTTP/1.1 200"), "{path}: {line}");
        let mut length = None;
        while line != "\r\n" {
            line.clear();
            ensure!(stream.read_line(&mut line).await? > 0, "the server hung up");
            length = length
                .or(line.strip_prefix("content-length: ").and_then(|n| n.trim().parse().ok()));
        }
        body.resize(length.context("no content-length")?, 0);
        stream.read_exact(&mut body).await?;
        count += 1;
    }
    Ok(count)
}

pub async fn crowd(server: &Server) -> Result<()> {
    let path = "/time-to-merge?range=all";
    let times = medians(2, 5, async |which| {
        let path = never_seen(path);
        try_join_all((0..[1, CONNECTIONS][which]).map(|_| server.fetch(&path))).await.map(drop)
    });
    let times = times.await?;
    let (alone, together) = (ms(times[0]), ms(times[1]));
    println!("\nOne uncached report: {alone} for one viewer, {together} for {CONNECTIONS} at once");
    Ok(())
}

/// The reports that hold the most memory, asked for all at once and each with its own address.
pub async fn heaviest(server: &Server) -> Result<()> {
    let paths = ["/time-to-merge?range=all", "/reviewers?range=all", "/?range=all"];
    let asked = paths.iter().flat_map(|path| [path; 4]).map(|path| server.fetch_uncached(path));
    try_join_all(asked).await.map(drop)
}

/// Cheap pages by themselves, and while many viewers ask for costly reports over and over.
pub async fn cheap_among_costly(server: &Server) -> Result<()> {
    const VIEWERS: usize = 200;
    const COSTLY: [&str; 4] = [
        "/time-to-merge?range=all",
        "/?range=all",
        "/reviewers?range=all",
        "/bots?range=1y&bots=exclude",
    ];
    const CHEAP: [&str; 4] = [
        "/definitions",
        "/repos/acme/api/pulls/10",
        "/time-to-merge?repo=acme/api&range=28d",
        "/queue",
    ];
    let measure = async || {
        let fetch = async |which: usize| server.fetch_uncached(CHEAP[which]).await.map(drop);
        medians(CHEAP.len(), 41, fetch).await
    };
    let idle = measure().await?;
    let keep_asking = async |viewer: usize| -> Result<()> {
        loop {
            server.fetch_uncached(COSTLY[viewer % COSTLY.len()]).await?;
        }
    };
    let busy = tokio::select! {
        failure = try_join_all((0..VIEWERS).map(keep_asking)) => return failure.map(drop),
        busy = async { tokio::time::sleep(Duration::from_secs(2)).await; measure().await } => busy?,
    };
    println!(
        "\n| cheap page | idle | beside {VIEWERS} viewers of costly ones | ratio |\n|---|--:|--:|--:|"
    );
    for ((path, idle), busy) in CHEAP.iter().zip(idle).zip(busy) {
        println!("| `{path}` | {} | {} | {:.1} |", ms(idle), ms(busy), busy.div_duration_f64(idle));
    }
    Ok(())
}
