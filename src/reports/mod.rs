//! A filter to one typed report, which is also the API's JSON.

pub mod bots;
pub mod merge;
pub mod milestone;
pub mod milestones;
pub mod pull;
pub mod pulls;
pub mod queue;
pub mod reviewers;
pub mod standup;
mod summary;
mod view;
mod window;

pub use summary::Summary;
pub(crate) use view::repos_behind;
pub use view::{Behind, Context, Data, Depth, Resolved, View};
pub use window::Bucket;
