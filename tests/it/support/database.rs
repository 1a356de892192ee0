//! One embedded cluster for the whole run, and a database in it for each test.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::OnceCell;
use turnaround::testing::Db;
use turnaround::testing::embedded::Embedded;

use super::{BINARY, Cli, cli};

/// A fresh, migrated database.
pub struct TestDb {
    pub db: Db,
    pub url: String,
    name: String,
}

impl TestDb {
    pub async fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let name = format!("test_{}", NEXT.fetch_add(1, Ordering::Relaxed));
        let cluster = CLUSTER.get_or_init(Cluster::start).await;
        cluster.execute(format!("CREATE DATABASE {name} TEMPLATE migrated")).await.unwrap();
        let url = cluster.server.url(&name);
        Self { db: Db::connect(&url).await.unwrap(), url, name }
    }

    /// The real binary, with `DATABASE_URL` set to this database.
    pub fn cli(&self) -> Cli {
        cli().env("DATABASE_URL", &self.url)
    }
}

impl Drop for TestDb {
    fn drop(&mut self) {
        let drop = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        // The test's own runtime is about to end. Should this fail, the janitor is still to come.
        std::thread::spawn(|| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let _ = runtime.unwrap().block_on(CLUSTER.get().unwrap().execute(drop));
        });
    }
}

static CLUSTER: OnceCell<Cluster> = OnceCell::const_new();

struct Cluster {
    server: Embedded,
    _janitor: Child,
}

impl Cluster {
    async fn start() -> Self {
        let folder = tempfile::Builder::new().prefix("turnaround-test-").tempdir().unwrap().keep();
        let _janitor = remove_after_exit(&folder);
        let server = Embedded::start(&folder, Path::new(BINARY)).await.unwrap();
        let cluster = Self { server, _janitor };
        // Tests that crash Postgres have clusters of their own, with fsync on.
        cluster.execute("ALTER SYSTEM SET fsync = off".into()).await.unwrap();
        cluster.execute("SELECT pg_reload_conf()".into()).await.unwrap();
        cluster.execute("CREATE DATABASE migrated".into()).await.unwrap();
        Db::connect(&cluster.server.url("migrated")).await.unwrap().close().await;
        cluster
    }

    async fn execute(&self, sql: String) -> sqlx::Result<()> {
        let mut connection = PgConnection::connect(&self.server.url("postgres")).await?;
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await?;
        connection.close().await
    }
}

/// A static is never dropped, so a shell waits for our end of its pipe to close, then for Postgres.
fn remove_after_exit(folder: &Path) -> Child {
    let script = r#"
        read -r _
        tries=0
        while [ -e "$1/postgres/postmaster.pid" ] && [ $((tries += 1)) -lt 300 ]; do sleep 0.1; done
        rm -rf "$1""#;
    Command::new("sh")
        .args(["-c", script, "janitor"])
        .arg(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .unwrap()
}
