//! A filter to one typed report, which is also the API's JSON.

pub(crate) mod agreements;
pub(crate) mod ai;
pub(crate) mod areas;
pub(crate) mod bots;
pub(crate) mod changes;
pub(crate) mod checks;
pub(crate) mod compare;
pub(crate) mod delivery;
pub(crate) mod findings;
mod forecasts;
mod markers;
pub(crate) mod merge;
pub(crate) mod milestone;
pub(crate) mod milestones;
pub(crate) mod newcomers;
mod outsized;
mod periods;
mod privacy;
pub(crate) mod pull;
pub(crate) mod pull_code;
pub(crate) mod pulls;
pub(crate) mod queue;
pub(crate) mod releases;
pub(crate) mod retro;
pub(crate) mod reviewers;
pub(crate) mod shipment;
pub(crate) mod standup;
mod suggestions;
mod summary;
pub(crate) mod teams;
#[cfg(test)]
pub(crate) mod tests;
mod view;
mod window;
pub(crate) mod work;

pub(crate) use markers::Marker;
pub(crate) use outsized::Outsized;
pub(crate) use summary::Summary;
pub(crate) use view::{Context, Depth, Resolved, View, repos_behind};
pub(crate) use window::Bucket;
