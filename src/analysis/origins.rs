//! What a pull request is for, and which ones a revert undoes or a backport repeats. GitHub records
//! neither, so both are read from titles, branches and descriptions.

use std::sync::LazyLock;

use regex::Regex;
use wildmatch::WildMatch;

use super::{Rules, Timeline};
use crate::model::{Mention, Seen, commit_key, declared_tools};

/// A description that names more is a list of something else.
const MOST_MENTIONS: usize = 100;

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)+) => {$(
        $(#[$doc])*
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("it is valid"));
    )+};
}

patterns! {
    /// The word may follow tags in brackets and a prefix such as `build:`.
    REVERT_TITLE = r"(?i)^(?:\[[^\]]*\]\s*)*(?:[\w(), /-]+:\s*)?\[?revert(?:s|ed)?\b(?:\([^)]*\))?[\]:!\s]*(.*)";
    REVERT_BRANCH = r"^revert-(\d{1,9})-";
    BACKPORT_TITLE = r"(?i)^(?:\[[^\]]*\]\s*)*[\[(]?(?:automated )?(?:back-?ports?|cherry[- ]pick)\b|\(backport #\d+\)";
    BACKPORT_BRANCH = r"(?i)^(?:(?:auto|automated)-)?(?:backports?|cherry-?pick)\b|^mergify/bp/";
    BACKPORT_WORD = r"(?i)\bback-?ports?\b";
    /// A squashed commit's title ends in its pull request's number.
    QUOTED = r#"^"(?:.*\(#(\d{1,9})\)|(.*))""#;
    /// As in `[2.x] Fix a leak (#12)`.
    REPEATED_TITLE = r"^\[[^\]]*\d[^\]]*\].*\(#\d{1,9}\)$";
    NUMBER = r"(?:^|[\s(])#(\d{1,9})\b";
    /// As in `backport/12-to-2.x`, `backport-12-to-2.x` and `mergify/bp/2.x/pr-12`.
    BACKPORT_NUMBER = r"(?i)(?:^(?:backport|cherry-?pick)[/-](?:pr-?)?(\d{1,9})-to-|/pr-(\d{1,9})$|-of-#(\d{1,9})-)";
    TAGS = r"(?i)^(?:\[[^\]]*\]\s*)*(?:(?:back-?port|cherry[- ]pick)(?:\([^)]*\))?:\s*)?";
    MENTION = r"(?imx)
        ^\W*(?:this\ (?:pr\ |pull\ request\ |is\ an?\ (?:\w+\ )?)?)?
            (?:(?<revert>reverts?)|back-?ports?|cherry[-\ ]picks?)(?:\ of)?(?:\ pr|\ pull\ request)?:?\ +
            (?:(?<repo>[\w.-]+/[\w.-]+)?\#(?<number>\d{1,9})\b
              |https://[^/\s]+/(?<linked_repo>[\w.-]+/[\w.-]+)/pull/(?<linked>\d{1,9})\b
              |(?:commit\ )?(?<commit>[0-9a-f]{40})\b)
        |\(cherry\ picked\ from\ commit\ (?<picked>[0-9a-f]{40})\)";
}

/// Something by which one pull request names another of its repository.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mark<'a> {
    Number(i32),
    /// A title, or a commit's hash.
    Text(&'a str),
}

impl Mark<'_> {
    /// Forty bits tell one repository's marks apart, and keep them small.
    pub(crate) fn hash(self) -> i64 {
        match self {
            Self::Number(number) => -i64::from(number),
            Self::Text(text) => Self::of_key(commit_key(text.trim())),
        }
    }

    /// The hash of the mark of the commit with this key.
    pub(crate) fn of_key(key: u64) -> i64 {
        (key >> 24) as i64
    }
}

/// What a description says that it reverts or backports in the repository with this name, and what
/// it was written with.
pub(crate) fn mentions(description: &str, repo: Option<&str>) -> Vec<Mention> {
    let mention = |found: regex::Captures<'_>| {
        let text = |names: [&str; 2]| {
            names.iter().find_map(|name| found.name(name)).map(|name| name.as_str())
        };
        let named = text(["repo", "linked_repo"]).zip(repo);
        if named.is_some_and(|(named, own)| !named.eq_ignore_ascii_case(own)) {
            return None;
        }
        let commit = text(["commit", "picked"]).map(str::to_lowercase);
        let number = || text(["number", "linked"])?.parse().ok();
        Some(match (found.name("revert").is_some(), commit) {
            (true, Some(commit)) => Mention::RevertsCommit(commit),
            (true, None) => Mention::RevertsPull(number()?),
            (false, Some(commit)) => Mention::BackportsCommit(commit),
            (false, None) => Mention::BackportsPull(number()?),
        })
    };
    // The quick test spares nearly every description the slow one.
    let found = MENTION.is_match(description).then(|| MENTION.captures_iter(description));
    let tools = declared_tools(description).map(|tool| Mention::WrittenWith(tool.to_owned()));
    found.into_iter().flatten().filter_map(mention).chain(tools).take(MOST_MENTIONS).collect()
}

