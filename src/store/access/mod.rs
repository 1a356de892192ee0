//! Sessions, API tokens and share links. All are read from the primary, so that revoking one
//! takes effect at once on every server.

mod secret;
pub mod sessions;
pub mod shares;
pub(crate) mod sign_in_used;
pub mod tokens;

pub use secret::Secret;
