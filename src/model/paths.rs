//! Patterns of paths: in CODEOWNERS, in the settings and in the filter.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use globset::{GlobBuilder, GlobSet};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// GitHub ignores a larger CODEOWNERS file.
pub(crate) const LARGEST_CODE_OWNERS: usize = 3_000_000;

/// Patterns as CODEOWNERS has them. One with no slash but at its end fits at any depth, a folder
/// stands for all that is in it, and brackets and braces mean themselves.
#[derive(Debug, Default)]
pub(crate) struct PathPatterns {
    globs: GlobSet,
}

impl PathPatterns {
    /// A pattern that makes no sense fits nothing.
    pub(crate) fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut globs = GlobSet::builder();
        for pattern in patterns {
            for glob in globs_of(pattern.as_ref()) {
                let mut builder = GlobBuilder::new(&glob);
                if let Ok(glob) = builder.literal_separator(true).backslash_escape(true).build() {
                    globs.add(glob);
                }
            }
        }
        Self { globs: globs.build().unwrap_or_default() }
    }

    /// Each is taken from the repository's root.
    pub(crate) fn from_root(patterns: &[String]) -> Self {
        Self::new(patterns.iter().map(|pattern| {
            format!("/{}", pattern.trim_start_matches("./").trim_start_matches('/'))
        }))
    }

    pub(crate) fn fit(&self, path: &str) -> bool {
        self.globs.is_match(path)
    }
}

/// Each character, and whether a backslash escapes it.
fn with_escapes(pattern: &str) -> impl Iterator<Item = (char, bool)> {
    pattern.chars().scan(false, |escapes_next, character| {
        let is_escaped = *escapes_next;
        *escapes_next = character == '\\' && !is_escaped;
        Some((character, is_escaped))
    })
}

fn globs_of(pattern: &str) -> Vec<String> {
    let (is_folder, inner) = (pattern.ends_with('/'), pattern.trim_end_matches('/'));
    let mut escaped = String::new();
    for (character, is_escaped) in with_escapes(inner.trim_start_matches('/')) {
        escaped.extend((!is_escaped && "[]{}".contains(character)).then_some('\\'));
        escaped.push(character);
    }
    let glob = match () {
        () if escaped.is_empty() => return Vec::from_iter(is_folder.then(|| "**".to_owned())),
        () if inner.contains('/') => escaped,
        () => format!("**/{escaped}"),
    };
    // `docs/*` takes one level only.
    let inside = (is_folder || !inner.ends_with("/*")).then(|| format!("{glob}/**"));
    inside.into_iter().chain((!is_folder).then_some(glob)).collect()
}

/// A line of CODEOWNERS. Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Default, Serialize, Deserialize)]
pub struct OwnerRule {
    pub pattern: String,
    /// Each is `@login`, `@owner/team` or an email address, in lower case.
    pub owners: Vec<String>,
    /// A file has the owners of the last line that fits it in each section.
    #[serde(default, skip_serializing_if = "is_default")]
    pub section: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fits: Fits,
}

/// Which files a rule's pattern stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fits {
    #[default]
    Glob,
    /// Those whose whole path a regular expression matches.
    Expression,
    AllButExpression,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A rule's pattern, ready to be tried.
#[derive(Debug)]
enum Compiled {
    Glob(PathPatterns),
    /// `None` if it makes no sense, and then it fits nothing.
    Expression(Option<Regex>),
}

impl OwnerRule {
    /// The rules of a CODEOWNERS file, and the numbers of the lines that GitHub skips as broken.
    pub(crate) fn parse_all(text: &str) -> (Vec<Self>, Vec<usize>) {
        let (mut rules, mut broken) = (Vec::new(), Vec::new());
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        for (number, line) in (1..).zip(lines) {
            // A space in a path is written with a backslash.
            let line = line.replace('\0', "").replace("\\ ", "\0");
            let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
            let Some(pattern) = words.next().map(|word| word.replace('\0', " ")) else { continue };
            let owners = Vec::from_iter(words.map(str::to_lowercase));
            let has_range = with_escapes(&pattern).any(|found| matches!(found, ('[' | ']', false)));
            let is_unsupported = pattern.starts_with('!') || has_range || pattern.contains("***");
            match !is_unsupported
                && owners.iter().all(|owner| is_owner(owner) && owner.matches('/').count() < 2)
            {
                true => rules.push(Self { pattern, owners, ..Self::default() }),
                false => broken.push(number),
            }
        }
        (rules, broken)
    }
}

pub(crate) fn is_owner(word: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty()
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.+".contains(letter))
    };
    match word.split_once('@') {
        Some(("", account)) => account.split('/').all(is_name),
        Some((mailbox, domain)) => is_name(mailbox) && is_name(domain) && domain.contains('.'),
        None => false,
    }
}

/// One set of thousands of wildcards is slow to match. So each rule is filed under a piece of text
/// that a path must contain, and only the rules whose piece is found are tried.
#[derive(Debug)]
pub(crate) struct CodeOwners {
    /// Each with its pattern, which is compiled when it is first tried.
    rules: Vec<(OwnerRule, OnceLock<Compiled>)>,
    sections: usize,
    /// `None` if it could not be built, and then every rule is tried.
    pieces: Option<AhoCorasick>,
    /// The places of the rules that are filed under each piece.
    filed: Vec<Vec<usize>>,
}

