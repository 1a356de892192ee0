//! All SQL, the migrations and the embedded server.

pub(crate) mod access;
pub(crate) mod alerts;
pub(crate) mod boards;
mod cells;
pub(crate) mod checks;
pub(crate) mod code_owners;
pub(crate) mod coverage;
pub(crate) mod db;
pub(crate) mod delivery;
pub(crate) mod embedded;
pub(crate) mod facts;
pub(crate) mod frozen;
pub(crate) mod items;
pub(crate) mod jobs;
pub(crate) mod nudges;
pub(crate) mod ops;
pub(crate) mod people;
pub(crate) mod repos;
pub(crate) mod rows;
pub(crate) mod secrets;
pub(crate) mod settings;
pub(crate) mod silence;
pub(crate) mod state;
pub(crate) mod sync;
pub(crate) mod teams;
pub(crate) mod withdrawn;
