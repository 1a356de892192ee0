//! What any program needs. None of it knows about pull requests.

pub(crate) mod backoff;
pub(crate) mod environment;
pub(crate) mod errors;
pub(crate) mod http;
pub(crate) mod own_thread;
pub(crate) mod text;
