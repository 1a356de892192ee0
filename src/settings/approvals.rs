//! How many approvals a repository requires.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};

use super::Source;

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
    /// The most specific entry for a repository that has had these names, in lower case.
    pub(crate) fn of(&self, names: &[String]) -> Option<u32> {
        let owners = names.iter().filter_map(|name| Some(format!("{}/*", name.split_once('/')?.0)));
        let mut keys = names.iter().cloned().chain(owners).chain(["*".to_owned()]);
        keys.find_map(|key| self.0.get(&key)).map(|count| count.get().into())
    }
}
