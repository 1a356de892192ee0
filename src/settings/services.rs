//! The services of a monorepo, and what marks a hotfix.

use serde::{Deserialize, Serialize};

/// A part of a repository that ships by itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub name: String,
    pub repo: String,
    /// As in CODEOWNERS. With none, every pull request of the repository is the service's.
    #[serde(default)]
    pub paths: Vec<String>,
    /// In these two, `*` matches any text.
    pub tags: Option<String>,
    pub environment: Option<String>,
}

/// A pull request with one of these makes its shipment a hotfix. `*` matches any text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hotfixes {
    pub labels: Vec<String>,
    pub branches: Vec<String>,
}

impl Default for Hotfixes {
    fn default() -> Self {
        Self { labels: vec!["hotfix".into()], branches: vec!["hotfix/*".into(), "hotfix-*".into()] }
    }
}