/// What tells a pull request's purpose. A branch in a fork is never long-lived here.
#[derive(Default)]
pub(crate) struct Signs<'a> {
    title: &'a str,
    head: &'a str,
    base: &'a str,
    is_from_fork: bool,
    has_backport_label: bool,
    mentions: &'a [Mention],
    long_lived: &'a [WildMatch],
}

impl<'a> Signs<'a> {
    pub(crate) fn of(timeline: &'a Timeline, rules: &'a Rules) -> Self {
        let header = &timeline.header;
        let name =
            |branch: &'a Option<Seen<String>>| branch.as_ref().map_or("", |branch| &branch.value);
        Self {
            title: &header.title.value,
            head: name(&header.head),
            base: name(&header.base),
            is_from_fork: header.from_fork == Some(true),
            has_backport_label: timeline
                .labels()
                .any(|label| label.eq_ignore_ascii_case("backport")),
            mentions: timeline.code.mentions.as_ref().map_or(&[], |seen| &seen.value),
            long_lived: &rules.long_lived,
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        let &Self { title, head, base, is_from_fork, .. } = self;
        let is_long_lived =
            |branch: &str| self.long_lived.iter().any(|pattern| pattern.matches(branch));
        let goes_to_a_side_branch = !matches!(base, "" | "main" | "master");
        let names_an_original = || {
            self.has_backport_label
                || BACKPORT_WORD.is_match(title)
                || REPEATED_TITLE.is_match(title)
                || self.mentioned(false).next().is_some()
        };
        if REVERT_TITLE.is_match(title)
            || REVERT_BRANCH.is_match(head)
            || self.mentioned(true).next().is_some()
        {
            "revert"
        } else if BACKPORT_TITLE.is_match(title)
            || BACKPORT_BRANCH.is_match(head)
            || (goes_to_a_side_branch && names_an_original())
        {
            "backport"
        } else if !is_from_fork && head != base && is_long_lived(head) && is_long_lived(base) {
            "promotion"
        } else {
            "change"
        }
    }

    fn mentioned(&self, as_reverted: bool) -> impl Iterator<Item = Mark<'a>> + use<'a> {
        self.mentions.iter().filter_map(move |mention| match (mention, as_reverted) {
            (Mention::RevertsPull(number), true) | (Mention::BackportsPull(number), false) => {
                Some(Mark::Number(*number))
            }
            (Mention::RevertsCommit(commit), true) | (Mention::BackportsCommit(commit), false) => {
                Some(Mark::Text(commit))
            }
            _ => None,
        })
    }

    /// What a revert undoes, or a backport repeats. A title counts only where no number is given.
    pub(crate) fn targets(&self) -> Vec<Mark<'a>> {
        let number_in = |pattern: &Regex, text: &str| {
            let found = pattern.captures(text)?;
            found.iter().skip(1).flatten().next()?.as_str().parse().ok().map(Mark::Number)
        };
        let (mut targets, by_branch, rest) = match self.kind() {
            "revert" => {
                let rest = REVERT_TITLE.captures(self.title).and_then(|found| found.get(1));
                (
                    Vec::from_iter(self.mentioned(true)),
                    &REVERT_BRANCH,
                    rest.map(|rest| rest.as_str()),
                )
            }
            "backport" => {
                let rest = &self.title[TAGS.find(self.title).map_or(0, |tags| tags.end())..];
                (Vec::from_iter(self.mentioned(false)), &BACKPORT_NUMBER, Some(rest))
            }
            _ => return Vec::new(),
        };
        targets.extend(number_in(by_branch, self.head));
        if let Some(rest) =
            rest.filter(|_| !targets.iter().any(|mark| matches!(mark, Mark::Number(_))))
        {
            targets.push(match QUOTED.captures(rest).and_then(|quoted| quoted.get(2)) {
                Some(title) => Mark::Text(title.as_str()),
                None => number_in(&QUOTED, rest)
                    .or(number_in(&NUMBER, rest))
                    .unwrap_or(Mark::Text(rest)),
            });
        }
        targets.dedup();
        targets
    }
}

