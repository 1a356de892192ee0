//! Merges what a source says with what is stored, analyses it and writes it.

pub mod import;
