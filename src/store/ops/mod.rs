//! SQL for running an installation: health, the sample's schema, backups and forgetting.

pub mod backup;
pub mod erase;
mod health;
pub(crate) mod inspect;
mod sample;

pub use health::{Stock, ping, stock};
pub use sample::SampleSchema;
