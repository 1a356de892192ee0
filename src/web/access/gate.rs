//! Decides who gets in. [`Gate::door`] is the one place that says whether a server is open.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::http::Extensions;
use clap::builder::BoolishValueParser;
use tokio::net::TcpListener;
use url::Url;

use super::connection::Impatient;
use super::policy::{self, Policy};
use super::rate::Rate;
use super::session::SignIn;
use super::setup_code::SetupCode;
use crate::base::http::is_loopback_host;
use crate::secrets::{Endpoint, Secrets, Variables};
use crate::sources::forges::check_organisation;
use crate::store::access::sign_in_used;
use crate::store::db::Db;

const REQUESTS_A_MINUTE: u32 = 1200;
const TIMEOUT_SECONDS: u32 = 60;
pub(in crate::web) const NEEDS_HTTPS: &str =
    "sign-in needs an https --public-url: without it, cookies travel in the clear";

#[derive(clap::Args, Default)]
#[group(id = "access")]
#[command(
    next_help_heading = "Access (sign-in needs GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET, or those of GITEA or GITLAB)"
)]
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
    /// Say that a proxy is in front, and take a client's address from the last entry of X-Forwarded-For
    #[arg(long, env = "TURNAROUND_BEHIND_PROXY", value_parser = BoolishValueParser::new())]
    behind_proxy: bool,
    /// How long a request may take [default: 60]
    #[arg(long, env = "TURNAROUND_REQUEST_TIMEOUT", value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    request_timeout: Option<u32>,
}

pub struct Gate {
    mode: Mode,
    secrets: Secrets,
    address: SocketAddr,
    has_public_url: bool,
    /// People reach the server over HTTPS.
    pub(super) is_secure: bool,
    rate: Option<Rate>,
    /// An open server limits the rate only when it is told to.
    has_given_rate: bool,
    pub(super) timeout: Duration,
    /// What the database last said. Until it has been asked, the gate takes the safe answer.
    sign_in_used: AtomicBool,
}

/// What the flags and variables alone say.
enum Mode {
    Public,
    /// Sign-in with the credentials in the environment.
    SignIn(Arc<SignIn>),
    /// The rest depends on what is stored.
    Stored(Box<Stored>),
}

struct Stored {
    policy: policy::Args,
    is_demo: bool,
    /// The first sign in the flags that other people reach this server.
    shared_because: Option<&'static str>,
    /// Cookies would travel in the clear.
    is_exposed: bool,
    setup: Option<SetupCode>,
    /// The stored sign-in, with the generation of the secrets that it was made from.
    made: Mutex<(u64, Option<Arc<SignIn>>)>,
}

/// How the server meets a request.
pub(super) enum Door {
    /// The server is plainly one person's own. Whoever asks directly, by a loopback name, is its admin.
    Open,
    /// Anyone reads, and nobody is an admin.
    Public,
    SignIn(Arc<SignIn>),
    /// Other people may reach the server, and it has no way to tell who they are.
    Closed {
        because: &'static str,
    },
}

impl Gate {
    /// Refuses flags that contradict each other. The gate opens nothing until [`Self::refresh`].
    pub fn new(
        args: &Args,
        address: SocketAddr,
        public_url: Option<&Url>,
        is_demo: bool,
        secrets: Secrets,
    ) -> Result<Arc<Self>> {
        let is_secure = public_url.is_some_and(|url| url.scheme() == "https");
        let has_outside_url = public_url.is_some_and(|url| !is_loopback_host(url.authority()));
        let is_exposed = has_outside_url && !is_secure;
        let policy = Policy::new(&args.policy, is_demo)?;
        let signs_of_sharing = [
            (args.setup, "it was started with --setup"),
            (!is_loopback(address), "other machines can reach it"),
            (has_outside_url, "it has a --public-url"),
            (args.behind_proxy, "it is behind a proxy"),
            (policy.names_anyone(), "its flags name the people who may sign in"),
        ];
        let may_be_stored = !args.public && (args.setup || secrets.has_key()?);
        let mode = if secrets.given_sign_ins() > 0 || (policy.names_anyone() && !may_be_stored) {
            let sign_in = sign_in(policy, &secrets)?;
            ensure!(!args.public, "--public and sign-in exclude each other: drop one");
            ensure!(
                is_loopback(address) || public_url.is_some(),
                "sign-in needs --public-url, the address to which the forge sends people back"
            );
            ensure!(!is_exposed, NEEDS_HTTPS);
            Mode::SignIn(sign_in)
        } else if args.public {
            Mode::Public
        } else {
            Mode::Stored(Box::new(Stored {
                policy: args.policy.clone(),
                is_demo,
                shared_because: signs_of_sharing.into_iter().find(|sign| sign.0).map(|sign| sign.1),
                is_exposed,
                setup: args.setup.then(|| SetupCode::new(public_url, address)).transpose()?,
                made: Mutex::default(),
            }))
        };
        let limit = NonZeroU32::new(args.rate_limit.unwrap_or(REQUESTS_A_MINUTE));
        Ok(Arc::new(Self {
            mode,
            secrets,
            address,
            has_public_url: public_url.is_some(),
            is_secure,
            rate: limit.map(|limit| Rate::new(limit, args.behind_proxy)),
            has_given_rate: args.rate_limit.is_some(),
            timeout: Duration::from_secs(args.request_timeout.unwrap_or(TIMEOUT_SECONDS).into()),
            sign_in_used: AtomicBool::new(true),
        }))
    }

