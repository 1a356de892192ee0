//! Every integration test, in one binary because linking is slow.

mod access;
mod dashboard;
mod files;
mod forges;
mod layout;
mod ops;
mod support;
mod sync;
