//! Tokens, keys and secret addresses, by the names of their environment variables.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::settings::variable;

/// It has no `Debug`, so it cannot slip into a log.
#[derive(Clone, Default)]
pub struct Secrets {
    /// In place of the environment.
    given: Option<Arc<BTreeMap<String, String>>>,
}

impl Secrets {
    pub fn from_env() -> Self {
        Self::default()
    }

    /// These, whatever the environment holds.
    pub fn only<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let owned = pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
        Self { given: Some(Arc::new(owned.collect())) }
    }

    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.given.as_ref().map_or_else(|| variable(name), |given| given.get(name).cloned())
    }
}
