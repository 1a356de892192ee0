//! What can go wrong with a forge.

use crate::model::Time;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Its text is one line that says what to do.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{text}")]
pub(crate) struct Error {
    pub trouble: Trouble,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Trouble {
    /// There is no token, or the forge does not take it.
    Refused,
    Unreachable,
    NotFound,
    /// The token lacks a scope or a permission.
    Denied,
    /// The request was too much for the forge's limits. A smaller one may do.
    TimedOut,
    /// Only from a client that was told not to wait.
    RateLimited(Time),
    /// The forge no longer takes the place in a list at which reading stopped.
    StaleCursor,
    Failing,
}

impl Trouble {
    pub(crate) fn saying(self, text: impl Into<String>) -> Error {
        Error { trouble: self, text: text.into() }
    }
}

impl Error {
    /// Whether every repository on the forge would meet the same error.
    pub(crate) fn is_general(&self) -> bool {
        matches!(self.trouble, Trouble::Refused | Trouble::Unreachable)
    }

    /// Whether one item could have caused it, so that others are worth asking for.
    pub(in crate::sources) fn may_be_one_items(&self) -> bool {
        matches!(self.trouble, Trouble::Failing | Trouble::TimedOut | Trouble::NotFound)
    }

    /// Whether a request for less may fare better.
    pub(in crate::sources) fn is_too_much(&self) -> bool {
        matches!(self.trouble, Trouble::Failing | Trouble::TimedOut)
    }

    /// When the rate limit that caused this error ends.
    pub(crate) fn limit_in(error: &anyhow::Error) -> Option<Time> {
        match error.downcast_ref::<Self>()?.trouble {
            Trouble::RateLimited(until) => Some(until),
            _ => None,
        }
    }
}

/// Text from the network, made safe to print and to store.
pub(in crate::sources) fn one_line(message: &str, token: &str) -> String {
    // A word of a few letters is no secret, and would match ordinary text.
    let message = if token.len() < 8 { message.into() } else { message.replace(token, "[token]") };
    message.chars().map(|c| if c.is_control() { ' ' } else { c }).take(300).collect()
}