    /// Learns whether anyone has signed in to this database, through any server.
    pub async fn refresh(&self, db: &Db) -> sqlx::Result<()> {
        let mut is_used = sign_in_used::read(db.primary()).await?;
        // Sign-in that was set up for a team must outlast its flags, even before anyone has used it.
        let is_set_up = matches!(&self.mode, Mode::Stored(stored)
            if stored.shared_because.is_some() && self.stored_sign_in(stored).is_some());
        if is_set_up && !is_used {
            sign_in_used::record(db.primary()).await?;
            is_used = true;
        }
        self.sign_in_used.store(is_used, Relaxed);
        Ok(())
    }

    pub(super) fn door(&self) -> Door {
        let stored = match &self.mode {
            Mode::Public => return Door::Public,
            Mode::SignIn(sign_in) => return Door::SignIn(sign_in.clone()),
            Mode::Stored(stored) => stored,
        };
        let used =
            self.sign_in_used.load(Relaxed).then_some("its data belongs to a team that signs in");
        match stored.shared_because.or(used) {
            None => Door::Open,
            Some(because) => {
                self.stored_sign_in(stored).map_or(Door::Closed { because }, Door::SignIn)
            }
        }
    }

    /// Refuses to start a server that other machines can reach and that nobody could ever enter.
    pub(crate) fn check_protection(&self) -> Result<()> {
        ensure!(
            !self.is_closed() || self.setup_code().is_some() || is_loopback(self.address),
            "other machines can reach {}, so say who may read it: pass --setup to set up \
             sign-in in the browser, give GITHUB_CLIENT_ID, GITHUB_CLIENT_SECRET and --allow-org \
             (see docs/access.md), or pass --public to let anyone read everything",
            self.address
        );
        Ok(())
    }

    /// Says in the log how to get in, where that is not obvious.
    pub(crate) fn announce(&self) {
        match (self.setup_code(), self.door()) {
            (Some(code), _) => code.announce(),
            (None, Door::Closed { because }) => tracing::warn!("{}", closed(because)),
            (None, _) => {}
        }
    }

    pub(in crate::web) fn sign_in(&self) -> Option<Arc<SignIn>> {
        if let Door::SignIn(sign_in) = self.door() { Some(sign_in) } else { None }
    }

    pub(in crate::web) fn is_closed(&self) -> bool {
        matches!(self.door(), Door::Closed { .. })
    }

    fn stored_sign_in(&self, stored: &Stored) -> Option<Arc<SignIn>> {
        let mut made = stored.made.lock().unwrap_or_else(PoisonError::into_inner);
        let generation = self.secrets.generation();
        if made.0 != generation {
            let make = |forge| {
                ensure!(!stored.is_exposed, NEEDS_HTTPS);
                let policy = stored.policy.clone().or_stored(forge, &self.secrets);
                sign_in(Policy::new(&policy, stored.is_demo)?, &self.secrets)
            };
            let sign_in = self.secrets.sign_in_forge().map(make).transpose();
            let sign_in = sign_in.inspect_err(|error| tracing::error!("{error:#}"));
            *made = (generation, sign_in.ok().flatten());
        }
        made.1.clone()
    }

    /// Whether only a loopback name passes as the Host.
    pub(super) fn needs_loopback_host(&self, door: &Door) -> bool {
        matches!(door, Door::Open) || (matches!(door, Door::SignIn(_)) && !self.has_public_url)
    }

    pub(super) fn rate(&self, door: &Door) -> Option<&Rate> {
        self.rate.as_ref().filter(|_| self.has_given_rate || !matches!(door, Door::Open))
    }

    /// The code opens the set-up until an admin has signed in, and again if sign-in is lost.
    pub(super) fn setup_code(&self) -> Option<&SetupCode> {
        let Mode::Stored(stored) = &self.mode else { return None };
        let is_needed = self.secrets.get(SetupCode::USED_UP).is_none() || self.sign_in().is_none();
        stored.setup.as_ref().filter(|_| is_needed)
    }

    pub(in crate::web) fn of(extensions: &Extensions) -> &Arc<Self> {
        extensions.get().expect("the router gives each request its gate")
    }

    /// Closes connections that idle or stall.
    pub(crate) fn watch(&self, listener: TcpListener) -> Impatient {
        Impatient { listener, patience: self.timeout * 2 }
    }
}

/// Why a server shows nothing, and what to do about it.
pub(super) fn closed(because: &str) -> String {
    format!(
        "This server is closed, because {because} and it has no sign-in that works. Start it with \
         its secret key, with --setup to set up sign-in, or with --public to let anyone read everything"
    )
}

fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

fn sign_in(policy: Policy, secrets: &Secrets) -> Result<Arc<SignIn>> {
    ensure!(
        secrets.given_sign_ins() <= 1,
        "people sign in with one forge: remove the others' CLIENT_ID and CLIENT_SECRET"
    );
    let forge = secrets.sign_in_forge().unwrap_or_default();
    let Variables { sign_in: names @ [id, secret], url, .. } = Variables::of(forge);
    let credentials = match names.map(|name| secrets.get(name)) {
        [Some(id), Some(secret)] => [id, secret],
        [None, None] => bail!("--admin, --allow-org and --allow-user need {id} and {secret}"),
        [None, _] => bail!("sign-in needs {id} as well as the secret"),
        [_, None] => bail!("sign-in needs {secret} as well as the id"),
    };
    ensure!(policy.names_anyone(), "say who may sign in, with --allow-org or --allow-user");
    policy.orgs.iter().try_for_each(|org| check_organisation(forge, org))?;
    let endpoint = Endpoint::from_secrets(forge, secrets)?
        .with_context(|| format!("sign-in needs {url} as well as {id}"))?;
    Ok(Arc::new(SignIn::new(endpoint, credentials, policy)?))
}
