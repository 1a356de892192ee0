//! Reports, pages, charts and the API. Expected values are worked out from docs/metrics.md.

mod api;
mod bots;
mod charts;
mod digest;
pub mod expected;
mod filter;
mod history;
mod links;
mod markup;
mod milestones;
mod packs;
mod pages;
mod pitfalls;
mod properties;
mod queue;
mod settings;
mod site;
mod turns;
