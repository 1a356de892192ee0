//! Rules that leave pull requests out of the figures.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::Criterion;
use crate::model::dimensions::{self, TEAM};

/// Values by a dimension's parameter, as in a filter. A pull request that fits them all is excluded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Written>")]
pub struct Exclusion(BTreeMap<String, Vec<String>>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name in quotes, or a list of names")]
enum Written {
    One(String),
    Several(Vec<String>),
}

impl TryFrom<BTreeMap<String, Written>> for Exclusion {
    type Error = String;

    fn try_from(written: BTreeMap<String, Written>) -> Result<Self, String> {
        let mut rule = BTreeMap::new();
        for (parameter, values) in written {
            let values = match values {
                Written::One(value) => vec![value],
                Written::Several(values) => values,
            };
            let dimension = dimensions::named(parameter.strip_prefix("not_").unwrap_or(&parameter))
                .map_err(|names| format!("{parameter:?} is not a dimension: {names}"))?;
            let checked = values.iter().try_for_each(|value| dimension.check(value));
            checked.map_err(|cause| format!("{parameter}: {cause}"))?;
            if values.is_empty()
                || values.iter().any(|value| value.is_empty() || value.contains('\0'))
            {
                return Err(format!("{parameter} needs at least one value, and none may be empty"));
            }
            rule.insert(parameter, values);
        }
        if rule.is_empty() {
            return Err("an empty exclusion would leave out every pull request".to_owned());
        }
        Ok(Self(rule))
    }
}

impl Exclusion {
    pub(super) fn teams_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let is_team = |parameter: &str| parameter.trim_start_matches("not_") == TEAM.name;
        self.0.iter_mut().filter(move |(name, _)| is_team(name)).flat_map(|(_, teams)| teams)
    }

    pub(crate) fn criteria(&self) -> impl Iterator<Item = Criterion<'_>> {
        self.0.iter().filter_map(|(parameter, values)| {
            let negated = parameter.strip_prefix("not_");
            let dimension = dimensions::named(negated.unwrap_or(parameter)).ok()?;
            Some(Criterion { dimension, values, is_wanted: negated.is_none() })
        })
    }
}
