//! What a GitHub URL says: the host, the repository and the item.

use crate::model::{GITHUB_HOST, ItemKind, RepoRef};

/// A URL inside a repository, of the web site or of the REST API.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Address<'a> {
    host: &'a str,
    owner: &'a str,
    name: &'a str,
    /// The path below the repository, without query or fragment.
    pub rest: &'a str,
}

impl<'a> Address<'a> {
    pub(super) fn parse(url: &'a str) -> Option<Self> {
        let url = url.trim();
        let url = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
        let (host, path) = url.split(['#', '?']).next()?.split_once('/')?;
        let (host, path) = match (host.strip_prefix("api."), path.strip_prefix("repos/")) {
            (Some(web_host), Some(path)) => (web_host, path),
            _ => (host, path.strip_prefix("api/v3/repos/").unwrap_or(path)),
        };
        let mut parts = path.splitn(3, '/');
        let (owner, name) = (parts.next()?, parts.next()?);
        let is_host = !host.is_empty()
            && host.len() <= 255
            && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte));
        (is_host && is_name(owner) && is_name(name)).then(|| Self {
            host,
            owner,
            name,
            rest: parts.next().unwrap_or(""),
        })
    }

    pub(super) fn repo(&self) -> RepoRef {
        let name = format!("{}/{}", self.owner, self.name);
        RepoRef { host: self.host.to_ascii_lowercase(), github_id: None, name }
    }

    pub(super) fn is_same_repo(&self, other: &Self) -> bool {
        self.owner.eq_ignore_ascii_case(other.owner) && self.name.eq_ignore_ascii_case(other.name)
    }

    /// The item that the path names. The API also files pull requests under `issues/`.
    pub(super) fn item(&self) -> Option<(ItemKind, i32)> {
        let mut parts = self.rest.split('/');
        let kind = match parts.next()? {
            "pull" | "pulls" => ItemKind::Pull,
            "issues" => ItemKind::Issue,
            _ => return None,
        };
        Some((kind, parts.next()?.parse().ok().filter(|&number| number > 0)?))
    }
}

/// An owner, a repository or a login, in the letters that GitHub allows.
pub(super) fn is_name(text: &str) -> bool {
    (1..=100).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && !matches!(text, "." | "..")
}

/// Reads `OWNER/REPO`, `HOST/OWNER/REPO` or a repository's URL.
pub fn parse_repo(text: &str) -> Option<RepoRef> {
    let url = match text.trim_end_matches('/').matches('/').count() {
        1 => format!("https://{GITHUB_HOST}/{text}"),
        2 => format!("https://{text}"),
        _ => text.to_owned(),
    };
    Address::parse(&url).filter(|address| address.rest.is_empty()).map(|address| address.repo())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn api_and_web_urls_name_the_same_item() {
        for (url, host) in [
            ("https://github.com/acme/api/pull/7#issuecomment-1", "github.com"),
            ("https://api.github.com/repos/acme/api/pulls/7", "github.com"),
            ("https://git.acme.example/api/v3/repos/acme/api/pulls/7", "git.acme.example"),
            ("https://api.acme.ghe.com/repos/acme/api/pulls/7/reviews", "acme.ghe.com"),
        ] {
            let address = Address::parse(url).unwrap();
            assert_eq!((&*address.repo().host, &*address.repo().name), (host, "acme/api"));
            assert_eq!(address.item(), Some((ItemKind::Pull, 7)));
        }
    }

    #[test]
    fn a_repository_needs_an_owner_and_a_plain_name() {
        assert_eq!(parse_repo("acme/api").unwrap().host, "github.com");
        assert_eq!(parse_repo("git.example/acme/api").unwrap().host, "git.example");
        assert_eq!(parse_repo("https://github.com/acme/api/").unwrap().name, "acme/api");
        for bad in ["", "acme", "acme/", "acme/..", "acme/<b>", "https://github.com/a/b/pull/1"] {
            assert_eq!(parse_repo(bad), None, "{bad}");
        }
    }
}
