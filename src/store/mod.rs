//! All SQL, the migrations and the embedded server.

pub mod access;
pub mod db;
pub mod embedded;
pub mod ops;
pub mod sync;
