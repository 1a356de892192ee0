//! Outside bytes to [`crate::model`] records.

pub mod files;
pub mod github;
pub mod graphql;
pub mod sample;
