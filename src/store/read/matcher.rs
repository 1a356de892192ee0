//! Tells whether a dimension's value is one of those in a filter.

use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use super::branches::Branches;
use super::sql::Binds;
use super::{Reader, Result};
use crate::dimensions::{Dimension, Value, Values};
use crate::model::{ActorId, BadParam, ItemKey, PathPatterns, RepoId};

pub(super) enum Matcher {
    /// In lower case.
    Names(FxHashSet<String>),
    Branches(Branches),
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
            Values::Branches => {
                let too_long = |_| BadParam::new(dimension.name, "the patterns are too long");
                Self::Branches(Branches::new(values).map_err(too_long)?)
            }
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
            Self::Branches(branches) => branches.fit(text),
            Self::Paths(patterns) => patterns.fit(text),
            Self::Accounts(_) | Self::Repos(_) | Self::Milestones(_) => false,
        }
    }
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
