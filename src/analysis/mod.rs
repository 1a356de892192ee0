//! Pure functions from one item's events to its facts, and the statistics of reports.

mod activity;
pub(crate) mod borrowed;
mod calendar;
pub(crate) mod causes;
pub(crate) mod checks;
mod comments;
mod course;
mod drafts;
mod facts;
pub mod forecast;
mod holders;
mod landing;
pub(crate) mod like_for_like;
mod listed;
mod merge_queue;
pub(crate) mod origins;
mod pushes;
mod requests;
mod rules;
pub mod stats;
mod stays;
pub mod survival;
mod terms;
mod threads;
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
pub(crate) use terms::{HoursOwner, Terms};
pub use timeline::Timeline;
