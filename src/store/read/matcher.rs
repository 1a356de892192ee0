//! Tells whether a dimension's value is one of those in a filter.

use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use super::sql::Binds;
use super::{Reader, Result};
use crate::dimensions::{Dimension, Value, Values};
use crate::model::{ActorId, BadParam, ItemKey, PathPatterns, RepoId};

pub(super) enum Matcher {
    /// In lower case.
    Names(FxHashSet<String>),
    Branches(FxHashSet<String>),
    /// One expression for all, since there may be a branch to test for each pull request.
    BranchPatterns(Regex),
    Paths(PathPatterns),
    Accounts(FxHashSet<ActorId>),
    Repos(FxHashSet<RepoId>),
    Milestones(FxHashSet<ItemKey>),
}

impl Matcher {
    /// For a dimension whose values need nothing looked up.
    pub fn of_texts(dimension: &Dimension, values: &[String]) -> Result<Self> {
        let lower = || values.iter().map(|value| value.to_lowercase());
        Ok(match dimension.values {
            Values::Owners => Self::Names(lower().flat_map(|it| [format!("@{it}"), it]).collect()),
            Values::Paths => Self::Paths(PathPatterns::from_root(values)),
            Values::Branches if values.iter().any(|it| it.contains(['*', '?'])) => {
                let too_long = |_| BadParam::new(dimension.name, "the patterns are too long");
                Self::BranchPatterns(any_of(values).map_err(too_long)?)
            }
            Values::Branches => Self::Branches(values.iter().cloned().collect()),
            _ => Self::Names(lower().collect()),
        })
    }

    pub fn matches(&self, repo: RepoId, value: &Value<'_>) -> bool {
        match (self, value) {
            (Self::Accounts(ids), Value::Account(id)) => ids.contains(id),
            (Self::Repos(ids), _) => ids.contains(&repo),
            (Self::Milestones(keys), Value::Titled(number, _)) => keys.contains(&(repo, *number)),
            _ => value.as_str().is_some_and(|text| self.matches_text(text)),
        }
    }

    pub fn matches_text(&self, text: &str) -> bool {
        match self {
            Self::Names(names)
                if text.bytes().all(|it| it.is_ascii() && !it.is_ascii_uppercase()) =>
            {
                names.contains(text)
            }
            Self::Names(names) => names.contains(&text.to_lowercase()),
            Self::Branches(names) => names.contains(text),
            Self::BranchPatterns(patterns) => patterns.is_match(text.as_bytes()),
            Self::Paths(patterns) => patterns.fit(text),
            Self::Accounts(_) | Self::Repos(_) | Self::Milestones(_) => false,
        }
    }
}

/// `*` stands for any text, and `?` for any one character.
fn any_of(patterns: &[String]) -> std::result::Result<Regex, regex::Error> {
    let piece = |character: char| match character {
        '*' => "(?-u:.)*".to_owned(),
        '?' => ".".to_owned(),
        _ => regex::escape(&character.to_string()),
    };
    let choices =
        Vec::from_iter(patterns.iter().map(|it| String::from_iter(it.chars().map(piece))));
    RegexBuilder::new(&format!("^(?:{})$", choices.join("|"))).dot_matches_new_line(true).build()
}

impl Reader {
    pub(super) async fn matcher(
        &mut self,
        dimension: &Dimension,
        values: &[String],
    ) -> Result<Matcher> {
        Ok(match dimension.values {
            Values::Fixed(_) | Values::Text | Values::Owners | Values::Paths | Values::Branches => {
                Matcher::of_texts(dimension, values)?
            }
            Values::Teams => Matcher::Names(self.with_subteams(values).into_iter().collect()),
            Values::People => {
                Matcher::Accounts(self.accounts_named(values).await?.into_iter().collect())
            }
            Values::Repositories => {
                let patterns =
                    Vec::from_iter(values.iter().map(|name| WildMatch::new(&name.to_lowercase())));
                let fits = |name: &String| patterns.iter().any(|pattern| pattern.matches(name));
                let repos = self.visible.values().filter(|repo| repo.names.iter().any(fits));
                Matcher::Repos(repos.map(|repo| repo.id).collect())
            }
            Values::Milestones => {
                let mut binds = Binds::default();
                let sql = format!(
                    "SELECT repo_id, number FROM {} m",
                    self.milestones_named(values, &[], &mut binds)
                );
                Matcher::Milestones(self.all(sql, binds).await?.into_iter().collect())
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dimensions::BASE;

    #[test]
    fn only_a_star_and_a_question_mark_are_special_in_a_branch() {
        let patterns = ["v1.?", "a|b", "(c++)/*", "*-é"].map(String::from);
        let matcher = Matcher::of_texts(&BASE, &patterns).unwrap();
        for branch in ["v1.0", "v1.é", "a|b", "(c++)/", "(c++)/x/ü", "-é"] {
            assert!(matcher.matches_text(branch), "{branch}");
        }
        for branch in ["v1.", "v1.10", "v1x0", "xv1.0", "a", "cc/x", "x-éa", "V1.0"] {
            assert!(!matcher.matches_text(branch), "{branch}");
        }
    }
}
