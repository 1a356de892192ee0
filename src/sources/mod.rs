//! Outside bytes to [`crate::model`] records.

mod address;
pub mod files;
pub mod github;
pub mod graphql;
pub mod sample;
