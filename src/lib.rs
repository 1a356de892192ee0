//! Turnaround: code-review metrics from GitHub pull requests.
//!
//! Data moves one way: [`sources`] → [`ingest`] → [`store`] → [`reports`] → [`charts`] → [`web`].

pub mod analysis;
pub mod backup;
pub mod charts;
pub mod cli;
mod demo;
pub mod digest;
mod dimensions;
mod doctor;
mod environment;
mod errors;
pub mod http;
pub mod import;
pub mod ingest;
mod jobs;
pub mod messages;
mod metrics;
pub mod model;
mod own_thread;
pub mod reports;
pub mod secrets;
pub mod settings;
pub mod sources;
pub mod store;
pub mod sync;
mod text;
pub mod web;
pub mod words;
