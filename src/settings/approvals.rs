//! How many approvals a repository requires.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};

use super::Source;
use crate::model::patterns_covering;

/// Counts by `owner/name`, `owner/*` or `*`, in lower case. A bare number is read as `*`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct RequiredApprovals(BTreeMap<String, NonZeroU8>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number from 1 to 255, or a table of them by repository")]
enum Written {
    Everywhere(NonZeroU8),
    ByRepository(BTreeMap<String, NonZeroU8>),
}

impl TryFrom<Written> for RequiredApprovals {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let counts = match written {
            Written::Everywhere(count) => BTreeMap::from([("*".to_owned(), count)]),
            Written::ByRepository(counts) => counts,
        };
        match counts.keys().find(|name| *name != "*" && Source::named(name).is_none()) {
            Some(name) => Err(format!(
                "{name:?} is not a repository: write \"owner/name\", \"owner/*\" or \"*\""
            )),
            None => Ok(Self(counts.into_iter().map(|(k, n)| (k.to_lowercase(), n)).collect())),
        }
    }
}

impl RequiredApprovals {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn entry(&self, name: &str) -> Option<NonZeroU8> {
        self.0.get(name).copied()
    }

    /// The names whose entries differ from the other's. One may come twice.
    pub(crate) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        self.names().chain(other.names()).filter(|name| self.entry(name) != other.entry(name))
    }

    /// Makes one entry the same as the other's.
    pub(super) fn copy_entry(&mut self, other: &Self, name: &str) {
        self.0.remove(name);
        self.0.extend(other.entry(name).map(|count| (name.to_owned(), count)));
    }

    /// The most specific entry for a repository that has had these names, in lower case.
    pub(crate) fn of(&self, names: &[String]) -> Option<u32> {
        let owners = names.iter().flat_map(|name| patterns_covering(name));
        let mut keys = names.iter().cloned().chain(owners).chain(["*".to_owned()]);
        keys.find_map(|key| self.0.get(&key)).map(|count| count.get().into())
    }
}
