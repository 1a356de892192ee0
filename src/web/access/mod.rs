//! Who may see what. [`guard`] gives a request its [`Viewer`], and reports reach the database
//! only through a reader that takes the viewer's [`Visibility`].

mod connection;
mod cookies;
mod gate;
mod github;
mod guard;
mod headers;
mod policy;
mod rate;
mod session;
pub(super) mod share;
mod sign_in;

use axum::Router;

pub(crate) use gate::is_loopback_host;
pub use gate::{Args, Gate};
pub use guard::guard;
pub use headers::security_headers;

use super::App;
use crate::store::read::Visibility;

/// Who is asking. It is part of every cache key, so a page may show any of it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Viewer {
    pub visibility: Visibility,
    /// Who signed in, if anyone did.
    pub login: Option<String>,
    /// May make links that open a chart without sign-in.
    pub can_share: bool,
}

impl Viewer {
    fn nameless(visibility: Visibility) -> Self {
        Self { visibility, login: None, can_share: false }
    }
}

pub fn routes() -> Router<App> {
    sign_in::routes().merge(share::routes())
}
