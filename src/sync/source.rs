//! What to read from GitHub.

use std::fmt;
use std::str::FromStr;

use crate::settings::Settings;
use crate::store::db::Db;
use crate::store::sync::sources;

/// One repository, or all of an owner's. In lower case, because GitHub ignores case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub owner: String,
    /// `None` for `owner/*`.
    pub name: Option<String>,
}

/// Whether a command-line argument could name something on GitHub.
pub fn is_source(text: &str) -> bool {
    text.parse::<Source>().is_ok()
}

impl Source {
    /// The `owner/*` that includes this source.
    pub fn whole_owner(&self) -> Self {
        Self { owner: self.owner.clone(), name: None }
    }
}

impl FromStr for Source {
    type Err = anyhow::Error;

    /// Also takes a repository's web address.
    fn from_str(text: &str) -> anyhow::Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let path = match lower.strip_prefix("https://").and_then(|rest| rest.split_once('/')) {
            Some((_, path)) => path.trim_end_matches('/').trim_end_matches(".git"),
            None => &lower,
        };
        let is_word = |word: &str, marks: &str| {
            (1..=100).contains(&word.len())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
                && !matches!(word, "." | "..")
        };
        match path.split_once('/') {
            Some((owner, name))
                if is_word(owner, "-_") && (name == "*" || is_word(name, "-_.")) =>
            {
                Ok(Self { owner: owner.into(), name: (name != "*").then(|| name.into()) })
            }
            _ => anyhow::bail!("{text:?} is not a repository: write OWNER/REPO, or 'OWNER/*'"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name.as_deref().unwrap_or("*"))
    }
}

/// Each of `texts` in its one spelling.
pub(super) fn normalise(texts: &[String]) -> anyhow::Result<Vec<String>> {
    texts.iter().map(|text| Ok(text.parse::<Source>()?.to_string())).collect()
}

/// What the settings and any server's command line ask to have kept current.
pub(super) async fn configured(
    db: &Db,
    settings: &Settings,
    host: Option<&str>,
) -> sqlx::Result<Vec<String>> {
    let mut all = sources::named(db.primary(), host).await?;
    let listed = settings.repositories.iter().filter_map(|text| text.parse::<Source>().ok());
    all.extend(listed.map(|source| source.to_string()));
    Ok(all)
}
