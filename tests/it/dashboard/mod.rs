//! Reports, pages, charts and the API.
