//! Decoders for GitHub's GraphQL replies and for `gh pr list --json`, which prints the same
//! nodes with their connections flattened.

mod code;
mod connection;
mod events;
mod fields;
mod item;
mod saved;

pub(crate) use code::{checks, files, has_conflict};
pub(crate) use connection::Connection;
pub(crate) use fields::{account, int, text, time};
pub(crate) use item::{Origin, item, milestone};
pub(super) use saved::visibility;
pub use saved::{GH_FIELDS, decode};
pub(crate) use saved::{recognises, repository};
