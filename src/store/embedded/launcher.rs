//! The process that turns into `initdb` or `postgres`. It does in safe code what would otherwise
//! have to be done between `fork` and `exec`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

pub(super) const ROLE: &str = "__launch-postgres";

/// Runs `program -D cluster`, as `owner` if there is one. The caller adds further arguments.
pub(super) fn command(
    program: &Path,
    cluster: &Path,
    owner: Option<(u32, u32)>,
) -> Result<Command> {
    let owner = owner.map_or(String::new(), |(uid, gid)| format!("{uid}:{gid}"));
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(ROLE).arg(owner).args([program, cluster]);
    // Postgres has no use for our secrets, and `PG*` variables would redirect it.
    let needed = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];
    command.env_clear().env("LC_ALL", "C").env("TZ", "UTC");
    command.envs(needed.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    Ok(command)
}

pub(super) fn run(args: &[OsString]) -> Result<()> {
    let [owner, program, cluster, rest @ ..] = args else {
        bail!("{ROLE} is not meant to be run by hand");
    };
    let owner = match owner.to_string_lossy().split_once(':') {
        Some((uid, gid)) => Some((uid.parse()?, gid.parse()?)),
        None => None,
    };
    let mut command = Command::new(program);
    let cluster = enter(&mut command, Path::new(cluster), owner)?;
    let error = command.arg("-D").arg(cluster).args(rest).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}

/// Becomes `owner`, and returns a path by which they can reach `cluster`.
#[cfg(target_os = "linux")]
fn enter(_: &mut Command, cluster: &Path, owner: Option<(u32, u32)>) -> Result<PathBuf> {
    use std::os::fd::IntoRawFd;

    use nix::fcntl::{OFlag, open};
    use nix::sys::prctl;
    use nix::sys::signal::Signal;
    use nix::sys::stat::Mode;
    use nix::unistd::{Gid, Uid, getppid, setgid, setgroups, setuid};

    let keeper = getppid();
    let mut reachable = cluster.to_owned();
    if let Some((uid, gid)) = owner {
        let handle = open(cluster, OFlag::O_DIRECTORY, Mode::empty())?;
        setgroups(&[])
            .and_then(|()| setgid(Gid::from_raw(gid)))
            .and_then(|()| setuid(Uid::from_raw(uid)))
            .with_context(|| format!("cannot become user {uid}, and Postgres refuses root"))?;
        // Below a private folder such as root's home, a handle opened beforehand is the way in.
        if !cluster.exists() {
            reachable = format!("/proc/self/fd/{}", handle.into_raw_fd()).into();
        }
    }
    // Should the keeper be killed, Postgres shuts down. A change of user would have cleared this.
    prctl::set_pdeathsig(Signal::SIGINT)?;
    anyhow::ensure!(getppid() == keeper, "the keeper is gone");
    Ok(reachable)
}

#[cfg(not(target_os = "linux"))]
fn enter(command: &mut Command, cluster: &Path, owner: Option<(u32, u32)>) -> Result<PathBuf> {
    use std::os::unix::fs::MetadataExt;

    if let Some((uid, gid)) = owner {
        let is_private = |dir: &&Path| dir.metadata().is_ok_and(|found| found.mode() & 1 == 0);
        if let Some(private) = cluster.ancestors().skip(1).find(is_private) {
            bail!(
                "Postgres refuses root and others cannot enter {}: run as an ordinary user",
                private.display()
            );
        }
        command.uid(uid).gid(gid);
    }
    Ok(cluster.to_owned())
}
