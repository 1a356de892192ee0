//! Pure functions from one item's events to its facts, and the statistics of reports.

mod activity;
mod calendar;
pub(crate) mod causes;
mod comments;
mod course;
mod drafts;
mod facts;
pub mod forecast;
mod holders;
mod landing;
mod listed;
mod pushes;
mod requests;
mod rules;
pub mod stats;
mod stays;
pub mod survival;
mod timeline;
#[cfg(test)]
mod turn_tests;
mod verdicts;

pub use activity::Response;
pub use calendar::Calendar;
pub use course::{Course, Stretch};
pub use facts::analyse;
#[cfg(test)]
pub(crate) use rules::ANALYSIS_VERSION;
pub use rules::{Cast, Rules};
pub(crate) use rules::{FACTS_VERSION, RepoRules};
pub use timeline::Timeline;
