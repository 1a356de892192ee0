//! What a pull request is for, and which one a revert undoes. GitHub records neither, so both are
//! read from titles and branches.

use std::sync::LazyLock;

use regex::Regex;
use wildmatch::WildMatch;

use super::Subject;
use super::column::{Found, Value};
use crate::model::{Seen, stable_hash};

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
    NUMBER = r"(?:^|[\s(])#(\d{1,9})\b";
}

/// The branches of one pull request. One in a fork is never long-lived here.
#[derive(Default)]
struct Branches<'a> {
    head: &'a str,
    base: &'a str,
    is_from_fork: bool,
}

impl<'a> Branches<'a> {
    fn of(subject: &Subject<'a>) -> Self {
        let header = &subject.timeline.header;
        let name = |branch: &'a Option<Seen<String>>| branch.as_ref().map_or("", |it| &it.value);
        let is_from_fork = header.from_fork == Some(true);
        Self { head: name(&header.head), base: name(&header.base), is_from_fork }
    }
}

pub(super) fn kind(subject: &Subject<'_>, found: &mut Found<'_>) {
    if subject.is_pull() {
        let (title, long_lived) = (&subject.timeline.header.title, &subject.rules.long_lived);
        found.add(Value::text(kind_of(&title.value, &Branches::of(subject), long_lived)));
    }
}

fn kind_of(title: &str, branches: &Branches<'_>, long_lived: &[WildMatch]) -> &'static str {
    let &Branches { head, base, is_from_fork } = branches;
    let is_long_lived = |branch: &str| long_lived.iter().any(|pattern| pattern.matches(branch));
    let goes_to_a_side_branch = !matches!(base, "" | "main" | "master");
    if REVERT_TITLE.is_match(title) || REVERT_BRANCH.is_match(head) {
        "revert"
    } else if BACKPORT_TITLE.is_match(title)
        || BACKPORT_BRANCH.is_match(head)
        || (goes_to_a_side_branch && BACKPORT_WORD.is_match(title))
    {
        "backport"
    } else if !is_from_fork && head != base && is_long_lived(head) && is_long_lived(base) {
        "promotion"
    } else {
        "change"
    }
}

/// For a merged revert: the number of the pull request that it undoes, or else its title.
pub(super) fn revert_of(subject: &Subject<'_>, found: &mut Found<'_>) {
    let target = || target_of(&subject.timeline.header.title.value, Branches::of(subject).head);
    if let Some((at, target)) = subject.merged_at().and_then(|at| Some((at, target()?))) {
        found.add_at(target, at);
    }
}

fn target_of<'a>(title: &'a str, head: &str) -> Option<Value<'a>> {
    let number_in = |pattern: &Regex, text: &str| {
        pattern.captures(text)?.get(1)?.as_str().parse().ok().map(Value::Number)
    };
    number_in(&REVERT_BRANCH, head).or_else(|| {
        let rest = REVERT_TITLE.captures(title)?.get(1)?.as_str();
        match QUOTED.captures(rest).and_then(|quoted| quoted.get(2)) {
            Some(title) => Some(Value::text(title.as_str())),
            None => {
                number_in(&QUOTED, rest).or(number_in(&NUMBER, rest)).or(Some(Value::text(rest)))
            }
        }
    })
}

pub(super) fn title_hash(subject: &Subject<'_>, found: &mut Found<'_>) {
    if subject.merged_at().is_some() {
        found.add(hash_of(&subject.timeline.header.title.value));
    }
}

/// Forty bits tell one repository's titles apart, and keep the column small.
pub(super) fn hash_of(title: &str) -> Value<'static> {
    Value::Number((stable_hash(&[title.trim()]) >> 24) as i64)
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
            ("Add a backport script", "script", "main", "change"),
            ("Release 4", "develop", "main", "promotion"),
            ("Release 4", "release/4", "main", "promotion"),
            ("Fix a typo", "main", "main", "change"),
            ("Fix a typo", "typo", "develop", "change"),
        ] {
            let branches = Branches { head, base, is_from_fork: false };
            assert_eq!(kind_of(title, &branches, &long_lived), kind, "{title}");
        }
        let from_a_fork = Branches { head: "main", base: "develop", is_from_fork: true };
        assert_eq!(kind_of("Fix a typo", &from_a_fork, &long_lived), "change");
    }

    #[test]
    fn a_revert_names_its_target_by_number_or_by_title() {
        for (title, head, target) in [
            ("Revert \"Add a cache\"", "revert-12-cache", Some(Value::Number(12))),
            ("Revert \"Add a cache (#12)\"", "", Some(Value::Number(12))),
            ("Revert \"Fix the crash in #3\"", "", Some(Value::text("Fix the crash in #3"))),
            ("Revert \"Revert \"A\"\"", "", Some(Value::text("Revert \"A\""))),
            ("Revert #12 for now", "", Some(Value::Number(12))),
            ("revert: feat: a cache", "", Some(Value::text("feat: a cache"))),
            ("Follow up on #12", "", None),
        ] {
            assert_eq!(target_of(title, head), target, "{title}");
        }
    }
}
