//! What someone typed into the search field.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_WORD: usize = 40;
const MOST_WORDS: usize = 64;

/// A number, `owner/name#7`, `group/project!7`, or an address on a forge, in its API or on this server.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let address =
        r"(?:\w+://)?([^\s?#]+/[\w.-]+)/(?:pulls?|issues|-/merge_requests)/(\d{1,9})(?:[/?#.]\S*)?";
    let short = r"(?:([\w.:/-]+/[\w.-]+) ?[#!]|[#!]?)(\d{1,9})";
    Regex::new(&format!("^(?:{address}|{short})$")).expect("it is valid")
});

#[derive(Debug, PartialEq)]
pub(crate) enum Search {
    Number {
        /// It ends with the repository's name, before which a host and folders may stand.
        repo: Option<String>,
        number: i32,
    },
    /// Each must begin a word of the title.
    Words(Vec<String>),
}

impl Search {
    pub(crate) fn parse(text: &str) -> Self {
        let reference = REFERENCE.captures(text.trim()).and_then(|found| {
            let repo = found.get(1).or(found.get(3)).map(|name| name.as_str().to_owned());
            Some(Self::Number {
                repo,
                number: found.get(2).or(found.get(4))?.as_str().parse().ok()?,
            })
        });
        reference.unwrap_or_else(|| Self::Words(title_words(text)))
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
        let number = |repo: Option<&str>| Search::Number { repo: repo.map(Into::into), number: 12 };
        for text in ["12", " #12 ", "!12"] {
            assert_eq!(Search::parse(text), number(None), "{text}");
        }
        for (text, repo) in [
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
            assert_eq!(Search::parse(text), number(Some(repo)), "{text}");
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
        assert_eq!(Search::parse("12 tips"), Search::Words(vec!["12".into(), "tips".into()]));
    }
}
