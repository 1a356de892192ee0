//! Sessions, API tokens and share links. All are read from the primary, so that revoking one
//! takes effect at once on every server.

pub(crate) mod leads;
mod secret;
pub(crate) mod sessions;
pub(crate) mod shares;
pub(crate) mod sign_in_used;
pub(crate) mod tokens;

pub use secret::Secret;
