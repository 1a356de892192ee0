//! The options of `serve` that decide who gets in.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use axum::http::Extensions;
use axum::{Extension, Router};
use clap::builder::BoolishValueParser;
use tokio::net::TcpListener;
use url::Url;

use super::connection::Impatient;
use super::github::Github;
use super::policy::{self, Policy};
use super::rate::Rate;
use super::session::SignIn;
use super::setup_code::SetupCode;
use crate::http::is_loopback_host;
use crate::secrets::{SIGN_IN_CREDENTIALS, Secrets};
use crate::sources::github::Endpoint;

const REQUESTS_A_MINUTE: u32 = 1200;
const TIMEOUT_SECONDS: u32 = 60;
pub(in crate::web) const NEEDS_HTTPS: &str =
    "sign-in needs an https --public-url: without it, cookies travel in the clear";

#[derive(clap::Args)]
#[group(id = "access")]
#[command(next_help_heading = "Access (sign-in needs GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET)")]
pub struct Args {
    /// Let anyone who can reach the server read everything in it
    #[arg(long, env = "TURNAROUND_PUBLIC", value_parser = BoolishValueParser::new())]
    public: bool,
    /// Until sign-in is set up, serve only /setup, and only to whoever has the code in the log
    #[arg(long, env = "TURNAROUND_SETUP", value_parser = BoolishValueParser::new())]
    setup: bool,
    #[command(flatten)]
    policy: policy::Args,
    /// Requests a minute from one client, or 0 for no limit [default: 1200; 0 when open on loopback]
    #[arg(long, env = "TURNAROUND_RATE_LIMIT", value_name = "N")]
    rate_limit: Option<u32>,
    /// Take a client's address from the last entry of X-Forwarded-For
    #[arg(long, env = "TURNAROUND_BEHIND_PROXY", value_parser = BoolishValueParser::new())]
    behind_proxy: bool,
    /// How long a request may take
    #[arg(long, env = "TURNAROUND_REQUEST_TIMEOUT", value_name = "SECONDS")]
    #[arg(default_value_t = TIMEOUT_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    request_timeout: u32,
}

pub struct Gate {
    mode: Mode,
    secrets: Secrets,
    has_public_url: bool,
    /// People reach the server over HTTPS.
    pub(super) is_secure: bool,
    pub(super) rate: Option<Rate>,
    pub(super) timeout: Duration,
}

enum Mode {
    /// Only this machine reaches the server, and its user is an admin.
    Local,
    Public,
    SignIn(Arc<SignIn>),
    /// Other machines may reach the server, so it needs the sign-in that the set-up stores.
    Stored(Box<StoredSignIn>),
}

struct StoredSignIn {
    policy: policy::Args,
    address: SocketAddr,
    /// Cookies would travel in the clear.
    is_exposed: bool,
    setup: Option<SetupCode>,
    /// With the generation of the secrets that it was made from.
    made: Mutex<(u64, Option<Arc<SignIn>>)>,
}

/// For a router that no gate governs.
static OPEN_ON_LOOPBACK: LazyLock<Arc<Gate>> = LazyLock::new(|| {
    let timeout = Duration::from_secs(TIMEOUT_SECONDS.into());
    Arc::new(Gate {
        mode: Mode::Local,
        secrets: Secrets::from_env(),
        has_public_url: false,
        is_secure: false,
        rate: None,
        timeout,
    })
});

impl Gate {
    /// Refuses any combination that would show more than was meant.
    pub fn new(
        args: &Args,
        address: SocketAddr,
        public_url: Option<&Url>,
        is_demo: bool,
    ) -> Result<Arc<Self>> {
        let gate = Self::with_secrets(args, address, public_url, is_demo, Secrets::from_env())?;
        gate.check_protection().map(|()| gate)
    }

    /// Call [`Self::check_protection`] once the stored secrets have been read.
    pub(crate) fn with_secrets(
        args: &Args,
        address: SocketAddr,
        public_url: Option<&Url>,
        is_demo: bool,
        secrets: Secrets,
    ) -> Result<Arc<Self>> {
        let is_secure = public_url.is_some_and(|url| url.scheme() == "https");
        let has_outside_url = public_url.is_some_and(|url| !is_loopback_host(url.authority()));
        let (is_local, is_exposed) =
            (is_loopback(address) && !has_outside_url, has_outside_url && !is_secure);
        let policy = Policy::new(&args.policy, is_demo)?;
        let may_be_stored = !args.public && (args.setup || (!is_local && secrets.has_key()?));
        let mode = if secrets.environment_has_any(&SIGN_IN_CREDENTIALS)
            || (policy.names_anyone() && !may_be_stored)
        {
            let sign_in = sign_in(policy, &secrets)?;
            ensure!(!args.public, "--public and sign-in exclude each other: drop one");
            ensure!(
                is_loopback(address) || public_url.is_some(),
                "sign-in needs --public-url, the address to which GitHub sends people back"
            );
            ensure!(!is_exposed, NEEDS_HTTPS);
            Mode::SignIn(sign_in)
        } else if args.public {
            Mode::Public
        } else if is_local && !args.setup {
            Mode::Local
        } else {
            let setup = args.setup.then(|| SetupCode::new(public_url, address)).transpose()?;
            Mode::Stored(Box::new(StoredSignIn {
                policy: args.policy.clone(),
                address,
                is_exposed,
                setup,
                made: Mutex::default(),
            }))
        };
        let is_open =
            matches!(mode, Mode::Local | Mode::Stored(_)) && is_loopback(address) && !may_be_stored;
        let limit = args.rate_limit.unwrap_or(if is_open { 0 } else { REQUESTS_A_MINUTE });
        Ok(Arc::new(Self {
            mode,
            secrets,
            has_public_url: public_url.is_some(),
            is_secure,
            rate: NonZeroU32::new(limit).map(|limit| Rate::new(limit, args.behind_proxy)),
            timeout: Duration::from_secs(args.request_timeout.into()),
        }))
    }

