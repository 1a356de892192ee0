//! The process's configuration from environment variables.
//!
//! A variable that has a flag is declared beside that flag, and secrets are read through `Secrets`.

use std::ffi::OsString;
use std::path::PathBuf;

pub(crate) const SYNC_INTERVAL: &str = "TURNAROUND_SYNC_INTERVAL";
pub(crate) const POSTGRES: &str = "TURNAROUND_POSTGRES";
pub(crate) const CACHE_DIR: &str = "TURNAROUND_CACHE_DIR";

/// It has no `Debug`, because a database's address may hold a password.
pub(crate) struct Environment {
    pub database_url: Option<String>,
    pub database_read_url: Option<String>,
    /// In seconds.
    pub sync_interval: Option<String>,
    /// A folder of programs, or `download`.
    pub postgres: Option<OsString>,
    pub postgres_mirror: Option<String>,
    pub cache_dir: Option<PathBuf>,
    pub no_colour: bool,
}

impl Environment {
    pub(crate) fn read() -> Self {
        let path = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        Self {
            database_url: variable("DATABASE_URL"),
            database_read_url: variable("DATABASE_READ_URL"),
            sync_interval: variable(SYNC_INTERVAL),
            postgres: path(POSTGRES),
            postgres_mirror: variable("TURNAROUND_POSTGRES_MIRROR"),
            cache_dir: path(CACHE_DIR).map(PathBuf::from),
            no_colour: variable("NO_COLOR").is_some(),
        }
    }
}

/// From the environment. One that is set but empty, as Compose files leave them, is unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
