//! What can go wrong, each in one line that says what to do.

use crate::sources::forge::{self, Trouble};

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Error {
    /// Says where the credentials came from, and how to renew them.
    #[error("GitHub refused {0}")]
    BadCredentials(&'static str),
    #[error("{name} was not found on GitHub: {advice}")]
    NotFound { name: String, advice: &'static str },
    #[error("the token lacks a scope: add it in the token's settings on GitHub ({0})")]
    MissingScope(String),
    #[error(
        "GitHub denied access: let the token read this repository's metadata, pull requests, \
         issues and contents ({0})"
    )]
    Forbidden(String),
    /// The query was too much for GitHub's time limit. A smaller one may do.
    #[error("GitHub keeps timing out; try again later")]
    TimedOut,
    #[error("cannot reach GitHub: check the network and GITHUB_API_URL ({0})")]
    Unreachable(String),
    #[error("GitHub is failing; try again later ({0})")]
    Failing(String),
    #[error("GitHub's reply makes no sense: check GITHUB_API_URL ({0})")]
    Unexpected(String),
    /// Only from a client that was told not to wait.
    #[error("GitHub's rate limit is used up until {}", .0.format("%H:%M UTC"))]
    RateLimited(crate::model::Time),
    #[error(
        "the organisation uses SAML single sign-on: authorise the token for it, under \"Configure \
         SSO\" in the token's settings on GitHub"
    )]
    NeedsSso,
}

impl Error {
    /// The request itself is left out: `reqwest` would print its URL.
    pub(super) fn from_transport(error: reqwest::Error) -> Self {
        if error.is_timeout() && !error.is_connect() {
            return Self::TimedOut;
        }
        Self::Unreachable(anyhow::Error::new(error.without_url()).root_cause().to_string())
    }

    pub(super) fn may_pass(&self) -> bool {
        matches!(self, Self::TimedOut | Self::Unreachable(_) | Self::Failing(_))
    }

    /// Whether one item in a query could have caused it. GitHub words such errors in many ways.
    pub(super) fn may_be_one_items(&self) -> bool {
        self.may_pass() || matches!(self, Self::Unexpected(_) | Self::Forbidden(_))
    }
}

impl From<Error> for forge::Error {
    fn from(error: Error) -> Self {
        let trouble = match error {
            Error::BadCredentials(_) => Trouble::Refused,
            Error::Unreachable(_) => Trouble::Unreachable,
            Error::NotFound { .. } => Trouble::NotFound,
            Error::MissingScope(_) | Error::Forbidden(_) => Trouble::Denied,
            Error::TimedOut => Trouble::TimedOut,
            Error::RateLimited(until) => Trouble::RateLimited(until),
            Error::Failing(_) | Error::Unexpected(_) | Error::NeedsSso => Trouble::Failing,
        };
        trouble.saying(error.to_string())
    }
}
