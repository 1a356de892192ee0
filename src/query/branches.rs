//! Names of branches, in which `*` stands for any text and `?` for any one character.
//!
//! There may be a head branch to test for each pull request, so each kind of name has its own test.

use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::FxHashSet;

const WILDCARDS: [char; 2] = ['*', '?'];
/// Beyond this many patterns, one regular expression is quicker than a test for each.
const MOST_STARRED: usize = 6;

#[derive(Default)]
pub(super) struct Branches {
    whole: FxHashSet<String>,
    /// For each pattern, the texts around its stars.
    starred: Vec<Vec<String>>,
    others: Option<Regex>,
}

impl Branches {
    pub(super) fn new(patterns: &[String]) -> Result<Self, regex::Error> {
        let (mut branches, mut others) = (Self::default(), Vec::new());
        for pattern in patterns {
            if !pattern.contains(WILDCARDS) {
                branches.whole.insert(pattern.clone());
            } else if !pattern.contains('?') && branches.starred.len() < MOST_STARRED {
                branches.starred.push(pattern.split('*').map(str::to_owned).collect());
            } else {
                others.push(String::from_iter(pattern.chars().map(expression)));
            }
        }
        if !others.is_empty() {
            let any = format!("^(?:{})$", others.join("|"));
            branches.others = Some(RegexBuilder::new(&any).dot_matches_new_line(true).build()?);
        }
        Ok(branches)
    }

    pub(super) fn fit(&self, branch: &str) -> bool {
        self.starred.iter().any(|texts| has_in_order(branch.as_bytes(), texts))
            || self.whole.contains(branch)
            || self.others.as_ref().is_some_and(|others| others.is_match(branch.as_bytes()))
    }
}

/// The first text must start the branch, and the last must end it.
fn has_in_order(branch: &[u8], texts: &[String]) -> bool {
    // Byte by byte, since a call to compare so few costs more than the comparison.
    let is =
        |bytes: &[u8], text: &String| (0..text.len()).all(|at| bytes[at] == text.as_bytes()[at]);
    let [start, inner @ .., end] = texts else { return false };
    let Some(spare) = branch.len().checked_sub(start.len() + end.len()) else { return false };
    let (mut rest, last) = branch[start.len()..].split_at(spare);
    if !is(branch, start) || !is(last, end) {
        return false;
    }
    for text in inner {
        while rest.len() >= text.len() && !is(rest, text) {
            rest = &rest[1..];
        }
        let Some(after) = rest.get(text.len()..) else { return false };
        rest = after;
    }
    true
}

fn expression(character: char) -> String {
    match character {
        '*' => "(?-u:.)*".to_owned(),
        '?' => ".".to_owned(),
        _ => regex::escape(&character.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use wildmatch::WildMatch;

    use super::*;

    #[test]
    fn every_kind_of_pattern_agrees_with_a_plain_wildcard_matcher() {
        let (mut rng, mut fitting) = (ChaCha8Rng::seed_from_u64(1), 0);
        let mut text = |letters: &[char]| {
            let length = rng.random_range(1..6);
            String::from_iter((0..length).map(|_| letters.choose(&mut rng).unwrap()))
        };
        for count in (1..=16).cycle().take(160) {
            let patterns =
                Vec::from_iter((0..count).map(|_| text(&['a', 'é', '.', '|', '*', '*', '?'])));
            let branches = Branches::new(&patterns).unwrap();
            for branch in Vec::from_iter((0..30).map(|_| text(&['a', 'A', 'é', '.', '|']))) {
                let fits = patterns.iter().find(|pattern| WildMatch::new(pattern).matches(&branch));
                assert_eq!(branches.fit(&branch), fits.is_some(), "{branch} in {patterns:?}");
                fitting += usize::from(fits.is_some());
            }
        }
        assert!((500..4300).contains(&fitting), "{fitting} of 4800 fit");
    }
}
