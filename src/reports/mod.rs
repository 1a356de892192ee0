//! A filter to one typed report, which is also the API's JSON.

pub(crate) mod ai;
pub(crate) mod areas;
pub mod bots;
pub(crate) mod changes;
pub(crate) mod checks;
pub(crate) mod compare;
mod forecasts;
mod markers;
pub mod merge;
pub mod milestone;
pub mod milestones;
pub(crate) mod newcomers;
mod privacy;
pub mod pull;
pub mod pull_code;
pub mod pulls;
pub mod queue;
pub mod releases;
pub mod reviewers;
pub mod standup;
mod suggestions;
mod summary;
mod view;
mod window;

pub use markers::Marker;
pub use summary::Summary;
pub(crate) use view::repos_behind;
pub use view::{Behind, Context, Data, Depth, Resolved, View};
pub use window::Bucket;
