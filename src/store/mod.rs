//! All SQL, the migrations and the embedded server.

pub mod access;
pub(crate) mod alerts;
pub(crate) mod boards;
mod cells;
pub(crate) mod checks;
pub(crate) mod code_owners;
pub(crate) mod coverage;
pub mod db;
pub mod embedded;
pub mod frozen;
pub mod items;
pub(crate) mod jobs;
pub(crate) mod nudges;
pub mod ops;
pub mod packs;
pub mod people;
pub mod read;
pub mod repos;
pub mod rows;
pub(crate) mod secrets;
pub(crate) mod settings;
pub(crate) mod silence;
pub mod state;
pub mod sync;
pub(crate) mod teams;
pub(crate) mod withdrawn;
