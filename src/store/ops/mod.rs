//! SQL for running an installation: health, the sample's schema, backups and forgetting.

pub mod backup;
pub mod erase;
pub mod forgotten_repos;
mod health;
pub(crate) mod inspect;
mod sample;
pub(crate) mod upgrade;
pub(crate) mod writes;

pub use health::{Stock, ping, stock};
pub use sample::SampleSchema;
pub use writes::{Writes, writes};
