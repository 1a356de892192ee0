//! The layout of a data folder.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::sys::statvfs::statvfs;
use nix::unistd::{AccessFlags, access, geteuid};

use crate::model::stable_hash;

/// Only names the socket: the server listens on no TCP port.
pub(super) const PORT: u16 = 5432;
pub(super) const SOCKET: &str = ".s.PGSQL.5432";
/// The shortest limit on a socket's path among the systems we run on.
const MAX_SOCKET_PATH: usize = 103;
const MAX_LOG_BYTES: u64 = 8 << 20;
/// With less room than two segments of write-ahead log, Postgres cannot be relied on to start.
const FULL_DISK_BYTES: u128 = 32 << 20;

#[derive(Clone)]
pub(super) struct Folder {
    path: PathBuf,
}

impl Folder {
    pub(super) fn create(path: &Path) -> Result<Self> {
        let unusable = || format!("cannot use {} as the data folder", path.display());
        if path.is_file() {
            bail!("{}: it is a file", unusable());
        }
        DirBuilder::new().recursive(true).mode(0o700).create(path).with_context(unusable)?;
        let folder = Self { path: path.canonicalize().with_context(unusable)? };
        access(&folder.path, AccessFlags::W_OK)
            .map_err(std::io::Error::from)
            .with_context(unusable)?;
        Ok(folder)
    }

    /// One that need not exist.
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// What Postgres calls its data directory.
    pub(super) fn cluster(&self) -> PathBuf {
        self.path.join("postgres")
    }

    /// The version that made the cluster, which is the only one that can open it.
    pub(super) fn major_version(&self) -> Result<Option<u32>> {
        let path = self.cluster().join("PG_VERSION");
        let unreadable = || format!("cannot read {}", path.display());
        match fs::read_to_string(&path) {
            Ok(text) => Ok(Some(text.trim().parse().with_context(unreadable)?)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(unreadable),
        }
    }

    /// The cluster itself, unless its path is too long or too odd for a socket.
    pub(super) fn socket_dir(&self) -> PathBuf {
        let cluster = self.cluster();
        let fits = |text: &str| text.len() + 1 + SOCKET.len() <= MAX_SOCKET_PATH;
        if cluster.to_str().is_some_and(|text| fits(text) && !text.contains(['"', '\n'])) {
            return cluster;
        }
        let name = stable_hash(&[&cluster.to_string_lossy()]);
        PathBuf::from(format!("/tmp/turnaround-{name:016x}"))
    }

    pub(super) fn is_ready(&self) -> bool {
        let pid_file = fs::read_to_string(self.cluster().join("postmaster.pid"));
        pid_file.is_ok_and(|text| text.lines().nth(7).is_some_and(|line| line.trim() == "ready"))
            && self.greet().err().is_none_or(|error| error.kind() == ErrorKind::WouldBlock)
    }

    /// A server that was just killed still takes connections, and then drops them. One that is only
    /// slow gives `WouldBlock`.
    fn greet(&self) -> std::io::Result<()> {
        const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
        let mut socket = UnixStream::connect(self.socket_dir().join(SOCKET))?;
        socket.set_read_timeout(Some(Duration::from_secs(5)))?;
        socket.write_all(&SSL_REQUEST)?;
        socket.read_exact(&mut [0])
    }

    pub(super) fn users_lock(&self) -> Result<File> {
        self.open("users.lock")
    }

    pub(super) fn server_lock(&self) -> Result<File> {
        self.open("server.lock")
    }

    pub(super) fn log_path(&self) -> PathBuf {
        self.path.join("postgres.log")
    }

    pub(super) fn open_log(&self) -> Result<File> {
        let log = self.open("postgres.log")?;
        if self.log_length() == 0 {
            log.set_len(0)?;
        }
        Ok(log)
    }

    /// Where the next server's output will start. A log that has grown too large is emptied first.
    pub(super) fn log_length(&self) -> u64 {
        let length = fs::metadata(self.log_path()).map_or(0, |metadata| metadata.len());
        if length > MAX_LOG_BYTES { 0 } else { length }
    }

    /// The first complaint that was logged after `log_start`.
    pub(super) fn why_it_failed(&self, log_start: u64) -> String {
        let free = statvfs(&self.path)
            .map(|disk| u128::from(disk.blocks_available()) * u128::from(disk.fragment_size()));
        if free.is_ok_and(|free| free < FULL_DISK_BYTES) {
            return format!("no space left on the disk that holds {}", self.path.display());
        }
        let mut bytes = Vec::new();
        if let Ok(mut log) = File::open(self.log_path()) {
            let _ = log.seek(SeekFrom::Start(log_start)).and_then(|_| log.read_to_end(&mut bytes));
        }
        let text = String::from_utf8_lossy(&bytes);
        let complaint = text.lines().find_map(|line| {
            ["FATAL:", "PANIC:", "error:"].iter().find_map(|mark| line.split_once(mark))
        });
        let complaint = complaint.map_or("it gave no reason", |(_, rest)| rest.trim());
        format!("{complaint} (see {})", self.log_path().display())
    }

    fn open(&self, name: &str) -> Result<File> {
        let path = self.path.join(name);
        let file = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .mode(0o600)
            .custom_flags(nix::libc::O_NOFOLLOW)
            .open(&path)
            .with_context(|| format!("cannot open {}", path.display()))?;
        // One run under sudo must not lock the folder's owner out.
        if geteuid().is_root() {
            let folder = fs::metadata(&self.path)?;
            if file.metadata()?.uid() != folder.uid() {
                std::os::unix::fs::fchown(&file, Some(folder.uid()), Some(folder.gid()))?;
            }
        }
        Ok(file)
    }
}
