//! Keeps the store current with GitHub.
