//! Tells whether a dimension's value is one of those in a filter.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use super::branches::Branches;
use super::milestones::named_in;
use super::{Result, Scope};
use crate::model::dimensions::{Dimension, UNKNOWN, Value, Values};
use crate::model::{BadParam, PathPatterns};
use crate::snapshot::RepoFacts;

pub(super) enum Matcher {
    /// In lower case.
    Names(FxHashSet<String>),
    Branches(Branches),
    Paths(PathPatterns),
    /// Accounts, repositories or milestones.
    Ids(FxHashSet<Value<'static>>),
}

impl Matcher {
    pub(super) fn new(
        scope: &Scope,
        facts: &[Arc<RepoFacts>],
        dimension: &Dimension,
        values: &[String],
    ) -> Result<Self> {
        let lower = || values.iter().map(|value| value.to_lowercase());
        Ok(match dimension.values {
            Values::Fixed(_) | Values::Text => Self::Names(lower().collect()),
            Values::Owners => {
                Self::Names(lower().flat_map(|owner| [format!("@{owner}"), owner]).collect())
            }
            Values::Teams => Self::Names(scope.with_subteams(values).into_iter().collect()),
            Values::Paths => Self::Paths(PathPatterns::from_root(values)),
            Values::Branches => {
                let too_long = |_| BadParam::new(dimension.name, "the patterns are too long");
                Self::Branches(Branches::new(values).map_err(too_long)?)
            }
            Values::People => {
                let accounts =
                    scope.accounts().meant_by_any(values).into_iter().map(Value::Account);
                Self::Ids(
                    accounts
                        .chain(lower().filter(|name| name == UNKNOWN).map(|_| Value::Unknown))
                        .collect(),
                )
            }
            Values::Repositories => {
                let patterns = Vec::from_iter(lower().map(|name| WildMatch::new(&name)));
                let repos = scope
                    .visible
                    .values()
                    .filter(|repo| patterns.iter().any(|pattern| repo.fits(pattern)));
                Self::Ids(repos.map(|repo| Value::Repo(repo.id)).collect())
            }
            Values::Milestones => {
                let named = facts.iter().flat_map(|repo| {
                    named_in(repo, values).map(|number| Value::Milestone(repo.id, number))
                });
                Self::Ids(named.collect())
            }
        })
    }

    pub(super) fn matches(&self, value: Value<'_>) -> bool {
        match (self, value.as_str()) {
            (Self::Ids(ids), _) => ids.contains(&value),
            (_, None) => false,
            (Self::Names(names), Some(text))
                if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) =>
            {
                names.contains(text)
            }
            (Self::Names(names), Some(text)) => names.contains(&text.to_lowercase()),
            (Self::Branches(branches), Some(text)) => branches.fit(text),
            (Self::Paths(patterns), Some(text)) => patterns.fit(text),
        }
    }
}
