//! Servers that the product does not manage, to take away or to replicate.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, geteuid};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use turnaround::testing::embedded::find_binaries;

use crate::support::eventually;

const NOBODY: u32 = 65534;

pub struct Postgres {
    binaries: PathBuf,
    folder: TempDir,
    child: Option<Child>,
}

impl Postgres {
    pub async fn primary() -> Self {
        Self::made_by("initdb", &["--auth=trust", "--encoding=UTF8", "--locale=C"]).await
    }

    pub async fn replica_of(primary: &Self) -> Self {
        let host = format!("--host={}", primary.path().display());
        Self::made_by("pg_basebackup", &[&host, "--write-recovery-conf", "--checkpoint=fast"]).await
    }

    async fn made_by(program: &str, args: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        if geteuid().is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        std::fs::set_permissions(folder.path(), private).unwrap();
        // `PATH` may hold links to only some of the programs.
        let postgres = find_binaries(None).await.unwrap().join("postgres").canonicalize().unwrap();
        let mut server =
            Self { binaries: postgres.parent().unwrap().to_owned(), folder, child: None };
        let made =
            server.command(program).args(["--no-sync", "--username=test"]).args(args).output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        // A base backup copies the lock on the primary's socket.
        let _ = std::fs::remove_file(server.path().join(".s.PGSQL.5432.lock"));
        server.start().await;
        server
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.binaries.join(program));
        command.env_clear().current_dir("/").arg("-D").arg(self.path());
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn url(&self) -> String {
        format!("postgres://test@localhost/postgres?host={}", self.path().display())
    }

    pub async fn start(&mut self) {
        let mut postgres = self.command("postgres");
        postgres.args(["-c", "listen_addresses=", "-c", "fsync=off", "-k"]).arg(self.path());
        self.child = Some(postgres.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually("Postgres starts", async || {
            assert_eq!(self.child.as_mut().unwrap().try_wait().unwrap(), None, "Postgres ended");
            PgConnection::connect(&self.url()).await.is_ok()
        })
        .await;
    }

    /// With no warning to its clients, as in a crash.
    pub fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            kill(Pid::from_raw(child.id().try_into().unwrap()), Signal::SIGQUIT).unwrap();
            child.wait().unwrap();
        }
    }

    pub async fn execute(&self, sql: &'static str) {
        let mut connection = PgConnection::connect(&self.url()).await.unwrap();
        sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}
