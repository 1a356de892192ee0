//! Webhooks and the status of sync.
