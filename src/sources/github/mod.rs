//! The GitHub client: where it is, who we are, what we ask, and what to do when it falters.

mod accounts;
mod app;
mod client;
mod connector;
mod credentials;
mod error;
mod fetcher;
mod files_and_checks;
mod owner;
mod paging;
mod queries;
mod reply;
mod rest;
mod shipments;
mod survey;
pub(super) mod webhook;

use client::GraphqlClient;
pub(super) use connector::GitHub;
use credentials::Credentials;
use error::Error;
pub(crate) use rest::NewApp;
