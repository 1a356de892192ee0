//! Reports, pages, charts and the API. Expected values are worked out from docs/metrics.md.

mod api;
mod bots;
mod cases;
mod charts;
mod digest;
pub mod expected;
mod filter;
mod history;
mod inbox;
mod limits_of_data;
mod links;
mod markup;
mod milestones;
mod packs;
mod pages;
mod pitfalls;
mod properties;
mod queue;
mod requests;
mod rules;
mod settings;
mod site;
mod turns;
