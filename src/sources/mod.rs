//! Outside bytes to [`crate::model`] records.

mod address;
mod commits;
pub mod files;
pub mod github;
pub mod graphql;
pub mod sample;
