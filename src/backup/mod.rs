//! Everything stored, as one file that does not depend on the schema or the version of Postgres.

mod export;
mod format;
mod restore;
mod restorer;
mod settings;

pub(crate) use export::export;
pub(crate) use restore::restore;
pub(crate) use restorer::Choices;
pub(crate) use settings::SettingsOutcome;
