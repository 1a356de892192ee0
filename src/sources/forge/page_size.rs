//! How many pull requests to ask for at once.

use std::time::Duration;

use serde::{Deserialize, Serialize};

const LARGEST: usize = 50;
/// GitHub gives up after 10 seconds, and its speed varies.
const QUICK: Duration = Duration::from_secs(3);

/// A failure halves it, and each quick answer adds one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct PageSize(usize);

impl Default for PageSize {
    fn default() -> Self {
        Self(25)
    }
}

impl PageSize {
    pub(crate) const ONE: Self = Self(1);
    pub(crate) const LARGEST: Self = Self(LARGEST);

    pub(crate) fn get(self) -> usize {
        self.0.max(1)
    }

    /// After a query for `asked` items failed.
    pub(in crate::sources) fn halve(&mut self, asked: usize) {
        self.0 = (asked / 2).max(1);
    }

    pub(in crate::sources) fn grow(&mut self, took: Duration) {
        self.0 = (self.0 + usize::from(took < QUICK)).min(LARGEST);
    }
}
