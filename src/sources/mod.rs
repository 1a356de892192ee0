//! Outside bytes to [`crate::model`] records.

mod address;
pub(crate) mod clock;
mod commits;
mod context;
pub(crate) mod files;
pub(crate) mod forge;
pub(crate) mod forges;
pub(crate) mod git;
mod gitea;
pub(crate) mod github;
mod gitlab;
pub(crate) mod graphql;
mod limits;
mod rest;
pub(crate) mod sample;
mod scalars;

use context::Context;
use scalars::{Stamp, Text};
