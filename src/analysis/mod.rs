//! Pure functions from one item's events to its facts, and the statistics of reports.

mod activity;
mod calendar;
mod course;
mod facts;
mod requests;
mod rules;
mod stays;
mod timeline;

pub use calendar::{Calendar, start_of_day};
pub use course::{Course, Stretch};
pub use facts::analyse;
pub use rules::{Cast, Rules};
pub use timeline::Timeline;
