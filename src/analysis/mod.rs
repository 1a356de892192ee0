//! Pure functions from one item's events to its facts, and the statistics of reports.

mod activity;
mod calendar;
mod course;
mod facts;
pub mod forecast;
mod requests;
mod rules;
pub mod stats;
mod stays;
pub mod survival;
mod timeline;

pub use activity::Response;
pub use calendar::Calendar;
pub use course::{Course, Stretch};
pub use facts::analyse;
pub use rules::{Cast, Rules};
pub use timeline::Timeline;
