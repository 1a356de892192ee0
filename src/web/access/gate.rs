//! The options of `serve` that decide who gets in, checked once at the start.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use axum::extract::Request;
use axum::{Extension, Router};
use clap::builder::BoolishValueParser;
use tokio::net::TcpListener;
use url::Url;

use super::connection::Impatient;
use super::github::Github;
use super::policy::{self, Policy};
use super::rate::Rate;
use super::session::SignIn;
use crate::http::is_loopback_host;
use crate::settings::variable;
use crate::sources::github::Endpoint;

const REQUESTS_A_MINUTE: u32 = 1200;
const TIMEOUT_SECONDS: u32 = 60;

#[derive(clap::Args)]
#[group(id = "access")]
#[command(next_help_heading = "Access (sign-in needs GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET)")]
pub struct Args {
    /// Let anyone who can reach the server read everything in it
    #[arg(long, env = "TURNAROUND_PUBLIC", value_parser = BoolishValueParser::new())]
    public: bool,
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
    /// Without it, everyone sees everything.
    pub(super) sign_in: Option<Arc<SignIn>>,
    /// Only a loopback name passes as the Host.
    pub(super) is_local: bool,
    /// People reach the server over HTTPS.
    pub(super) is_secure: bool,
    pub(super) rate: Option<Rate>,
    pub(super) timeout: Duration,
}

/// For a router that no gate governs.
static OPEN_ON_LOOPBACK: LazyLock<Arc<Gate>> = LazyLock::new(|| {
    let timeout = Duration::from_secs(TIMEOUT_SECONDS.into());
    Arc::new(Gate { sign_in: None, is_local: true, is_secure: false, rate: None, timeout })
});

impl Gate {
    /// Refuses any combination that would show more than was meant.
    pub fn new(
        args: &Args,
        address: SocketAddr,
        public_url: Option<&Url>,
        is_demo: bool,
    ) -> Result<Arc<Self>> {
        let is_loopback = address.ip().to_canonical().is_loopback();
        let is_secure = public_url.is_some_and(|url| url.scheme() == "https");
        let outside_url = public_url.filter(|url| !is_loopback_host(url.authority()));
        let sign_in = sign_in(&args.policy, is_demo)?;
        if sign_in.is_some() {
            ensure!(!args.public, "--public and sign-in exclude each other: drop one");
            ensure!(
                is_loopback || public_url.is_some(),
                "sign-in needs --public-url, the address to which GitHub sends people back"
            );
            ensure!(
                is_secure || outside_url.is_none(),
                "sign-in needs an https --public-url: without it, cookies travel in the clear"
            );
        } else if !args.public {
            ensure!(
                is_loopback,
                "other machines can reach {address}, so say who may read it: set up sign-in \
                 (GITHUB_CLIENT_ID, GITHUB_CLIENT_SECRET and --allow-org; see docs/access.md), \
                 or pass --public to let anyone read everything"
            );
            if let Some(url) = outside_url {
                tracing::warn!("to be reached as {url}, the server needs sign-in or --public");
            }
        }
        let is_open = sign_in.is_none() && !args.public;
        let limit = args.rate_limit.unwrap_or(if is_open { 0 } else { REQUESTS_A_MINUTE });
        Ok(Arc::new(Self {
            is_local: is_open || (sign_in.is_some() && public_url.is_none()),
            sign_in: sign_in.map(Arc::new),
            is_secure,
            rate: NonZeroU32::new(limit).map(|limit| Rate::new(limit, args.behind_proxy)),
            timeout: Duration::from_secs(args.request_timeout.into()),
        }))
    }

    /// Puts these rules in force for the router's guard.
    pub fn govern(self: &Arc<Self>, router: Router) -> Router {
        router.layer(Extension(self.clone()))
    }

    pub(super) fn of(request: &Request) -> &Arc<Self> {
        request.extensions().get().unwrap_or(&OPEN_ON_LOOPBACK)
    }

    /// Closes connections that idle or stall.
    pub fn watch(&self, listener: TcpListener) -> Impatient {
        Impatient { listener, patience: self.timeout * 2 }
    }
}

fn sign_in(args: &policy::Args, is_demo: bool) -> Result<Option<SignIn>> {
    let policy = Policy::new(args, is_demo)?;
    let (id, secret) = match (variable("GITHUB_CLIENT_ID"), variable("GITHUB_CLIENT_SECRET")) {
        (Some(id), Some(secret)) => (id, secret),
        (None, None) if !policy.names_anyone() => return Ok(None),
        (None, None) => {
            bail!(
                "--admin, --allow-org and --allow-user need GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET"
            )
        }
        (None, _) => bail!("sign-in needs GITHUB_CLIENT_ID as well as the secret"),
        (_, None) => bail!("sign-in needs GITHUB_CLIENT_SECRET as well as the id"),
    };
    ensure!(policy.names_anyone(), "say who may sign in, with --allow-org or --allow-user");
    Ok(Some(SignIn { github: Github::new(Endpoint::from_env()?, id, secret)?, policy }))
}
