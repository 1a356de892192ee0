//! The process that creates the cluster, runs Postgres, and stops it when its last user is gone.
//! Its standard input is the locked `server.lock`, which every Postgres process inherits.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, geteuid};

use super::folder::{Folder, PORT, SOCKET};
use super::{SUPERUSER, launcher};

pub(super) const ROLE: &str = "__keep-postgres";

/// Added to a new cluster's `postgresql.conf`, where its owner may change them.
/// Memory is only reserved: a small database touches little of it.
const SETTINGS: &str = "
# Set by Turnaround, for up to about a million pull requests.
fsync = on
max_connections = 200
shared_buffers = 512MB
effective_cache_size = 4GB
work_mem = 48MB
maintenance_work_mem = 256MB
min_dynamic_shared_memory = 128MB
max_wal_size = 2GB
min_wal_size = 32MB
random_page_cost = 1.1
log_checkpoints = off
log_min_error_statement = panic
";

/// Byte order for sorting, which no upgrade of the C library can change, and Unicode for case.
const LOCALES: [&[&str]; 3] = [
    &["--locale=C", "--lc-ctype=C.UTF-8"],
    &["--locale=C", "--lc-ctype=en_US.UTF-8"],
    &["--locale=C"],
];

pub(super) fn run(args: &[OsString]) -> Result<()> {
    let [data_dir, binaries] = args else { bail!("{ROLE} is not meant to be run by hand") };
    let folder = Folder::create(Path::new(data_dir))?;
    let keeper = Keeper { owner: choose_owner(&folder)?, folder, binaries: binaries.into() };
    if keeper.folder.major_version()?.is_none() {
        keeper.create_cluster()?;
    }
    keeper.prepare()?;
    keeper.serve()
}

/// The user and group that Postgres runs as.
type Owner = (u32, u32);

/// Postgres refuses to run as root, so root borrows the identity of whoever owns the data, or else
/// of an unprivileged user. Anyone else runs it as themselves.
fn choose_owner(folder: &Folder) -> Result<Option<Owner>> {
    if !geteuid().is_root() {
        return Ok(None);
    }
    let owners = [folder.cluster(), folder.path().to_owned()].map(fs::metadata);
    // `initdb` refuses an id that has no name, as the owner of a container's mount often has not.
    let is_usable = |uid: u32| uid != 0 && matches!(User::from_uid(uid.into()), Ok(Some(_)));
    if let Some(found) = owners.into_iter().flatten().find(|found| is_usable(found.uid())) {
        return Ok(Some((found.uid(), found.gid())));
    }
    let user = ["postgres", "nobody"].into_iter().find_map(|name| User::from_name(name).ok()?);
    let user =
        user.context("Postgres refuses root, and there is no user `postgres` or `nobody`")?;
    Ok(Some((user.uid.as_raw(), user.gid.as_raw())))
}

struct Keeper {
    folder: Folder,
    binaries: PathBuf,
    owner: Option<Owner>,
}

impl Keeper {
    /// Builds it under another name, so that a crash never leaves half a cluster.
    fn create_cluster(&self) -> Result<()> {
        let cluster = self.folder.cluster();
        let is_taken = fs::read_dir(&cluster).is_ok_and(|mut entries| entries.next().is_some());
        ensure!(!is_taken, "{} exists and is not a Postgres data folder", cluster.display());
        let draft = self.folder.path().join("postgres.partial");
        for locale in LOCALES {
            ignore_missing(fs::remove_dir_all(&draft))?;
            self.create_private_dir(&draft)?;
            let initdb = launcher::command(&self.binaries.join("initdb"), &draft, self.owner)?
                .args(["--encoding=UTF8", "--auth=trust", "--username", SUPERUSER])
                .args(locale)
                .stdin(std::process::Stdio::inherit())
                .output()?;
            let complaint = String::from_utf8_lossy(&initdb.stderr);
            if initdb.status.success() {
                let mut conf =
                    OpenOptions::new().append(true).open(draft.join("postgresql.conf"))?;
                conf.write_all(SETTINGS.as_bytes())?;
                conf.sync_all()?;
                fs::rename(&draft, &cluster)?;
                return Ok(File::open(self.folder.path())?.sync_all()?);
            }
            ensure!(complaint.contains("locale"), "initdb failed: {}", complaint.trim());
        }
        bail!("initdb accepts none of the usual locales")
    }

    fn prepare(&self) -> Result<()> {
        let cluster = self.folder.cluster();
        // A folder that was copied or unpacked has its copier's owner and mode.
        if let Some((uid, gid)) = self.owner.filter(|(uid, _)| !is_owned_by(&cluster, *uid)) {
            for entry in walkdir::WalkDir::new(&cluster).contents_first(true) {
                lchown(entry?.path(), Some(uid), Some(gid))?;
            }
        }
        fs::set_permissions(&cluster, fs::Permissions::from_mode(0o700))?;

        let socket_dir = self.folder.socket_dir();
        if socket_dir != cluster {
            if !socket_dir.exists() {
                self.create_private_dir(&socket_dir)?;
            }
            let uid = self.owner.map_or(geteuid().as_raw(), |(uid, _)| uid);
            ensure!(is_owned_by(&socket_dir, uid), "{} is someone else's", socket_dir.display());
        }
        // We hold `server.lock`, so these are left from a crash. Postgres would judge that by the
        // process id in them, which may by now be a zombie's or a stranger's.
        ignore_missing(fs::remove_file(cluster.join("postmaster.pid")))?;
        ignore_missing(fs::remove_file(socket_dir.join(format!("{SOCKET}.lock"))))
    }

    fn serve(&self) -> Result<()> {
        let (cluster, socket_dir) = (self.folder.cluster(), self.folder.socket_dir());
        // Postgres works inside its cluster, even where it could not walk there from the root.
        let sockets = if socket_dir == cluster { Path::new(".") } else { &socket_dir };
        let users = self.folder.users_lock()?;
        let mut postgres =
            launcher::command(&self.binaries.join("postgres"), &cluster, self.owner)?
                .args(["-c", "listen_addresses=", "-p", &PORT.to_string(), "-k"])
                .arg(sockets)
                .spawn()?;

        let pid = Pid::from_raw(postgres.id().try_into()?);
        let is_unused = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_unused);
        thread::spawn(move || {
            if users.lock().is_ok() {
                flag.store(true, Ordering::SeqCst);
                let _ = kill(pid, Signal::SIGINT);
                // Newcomers wait on this lock until the server is gone.
                std::mem::forget(users);
            }
        });
        let status = postgres.wait()?;
        if socket_dir != cluster {
            let _ = fs::remove_dir(socket_dir);
        }
        ensure!(status.success() || is_unused.load(Ordering::SeqCst), "Postgres ended: {status}");
        Ok(())
    }

    fn create_private_dir(&self, path: &Path) -> Result<()> {
        let failed = || format!("cannot create {}", path.display());
        DirBuilder::new().mode(0o700).create(path).with_context(failed)?;
        if let Some((uid, gid)) = self.owner {
            lchown(path, Some(uid), Some(gid)).with_context(failed)?;
        }
        Ok(())
    }
}

fn is_owned_by(path: &Path, uid: u32) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == uid)
}

fn ignore_missing(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
