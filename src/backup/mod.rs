//! Everything stored, as one file that does not depend on the schema or the version of Postgres.

mod export;
pub mod format;
mod restore;
pub mod restorer;

pub use export::export;
pub use restore::restore;
