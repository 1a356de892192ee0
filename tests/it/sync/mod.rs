//! Sync and webhooks, against a fake GitHub.
