//! The cookies. Scripts cannot read them, and other sites' forms do not send them.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};
use cookie::{Cookie, SameSite};

use super::Gate;

pub(crate) struct Kind {
    /// Browsers take a `__Host-` cookie only over HTTPS and from this very host, not a sibling.
    secure_name: &'static str,
    pub lifetime: Duration,
}

pub(crate) const SESSION: Kind =
    Kind { secure_name: "__Host-turnaround-session", lifetime: Duration::from_hours(14 * 24) };
/// Ties GitHub's answer to the browser that asked for it.
pub(crate) const ATTEMPT: Kind =
    Kind { secure_name: "__Host-turnaround-sign-in", lifetime: Duration::from_mins(10) };

/// Given for the set-up's one-time code.
pub(crate) const SETUP: Kind =
    Kind { secure_name: "__Host-turnaround-setup", lifetime: Duration::from_hours(24) };
/// Ties a new App to the browser that asked GitHub for it.
pub(crate) const NEW_APP: Kind =
    Kind { secure_name: "__Host-turnaround-new-app", lifetime: Duration::from_hours(1) };

pub(in crate::web) fn cookie_named(headers: &HeaderMap, name: &str) -> Option<String> {
    // Another application's cookie on the same line need not be ASCII.
    let lines = headers.get_all(header::COOKIE).into_iter();
    let lines = lines.map(|line| String::from_utf8_lossy(line.as_bytes()));
    let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
    Some(cookies.find(|cookie| cookie.name() == name)?.value().to_owned())
}

impl Kind {
    pub(crate) fn read(&self, gate: &Gate, headers: &HeaderMap) -> Option<String> {
        cookie_named(headers, self.name(gate))
    }

    pub(crate) fn set(&self, gate: &Gate, value: &str) -> (HeaderName, String) {
        self.header(gate, value, self.lifetime)
    }

    pub(crate) fn clear(&self, gate: &Gate) -> (HeaderName, String) {
        self.header(gate, "", Duration::ZERO)
    }

    fn header(&self, gate: &Gate, value: &str, lifetime: Duration) -> (HeaderName, String) {
        let cookie = Cookie::build((self.name(gate), value))
            .path("/")
            .http_only(true)
            .secure(gate.is_secure)
            // Strict would drop it from a link in chat, and from GitHub's redirect.
            .same_site(SameSite::Lax)
            .max_age(lifetime.try_into().unwrap_or_default());
        (header::SET_COOKIE, cookie.to_string())
    }

    fn name(&self, gate: &Gate) -> &'static str {
        match gate.is_secure {
            true => self.secure_name,
            false => self.secure_name.trim_start_matches("__Host-"),
        }
    }
}
