//! The GitHub client: where it is, who we are, what we ask, and what to do when it falters.

mod app;
mod budget;
mod client;
mod code;
mod connection;
mod credentials;
mod endpoint;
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
pub mod webhook;

pub(crate) use budget::Budget;
pub use client::Client;
pub(crate) use code::{Reading, conflict_record};
pub(crate) use connection::Connection;
pub use credentials::Credentials;
pub use endpoint::Endpoint;
pub use error::Error;
pub(crate) use fetcher::Counts;
pub use fetcher::{Batch, Changes, Fetcher, Page};
pub(crate) use gaps::{Gap, Gaps};
pub(crate) use owner::{budget, repositories};
pub use page_size::PageSize;
pub(crate) use rest::{NewApp, Readable};
pub(crate) use survey::{Glance, Pulse, Pulsed};
