//! Loads files in batches.
