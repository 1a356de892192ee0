//! Routes, templates and access.

pub mod access;
pub mod github;
pub mod ops;
