//! Finds the settings file, and follows its changes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::settings::{EmptyFile, SettingsFile};

const DEFAULT_PATH: &str = "turnaround.toml";
const POLL: Duration = Duration::from_millis(400);

#[derive(Clone, clap::Args)]
pub(super) struct Config {
    /// The settings file [default: ./turnaround.toml, if it is there]
    #[arg(long = "config", global = true, env = "TURNAROUND_CONFIG", value_name = "FILE")]
    path: Option<PathBuf>,
}

impl Config {
    /// `None` when no file was named and the default one is not there, or when the file is empty.
    pub(super) fn load(&self) -> Result<Option<SettingsFile>> {
        if self.path.is_none() && !self.path().exists() {
            return Ok(None);
        }
        match SettingsFile::load(self.path()) {
            Err(error) if error.is::<EmptyFile>() => {
                tracing::warn!("{error}; the earlier settings stay in force");
                Ok(None)
            }
            file => file.map(Some),
        }
    }

    /// Notes the file as it is now, to report changes from here on.
    pub(super) fn watch(&self) -> Watcher {
        let path = self.path().to_owned();
        Watcher { handled: std::fs::read(&path).ok(), path }
    }

    fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(DEFAULT_PATH))
    }
}

/// Compares contents, which works through renames, symbolic links and network mounts alike.
pub(super) struct Watcher {
    path: PathBuf,
    handled: Option<Vec<u8>>,
}

impl Watcher {
    /// Calls `apply` after each change to the file, and again until it succeeds. It is given the
    /// file or why that was refused, and gives back the refusal if there is one. Never returns.
    pub(super) async fn follow(
        mut self,
        apply: impl AsyncFn(Result<SettingsFile>) -> Result<Option<String>>,
    ) {
        let mut previous = self.handled.clone();
        loop {
            tokio::time::sleep(POLL).await;
            let current = tokio::fs::read(&self.path).await.ok();
            // An editor empties the file before it writes, so wait for two equal readings.
            let is_settled = current == previous;
            previous = current;
            if !is_settled || previous == self.handled {
                continue;
            }
            match apply(SettingsFile::load(&self.path)).await {
                Ok(Some(mistake)) => {
                    tracing::error!("{mistake}; the earlier settings stay in force")
                }
                Ok(None) => tracing::info!(file = %self.path.display(), "applied new settings"),
                Err(error) => {
                    tracing::error!("cannot apply the new settings yet: {error:#}");
                    tokio::time::sleep(POLL * 10).await;
                    continue;
                }
            }
            self.handled.clone_from(&previous);
        }
    }
}
