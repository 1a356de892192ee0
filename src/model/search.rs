//! What someone typed into the search field.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_WORD: usize = 40;
const MOST_WORDS: usize = 64;

/// A pull request's address on a forge, in its API or on this server. Or its number, after a
/// repository's name, a mark or both: `7`, `#7`, `owner/name#7`, `group/project!7`, `name 7`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let address =
        r"(?:\w+://)?([^\s?#]+/[\w.-]+)/(?:pulls?|issues|-/merge_requests)/(\d{1,9})(?:[/?#.]\S*)?";
    let short = r"(?:([\w.:/-]+)(?: ?[#!]| )|([#!]))?(\d{1,9})";
    Regex::new(&format!("^(?:{address}|{short})$")).expect("it is valid")
});

/// What stands before a number without naming a repository.
const NOT_REPOS: [&str; 3] = ["pr", "mr", "pull"];

/// A pull request is found if it fits either part, since `340` may mean its number or "BIP-340".
#[derive(Debug, PartialEq)]
pub(crate) struct Search {
    pub reference: Option<Reference>,
    /// Each must begin a word of the title. There are none where the text can only be a reference.
    pub words: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Reference {
    /// It ends with the repository's name, before which its owner, a host and folders may stand.
    pub repo: Option<String>,
    pub number: i32,
}

impl Search {
    pub(crate) fn parse(text: &str) -> Self {
        let found = REFERENCE.captures(text.trim());
        let reference = found.as_ref().and_then(|found| {
            let repo = found.get(1).or(found.get(3)).map(|name| name.as_str().to_owned());
            Some(Reference {
                repo: repo.filter(|name| !NOT_REPOS.contains(&&*name.to_lowercase())),
                number: found.get(2).or(found.get(5))?.as_str().parse().ok()?,
            })
        });
        let is_certain = found.is_some_and(|found| text.contains('/') || found.get(4).is_some());
        Self { reference, words: if is_certain { Vec::new() } else { title_words(text) } }
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}#{}", self.repo.as_deref().unwrap_or_default(), self.number)
    }
}

/// Tests titles for the words of a search.
pub(crate) struct TitleWords(Vec<(String, Regex)>);

impl TitleWords {
    pub(crate) fn new(words: Vec<String>) -> Self {
        let anywhere = |word: String| {
            // A word has only letters and digits, and few enough.
            let pattern = Regex::new(&format!("(?i){word}")).expect("it is valid");
            (word, pattern)
        };
        Self(words.into_iter().map(anywhere).collect())
    }

    pub(crate) fn fit(&self, title: &str) -> bool {
        // Splitting a title is slow, so it is done only where all the words stand somewhere in it.
        if self.0.is_empty() || !self.0.iter().all(|(_, anywhere)| anywhere.is_match(title)) {
            return false;
        }
        let own = title_words(title);
        self.0.iter().all(|(word, _)| own.iter().any(|own| own.starts_with(word)))
    }
}

/// Runs of letters and digits, in lower case. Chinese and Japanese put no spaces between words, so
/// each of their characters counts as one.
fn title_words(title: &str) -> Vec<String> {
    let stands_alone = |character: char| ('\u{3040}'..='\u{9fff}').contains(&character);
    let (mut words, mut is_within) = (Vec::<String>::new(), false);
    for character in title.chars().flat_map(char::to_lowercase) {
        match words.last_mut() {
            _ if !character.is_alphanumeric() => {}
            Some(word) if is_within && !stands_alone(character) => {
                word.extend((word.len() < LONGEST_WORD).then_some(character));
            }
            _ => words.push(character.into()),
        }
        is_within = character.is_alphanumeric() && !stands_alone(character);
    }
    words.truncate(MOST_WORDS);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_request_can_be_named_in_many_ways() {
        let number =
            |repo: Option<&str>| Some(Reference { repo: repo.map(Into::into), number: 12 });
        for text in ["12", " #12 ", "!12", "PR 12", "mr !12"] {
            assert_eq!(Search::parse(text).reference, number(None), "{text}");
        }
        for (text, repo) in [
            ("gui#12", "gui"),
            ("gui 12", "gui"),
            ("acme/api.rs#12", "acme/api.rs"),
            ("acme/platform/web!12", "acme/platform/web"),
            ("https://github.com/acme/api.rs/pull/12", "github.com/acme/api.rs"),
            ("github.com/acme/api.rs/pull/12/files#diff-1", "github.com/acme/api.rs"),
            ("https://api.github.com/repos/acme/api/pulls/12", "api.github.com/repos/acme/api"),
            (
                "http://localhost:8080/repos/acme/api/pulls/12?range=all",
                "localhost:8080/repos/acme/api",
            ),
            ("https://lab.test/a/b/c/-/merge_requests/12/diffs", "lab.test/a/b/c"),
        ] {
            assert_eq!(Search::parse(text).reference, number(Some(repo)), "{text}");
        }
    }

    #[test]
    fn words_lose_their_case_and_punctuation() {
        assert_eq!(
            title_words("fix(API): don't_panic 2× Über 修复x"),
            ["fix", "api", "don", "t", "panic", "2", "über", "修", "复", "x"]
        );
        let finds = |typed| TitleWords::new(title_words(typed)).fit("Für 修复 don't_panic");
        assert_eq!(
            ["FÜ pan", "复", "ür", "für fix", ""].map(finds),
            [true, true, false, false, false]
        );
        let words = |text| Search::parse(text).words.join(" ");
        assert_eq!(["12 tips", "12", "#12", "a/b#12"].map(words), ["12 tips", "12", "", ""]);
    }
}