impl CodeOwners {
    pub(crate) fn new(rules: Vec<OwnerRule>) -> Self {
        fn pieces_of(rule: &OwnerRule) -> impl Iterator<Item = &str> {
            let pieces = rule.pattern.split(['*', '?', '/', '\\']);
            pieces.filter(|piece| !piece.is_empty() && rule.fits == Fits::Glob)
        }
        let mut uses = HashMap::<_, usize>::new();
        rules.iter().flat_map(pieces_of).for_each(|piece| *uses.entry(piece).or_default() += 1);
        let mut by_piece = HashMap::<_, Vec<_>>::new();
        for (place, rule) in rules.iter().enumerate() {
            // The empty piece, for a pattern that is all wildcards, is in every path.
            let rarest = pieces_of(rule).min_by_key(|piece| (uses[piece], Reverse(piece.len())));
            by_piece.entry(rarest.unwrap_or_default()).or_default().push(place);
        }
        let (pieces, filed): (Vec<_>, _) = by_piece.into_iter().unzip();
        let pieces = AhoCorasick::new(pieces).ok();
        let sections = BTreeSet::from_iter(rules.iter().map(|rule| rule.section)).len();
        let rules = rules.into_iter().map(|rule| (rule, OnceLock::new())).collect();
        Self { rules, sections, pieces, filed }
    }

    /// In each section, the last line that fits decides.
    pub(crate) fn of(&self, path: &str) -> Vec<&str> {
        let (mut decided, mut owners) = (BTreeSet::new(), Vec::new());
        for (rule, compiled) in
            self.candidates(path).into_iter().rev().map(|place| &self.rules[place])
        {
            let compile = || match rule.fits {
                Fits::Glob => Compiled::Glob(PathPatterns::new([&rule.pattern])),
                _ => Compiled::Expression(Regex::new(&format!("^{}$", rule.pattern)).ok()),
            };
            let fits = || match compiled.get_or_init(compile) {
                Compiled::Glob(patterns) => patterns.fit(path),
                Compiled::Expression(expression) => expression.as_ref().is_some_and(|expression| {
                    expression.is_match(path) == (rule.fits == Fits::Expression)
                }),
            };
            if !decided.contains(&rule.section) && fits() {
                decided.insert(rule.section);
                owners.extend(rule.owners.iter().map(String::as_str));
                if decided.len() == self.sections {
                    break;
                }
            }
        }
        if self.sections > 1 {
            owners.sort_unstable();
            owners.dedup();
        }
        owners
    }

    /// The places of the rules that may fit, in order.
    fn candidates(&self, path: &str) -> Vec<usize> {
        let Some(pieces) = &self.pieces else { return (0..self.rules.len()).collect() };
        let found =
            BTreeSet::from_iter(pieces.find_overlapping_iter(path).map(|found| found.pattern()));
        let mut places = Vec::from_iter(
            found.into_iter().flat_map(|piece| &self.filed[piece.as_usize()]).copied(),
        );
        places.sort_unstable();
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_sound_line_decides() {
        let (rules, broken) = OwnerRule::parse_all(
            "# Everything\r\n* @All\n*.js @acme/web # scripts\n/docs/* ed@example.com\nlogs/ @ops\n\
             /apps/github\n!*.js @nobody\n[ab].rs @nobody\n*.rs nobody\n/my\\ notes @bo",
        );
        assert_eq!(broken, [7, 8, 9]);
        let owners = CodeOwners::new(rules);
        for (path, expected) in [
            ("a.rs", "@all"),
            ("src/A.JS", "@all"),
            ("src/a.js", "@acme/web"),
            ("docs/a.js", "ed@example.com"),
            ("docs/more/a.md", "@all"),
            ("src/docs/a.md", "@all"),
            ("deep/logs/x/a.js", "@ops"),
            ("logs", "@all"),
            ("apps/github/a.js", ""),
            ("my notes/a", "@bo"),
        ] {
            assert_eq!(owners.of(path).join(" "), expected, "{path}");
        }
    }

    #[test]
    fn escaped_brackets_mean_themselves() {
        let (rules, broken) =
            OwnerRule::parse_all("* @all\n/app/\\[id\\]/ @wendy\n/app/[slug]/ @nobody");
        assert_eq!(broken, [3]);
        let owners = CodeOwners::new(rules);
        assert_eq!(owners.of("app/[id]/page.tsx"), ["@wendy"]);
        assert_eq!(owners.of("app/i/page.tsx"), ["@all"]);
    }

    #[test]
    fn a_path_is_tried_against_few_of_many_wildcard_rules() {
        let lines = (0..5000).map(|n| format!("**/generated/*-{n}-*/**/*.rs @team{n}\n"));
        let owners = CodeOwners::new(
            OwnerRule::parse_all(&format!("* @all\n{}", String::from_iter(lines))).0,
        );
        for n in (0..5000).step_by(100) {
            let path = format!("src/generated/api-{n}-v2/deep/client.rs");
            assert_eq!(owners.of(&path), [format!("@team{n}")]);
            assert_eq!(owners.candidates(&path), [0, n + 1]);
        }
        assert_eq!(owners.of("src/generated/api-7-v2/notes.md"), ["@all"]);
    }

    #[test]
    fn a_filter_takes_a_file_a_folder_or_a_glob_from_the_root() {
        let paths = ["a.md", "src/a.md", "src/b/c.rs", "srcs/d", "app/[id]/e"];
        for (pattern, expected) in [
            ("src", "src/a.md src/b/c.rs"),
            ("./src/b/", "src/b/c.rs"),
            ("*.md", "a.md"),
            ("**/*.md", "a.md src/a.md"),
            ("src/*", "src/a.md"),
            ("app/[id]", "app/[id]/e"),
            ("a\\", ""),
        ] {
            let patterns = PathPatterns::from_root(&[pattern.to_owned()]);
            let found = Vec::from_iter(paths.into_iter().filter(|path| patterns.fit(path)));
            assert_eq!(found.join(" "), expected, "{pattern}");
        }
    }
}
