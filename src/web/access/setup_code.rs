//! The one-time code that opens `/setup` on a server that has no sign-in yet.

use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use url::Url;

use crate::store::access::Secret;

pub(super) struct SetupCode {
    origin: String,
    state: Mutex<State>,
}

struct State {
    code: Secret,
    /// The digests of the cookies that were given for earlier codes.
    passes: Vec<String>,
}

impl SetupCode {
    /// The stored secret whose presence says that an admin has signed in.
    pub(super) const USED_UP: &str = "TURNAROUND_HAS_ADMIN";

    pub(super) fn new(public_url: Option<&Url>, address: SocketAddr) -> Result<Self> {
        let origin =
            public_url.map_or(format!("http://localhost:{}/", address.port()), Url::to_string);
        Ok(Self { origin, state: Mutex::new(State { code: Secret::new()?, passes: Vec::new() }) })
    }

    pub(super) fn announce(&self) {
        tracing::warn!(
            "to set up this server, open {}setup?code={}",
            self.origin,
            self.state().code.reveal()
        );
    }

    /// Gives the secret for a cookie. A new code is logged, in case that cookie is lost.
    pub(super) fn redeem(&self, given: &str) -> Result<Option<Secret>> {
        let mut state = self.state();
        if Secret::parse(given.trim()).is_none_or(|given| given.digest() != state.code.digest()) {
            return Ok(None);
        }
        let pass = Secret::new()?;
        state.code = Secret::new()?;
        state.passes.push(pass.digest());
        drop(state);
        self.announce();
        Ok(Some(pass))
    }

    pub(super) fn admits(&self, cookie: &str) -> bool {
        Secret::parse(cookie).is_some_and(|pass| self.state().passes.contains(&pass.digest()))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
