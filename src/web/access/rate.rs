//! The limit on each client's requests. Each server counts for itself.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::extract::{ConnectInfo, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};

use crate::web::Error;

/// A write leaves a row behind, so it counts as this many requests.
const WRITE_COST: NonZeroU32 = NonZeroU32::new(20).unwrap();
const REQUESTS_BETWEEN_SWEEPS: u32 = 4096;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Client {
    Person(i64),
    Token(String),
    Address(Option<IpAddr>),
}

pub(super) struct Rate {
    limiter: DefaultKeyedRateLimiter<Client>,
    per_minute: NonZeroU32,
    is_behind_proxy: bool,
    requests: AtomicU32,
}

impl Rate {
    pub(super) fn new(per_minute: NonZeroU32, is_behind_proxy: bool) -> Self {
        let limiter = DefaultKeyedRateLimiter::keyed(Quota::per_minute(per_minute));
        Self { limiter, per_minute, is_behind_proxy, requests: AtomicU32::new(0) }
    }

    /// Counts a request against who it proved to be, or else against its address.
    pub(super) fn refusal(&self, known: Option<Client>, request: &Request) -> Option<Response> {
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(REQUESTS_BETWEEN_SWEEPS) {
            self.limiter.retain_recent();
        }
        let client = known.unwrap_or_else(|| Client::Address(self.address(request)));
        let cost = if request.method().is_safe() { NonZeroU32::MIN } else { WRITE_COST };
        let until = self.limiter.check_key_n(&client, cost.min(self.per_minute)).ok()?.err()?;
        let seconds = until.wait_time_from(self.limiter.clock().now()).as_secs() + 1;
        let detail =
            format!("The limit is {} requests a minute; wait {seconds} s", self.per_minute);
        let error = Error::new(StatusCode::TOO_MANY_REQUESTS, detail);
        Some(([(header::RETRY_AFTER, seconds)], error).into_response())
    }

    fn address(&self, request: &Request) -> Option<IpAddr> {
        // Only the last entry is the proxy's own word; a client can send the others.
        let forwarded = || {
            let line = request.headers().get_all("x-forwarded-for").into_iter().next_back()?;
            let last = line.to_str().ok()?.rsplit(',').next()?.trim();
            last.parse().or_else(|_| last.parse().map(|peer: SocketAddr| peer.ip())).ok()
        };
        let peer = || Some(request.extensions().get::<ConnectInfo<SocketAddr>>()?.ip());
        let address: IpAddr = self.is_behind_proxy.then(forwarded).flatten().or_else(peer)?;
        Some(match address.to_canonical() {
            // One subscriber has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}
