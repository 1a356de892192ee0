//! What a link on a pull request's page points at.

use percent_encoding::percent_decode_str;

use crate::model::{Account, ItemKind, RepoRef};
use crate::sources::address::{Address, is_name};

/// The pull request that a page shows.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub repo: RepoRef,
    pub number: i32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    Account(Account),
    Team(String),
    /// A place in this page's timeline.
    Anchor(Anchor),
    /// This page, with no place in it.
    Page,
    /// One of this pull request's commits.
    OwnCommit(String),
    /// A commit in the repository.
    Commit,
    /// One file's changes in this pull request.
    Diff,
    Comparison,
    Branch(String),
    Label(String),
    Milestone(i32),
    CodeOwners,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Anchor {
    Top,
    Opening,
    Comment(i64),
    Review(i64),
    LineComment(i64),
    Event(i64),
    /// Commits, or a mention on another page: dated, but not an event of this pull request.
    Aside,
}

impl Anchor {
    pub(crate) fn parse(fragment: &str) -> Option<Self> {
        let id =
            |prefix: &str| fragment.strip_prefix(prefix)?.parse::<i64>().ok().filter(|&id| id > 0);
        let is_aside = fragment.starts_with("ref-") || fragment.starts_with("commits-pushed-");
        (fragment == "top")
            .then_some(Self::Top)
            .or(id("issue-").map(|_| Self::Opening))
            .or(id("issuecomment-").map(Self::Comment))
            .or(id("pullrequestreview-").map(Self::Review))
            .or(id("discussion_r").map(Self::LineComment))
            .or(id("event-").map(Self::Event))
            .or(is_aside.then_some(Self::Aside))
    }
}

impl Place {
    /// The pull request whose conversation is at this URL.
    pub(crate) fn of(url: &str) -> Option<Self> {
        let address = Address::parse(url)?;
        let (kind, number) = address.item()?;
        (kind == ItemKind::Pull).then(|| Self { repo: address.repo(), number })
    }

    /// Takes the repository's id from the page's meta tags, if they are about this repository.
    pub(crate) fn identify<'a>(&mut self, meta: impl Fn(&str) -> Option<&'a str>) {
        let name = meta("octolytics-dimension-repository_nwo");
        if name.is_none_or(|name| name.eq_ignore_ascii_case(&self.repo.name)) {
            let id = meta("octolytics-dimension-repository_id").and_then(|id| id.parse().ok());
            self.repo.github_id = id;
        }
    }

    pub(crate) fn owner(&self) -> &str {
        crate::model::owner_of(&self.repo.name)
    }

    /// Reads an absolute URL, or one that starts with `/` or `#`.
    pub(crate) fn target(&self, url: &str) -> Target {
        self.known_target(url).unwrap_or(Target::Other)
    }

    fn known_target(&self, url: &str) -> Option<Target> {
        let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let on_page = || match fragment {
            "" => Some(Target::Page),
            _ => Anchor::parse(fragment).map(Target::Anchor),
        };
        let path = match url.split_once("://") {
            Some((_, rest)) => strip_name(rest, &self.repo.host)?,
            None if url.is_empty() => return on_page(),
            None => url.strip_prefix('/')?,
        };
        let path = path.trim_end_matches('/');
        let Some(inside) = strip_name(path, &self.repo.name) else {
            return match path.split('/').collect::<Vec<_>>()[..] {
                [login] if is_name(login) && query.is_empty() => {
                    Some(Target::Account(Account::user(None, login)))
                }
                ["apps" | "github-apps", app] if is_name(app) => {
                    Some(Target::Account(Account::app(None, app)))
                }
                ["orgs", _, "teams", team] if is_name(team) => Some(Target::Team(team.to_owned())),
                _ => None,
            };
        };
        let (section, rest) = inside.split_once('/').unwrap_or((inside, ""));
        match section {
            "pull" => match strip_name(rest, &self.number.to_string()) {
                None if rest.parse() == Ok(self.number) => on_page(),
                _ if fragment.starts_with("diff-") => Some(Target::Diff),
                below => {
                    let (tab, sha) = below?.split_once('/')?;
                    let is_sha = sha.len() >= 7 && sha.bytes().all(|byte| byte.is_ascii_hexdigit());
                    (tab == "commits" && is_sha).then(|| Target::OwnCommit(sha.to_owned()))
                }
            },
            "commit" => Some(Target::Commit),
            "compare" => Some(Target::Comparison),
            "tree" => Some(Target::Branch(decoded(rest))),
            "labels" if !rest.is_empty() => Some(Target::Label(decoded(rest))),
            "issues" | "pulls" => label_in(query).map(Target::Label),
            "milestone" => rest.parse().ok().filter(|&number| number > 0).map(Target::Milestone),
            "blob" if rest.ends_with("CODEOWNERS") => Some(Target::CodeOwners),
            _ => None,
        }
    }
}

/// What follows `name/`, in whatever case the name is written.
fn strip_name<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    let (head, rest) = path.split_at_checked(name.len())?;
    rest.strip_prefix('/').filter(|_| head.eq_ignore_ascii_case(name))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().replace('\0', "")
}

/// The label in a search such as `q=state:open label:"good first issue"`.
fn label_in(query: &str) -> Option<String> {
    let (_, search) = url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "q")?;
    let (_, label) = search.split_once("label:")?;
    Some(label.trim().trim_matches('"').replace('\0', ""))
}
