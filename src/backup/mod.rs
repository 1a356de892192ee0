//! Everything stored, as one file that does not depend on the schema or the version of Postgres.

mod export;
mod restore;

pub use export::export;
pub use restore::restore;
