//! Sync progress and webhook deliveries.
