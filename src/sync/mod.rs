//! Keeps the store current with GitHub.
//!
//! Each repository is a job in Postgres. Whoever claims one works on it for a turn: what changed
//! first, then a stretch of older history. Records are stored before the progress that counts
//! them, and storing is idempotent, so a crash at any point only repeats a page.

mod code;
pub mod deliveries;
mod live;
mod once;
mod pass;
mod progress;
mod source;
pub mod status;
mod unread;
mod worker;

pub use live::Live;
pub(crate) use once::once_with;
pub use once::{Outcome, once};
pub use source::is_source;

use crate::sources::github::Error;

/// One line about a job's failure. It names the source unless every source would fail alike.
pub fn describe(source: &str, error: &anyhow::Error) -> String {
    match error.downcast_ref::<Error>() {
        Some(known) if known.is_general() => known.to_string(),
        Some(known @ Error::NotFound { .. }) => known.to_string(),
        _ => format!("{source}: {error:#}"),
    }
}
