//! Decoders for GitHub's GraphQL replies and for `gh pr list --json`, which prints the same
//! nodes with their connections flattened.

mod code;
mod connection;
mod events;
mod fields;
mod item;
mod saved;

pub(crate) use code::{checks, files, has_conflict};
pub use connection::Connection;
pub use fields::{account, int, text, time};
pub use item::{Origin, item, milestone};
pub(super) use saved::visibility;
pub use saved::{Decoded, GH_FIELDS, decode, recognises, repository};
