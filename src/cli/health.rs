//! `turnaround health`, the health check for an image that has no `curl`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::say;
use super::serve::Listen;

const TIMEOUT: Duration = Duration::from_secs(8);

pub(super) async fn run(listen: &Listen) -> Result<()> {
    // A server that listens on every address is asked on loopback.
    let address = match listen.address().rsplit_once(':') {
        Some(("0.0.0.0", port)) => format!("127.0.0.1:{port}"),
        Some(("[::]", port)) => format!("[::1]:{port}"),
        _ => listen.address(),
    };
    let ask = async {
        let mut stream = BufReader::new(TcpStream::connect(&address).await?);
        let request = format!("GET /healthz HTTP/1.0\r\nHost: {address}\r\n\r\n");
        stream.write_all(request.as_bytes()).await?;
        let mut status_line = String::new();
        stream.read_line(&mut status_line).await?;
        std::io::Result::Ok(status_line)
    };
    let no_answer = || format!("no answer from {address}");
    let answer = tokio::time::timeout(TIMEOUT, ask).await.with_context(no_answer)?;
    let status_line = answer.with_context(no_answer)?;
    let status = status_line.split_once(' ').map_or("nothing", |(_, status)| status.trim());
    ensure!(status.starts_with("200"), "{address} answered {status}");
    say("ok");
    Ok(())
}
