//! Everything stored, as one file that does not depend on the schema or the version of Postgres.

mod export;
mod format;
mod restore;
mod restorer;
mod settings;

pub use export::export;
pub use restore::restore;
pub use restorer::{Choices, Restored};
pub use settings::SettingsOutcome;
