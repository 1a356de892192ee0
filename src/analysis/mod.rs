//! Pure functions from one item's events to its facts, and the statistics of reports.

mod activity;
pub(crate) mod ancestry;
pub(crate) mod borrowed;
mod bot_deeds;
mod calendar;
pub(crate) mod causes;
mod check_attempts;
pub(crate) mod checks;
mod comments;
mod drafts;
mod ending;
mod facts;
pub(crate) mod forecast;
mod holders;
mod item_facts;
mod landing;
pub(crate) mod like_for_like;
mod listed;
pub(crate) mod log_rank;
mod memberships;
mod merge_queue;
pub(crate) mod origins;
mod present;
mod pushes;
mod requests;
mod rules;
pub(crate) mod shipments;
mod stacks;
mod stage_history;
pub(crate) mod stall;
pub(crate) mod stats;
#[cfg(test)]
pub(crate) mod story;
pub(crate) mod survival;
mod terms;
mod threads;
mod timeline;
#[cfg(test)]
mod turn_tests;
mod values;
mod verdicts;

pub(crate) use activity::Response;
pub(crate) use calendar::Calendar;
pub(crate) use facts::analyse;
pub(crate) use item_facts::item_facts;
pub(crate) use rules::{FACTS_VERSION, Participants, Rules};
pub(crate) use stage_history::StageHistory;
pub(crate) use terms::{HoursOwner, Terms};
pub(crate) use timeline::Timeline;
