//! SQL for running an installation: health, the sample's schema, backups and forgetting.

pub(crate) mod backup;
pub(crate) mod erase;
pub(crate) mod forgotten_repos;
mod health;
pub(crate) mod inspect;
mod sample;
pub(crate) mod upgrade;
pub(crate) mod writes;

pub(crate) use health::{Stock, ping, stock};
pub(crate) use sample::SampleSchema;
pub(crate) use writes::{Writes, writes};
