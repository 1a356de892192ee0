//! The GitHub client: where it is, who we are, what we ask, and what to do when it falters.

mod app;
mod client;
mod code;
mod connection;
mod credentials;
mod error;
mod fetcher;
mod gaps;
mod owner;
mod page_size;
mod paging;
mod queries;
mod reply;
mod rest;
mod survey;
pub(crate) mod webhook;

pub(crate) use client::Client;
pub(crate) use code::{Reading, conflict_record};
pub(crate) use connection::Connection;
pub(crate) use credentials::Credentials;
pub(crate) use error::Error;
pub(crate) use fetcher::{Batch, Counts, Fetcher};
pub(crate) use gaps::{Gap, Gaps};
pub(crate) use owner::{budget, repositories};
pub(crate) use page_size::PageSize;
pub(crate) use rest::{NewApp, Readable};
pub(crate) use survey::{Glance, Pulse, Pulsed};
