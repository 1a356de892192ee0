//! Keeps the store current with GitHub.

mod source;

use anyhow::{Result, ensure};
pub use source::{Source, is_source};

use crate::store::db::Db;

/// The background work of a server.
pub struct Live;

impl Live {
    pub async fn start(_db: Db, sources: Vec<String>) -> Result<Self> {
        ensure!(sources.is_empty(), "this build cannot read from GitHub");
        Ok(Self)
    }

    pub async fn stop(self) {}
}
