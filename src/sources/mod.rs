//! Outside bytes to [`crate::model`] records.

mod address;
pub mod clock;
mod commits;
mod context;
pub mod files;
pub mod github;
pub mod graphql;
mod limits;
mod rest;
pub mod sample;
mod scalars;

use context::Context;
use scalars::{Stamp, Text};