/// Its title and its commits, by which others may name it.
pub(crate) fn marks(timeline: &Timeline) -> impl Iterator<Item = Mark<'_>> {
    let own = [timeline.header.title.value.as_str()]
        .into_iter()
        .chain(timeline.code.merge_commit.as_deref());
    own.chain(timeline.commits()).map(Mark::Text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_and_branches_tell_the_kind() {
        let long_lived = ["main", "develop", "release/*"].map(WildMatch::new);
        for (title, head, base, kind) in [
            ("Revert \"Add a cache\"", "", "main", "revert"),
            ("revert(api): add a cache", "", "main", "revert"),
            ("[2.x] build: Revert the new linker", "", "2.x", "revert"),
            ("Undo it", "revert-12-cache", "main", "revert"),
            ("Let users revert a draft", "drafts", "main", "change"),
            ("Reverting is slow", "", "main", "change"),
            ("[Backport 2.x] Fix a leak", "", "2.x", "backport"),
            ("Fix a leak (backport #7)", "", "", "backport"),
            ("Automated cherry pick of #7", "", "release/1", "backport"),
            ("Fix a leak", "backport/7-to-2.x", "2.x", "backport"),
            ("[28.x] Further backports", "", "28.x", "backport"),
            ("[2.x] Fix a leak (#7)", "leak", "2.x", "backport"),
            ("[v2] Fix a leak (#7)", "leak", "main", "change"),
            ("[api] Fix a leak (#7)", "leak", "develop", "change"),
            ("Add a backport script", "script", "main", "change"),
            ("Release 4", "develop", "main", "promotion"),
            ("Release 4", "release/4", "main", "promotion"),
            ("Fix a typo", "main", "main", "change"),
            ("Fix a typo", "typo", "develop", "change"),
        ] {
            let signs = Signs { title, head, base, long_lived: &long_lived, ..Signs::default() };
            assert_eq!(signs.kind(), kind, "{title}");
        }
        let from_a_fork = Signs {
            head: "main",
            base: "develop",
            is_from_fork: true,
            long_lived: &long_lived,
            ..Signs::default()
        };
        assert_eq!(from_a_fork.kind(), "change");
    }

    #[test]
    fn a_target_is_named_by_number_by_title_or_by_commit() {
        use Mark::{Number, Text};
        let commit = "a1".repeat(20);
        let (reverts_commit, picked) = (
            format!("It broke.\n\nThis reverts commit {commit}."),
            format!("(cherry picked from commit {commit})"),
        );
        for (title, head, description, targets) in [
            ("Revert \"Add a cache\"", "revert-12-cache", "Reverts acme/api#12", &[Number(12)][..]),
            ("Revert \"Add a cache (#12)\"", "", "", &[Number(12)]),
            ("Revert \"Fix the crash in #3\"", "", "", &[Text("Fix the crash in #3")]),
            ("Revert \"Revert \"A\"\"", "", "", &[Text("Revert \"A\"")]),
            ("Revert #12 for now", "", "", &[Number(12)]),
            ("revert: feat: a cache", "", "", &[Text("feat: a cache")]),
            ("Undo the cache", "", &reverts_commit, &[Text(&commit)]),
            (
                "Undo the cache",
                "",
                "This PR reverts https://github.com/acme/api/pull/9",
                &[Number(9)],
            ),
            ("Follow up on #12", "", "We may revert #12.\nReverts other/repo#3", &[]),
            ("[Backport 2.x] Fix a leak", "", "", &[Text("Fix a leak")]),
            ("Fix a leak (backport #7)", "", "", &[Number(7)]),
            ("[2.x] Fix a leak (#7)", "", "", &[Number(7)]),
            ("Fix a leak", "backport/7-to-2.x", "", &[Number(7)]),
            ("Fix a leak", "mergify/bp/2.x/pr-7", "", &[Number(7)]),
            ("Two fixes", "", "- Backport of #7\n- Backports #8", &[Number(7), Number(8)]),
            ("[2.x] Fix a leak", "", &picked, &[Text(&commit), Text("Fix a leak")]),
        ] {
            let mentions = &mentions(description, Some("acme/api"));
            let signs = Signs { title, head, base: "2.x", mentions, ..Signs::default() };
            assert_eq!(signs.targets(), targets, "{title}");
        }
    }
}
