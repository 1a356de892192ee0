//! Patterns of paths: in CODEOWNERS, in the settings and in the filter.

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};

/// GitHub ignores a larger CODEOWNERS file.
pub(crate) const LARGEST_CODE_OWNERS: usize = 3_000_000;

/// Patterns as CODEOWNERS has them. One with no slash but at its end fits at any depth, a folder
/// stands for all that is in it, and brackets and braces mean themselves.
#[derive(Debug, Default)]
pub(crate) struct PathPatterns {
    globs: GlobSet,
    /// The place of the pattern that each glob came from.
    places: Vec<usize>,
}

impl PathPatterns {
    /// A pattern that makes no sense fits nothing.
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let (mut globs, mut places) = (GlobSet::builder(), Vec::new());
        for (place, pattern) in patterns.into_iter().enumerate() {
            for glob in globs_of(pattern.as_ref()) {
                let mut builder = GlobBuilder::new(&glob);
                if let Ok(glob) = builder.literal_separator(true).backslash_escape(true).build() {
                    globs.add(glob);
                    places.push(place);
                }
            }
        }
        Self { globs: globs.build().unwrap_or_default(), places }
    }

    /// Each is taken from the repository's root.
    pub fn from_root(patterns: &[String]) -> Self {
        Self::new(
            patterns
                .iter()
                .map(|it| format!("/{}", it.trim_start_matches("./").trim_start_matches('/'))),
        )
    }

    pub fn fit(&self, path: &str) -> bool {
        self.globs.is_match(path)
    }

    /// The places of the patterns that fit, in order and perhaps with repeats.
    pub fn fitting(&self, path: &str) -> impl Iterator<Item = usize> {
        self.globs.matches(path).into_iter().map(|glob| self.places[glob])
    }
}

fn globs_of(pattern: &str) -> Vec<String> {
    let (is_folder, inner) = (pattern.ends_with('/'), pattern.trim_end_matches('/'));
    let escaped = String::from_iter(inner.trim_start_matches('/').chars().flat_map(|it| {
        matches!(it, '[' | ']' | '{' | '}').then_some('\\').into_iter().chain([it])
    }));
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
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OwnerRule {
    pub pattern: String,
    /// Each is `@login`, `@owner/team` or an email address, in lower case.
    pub owners: Vec<String>,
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
            let is_unsupported =
                pattern.starts_with('!') || pattern.contains(['[', ']']) || pattern.contains("***");
            match !is_unsupported && owners.iter().all(|owner| is_owner(owner)) {
                true => rules.push(Self { pattern, owners }),
                false => broken.push(number),
            }
        }
        (rules, broken)
    }
}

fn is_owner(word: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.+".contains(it))
    };
    match word.split_once('@') {
        Some(("", account)) => account.splitn(2, '/').all(is_name),
        Some((mailbox, domain)) => is_name(mailbox) && is_name(domain) && domain.contains('.'),
        None => false,
    }
}

#[derive(Debug)]
pub(crate) struct CodeOwners {
    rules: Vec<OwnerRule>,
    patterns: PathPatterns,
}

impl CodeOwners {
    pub fn new(rules: Vec<OwnerRule>) -> Self {
        Self { patterns: PathPatterns::new(rules.iter().map(|rule| &rule.pattern)), rules }
    }

    /// The last line that fits decides.
    pub fn of(&self, path: &str) -> &[String] {
        self.patterns.fitting(path).max().map_or(&[], |place| &self.rules[place].owners)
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
