//! Reports, pages, charts and the API.

pub mod expected;
