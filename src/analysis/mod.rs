//! Pure functions from one item's events to its facts, and the statistics of reports.

mod activity;
pub(crate) mod borrowed;
mod calendar;
pub(crate) mod causes;
pub(crate) mod checks;
mod comments;
mod drafts;
mod facts;
pub mod forecast;
mod holders;
mod landing;
pub(crate) mod like_for_like;
mod listed;
mod memberships;
mod merge_queue;
pub(crate) mod origins;
mod pushes;
mod requests;
mod rules;
mod stage_history;
pub mod stats;
pub mod survival;
mod terms;
mod threads;
mod timeline;
#[cfg(test)]
mod turn_tests;
mod verdicts;

pub use activity::Response;
pub use calendar::Calendar;
pub use facts::analyse;
#[cfg(test)]
pub(crate) use rules::ANALYSIS_VERSION;
pub(crate) use rules::{FACTS_VERSION, RepoRules};
pub use rules::{Participants, Rules};
pub use stage_history::{StageHistory, Stretch};
pub(crate) use terms::{HoursOwner, Terms};
pub use timeline::Timeline;

/// The name that a release gave it.
pub use Participants as Cast;
/// The name that a release gave it.
pub use StageHistory as Course;
