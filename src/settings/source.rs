//! What to read from GitHub, as the settings and the command line name it.

use std::fmt;
use std::str::FromStr;

use anyhow::Context;

/// One repository, or all of an owner's. In lower case, because GitHub ignores case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Source {
    pub owner: String,
    /// `None` for `owner/*`.
    pub name: Option<String>,
}

impl Source {
    /// Reads `owner/name` or `owner/*`.
    pub(super) fn named(text: &str) -> Option<Self> {
        let is_word = |word: &str, marks: &str| {
            (1..=100).contains(&word.len())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
                && !matches!(word, "." | "..")
        };
        let lower = text.to_ascii_lowercase();
        let (owner, name) = lower.split_once('/')?;
        (is_word(owner, "-_") && (name == "*" || is_word(name, "-_.")))
            .then(|| Self { owner: owner.into(), name: (name != "*").then(|| name.into()) })
    }

    /// The `owner/*` that includes this source.
    pub(crate) fn whole_owner(&self) -> Self {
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
        Self::named(path).with_context(|| {
            format!("{text:?} is not a repository: write OWNER/REPO, or 'OWNER/*'")
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name.as_deref().unwrap_or("*"))
    }
}
