//! Reports, pages, charts and the API. Expected values are worked out from docs/metrics.md.

mod api;
mod bots;
pub mod expected;
mod filter;
mod history;
mod milestones;
mod pitfalls;
mod properties;
mod queue;
mod settings;
mod site;
mod turns;
