//! A Postgres server of our own, for when there is no `DATABASE_URL`.
//!
//! Commands on one data folder share one server, through two file locks that the kernel lets go
//! of however a process ends:
//!
//! - Each command holds `users.lock` shared. The [`keeper`], the parent of Postgres, waits to
//!   lock it exclusively and then stops the server.
//! - The keeper and every Postgres process hold `server.lock`. A command that can take it knows
//!   that no server runs, and hands it to a new keeper.

mod binaries;
mod copy;
mod download;
mod folder;
mod keeper;
mod launcher;

use std::fs::{File, TryLockError};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

pub use binaries::find_binaries;
pub(crate) use copy::Copier;
pub use download::release_name;
use folder::Folder;

const SUPERUSER: &str = "turnaround";
const POLL: Duration = Duration::from_millis(5);
const WATCH_INTERVAL: Duration = Duration::from_millis(250);
/// Long enough to replay a full write-ahead log after a crash.
const START_TIMEOUT: Duration = Duration::from_secs(300);
const STOP_TIMEOUT: Duration = Duration::from_secs(60);

/// What is known of a data folder without creating it, or starting or downloading anything.
pub(crate) struct Inspection {
    /// The version that made it, if it exists.
    pub major: Option<u32>,
    /// `None` if they will be downloaded.
    pub programs: Result<Option<(PathBuf, u32)>>,
}

pub(crate) fn inspect(data_dir: &Path) -> Result<Inspection> {
    let data_dir = std::path::absolute(data_dir)?;
    let existing = data_dir.ancestors().find(|folder| folder.exists()).unwrap_or(&data_dir);
    ensure!(existing.is_dir(), "{} is not a folder", existing.display());
    nix::unistd::access(existing, nix::unistd::AccessFlags::W_OK)
        .with_context(|| format!("cannot write in {}", existing.display()))?;
    let major = Folder::at(data_dir).major_version()?;
    Ok(Inspection { major, programs: binaries::find_installed(major) })
}

/// Plays the keeper or the launcher, if this process was started as one.
pub(crate) fn run_role() -> Option<Result<()>> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    match args.split_first()? {
        (role, args) if role == keeper::ROLE => Some(keeper::run(args)),
        (role, args) if role == launcher::ROLE => Some(launcher::run(args)),
        _ => None,
    }
}

/// A claim on the server of one data folder. The server runs for as long as any claim is held,
/// and is started again if it dies.
pub struct Embedded {
    folder: Folder,
    binaries: PathBuf,
    users: File,
    watchdog: Option<(mpsc::Sender<()>, JoinHandle<Starter>)>,
}

impl Embedded {
    /// Starts or joins the server. `program` is an executable that calls [`run_role`] first.
    pub async fn start(data_dir: &Path, program: &Path) -> Result<Self> {
        let folder = Folder::create(data_dir)?;
        let binaries = find_binaries(folder.major_version()?).await?;
        let starter = Starter { folder, binaries, program: program.to_owned(), keeper: None };
        tokio::task::spawn_blocking(|| Self::join(starter)).await?
    }

    fn join(mut starter: Starter) -> Result<Self> {
        let (folder, binaries) = (starter.folder.clone(), starter.binaries.clone());
        let users = folder.users_lock()?;
        users.lock_shared().context("cannot lock the data folder")?;
        starter.wait_until_ready()?;
        let (stop, stopped) = mpsc::channel();
        let watchdog = thread::spawn(move || starter.watch(&stopped));
        Ok(Self { folder, binaries, users, watchdog: Some((stop, watchdog)) })
    }

    /// The URL of one of the server's databases. `postgres` always exists.
    pub fn url(&self, database: &str) -> String {
        let socket_dir = self.folder.socket_dir();
        let host = utf8_percent_encode(socket_dir.to_str().unwrap_or_default(), NON_ALPHANUMERIC);
        format!("postgres://{SUPERUSER}@{host}:{}/{database}?sslmode=disable", folder::PORT)
    }

    pub fn copier(&self) -> Copier {
        Copier { folder: self.folder.clone(), binaries: self.binaries.clone() }
    }

    /// Others hold the lock shared. Had the keeper taken it, sharing would fail too.
    fn has_other_users(&self) -> bool {
        let has_others = self.users.try_lock().is_err() && self.users.try_lock_shared().is_ok();
        let _ = self.users.unlock();
        has_others
    }
}

/// The last user waits for the server to stop, so that the folder can then be moved or copied.
impl Drop for Embedded {
    fn drop(&mut self) {
        let starter = self.watchdog.take().and_then(|(stop, watchdog)| {
            drop(stop);
            watchdog.join().ok()
        });
        let _ = self.users.unlock();
        let Ok(server) = self.folder.server_lock() else { return };
        let deadline = Instant::now() + STOP_TIMEOUT;
        while !self.has_other_users() && Instant::now() < deadline {
            if server.try_lock().is_ok() {
                if let Some(mut keeper) = starter.and_then(|starter| starter.keeper) {
                    let _ = keeper.wait();
                }
                return;
            }
            thread::sleep(POLL);
        }
    }
}

/// Starts a keeper whenever there is none.
struct Starter {
    folder: Folder,
    binaries: PathBuf,
    program: PathBuf,
    keeper: Option<Child>,
}

impl Starter {
    /// Returns whether it had to start one.
    fn ensure_keeper(&mut self) -> Result<bool> {
        let lock = self.folder.server_lock()?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => bail!("cannot lock the data folder: {error}"),
        }
        if let Some(mut dead) = self.keeper.take() {
            dead.wait()?;
        }
        let keeper = Command::new(&self.program)
            .arg(keeper::ROLE)
            .args([self.folder.path(), &self.binaries])
            .current_dir("/")
            .stdin(lock)
            .stdout(Stdio::null())
            .stderr(self.folder.open_log()?)
            // Out of reach of Ctrl-C, which must not stop a server that others use.
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", self.program.display()))?;
        self.keeper = Some(keeper);
        Ok(true)
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        let deadline = Instant::now() + START_TIMEOUT;
        let log_start = self.folder.log_length();
        loop {
            let has_failed = match &mut self.keeper {
                Some(keeper) => keeper.try_wait()?.is_some_and(|status| !status.success()),
                None => false,
            };
            if has_failed || Instant::now() > deadline {
                bail!("Postgres did not start: {}", self.folder.why_it_failed(log_start));
            }
            // A keeper of ours that is just exiting must be reported, not replaced.
            let is_ours = self.keeper.as_mut().is_some_and(|k| !has_succeeded(k));
            if (is_ours || !self.ensure_keeper()?) && self.folder.is_ready() {
                return Ok(());
            }
            thread::sleep(POLL);
        }
    }

    fn watch(mut self, stop: &mpsc::Receiver<()>) -> Self {
        let mut interval = WATCH_INTERVAL;
        while stop.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            let backed_off = (interval * 2).min(WATCH_INTERVAL * 16);
            interval = match self.ensure_keeper() {
                Ok(false) => WATCH_INTERVAL,
                Ok(true) => {
                    let log = self.folder.log_path();
                    tracing::warn!(log = %log.display(), "Postgres stopped; starting it again");
                    backed_off
                }
                Err(error) => {
                    tracing::error!("cannot start Postgres again: {error:#}");
                    backed_off
                }
            };
        }
        self
    }
}

fn has_succeeded(child: &mut Child) -> bool {
    matches!(child.try_wait(), Ok(Some(status)) if status.success())
}
