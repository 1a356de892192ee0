//! One embedded Postgres, and the real binary on its databases.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use ring::hmac;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use turnaround::testing::embedded::Embedded;

const BINARY: &str = env!("CARGO_BIN_EXE_turnaround");
const WEBHOOK_SECRET: &str = "only for the benchmark";

pub struct Rig {
    postgres: Embedded,
    folder: tempfile::TempDir,
}

impl Rig {
    pub async fn start() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("turnaround-bench-").tempdir()?;
        Ok(Self { postgres: Embedded::start(folder.path(), Path::new(BINARY)).await?, folder })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn url(&self, database: &str) -> String {
        self.postgres.url(database)
    }

    pub async fn connect(&self, database: &str) -> Result<PgConnection> {
        Ok(PgConnection::connect(&self.url(database)).await?)
    }

    pub async fn execute(&self, database: &str, sql: &str) -> Result<()> {
        let mut connection = self.connect(database).await?;
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await?;
        Ok(connection.close().await?)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.folder.path()).env_remove("DATABASE_URL").env("RUST_LOG", "warn");
        command.stdout(Stdio::piped()).kill_on_drop(true);
        command
    }

    pub async fn serve(&self, database: &str) -> Result<Server> {
        let mut command = self.command();
        // With no way to a token, a webhook's payload is stored as it is.
        command.env_clear().env("RUST_LOG", "warn").env("GITHUB_WEBHOOK_SECRET", WEBHOOK_SECRET);
        command.env("PATH", "/nonexistent").env("GITHUB_API_URL", "http://127.0.0.1:1");
        Server::start(command.env("DATABASE_URL", self.url(database))).await
    }

    /// From the command to the first page, with Postgres stopped before.
    pub async fn warm_start(self, database: &str) -> Result<Duration> {
        self.execute("postgres", "DROP DATABASE IF EXISTS turnaround WITH (FORCE)").await?;
        self.execute("postgres", &format!("ALTER DATABASE {database} RENAME TO turnaround"))
            .await?;
        let (mut command, lock) = (self.command(), self.path("postgres/postmaster.pid"));
        let Self { postgres, folder } = self;
        let stopped = async || {
            while lock.exists() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        drop(postgres);
        stopped().await;
        let start = Instant::now();
        let server = Server::start(command.arg("--data-dir").arg(folder.path())).await?;
        server.fetch("/").await?;
        let time = start.elapsed();
        drop(server);
        stopped().await;
        Ok(time)
    }
}

pub struct Server {
    process: Child,
    pub address: String,
    client: reqwest::Client,
}

impl Server {
    async fn start(command: &mut Command) -> Result<Self> {
        let mut process = command.args(["serve", "--listen", "127.0.0.1:0"]).spawn()?;
        let mut lines = BufReader::new(process.stdout.take().context("no output")?).lines();
        while let Some(line) = lines.next_line().await? {
            if let Some(address) = line.strip_prefix("Serving on http://") {
                let client = turnaround::testing::client_builder().no_proxy().build()?;
                return Ok(Self { process, address: address.to_owned(), client });
            }
        }
        bail!("the server did not start")
    }

    pub async fn fetch(&self, path: &str) -> Result<Vec<u8>> {
        let response = self.client.get(format!("http://{}{path}", self.address)).send().await?;
        Ok(response.error_for_status()?.bytes().await?.to_vec())
    }

    /// Without compression, as the rows of a query come.
    pub async fn fetch_plain(&self, path: &str) -> Result<()> {
        let request = self.client.get(format!("http://{}{path}", self.address));
        let response = request.header("accept-encoding", "identity").send().await?;
        Ok(response.error_for_status()?.bytes().await.map(drop)?)
    }

    pub async fn fetch_uncached(&self, path: &str) -> Result<Vec<u8>> {
        self.fetch(&never_seen(path)).await
    }

    pub async fn deliver(&self, event: &str, body: String) -> Result<()> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes());
        let signature = format!("sha256={}", hex::encode(hmac::sign(&key, body.as_bytes())));
        let request = self.client.post(format!("http://{}/webhooks/github", self.address));
        let request =
            request.header("x-github-event", event).header("x-hub-signature-256", signature);
        Ok(request.body(body).send().await?.error_for_status().map(drop)?)
    }

    pub fn peak_bytes(&self) -> u64 {
        peak_bytes(&self.process)
    }
}

/// A tracking parameter changes the cache's key and nothing else.
pub fn never_seen(path: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let joint = if path.contains('?') { '&' } else { '?' };
    format!("{path}{joint}utm_id={}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// The most memory that a running process has held so far.
pub fn peak_bytes(process: &Child) -> u64 {
    let status =
        process.id().and_then(|id| std::fs::read_to_string(format!("/proc/{id}/status")).ok());
    let line =
        status.as_deref().and_then(|status| status.lines().find_map(|l| l.strip_prefix("VmHWM:")));
    line.and_then(|line| line.trim().trim_end_matches(" kB").parse::<u64>().ok()).unwrap_or(0)
        * 1024
}
