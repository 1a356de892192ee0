//! Who may see what. [`guard`] gives a request its [`Viewer`], and reports reach the database
//! only through a reader that takes the viewer's [`Visibility`].

mod caller;
mod connection;
pub(super) mod cookies;
mod gate;
mod guard;
mod headers;
mod oauth;
mod policy;
mod rate;
mod request;
mod routes;
mod session;
mod setup_code;
pub(super) mod share;
mod sign_in;

pub(super) use self::cookies::cookie_named;
pub(crate) use gate::Args;
pub use gate::Gate;
pub(super) use gate::NEEDS_HTTPS;
pub(super) use guard::guard;
pub(super) use headers::policy_posting_to;
pub(crate) use headers::security_headers;
pub(super) use request::wants_page;
pub(super) use routes::{Routes, Who};
pub(super) use sign_in::local_path;

use crate::model::{Identity, MadeBy, Visibility};

/// Who is asking. It is part of every cache key, so a page may show any of it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Viewer {
    pub visibility: Visibility,
    /// Who signed in, if anyone did.
    pub login: Option<String>,
    /// May make links that open a chart without sign-in.
    pub can_share: bool,
    pub(crate) person: Option<Identity>,
    /// May change the settings, and manage what anyone made.
    pub(crate) is_admin: bool,
    /// The server's addresses open only with a session or a token.
    pub(crate) needs_credentials: bool,
    /// They have neither signed in nor sent a token, on a server that anyone may read.
    pub(crate) is_anonymous: bool,
    /// They gave the set-up's code, which opens nothing else.
    pub(crate) has_only_setup: bool,
    /// They are an admin who looks at the sample from a server that has its own data.
    pub(crate) is_visiting_sample: bool,
}

impl Viewer {
    pub(super) fn nameless(visibility: Visibility) -> Self {
        Self {
            visibility,
            login: None,
            can_share: false,
            person: None,
            is_admin: false,
            needs_credentials: false,
            is_anonymous: false,
            has_only_setup: false,
            is_visiting_sample: false,
        }
    }

    /// Whether they may change or withdraw what this person made.
    pub(super) fn manages(&self, made_by: MadeBy<'_>) -> bool {
        self.is_admin || self.person.as_ref().is_some_and(|person| person.made(made_by))
    }

    pub(super) fn can_make_boards(&self) -> bool {
        self.is_admin || self.person.is_some()
    }
}

pub(super) fn routes() -> Routes {
    sign_in::routes().merge(share::routes())
}
