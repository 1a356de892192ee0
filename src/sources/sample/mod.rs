//! Generated history.
