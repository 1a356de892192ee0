//! Finds the Postgres programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::download;
use crate::base::environment::{Environment, POSTGRES};
use crate::store::db::OLDEST_POSTGRES;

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
    if let Some((folder, _)) = find_installed(major)? {
        return Ok(folder);
    }
    let mut causes = Vec::new();
    for version in download::VERSIONS {
        match download::fetch_once(version).await {
            Err(error) => causes.push(format!("The download of {version} failed: {error:#}")),
            Ok(folder) => match version_in(&folder) {
                Ok(found) if is_outdated(found, major) => causes.push(format!(
                    "The download of {version} holds Postgres {}.{}, which lacks later security fixes",
                    found.0, found.1
                )),
                Ok(_) => return Ok(folder),
                Err(error) => {
                    causes.push(format!("{} does not run here: {error}", folder.display()))
                }
            },
        }
    }
    bail!("{}. {}", advice(major), causes.join(". "))
}

/// A folder of programs that is here already, with their version. `None` if a download may do.
pub(crate) fn find_installed(major: Option<u32>) -> Result<Option<(PathBuf, u32)>> {
    let fits = |found: u32| major.map_or(found >= OLDEST_POSTGRES, |major| found == major);
    let usable = |folder: PathBuf| {
        major_version(&folder).ok().filter(|found| fits(*found)).map(|found| (folder, found))
    };
    let found = match Environment::read().postgres {
        Some(value) if value == "download" => None,
        Some(value) => {
            let folder = std::path::absolute(value)?;
            let found = major_version(&folder).with_context(|| {
                format!("{POSTGRES}: no working postgres and initdb in {}", folder.display())
            })?;
            ensure!(fits(found), "{POSTGRES} holds Postgres {found}, and {}", advice(major));
            Some((folder, found))
        }
        None => installed().find_map(usable),
    };
    let is_current =
        |folder: &PathBuf| version_in(folder).is_ok_and(|found| !is_outdated(found, major));
    let found = found.or_else(|| download::cached().filter(is_current).find_map(usable));
    ensure!(found.is_some() || fits(download::MAJOR), advice(major));
    Ok(found)
}

/// Whether a download is older than its name says. A data folder that exists must open even so.
fn is_outdated((major, minor): (u32, u32), needed: Option<u32>) -> bool {
    needed.is_none() && major == download::MAJOR && minor < download::MINOR
}

fn wanted(major: Option<u32>) -> String {
    match major {
        Some(major) => format!("Postgres {major}, which made the data folder,"),
        None => format!("Postgres {OLDEST_POSTGRES} or newer"),
    }
}

fn advice(major: Option<u32>) -> String {
    let apt = major.map_or("postgresql".to_owned(), |major| format!("postgresql-{major}"));
    let otherwise = match major {
        Some(_) => {
            "To move to another version, run `turnaround export` with this one, and import the \
             export into a new data folder"
        }
        None => "Or set DATABASE_URL",
    };
    format!(
        "{} is needed: install it (apt install {apt}, dnf install postgresql-server, \
         brew install postgresql@{}), or name its programs' folder in {POSTGRES}. {otherwise}",
        wanted(major),
        major.unwrap_or(download::MAJOR)
    )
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

fn major_version(folder: &Path) -> Result<u32> {
    Ok(version_in(folder)?.0)
}

/// Fails unless the folder holds a server that the user who will run it can run.
fn version_in(folder: &Path) -> Result<(u32, u32)> {
    ensure!(folder.join("initdb").is_file(), "there is no initdb");
    // Such as "postgres (PostgreSQL) 15.8 (Debian 15.8-1)" or "postgres (PostgreSQL) 19beta1".
    let banner = output_of(&folder.join("postgres"), "--version")?;
    let version = banner.split_whitespace().nth(2).unwrap_or_default();
    let major = version.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let minor = version.split_once('.').and_then(|(_, minor)| minor.parse().ok());
    Ok((major.parse().context("postgres names no version")?, minor.unwrap_or(0)))
}

/// The error has the program's own words, which name a library that is missing.
fn output_of(program: &Path, flag: &str) -> Result<String> {
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;

    let mut command = Command::new(program);
    if nix::unistd::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let output = command.arg(flag).current_dir("/").stdin(Stdio::null()).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ");
    ensure!(output.status.success(), "{complaint} ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
