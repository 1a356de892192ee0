//! Finds the Postgres programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::download;
use crate::store::db::OLDEST_POSTGRES;

/// A folder that holds `postgres` and `initdb`, or `download` to pass over what is installed.
const SETTING: &str = "TURNAROUND_POSTGRES";

/// Where packages install: the folders in each that start with the prefix have a `bin`.
const PACKAGED: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// The folder of programs for `major`, or for any supported version. Downloads as a last resort.
pub async fn find_binaries(major: Option<u32>) -> Result<PathBuf> {
    let fits = |found: u32| major.map_or(found >= OLDEST_POSTGRES, |major| found == major);
    let wanted = match major {
        Some(major) => format!("Postgres {major}, which made the data folder,"),
        None => format!("Postgres {OLDEST_POSTGRES} or newer"),
    };
    match env::var_os(SETTING).filter(|value| !value.is_empty()) {
        Some(value) if value == "download" => {}
        Some(value) => {
            let folder = std::path::absolute(value)?;
            match major_version(&folder) {
                Some(found) if fits(found) => return Ok(folder),
                Some(found) => bail!("{SETTING} holds Postgres {found}, and {wanted} is needed"),
                None => bail!("{SETTING}: no working postgres and initdb in {}", folder.display()),
            }
        }
        None => {
            if let Some(folder) = installed().find(|at| major_version(at).is_some_and(fits)) {
                return Ok(folder);
            }
        }
    }
    let advice = || {
        let (apt, brew) = match major {
            Some(major) => (format!("postgresql-{major}"), major),
            None => ("postgresql".to_owned(), download::MAJOR),
        };
        format!(
            "{wanted} is needed: install it (apt install {apt}, dnf install postgresql-server, \
             brew install postgresql@{brew}) or set DATABASE_URL"
        )
    };
    if !fits(download::MAJOR) {
        bail!(advice());
    }
    let folder =
        download::fetch_once().await.with_context(|| advice() + ". The download failed")?;
    if major_version(&folder).is_none() {
        bail!("{}. The copy in {} does not run on this system", advice(), folder.display());
    }
    Ok(folder)
}

/// Candidates, best first. Lazy, because asking `pg_config` costs a process.
fn installed() -> impl Iterator<Item = PathBuf> {
    let on_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let packaged = PACKAGED.into_iter().flat_map(|(parent, prefix)| {
        let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
        let mut folders: Vec<_> = entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .map(|entry| entry.path().join("bin"))
            .collect();
        folders.sort();
        folders.into_iter().rev()
    });
    let configured = std::iter::once_with(|| output_of(Path::new("pg_config"), "--bindir"));
    let configured = configured.flatten().map(|text| PathBuf::from(text.trim()));
    on_path.into_iter().filter(|folder| folder.is_absolute()).chain(packaged).chain(configured)
}

/// `None` unless the folder holds a server that the user who will run it can reach.
fn major_version(folder: &Path) -> Option<u32> {
    if !folder.join("initdb").is_file() {
        return None;
    }
    // Such as "postgres (PostgreSQL) 15.8 (Debian 15.8-1)" or "postgres (PostgreSQL) 19beta1".
    let banner = output_of(&folder.join("postgres"), "--version")?;
    let version = banner.split_whitespace().nth(2)?;
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn output_of(program: &Path, flag: &str) -> Option<String> {
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;

    let mut command = Command::new(program);
    if nix::unistd::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let output = command.arg(flag).current_dir("/").stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
