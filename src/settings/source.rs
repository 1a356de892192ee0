//! What to read from a forge, as the settings and the command line name it.

use std::fmt;
use std::str::FromStr;

use anyhow::Context;

use crate::model::GITHUB_HOST;

/// GitLab allows twenty levels of groups. A host and a folder may stand before them.
const MOST_PARTS: usize = 24;

/// The path of one repository or, ending in `/*`, of all of an owner's. It may start with a host.
/// It is in lower case, because forges ignore case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Source(String);

impl Source {
    /// Reads `owner/name`, `owner/*`, or a longer path that may start with a host.
    pub(super) fn named(text: &str) -> Option<Self> {
        let is_word = |word: &str, marks: &str| {
            (1..=255).contains(&word.len())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
                && !matches!(word, "." | "..")
        };
        let lower = text.to_ascii_lowercase();
        let parts = Vec::from_iter(lower.split('/'));
        let [first, middle @ .., last] = &parts[..] else { return None };
        // Other forges allow a dot in an owner's name, so only these are known to be hosts.
        let lacks_a_part = middle.is_empty() && [GITHUB_HOST, "gitlab.com"].contains(first);
        let fits = parts.len() <= MOST_PARTS
            && !lacks_a_part
            && is_word(first, if middle.is_empty() { "-_." } else { "-_.:[]" })
            && middle.iter().all(|part| is_word(part, "-_."))
            && (*last == "*" || is_word(last, "-_."));
        fits.then_some(Self(lower))
    }
}

impl FromStr for Source {
    type Err = anyhow::Error;

    /// Also takes a repository's web address.
    fn from_str(text: &str) -> anyhow::Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let path = match lower.strip_prefix("https://").or(lower.strip_prefix("http://")) {
            Some(address) => {
                // GitLab's pages inside a repository follow a dash.
                let repository = address.split_once("/-/").map_or(address, |(before, _)| before);
                let path = repository.trim_end_matches('/').trim_end_matches(".git");
                Some(path).filter(|path| path.matches('/').count() > 1)
            }
            None => Some(lower.as_str()),
        };
        path.and_then(Self::named).with_context(|| {
            format!("{text:?} is not a repository: write OWNER/REPO, 'OWNER/*' or its web address")
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[test]
fn a_web_address_keeps_its_host() {
    let read = |text: &str| text.parse::<Source>().ok().map(|source| source.0);
    assert_eq!(read("https://Git.test:3000/Acme/api.git").unwrap(), "git.test:3000/acme/api");
    assert_eq!(read("https://lab.test/a/b/c/-/merge_requests/5").unwrap(), "lab.test/a/b/c");
    for bad in
        ["acme", "acme/", "a/../b", "a/*/b", "https://git.test/acme", "https://me:pw@git.test/a/b"]
    {
        assert_eq!(read(bad), None, "{bad}");
    }
}
