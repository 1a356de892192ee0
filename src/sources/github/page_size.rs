//! How many pull requests to ask for at once.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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

    /// The lengths of the lists inside each item.
    pub(super) fn variables(self) -> Value {
        let (inner, threads) = if self.0 > 1 { (100, 20) } else { (25, 5) };
        json!({ "inner": inner, "threads": threads })
    }

    /// After a query for `asked` items failed.
    pub(super) fn halve(&mut self, asked: usize) {
        self.0 = (asked / 2).max(1);
    }

    pub(super) fn grow(&mut self, took: Duration) {
        self.0 = (self.0 + usize::from(took < QUICK)).min(LARGEST);
    }
}