    /// Refuses a server that other machines can reach and that has no way to keep them out.
    pub(crate) fn check_protection(&self) -> Result<()> {
        let Mode::Stored(stored) = &self.mode else { return Ok(()) };
        if self.sign_in().is_some() || stored.setup.is_some() {
            return Ok(());
        }
        let address = stored.address;
        ensure!(
            is_loopback(address),
            "other machines can reach {address}, so say who may read it: pass --setup to set up \
             sign-in in the browser, give GITHUB_CLIENT_ID, GITHUB_CLIENT_SECRET and --allow-org \
             (see docs/access.md), or pass --public to let anyone read everything"
        );
        static WARNED: std::sync::Once = std::sync::Once::new();
        WARNED.call_once(|| {
            tracing::warn!(
                "to be reached at its --public-url, the server needs sign-in or --public"
            )
        });
        Ok(())
    }

    pub(in crate::web) fn sign_in(&self) -> Option<Arc<SignIn>> {
        let stored = match &self.mode {
            Mode::Local | Mode::Public => return None,
            Mode::SignIn(sign_in) => return Some(sign_in.clone()),
            Mode::Stored(stored) => stored,
        };
        let (mut made, generation) =
            (stored.made.lock().unwrap_or_else(PoisonError::into_inner), self.secrets.generation());
        if made.0 != generation {
            let make = |_| {
                ensure!(!stored.is_exposed, NEEDS_HTTPS);
                sign_in(
                    Policy::new(&stored.policy.clone().or_stored(&self.secrets), false)?,
                    &self.secrets,
                )
            };
            let sign_in = self.secrets.get("GITHUB_CLIENT_ID").map(make).transpose();
            *made = (
                generation,
                sign_in.inspect_err(|error| tracing::error!("{error:#}")).ok().flatten(),
            );
        }
        made.1.clone()
    }

    /// Whether the server waits for sign-in to be set up, and shows nothing until then.
    pub(in crate::web) fn is_closed(&self) -> bool {
        matches!(&self.mode, Mode::Stored(it) if it.setup.is_some() || !is_loopback(it.address))
            && self.sign_in().is_none()
    }

    /// Whether only a loopback name passes as the Host.
    pub(super) fn is_local(&self) -> bool {
        match self.sign_in() {
            Some(_) => !self.has_public_url,
            None => !matches!(self.mode, Mode::Public) && !self.is_closed(),
        }
    }

    /// The code opens the set-up until an admin has signed in.
    pub(super) fn setup_code(&self) -> Option<&SetupCode> {
        let Mode::Stored(stored) = &self.mode else { return None };
        stored
            .setup
            .as_ref()
            .filter(|_| self.secrets.get(SetupCode::USED_UP).is_none() || self.sign_in().is_none())
    }

    pub(crate) fn announce_setup(&self) {
        self.setup_code().inspect(|code| code.announce());
    }

    /// Puts these rules in force for the router's guard.
    pub fn govern(self: &Arc<Self>, router: Router) -> Router {
        router.layer(Extension(self.clone()))
    }

    pub(in crate::web) fn of(extensions: &Extensions) -> &Arc<Self> {
        extensions.get().unwrap_or(&OPEN_ON_LOOPBACK)
    }

    /// Closes connections that idle or stall.
    pub fn watch(&self, listener: TcpListener) -> Impatient {
        Impatient { listener, patience: self.timeout * 2 }
    }
}

fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

fn sign_in(policy: Policy, secrets: &Secrets) -> Result<Arc<SignIn>> {
    let (id, secret) = match SIGN_IN_CREDENTIALS.map(|name| secrets.get(name)) {
        [Some(id), Some(secret)] => (id, secret),
        [None, None] => bail!(
            "--admin, --allow-org and --allow-user need GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET"
        ),
        [None, _] => bail!("sign-in needs GITHUB_CLIENT_ID as well as the secret"),
        [_, None] => bail!("sign-in needs GITHUB_CLIENT_SECRET as well as the id"),
    };
    ensure!(policy.names_anyone(), "say who may sign in, with --allow-org or --allow-user");
    Ok(Arc::new(SignIn {
        github: Github::new(Endpoint::from_secrets(secrets)?, id, secret)?,
        policy,
    }))
}
