//! Keeps the store current with the forges.
//!
//! Each repository is a job in Postgres. Whoever claims one works on it for a turn: what changed
//! first, then a stretch of older history. Records are stored before the progress that counts
//! them, and storing is idempotent, so a crash at any point only repeats a page.
//!
//! A server does not ask each repository what changed. It surveys many in one request, and gives a
//! turn only to those that need one. Old history waits until the budget has points to spare.

pub(crate) mod deliveries;
mod files_and_checks;
mod live;
mod once;
mod pass;
mod poller;
mod progress;
mod shipments;
mod source;
pub(crate) mod status;
mod survey;
mod unread;
mod watch;
mod worker;

pub(crate) use live::Live;
pub use live::Stepped;
pub(crate) use once::{Outcome, once_with};
pub(crate) use source::{Plan, normalise};

use crate::sources::forge::{Error, Trouble};

/// One line about a job's failure. It names the source unless every source would fail alike.
pub(crate) fn describe(source: &str, error: &anyhow::Error) -> String {
    match error.downcast_ref::<Error>() {
        Some(known) if known.is_general() || known.trouble == Trouble::NotFound => {
            known.to_string()
        }
        _ => format!("{source}: {error:#}"),
    }
}
