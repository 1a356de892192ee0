//! Turnaround: code-review metrics from pull requests and merge requests.
//!
//! The product is the binary, and no item of this library is promised. Each module may use only
//! those above it in this list, which a test checks.

#![warn(unreachable_pub)]

mod base;

mod model;

mod settings;

mod analysis;

mod store;

mod secrets;

mod sources;

mod jobs;

mod ingest;

mod backup;

mod import;

mod sync;

mod snapshot;

mod query;

mod reports;

mod words;

mod charts;

mod digest;

mod messages;

mod doctor;

mod web;

mod cli;

#[doc(hidden)]
pub mod testing;

pub use cli::main;
