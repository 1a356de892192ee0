//! Sync, webhooks, the set-up and sign-in against a real Gitea.

mod overtaken;
mod releases;
mod repo;
mod reviews;
mod server;
mod sign_in;
